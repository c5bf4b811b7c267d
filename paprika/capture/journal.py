"""A session's recording, which has no end to wait for and so is stored a stretch at a time."""

import asyncio
import dataclasses
import hashlib
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from weakref import WeakSet

from paprika.browser.cdp import Json
from paprika.browser.tab import Tab
from paprika.capture.exchange import Exchange, Stage
from paprika.capture.exports import Exports
from paprika.capture.names import Names
from paprika.capture.options import FetchOptions
from paprika.capture.pack import PackedFile
from paprika.capture.passwords import Passwords
from paprika.capture.patience import Patience
from paprika.capture.recorder import Recorder
from paprika.capture.recording import Recording
from paprika.capture.refetch import Refetcher, incomplete
from paprika.capture.settle import LimitReached, Settler
from paprika.capture.snapshot import Snapshot, take_snapshot
from paprika.capture.spool import Spool
from paprika.waiting import limited

STRETCH_SECONDS, STRETCH_BYTES, STRETCH_REQUESTS = 30, 64 << 20, 2000
YOUNG_SECONDS = 2  # a request that is open for longer is left for a later stretch
SETTLE_SECONDS = 10
MAX_LISTED_REQUESTS = 50_000

Publish = Callable[[Recording, Names], list[PackedFile]]  # blocking


