"""How long each request is worth waiting for, and what is done about it afterwards."""

import asyncio
import time
from collections import Counter
from contextlib import suppress

from paprika.browser.context import Context
from paprika.capture.exchange import SCRIPT_REQUESTS, Exchange, Stage
from paprika.capture.options import FetchOptions
from paprika.capture.traffic import Traffic
from paprika.urls import host_and_port, site_of
from paprika.waiting import limited

THIRD_PARTY_SHARE = 0.4  # of the patience that the page's own site gets
BEACON_SECONDS = 2.0
STREAM_SILENCE_SECONDS, STREAM_SECONDS = 0.4, 2.0
# For a body of no declared length or telling type, which may be a stream or a slow file.
UNSURE_SILENCE_SECONDS, UNSURE_SECONDS, UNSURE_BYTES_PER_SECOND = 3.0, 10.0, 64 << 10
STEADY_BYTES_PER_SECOND = 1 << 20  # a file of unknown length that comes slower than this may be a live stream
# How long the renderer gets to confirm a delivered response. A fetch() whose body nobody reads is never confirmed.
CONFIRMATION_SECONDS = {"Fetch": 0.3, "Media": 0.0, "Ping": 0.0, "Other": 0.05, "Preflight": 0.0}
START_SECONDS = 1.0  # for a navigation to show as a request, or a worker to reach its script
HANG_UP_SECONDS = 0.3  # for the page to notice a dropped connection
MAX_HANG_UPS = 3  # Chromium sends a request again if a connection that it had reused is dropped


class Patience:
    def __init__(self, context: Context, traffic: Traffic, options: FetchOptions) -> None:
        self._context, self._traffic, self._options = context, traffic, options
        self._hang_ups: Counter[Exchange] = Counter()
        self._given_up_at: dict[tuple[str, int], float] = {}

    async def quiet(self, timeout: float, heartbeats: tuple[float, float]) -> bool:
        """Wait until nothing is left to wait for; false if that takes longer than `timeout`.

        Heartbeats can overlap for ever, so only those that started within the given span of time are seen out.
        """
        began = time.monotonic()
        while True:
            now = time.monotonic()
            watched = (
                e for e in self._traffic.in_flight if not e.heartbeat or heartbeats[0] <= e.started <= heartbeats[1]
            )
            awaited = next((each for each in watched if self._awaited_until(each, now) > now), None)
            starts = (*self._traffic.navigating.values(), *self._context.starting_workers.values())
            if not (awaited or any(now < at + START_SECONDS for at in starts) or self._write_off(now)):
                return True
            if now >= began + timeout:
                return False
            with suppress(TimeoutError):
                # Look again now and then: patience runs out, and a change of stage can shorten it.
                await (limited(awaited.ended.wait(), 0.05) if awaited else asyncio.sleep(0.005))

    def awaits_server(self) -> bool:
        """Whether the page was told "not yet". Hurrying its polls would only use them up."""
        return self._traffic.endpoints.not_ready(since=time.monotonic() - self._options.wait_seconds / 2)

    async def see_out_files(self) -> bool:
        """Wait for large bodies, for as long as they keep coming. False if there were none."""
        large = (Stage.STREAMING, Stage.DOWNLOADING)
        files = [each for each in self._traffic.in_flight if each.stage in large and not each.open_ended]
        return any([await self.see_out(each) for each in files])

    async def see_out(self, exchange: Exchange) -> bool:
        """Wait for one file while it keeps coming, and give it up if it stops. False if it had stopped already."""
        waited = False
        while not exchange.ended.is_set() and exchange.stage is not Stage.DELIVERED:
            now, options = time.monotonic(), self._options
            earned = options.max_wait_seconds + exchange.progress_bytes / STEADY_BYTES_PER_SECOND
            stalled = now > max(exchange.started, exchange.heard) + options.wait_seconds
            endless = exchange.status and exchange.length is None and now > exchange.started + earned
            if exchange.overdue or stalled or endless:
                exchange.overdue = True
                break
            waited = True
            with suppress(TimeoutError):
                await limited(exchange.ended.wait(), 0.1)
        return waited

    def give_up(self, exchanges: list[Exchange]) -> None:
        """Stop waiting for these. Dropping their connections lets a page that is blocked on them carry on."""
        now = time.monotonic()
        for exchange in exchanges:
            exchange.overdue, exchange.heard = True, now
            self._hang_ups[exchange] += 1
            if not exchange.beacon and self._third_party(exchange):
                self._given_up_at[host_and_port(exchange.url)] = now
        for peer in {host_and_port(exchange.url) for exchange in exchanges}:
            self._context.proxy.routes[peer].hang_up()

    def _write_off(self, now: float) -> bool:
        """Deal with what is still open and no longer awaited. True if that may have set the page going again."""
        stuck = []
        for exchange in list(self._traffic.in_flight):
            if exchange.stage is Stage.DELIVERED:
                self._traffic.end(exchange)
            elif not exchange.open_ended and self._awaited_until(exchange, now) <= now:
                if exchange.heartbeat or (
                    exchange.stage is Stage.ASKED and exchange.kind in (*SCRIPT_REQUESTS, "Ping")
                ):
                    exchange.overdue = True  # it blocks nothing, and may yet be answered
                elif self._hang_ups[exchange] < MAX_HANG_UPS:
                    stuck.append(exchange)
        self.give_up(stuck)
        return bool(stuck)

    def _awaited_until(self, exchange: Exchange, now: float) -> float:
        if exchange.stage is Stage.DELIVERED:
            unconfirmed = exchange.heartbeat or (exchange.kind == "Document" and exchange.is_file)
            return exchange.heard + CONFIRMATION_SECONDS.get("Other" if unconfirmed else exchange.kind, 5.0)
        if exchange.overdue:
            return exchange.heard + HANG_UP_SECONDS
        if exchange.stage is Stage.STREAMING and exchange.is_stream:
            return min(exchange.heard + STREAM_SILENCE_SECONDS, exchange.answered + STREAM_SECONDS)
        if exchange.stage is Stage.STREAMING and exchange.open_ended:
            earned = UNSURE_SECONDS + exchange.progress_bytes / UNSURE_BYTES_PER_SECOND
            return min(exchange.heard + UNSURE_SILENCE_SECONDS, exchange.answered + earned)
        if exchange.beacon or exchange.is_stream:
            return exchange.started + BEACON_SECONDS
        # While other requests complete, this one may only be queued behind them.
        since = max(exchange.started, exchange.heard, self._traffic.active_at)
        peer = host_and_port(exchange.url)
        heard_from_host = self._context.proxy.routes[peer].heard_at
        if exchange.stage is Stage.READING:
            since = max(since, heard_from_host)
        elif exchange.stage is Stage.ASKED and self._given_up_at.get(peer, 0) > heard_from_host:
            return exchange.started + BEACON_SECONDS / 2  # it has not said a word since it was last given up
        shorter = since + self._options.wait_seconds * THIRD_PARTY_SHARE
        if now < shorter or exchange.heartbeat or exchange.may_be_long_poll or self._third_party(exchange):
            return shorter
        return since + self._options.wait_seconds

    def _third_party(self, exchange: Exchange) -> bool:
        pages = self._traffic.pages
        if not pages or (exchange.kind == "Document" and exchange.frame_id == self._context.front.frame_id):
            return False
        ours, theirs = host_and_port(pages[-1].url)[0], host_and_port(exchange.url)[0]
        return ours != theirs and site_of(ours) != site_of(theirs)
