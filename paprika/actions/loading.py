"""Which frames are on their way to another document."""

import asyncio
import math
import time
from contextlib import suppress
from dataclasses import dataclass, field

from paprika.browser.cdp import Json, Session
from paprika.browser.context import Context
from paprika.waiting import limited

START_SECONDS = 1  # for a navigation that a page has asked for to begin; it may have been cancelled
STRAGGLER_SECONDS = 5  # from the end of the document, for a load event that some stuck advert is holding up


@dataclass
class Load:
    since: float = field(default_factory=time.monotonic)
    until: float = math.inf  # after which it is no longer waited for
    has_document: bool = False


class Loading:
    def __init__(self, context: Context) -> None:
        self._loads: dict[str, Load] = {}
        self._asked: dict[str, Load] = {}
        self._changed = asyncio.Event()
        context.tell_all("Page.setLifecycleEventsEnabled", enabled=True)
        context.on("Page.frameScheduledNavigation", self._requested)
        context.on("Page.frameRequestedNavigation", self._requested)
        context.on("Page.frameStartedNavigating", self._started)
        context.on("Page.frameStartedLoading", self._started)
        context.on("Network.requestWillBeSent", self._sent)
        context.on("Page.lifecycleEvent", self._progressed)
        context.on("Page.frameStoppedLoading", self._stopped)
        context.on("Page.frameDetached", self._stopped)
        context.on("Page.navigatedWithinDocument", self._stayed)

    def expect(self, frame_id: str) -> None:
        self._asked[frame_id] = Load(until=time.monotonic() + START_SECONDS)

    def forget(self, frame_id: str) -> None:
        self._asked.pop(frame_id, None)
        self._loads.pop(frame_id, None)

    def is_loading(self, frame_id: str, since: float = 0) -> bool:
        loads = self._loads.get(frame_id), self._asked.get(frame_id)
        return any(load and load.since >= since and load.until > time.monotonic() for load in loads)

    def awaits_document(self, frame_id: str) -> bool:
        return frame_id in self._loads and not self._loads[frame_id].has_document

    async def finish(self, *frame_ids: str, since: float = 0) -> None:
        """Wait for the loads that have begun in these frames since a time, and for any that they lead on to."""
        while any(self.is_loading(frame_id, since) for frame_id in frame_ids):
            self._changed.clear()
            with suppress(TimeoutError):
                await limited(self._changed.wait(), 0.1)

    def _requested(self, _: Session, event: Json) -> None:
        if (
            event["url"].startswith(("http", "blob:", "about:"))
            and event.get("disposition", "currentTab") == "currentTab"
            and not event.get("delay")
        ):
            self.expect(event["frameId"])

    def _started(self, _: Session, event: Json) -> None:
        self._asked.pop(event["frameId"], None)
        self._loads[event["frameId"]] = Load()

    def _sent(self, session: Session, event: Json) -> None:
        """A pop-up has started to load before it is attached."""
        if event.get("type") == "Document" and event["frameId"] in self._asked:
            self._started(session, event)

    def _progressed(self, _: Session, event: Json) -> None:
        if load := self._loads.get(event["frameId"]):
            load.has_document |= event["name"] in ("init", "commit")
            if event["name"] == "DOMContentLoaded":
                load.until = time.monotonic() + STRAGGLER_SECONDS

    def _stayed(self, _: Session, event: Json) -> None:
        self._asked.pop(event["frameId"], None)
        self._changed.set()

    def _stopped(self, _: Session, event: Json) -> None:
        if event.get("reason") != "swap":
            self._loads.pop(event["frameId"], None)
            self._changed.set()