class Journal:
    def __init__(self, recorder: Recorder, url: str, options: FetchOptions, publish: Publish) -> None:
        self.recorder, self.passwords = recorder, Passwords()
        self._context, self._traffic = recorder.context, recorder.traffic
        self._url, self._options, self._publish = url, options, publish
        self._names, self._exports = Names(), Exports(recorder)
        self._began = time.monotonic()
        self._notes = self.recording()  # of the present stretch
        self._stored: set[bytes] = set()
        self._tried_again: WeakSet[Exchange] = WeakSet()
        self._unpublished: deque[Recording] = deque()
        self._collecting, self._publishing = asyncio.Lock(), asyncio.Lock()
        self._listed: WeakSet[Exchange] = WeakSet()
        self._listing: deque[Json] = deque(maxlen=MAX_LISTED_REQUESTS)
        self._requests = 0
        self._is_refetching = False  # which must not have its exchanges cut from under it
        self.passwords.watch(self._context)
        self._context.on("Context.tabOpened", lambda _, __: self._notes.describe(self._context))

    @property
    def is_due(self) -> bool:
        """Whether enough has gathered, or for long enough, that a worker's death should not lose it."""
        exchanges = self._traffic.exchanges
        large = self._traffic.spool.size > STRETCH_BYTES or len(exchanges) > STRETCH_REQUESTS
        age = time.monotonic() - self._began
        has_any = bool(exchanges or self._unpublished)
        return has_any and not self._is_refetching and age > (1 if large else STRETCH_SECONDS)

    def note_visit(self, url: str) -> None:
        self._notes.visited.append(url)

    def note_title(self, url: str, title: str) -> None:
        self._notes.titles[self.passwords.mask_url(url)] = self.passwords.mask_url(title)

    def requests(self, since: int) -> tuple[list[Json], int]:
        """The finished requests but for the first `since`, and how many there have been."""
        self._list(self._traffic.exchanges)
        return list(islice(self._listing, max(0, since - self._requests + len(self._listing)), None)), self._requests

    def recording(self) -> Recording:
        """An empty one, to be given what is to be stored with the present stretch."""
        recording = Recording(self._url, self._options, Spool(self._traffic.spool.max_body_bytes))
        recording.describe(self._context)
        return recording

    async def read(self, tab: Tab, with_markup: bool) -> list[Snapshot]:
        """A tab's documents as they are now, the main one first. None if that cannot be read."""
        main = self._context.realm_of(tab.frame_id)
        others = [realm for realm in self._context.realms_of(tab) if realm.frame_id and realm is not main]
        if not main:
            return []
        page, *frames = await asyncio.gather(
            take_snapshot(main, with_markup, only_present=True),
            *(take_snapshot(realm, False, only_present=True, seconds=YOUNG_SECONDS) for realm in others),
        )
        if not page:
            return []
        snapshots = [page, *filter(None, frames)]
        for snapshot in snapshots:
            self.passwords.mask_page(snapshot)
        return snapshots

    async def settle(self, tab: Tab) -> None:
        """Bring a tab to rest as a fetch would, but without scrolling it."""
        scratch = Recording(self._url, dataclasses.replace(self._options, scroll=False), self._traffic.spool)
        del self._traffic.pages[:-1]  # the earlier ones are no redirects of this one
        patience = Patience(self._context, self._traffic, scratch.options)
        with suppress(TimeoutError, LimitReached):
            await limited(Settler(self._context, self._traffic, patience, scratch, tab).settle(), SETTLE_SECONDS)

    async def catch_up(self) -> None:
        """Let the requests that have just begun finish, and fetch in whole what the pages took only parts of."""
        began, patience = time.monotonic(), Patience(self._context, self._traffic, self._options)
        while (
            self._exports.running or any(map(_is_young, self._traffic.in_flight))
        ) and time.monotonic() < began + YOUNG_SECONDS:
            await asyncio.sleep(0.01)
        await patience.see_out_files()
        if gaps := self._gaps():
            self._is_refetching = True
            try:
                await Refetcher(self.recorder, patience).complete(gaps)
            finally:
                self._is_refetching = False
            urls = {each.url for each in gaps}
            self._tried_again |= (each for each in self._traffic.exchanges if each.url in urls)

    async def store(self, recording: Recording, last: bool = False) -> list[PackedFile]:
        """End the stretch and store it in `recording`. Unless it is the `last`, what is unfinished goes on."""
        async with self._collecting:
            await self._exports.collect(recording)
        if last:
            recording.problems += [
                f"{each['suggestedFilename']} was still being saved" for each in self._exports.running.values()
            ]
            await self.recorder.downloads.stop()
            recording.read_at = time.monotonic() - YOUNG_SECONDS
        awaited = set() if last else {each.url for each in self._gaps()}
        exchanges = self.cut(lambda each: not last and (each.url in awaited or not _is_finished(each)))
        recording.exchanges = [each for each in exchanges if self._is_news(each)]
        notes, self._notes = self._notes, self.recording()
        recording.at, recording.visited, recording.titles = notes.at, notes.visited, notes.titles
        recording.top_frames |= notes.top_frames
        if failure := self.recorder.failure:
            recording.problems.append(f"the recorder failed: {failure}")
            self.recorder.failure = None
        made = recording.page, recording.renderings, recording.video_results, recording.problems
        if recording.exchanges or recording.visited or any(made):
            self._unpublished.append(recording)
        # Not to be cancelled halfway, which would store it twice or never.
        publishing = asyncio.create_task(self._publish_through(recording))
        publishing.add_done_callback(lambda task: task.cancelled() or task.exception())
        return await asyncio.shield(publishing)

    def store_later(self, recording: Recording) -> None:
        self._unpublished.append(recording)

    def cut(self, stays: Callable[[Exchange], bool], spool: Spool | None = None) -> list[Exchange]:
        """Take exchanges out of the session's account. They are fit to be stored, as whoever takes them must do."""
        self._list(self._traffic.exchanges)
        exchanges = self._traffic.cut(stays, spool or Spool(self._traffic.spool.max_body_bytes))
        for exchange in exchanges:
            self.passwords.mask(exchange)
        self._began = time.monotonic()
        return exchanges

    def count_as_stored(self, exchanges: list[Exchange]) -> None:
        for exchange in exchanges:
            self._is_news(exchange)

    async def _publish_through(self, wanted: Recording) -> list[PackedFile]:
        """What the store refuses now stays in line for the next time."""
        files: list[PackedFile] = []
        async with self._publishing:
            while self._unpublished and not files:
                recording = self._unpublished[0]
                published = await asyncio.to_thread(self._publish, recording, self._names)
                self._unpublished.popleft()
                if recording is wanted:
                    files = published
        return files

    def _gaps(self) -> list[Exchange]:
        candidates = incomplete(self._traffic.exchanges) if self._options.capture_assets else []
        done = (each for each in candidates if _is_finished(each) and each not in self._tried_again)
        return [each for each in done if _digest(each.url) not in self._stored]

    def _is_news(self, exchange: Exchange) -> bool:
        """False for a repeat of what an earlier stretch holds, and for a part of that."""
        if not (exchange.whole and exchange.body) or exchange.status == 206:
            return exchange.method != "GET" or _digest(exchange.url) not in self._stored
        same = _digest(exchange.method, exchange.url, exchange.request_body, exchange.status, exchange.body.sha256)
        if same in self._stored:
            return False
        self._stored.update([same, _digest(exchange.url)] if exchange.is_full_copy else [same])
        return True

    def _list(self, exchanges: list[Exchange]) -> None:
        for exchange in exchanges:
            if exchange not in self._listed and _is_finished(exchange):
                self._listed.add(exchange)
                self._requests += 1
                self._listing.append(
                    {
                        "url": self.passwords.mask_url(exchange.url),
                        "method": exchange.method,
                        "status": exchange.status,
                        "mime": exchange.mime or None,
                        "size": exchange.body.size if exchange.body else None,
                        "saved": exchange.whole and exchange.status != 206 and (exchange.status or 0) < 400,
                        "document_url": exchange.page_url and self.passwords.mask_url(exchange.page_url),
                        "timestamp": exchange.at.isoformat(),
                    }
                )


def _is_finished(exchange: Exchange) -> bool:
    return exchange.ended.is_set() or exchange.stage is Stage.DELIVERED


def _is_young(exchange: Exchange) -> bool:
    endless = exchange.open_ended or exchange.heartbeat or exchange.may_be_long_poll
    return not (endless or _is_finished(exchange)) and time.monotonic() < exchange.started + YOUNG_SECONDS


def _digest(*parts: object) -> bytes:
    return hashlib.blake2b(repr(parts).encode(), digest_size=16).digest()
