"""What a session has done to the cookies that it was given."""

import time

from paprika.browser.cdp import Json, Session
from paprika.browser.context import Context
from paprika.browser.jar import get_cookies
from paprika.cookies import Key, by_key, concerns
from paprika.registries.hosts import Change

MAX_NAMES = 10_000


class CookieWatch:
    """Lets a session that has only held on to an old cookie save its own without undoing another's newer one."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._set_at: dict[tuple[str, str], float] = {}
        context.on("Network.responseReceivedExtraInfo", self._answered)

    async def changes(self, host: str | None) -> dict[Key, Change]:
        """The cookies of a host, or of all, each with the time since when it has been so: 0 if it was given."""
        now, held = time.time(), by_key(await get_cookies(self._context))
        given = by_key(self._context.given_cookies)
        changes: dict[Key, Change] = {}
        for key, cookie in (given | held).items():
            if host and not concerns(cookie, host):
                continue
            if key not in held:
                changes[key] = cookie, None
            elif key in given and given[key]["value"] == cookie["value"]:
                changes[key] = cookie, self._set_at.get((cookie["name"], cookie["value"]), 0)
            else:
                changes[key] = cookie, self._set_at.get((cookie["name"], cookie["value"]), now)
        return changes

    def _answered(self, _: Session, event: Json) -> None:
        lines = next((value for name, value in event["headers"].items() if name.lower() == "set-cookie"), "")
        for line in lines.splitlines():
            name, _sign, value = line.partition(";")[0].partition("=")
            # The first time counts: a site may send the same value again and again.
            self._set_at.setdefault((name.strip(), value.strip()), time.time())
        while len(self._set_at) > MAX_NAMES:
            del self._set_at[next(iter(self._set_at))]
