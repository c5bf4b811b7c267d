"""The requests that a tab has in flight, and which of them are worth waiting for."""

import asyncio
import re
import time
from contextlib import suppress
from dataclasses import dataclass, field

from paprika.browser.cdp import Json, Session
from paprika.browser.tab import Tab
from paprika.capture.exchange import SCRIPT_REQUESTS, Exchange, Stage
from paprika.urls import host_and_port, is_http, site_of, without_fragment

MAX_REQUESTS = 50_000
THIRD_PARTY_SHARE = 0.4  # of the patience that the page's own site gets
BEACON_SECONDS = 2.0
STREAM_SILENCE_SECONDS, STREAM_SECONDS = 0.4, 2.0
# For a body of no declared length or telling type, which may be a stream or a slow file.
UNSURE_SILENCE_SECONDS, UNSURE_SECONDS, UNSURE_BYTES_PER_SECOND = 3.0, 10.0, 64 << 10
# How long the renderer gets to confirm a delivered response. A fetch() whose body nobody reads is never confirmed.
CONFIRMATION_SECONDS = {"Fetch": 0.3, "Media": 0.0, "Ping": 0.0, "Other": 0.05, "Preflight": 0.0}
NAVIGATION_SECONDS = 1.0  # from a page asking to navigate until its request shows
HANG_UP_SECONDS = 0.3  # for the page to notice a dropped connection

NOT_READY = re.compile(
    rb'"(status|state)"\s*:\s*"(pending|processing|queued|running|waiting|in.?progress)"'
    rb'|"(ready|done|finished|completed?)"\s*:\s*false',
    re.IGNORECASE,
)


@dataclass
class Endpoint:
    """The answers from one address, whatever the query."""

    first_asked: float = field(default_factory=time.monotonic)
    last_hash: str = ""
    monotony: int = 0
    not_ready: bool = False

    @property
    def is_heartbeat(self) -> bool:
        """Three repeats of an answer, or thirty short ones."""
        return self.monotony >= 30

    def note(self, exchange: Exchange) -> None:
        body = exchange.body
        digest = body.sha256 if body else ""
        if digest == self.last_hash:
            self.monotony += 10
        else:
            self.monotony = self.monotony + 1 if not body or body.size < 512 else 0
        self.last_hash = digest
        accepted = exchange.status == 202 and exchange.method == "GET"
        self.not_ready = accepted or bool(body and body.size <= 512 and NOT_READY.search(body.head))


