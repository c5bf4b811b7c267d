"""The cookies of a browser context."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from paprika.browser.cdp import CdpError
from paprika.browser.context import Context
from paprika.cookies import Cookie, by_key, read_cookie
from paprika.errors import InvalidInput


async def get_cookies(context: Context) -> list[Cookie]:
    cookies = []
    for entry in (await context.browser.session.call("Storage.getCookies", browserContextId=context.id))["cookies"]:
        with suppress(InvalidInput):  # one that could not be set again
            cookies.append(read_cookie(entry))
    return cookies


async def set_cookies(context: Context, cookies: Sequence[Cookie], log: Callable[[str], None]) -> None:
    if not cookies:
        return
    await _set(context, [cookie for cookie in cookies if cookie["expires"] is None or cookie["expires"] > time.time()])
    wanted, held = by_key(cookies), by_key(await get_cookies(context))
    context.given_cookies += [cookie for key, cookie in wanted.items() if key in held]
    if left_out := [cookie["name"] for key, cookie in wanted.items() if key not in held]:
        log(f"{len(left_out)} of {len(wanted)} cookie(s) are old or invalid, and not sent: {', '.join(left_out[:10])}")


async def _set(context: Context, cookies: Sequence[Cookie]) -> None:
    try:
        await context.browser.session.call(
            "Storage.setCookies", cookies=list(map(_for_chromium, cookies)), browserContextId=context.id
        )
    except CdpError:  # one bad cookie fails them all
        if half := len(cookies) // 2:
            await _set(context, cookies[:half])
            await _set(context, cookies[half:])


def _for_chromium(cookie: Cookie) -> dict[str, object]:
    # Firefox exports its default as None, which Chromium takes only for a secure cookie.
    unfit = "sameSite" if cookie["sameSite"] == "None" and not cookie["secure"] else None
    return {name: value for name, value in cookie.items() if value is not None and name != unfit}
