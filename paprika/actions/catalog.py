"""Every action, and running one of them."""

import asyncio
from contextlib import suppress
from typing import Any

from paprika.actions import input, keeping, navigation, reading  # noqa: F401  (they declare themselves)
from paprika.actions.declaration import ACTIONS, Action
from paprika.actions.page import ActionFailed, Page
from paprika.actions.target import Target
from paprika.browser.cdp import CdpError, Json

__all__ = ["ACTIONS", "Overdue", "perform", "time_limit"]

WIND_UP_SECONDS = 600  # for an action that keeps to its `timeout_s` by itself, and then stores what it has


class Overdue(ActionFailed):
    pass


def time_limit(action: Action, arguments: Json) -> float:
    own = WIND_UP_SECONDS if "timeout_s" in action.function.__annotations__ else 0
    return float(arguments.get("timeout_s", action.timeout)) + own


async def perform(action: Action, page: Page, arguments: Json, seconds: float) -> Any:
    """The result of an action with checked arguments. Raises `ActionFailed` if the page does not allow it in time."""
    given = {name: value for name, value in arguments.items() if name in action.function.__annotations__}
    subject = Target(page, arguments["selector"], arguments.get("index", 0)) if action.takes_element else page
    if not action.inspects:
        page.obstacle = ""
    try:
        async with asyncio.timeout(seconds):
            return await action.function(subject, **given)
    except CdpError as error:
        cause = str(error).rpartition("): ")[2]
        raise ActionFailed(cause if page in page.browsing.pages else "the tab has been closed") from None
    except TimeoutError:
        cause = "" if action.inspects else page.obstacle
        with suppress(CdpError):
            if not action.inspects and await page.tab.is_looping():
                page.tab.session.tell("Runtime.terminateExecution")
                cause = "a script kept the page busy, and has been stopped"
        raise Overdue(f"timed out after {time_limit(action, arguments):g} s" + (cause and f": {cause}")) from None
