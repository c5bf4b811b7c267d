"""The cookies of a browser context."""

import time
from collections.abc import Sequence
from contextlib import suppress

from paprika.browser.cdp import CdpError
from paprika.browser.context import Context
from paprika.cookies import Cookie, read_cookie
from paprika.errors import InvalidInput


async def get_cookies(context: Context) -> list[Cookie]:
    cookies = []
    for entry in (await context.browser.session.call("Storage.getCookies", browserContextId=context.id))["cookies"]:
        with suppress(InvalidInput):  # one that could not be set again
            cookies.append(read_cookie(entry))
    return cookies


async def set_cookies(context: Context, cookies: Sequence[Cookie]) -> int:
    """Returns how many were not set, since they have expired or Chromium finds them invalid."""
    fresh = [cookie for cookie in cookies if cookie["expires"] is None or cookie["expires"] > time.time()]
    context.given_cookies += fresh
    return len(cookies) - len(fresh) + await _set(context, fresh)


async def _set(context: Context, cookies: Sequence[Cookie]) -> int:
    given = [{name: value for name, value in cookie.items() if value is not None} for cookie in cookies]
    try:
        if given:
            await context.browser.session.call("Storage.setCookies", cookies=given, browserContextId=context.id)
    except CdpError:  # one bad cookie fails them all
        half = len(cookies) // 2
        return await _set(context, cookies[:half]) + await _set(context, cookies[half:]) if half else 1
    return 0