class Traffic:
    def __init__(self, tab: Tab, patience: float) -> None:
        self.exchanges: list[Exchange] = []
        self.requests = 0  # heartbeats aside
        self.committed: list[str] = []  # ids of the documents that the main frame has shown
        self.active_at = time.monotonic()
        self._tab = tab
        self._patience = patience
        self._by_id: dict[str, Exchange] = {}
        self._open: dict[str, Exchange] = {}
        self._endpoints: dict[str, Endpoint] = {}
        self._navigating: dict[str, float] = {}
        self._given_up: set[str] = set()
        tab.on("Network.requestWillBeSent", self._requested)
        tab.on("Network.loadingFinished", self._finished)
        tab.on("Network.loadingFailed", self._failed)
        tab.on("Network.webSocketCreated", self._socket_created)
        tab.on("Network.webSocketHandshakeResponseReceived", self._socket_heard)
        tab.on("Network.webSocketFrameReceived", self._socket_heard)
        tab.on("Network.webSocketClosed", self._finished)
        tab.on("Page.frameRequestedNavigation", self._navigation_requested)
        tab.on("Page.frameNavigated", self._frame_navigated)
        tab.on("Page.frameDetached", self._frame_detached)
        tab.on("Tab.sessionClosed", self._session_closed)

    @property
    def in_flight(self) -> list[Exchange]:
        return list(self._open.values())

    @property
    def overflowing(self) -> bool:
        return len(self.exchanges) > MAX_REQUESTS

    def get(self, request_id: str) -> Exchange | None:
        return self._by_id.get(request_id)

    def begin(self, request_id: str, url: str, kind: str) -> Exchange:
        """The exchange for a request. The renderer and the network each announce it, in either order."""
        if not (exchange := self._by_id.get(request_id)):
            exchange = self._by_id[request_id] = self._open[request_id] = Exchange(request_id, url, kind=kind)
            endpoint = self._endpoints.get(_endpoint_of(url))
            exchange.heartbeat = bool(endpoint and endpoint.is_heartbeat and kind != "Document")
            self.exchanges.append(exchange)
            if not exchange.heartbeat:
                self.requests += 1
                self.active_at = exchange.started
        return exchange

    def insert_before(self, exchange: Exchange, finished: Exchange) -> None:
        position = next(n for n in reversed(range(len(self.exchanges))) if self.exchanges[n] is exchange)
        self.exchanges.insert(position, finished)

    def restart(self, exchange: Exchange) -> Exchange:
        """Close an answered exchange whose request Chromium has sent again, and open one for the new answer."""
        self.end(exchange)
        del self._by_id[exchange.id]
        again = self.begin(exchange.id, exchange.url, exchange.kind)
        again.session, again.page_url = exchange.session, exchange.page_url
        again.frame_id, again.loader_id = exchange.frame_id, exchange.loader_id
        return again

    def end(self, exchange: Exchange) -> None:
        if not self._open.pop(exchange.id, None):
            return
        exchange.ended.set()
        if not exchange.heartbeat:
            self.active_at = time.monotonic()

    def delivered(self, exchange: Exchange) -> None:
        """The response is on its way to the page."""
        exchange.stage, exchange.heard = Stage.DELIVERED, time.monotonic()
        if exchange.kind in (*SCRIPT_REQUESTS, "Ping") or (exchange.scripted and exchange.kind in ("Image", "Script")):
            self._endpoints.setdefault(_endpoint_of(exchange.url), Endpoint()).note(exchange)

    def awaits_server(self) -> bool:
        """Whether the page was told "not yet". Hurrying its polls would only use them up."""
        recent = time.monotonic() - self._patience / 2
        return any(endpoint.not_ready and endpoint.first_asked > recent for endpoint in self._endpoints.values())

    async def quiet(self, timeout: float, heartbeats: tuple[float, float]) -> bool:
        """Wait until nothing is left to wait for; false if that takes longer than `timeout`.

        Heartbeats can overlap for ever, so only those that started within the given span of time are seen out.
        """
        began = time.monotonic()
        while True:
            now = time.monotonic()
            watched = (e for e in self._open.values() if not e.heartbeat or heartbeats[0] <= e.started <= heartbeats[1])
            awaited = next((each for each in watched if self._awaited_until(each, now) > now), None)
            navigating = any(now < at + NAVIGATION_SECONDS for at in self._navigating.values())
            if not (awaited or navigating or self._write_off(now)):
                return True
            if now >= began + timeout:
                return False
            with suppress(TimeoutError):
                # Look again now and then: patience runs out, and a change of stage can shorten it.
                await (asyncio.wait_for(awaited.ended.wait(), 0.05) if awaited else asyncio.sleep(0.005))

    def give_up(self, exchanges: list[Exchange]) -> None:
        """Stop waiting for these. Dropping their connections lets a page that is blocked on them carry on."""
        for exchange in exchanges:
            if not exchange.overdue:
                exchange.overdue, exchange.heard = True, time.monotonic()
                if not (exchange.beacon or exchange.heartbeat) and self._third_party(exchange):
                    self._given_up.add(host_and_port(exchange.url)[0])
        for peer in {host_and_port(exchange.url) for exchange in exchanges}:
            self._tab.proxy.routes[peer].hang_up()

    def _write_off(self, now: float) -> bool:
        """Deal with what is still open and no longer awaited. True if that may have set the page going again."""
        stuck = []
        for exchange in self.in_flight:
            if exchange.stage is Stage.DELIVERED:
                self.end(exchange)
            elif not exchange.open_ended and self._awaited_until(exchange, now) <= now:
                if exchange.stage is Stage.ASKED and exchange.kind in (*SCRIPT_REQUESTS, "Ping"):
                    exchange.overdue = True  # it blocks nothing, and may yet be answered
                else:
                    stuck.append(exchange)
        news = not all(exchange.overdue for exchange in stuck)
        # Old ones too, because Chromium sends a request again if a connection that it had reused is dropped.
        self.give_up(stuck)
        return news

    def _awaited_until(self, exchange: Exchange, now: float) -> float:
        if exchange.stage is Stage.DELIVERED:
            unconfirmed = exchange.heartbeat or (exchange.kind == "Document" and exchange.is_file)
            kind = "Other" if unconfirmed else exchange.kind
            return exchange.heard + CONFIRMATION_SECONDS.get(kind, 5.0)
        if exchange.overdue:
            return exchange.heard + HANG_UP_SECONDS
        if exchange.stage is Stage.STREAMING and exchange.is_stream:
            return min(exchange.heard + STREAM_SILENCE_SECONDS, exchange.answered + STREAM_SECONDS)
        if exchange.stage is Stage.STREAMING and exchange.open_ended:
            earned = UNSURE_SECONDS + exchange.progress_bytes / UNSURE_BYTES_PER_SECOND
            return min(exchange.heard + UNSURE_SILENCE_SECONDS, exchange.answered + earned)
        if exchange.beacon or exchange.heartbeat or exchange.is_stream:
            return exchange.started + BEACON_SECONDS
        # While other requests complete, this one may only be queued behind them.
        since = max(exchange.started, exchange.heard, self.active_at)
        peer = host_and_port(exchange.url)
        if exchange.stage is Stage.READING:
            since = max(since, self._tab.proxy.routes[peer].heard_at)
        elif exchange.stage is Stage.ASKED and peer[0] in self._given_up:
            return exchange.started + BEACON_SECONDS / 2
        shorter = since + self._patience * THIRD_PARTY_SHARE
        return shorter if now < shorter or self._third_party(exchange) else since + self._patience

    def _third_party(self, exchange: Exchange) -> bool:
        page = self.get(self.committed[-1]) if self.committed else None
        if not page or (exchange.kind == "Document" and exchange.frame_id == self._tab.frame_id):
            return False
        ours, theirs = host_and_port(page.url)[0], host_and_port(exchange.url)[0]
        return ours != theirs and site_of(ours) != site_of(theirs)

    def _requested(self, session: Session, event: Json) -> None:
        url, kind = without_fragment(event["request"]["url"]), event.get("type", "Other")
        if kind == "Document":
            self._navigating.pop(event.get("frameId", ""), None)
        if not is_http(url):
            return
        exchange = self.begin(event["requestId"], url, kind)
        if exchange.status is None:
            exchange.url, exchange.method = url, event["request"]["method"]
        exchange.kind, exchange.session, exchange.page_url = kind, session, event.get("documentURL")
        exchange.frame_id, exchange.loader_id = event.get("frameId"), event.get("loaderId")
        exchange.scripted = event["initiator"]["type"] == "script"
        exchange.beacon |= kind in ("Ping", "CSPViolationReport", "Prefetch")

    def _finished(self, _: Session, event: Json) -> None:
        # A streamed body is judged, and ended, by whoever keeps the copy.
        exchange = self._open.get(event["requestId"])
        if exchange and (exchange.stage is not Stage.STREAMING or exchange.kind == "WebSocket"):
            self.end(exchange)

    def _failed(self, _: Session, event: Json) -> None:
        exchange = self.get(event["requestId"])
        if not exchange or exchange.stage is Stage.DOWNLOADING:  # becoming a download counts as a failed navigation
            return
        if event.get("canceled") or event["errorText"] == "net::ERR_ABORTED":
            exchange.abandoned |= exchange.id in self._open  # else it was we who had no more use for it
        elif "corsErrorStatus" in event:
            exchange.forbidden_by = "CORS"
        elif "blockedReason" in event:
            exchange.forbidden_by = event["blockedReason"]
        else:
            exchange.error = event["errorText"].removeprefix("net::")
            # Without a declared size, this is the only sign that a body broke off.
            if exchange.whole and exchange.size is None and broke_off(exchange.error):
                exchange.whole = False
        self.end(exchange)

    def _socket_created(self, session: Session, event: Json) -> None:
        exchange = self.begin(event["requestId"], event["url"], "WebSocket")
        exchange.session, exchange.open_ended = session, True

    def _socket_heard(self, _: Session, event: Json) -> None:
        if exchange := self._open.get(event["requestId"]):
            exchange.stage, exchange.heard = Stage.STREAMING, time.monotonic()
            exchange.answered = exchange.answered or exchange.heard

    def _navigation_requested(self, _: Session, event: Json) -> None:
        if is_http(event["url"]) and event.get("disposition") == "currentTab":
            self._navigating[event["frameId"]] = time.monotonic()

    def _frame_navigated(self, _: Session, event: Json) -> None:
        frame = event["frame"]
        self._navigating.pop(frame["id"], None)
        if frame["id"] == self._tab.frame_id and frame["loaderId"] in self._by_id:
            self.committed.append(frame["loaderId"])
        for exchange in self.in_flight:
            if (
                exchange.frame_id == frame["id"]
                and exchange.loader_id != frame["loaderId"]
                and exchange.kind != "Document"
            ):
                self._abandon(exchange)

    def _frame_detached(self, _: Session, event: Json) -> None:
        if event.get("reason") != "swap":
            self._navigating.pop(event["frameId"], None)
            for exchange in self.in_flight:
                if exchange.frame_id == event["frameId"]:
                    self._abandon(exchange)

    def _session_closed(self, session: Session, _: Json) -> None:
        for exchange in self.in_flight:
            if exchange.session is session and exchange.kind != "Document":
                self._abandon(exchange)

    def _abandon(self, exchange: Exchange) -> None:
        """Chromium reports no end for the requests of a document that is gone."""
        if exchange.stage is not Stage.DOWNLOADING:
            exchange.abandoned = True
            self.end(exchange)


def broke_off(error: str | None) -> bool:
    """Whether Chromium's error means that a connection failed midway, so that another try may succeed."""
    pattern = (
        r"LENGTH_MISMATCH|CHUNKED_ENCODING|CONNECTION_(RESET|CLOSED|ABORTED)|EMPTY_RESPONSE|HTTP2_|DECODING|SSL_BAD"
    )
    return bool(error and re.search(pattern, error))


def _endpoint_of(url: str) -> str:
    return url.partition("?")[0]
