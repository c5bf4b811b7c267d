"""Which HLS and DASH manifests the page in each tab has requested. It outlasts the exchanges, and holds no body."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit
from weakref import WeakKeyDictionary

from paprika.browser.cdp import Json, Session
from paprika.browser.context import Context
from paprika.capture.exchange import Exchange, find_header
from paprika.capture.video import hls
from paprika.capture.video.order import Source
from paprika.capture.video.sniff import DASH, HLS, manifest_kind, may_be_manifest
from paprika.urls import is_http, without_fragment

MAX_MANIFESTS = 100  # for each tab
MAX_RENDITIONS = 200
MAX_MASTER_CHARS = 256 << 10
MAX_READ_BYTES = 4 << 20
ASKED_BY_PLAYERS = ("XHR", "Fetch", "Media", "Other")
LABELLED = {HLS: re.compile(r"mpegurl|\.m3u8$"), DASH: re.compile(r"dash\+xml|\.mpd$")}
# Cookies come from the browser's jar. The rest describe one transfer.
NOT_REPEATED = re.compile(r"cookie|host|range|connection|accept-encoding|if-.*|content-.*", re.IGNORECASE)


@dataclass
class Manifest:
    source: Source
    frame_id: str | None
    shown_url: str  # the tab's address at the time
    answered: bool
    renditions: list[str] = field(default_factory=list)
    live_mark: str | None = None  # if it is live, something that its next version will hold too

    def names(self, url: str) -> bool:
        """Whether `url` is one of its renditions, to whose address a player may have added parameters."""
        path, query = _path(url), _query(url)
        return any(_path(each) == path and _query(each) <= query for each in self.renditions)

    def is_succeeded_by(self, url: str, text: str) -> bool:
        reloaded = self.live_mark and self.live_mark in text and _path(url) == _path(self.source.url)
        return bool(reloaded) or url == self.source.url


@dataclass
class Page:
    """The document in one tab."""

    url: str = ""
    frames: set[str] = field(default_factory=set)
    manifests: list[Manifest] = field(default_factory=list)


class Manifests:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._pages: dict[str, Page] = {}  # by the tab's main frame
        self._redirected_from: WeakKeyDictionary[Exchange, list[str]] = WeakKeyDictionary()
        context.on("Page.frameAttached", self._frame_attached)
        context.on("Page.frameDetached", self._frame_detached)
        context.on("Page.frameNavigated", self._frame_navigated)
        context.on("Page.navigatedWithinDocument", self._address_changed)
        context.on("Context.sessionClosed", self._session_closed)

    def page_at(self, url: str) -> Page:
        """The page of the tab that shows `url`. The front tab's comes first, and stands in if none does."""
        front = self._page_of(None)
        return next((page for page in (front, *self._pages.values()) if page.url == without_fragment(url)), front)

    def note_redirect(self, exchange: Exchange) -> None:
        self._redirected_from.setdefault(exchange, []).append(exchange.url)

    def note(self, exchange: Exchange) -> None:
        """Look at a response that has been read as far as it will be."""
        if exchange.kind == "Document" and not (page := self._page_of(exchange.frame_id)).url:
            page.url = exchange.url  # a new tab's first document may come before Chromium reports its navigations
        if exchange.kind not in ASKED_BY_PLAYERS or exchange.method != "GET":
            return
        answered = (exchange.status or 0) < 300
        kind, text = _recognise(exchange, answered)
        if not kind:
            return
        page, aliases = self._page_of(exchange.frame_id), self._redirected_from.get(exchange, [])
        if any(each.names(url) for each in page.manifests for url in (exchange.url, *aliases)):
            return
        manifest = Manifest(_source(exchange, kind, aliases), exchange.frame_id, page.url, answered)
        if kind == DASH:
            manifest.live_mark = "dynamic" if re.search(r"""\stype=["']dynamic""", text) else None
        elif hls.is_master(text):
            with suppress(ValueError):  # an address in it is malformed, which a download will report
                manifest.renditions = hls.renditions(text[:MAX_MASTER_CHARS], exchange.url)[:MAX_RENDITIONS]
        elif "#EXT-X-ENDLIST" not in text:
            newest = (line for line in reversed(text[-16384:].splitlines()) if line and not line.startswith("#"))
            manifest.live_mark = next(newest, None)
        others = [each for each in page.manifests if not each.is_succeeded_by(exchange.url, text)]
        page.manifests = [*others, manifest][-MAX_MANIFESTS:]

    def _page_of(self, frame_id: str | None) -> Page:
        """A service worker's request belongs to no frame, and is taken to serve the front tab."""
        if page := next((page for page in self._pages.values() if frame_id in page.frames), None):
            return page
        top = next((tab for tab in self._context.tabs if tab.frame_id == frame_id), self._context.front).frame_id
        return self._pages.setdefault(top, Page(frames={top}))

    def _frame_attached(self, _: Session, event: Json) -> None:
        self._page_of(event["parentFrameId"]).frames.add(event["frameId"])

    def _frame_detached(self, _: Session, event: Json) -> None:
        if event.get("reason") != "swap":
            self._page_of(event["frameId"]).frames.discard(event["frameId"])

    def _frame_navigated(self, _: Session, event: Json) -> None:
        frame = event["frame"]
        if "parentId" in frame:
            self._page_of(frame["parentId"]).frames.add(frame["id"])
        else:
            self._pages[frame["id"]] = Page(frame["url"], {frame["id"]})

    def _address_changed(self, _: Session, event: Json) -> None:
        if page := self._pages.get(event["frameId"]):
            page.url = without_fragment(event["url"])

    def _session_closed(self, _: Session, __: Json) -> None:
        tabs = {tab.frame_id for tab in self._context.tabs}
        self._pages = {top: page for top, page in self._pages.items() if top in tabs}


def _recognise(exchange: Exchange, answered: bool) -> tuple[str | None, str]:
    """The kind of manifest and its text. Its type and address count only where its bytes are not to be had."""
    body = exchange.body
    if answered and body and exchange.whole and body.size <= MAX_READ_BYTES:
        data = next(body.chunks(), b"") if may_be_manifest(body.head) else b""
        kind = manifest_kind(data)
        return kind, body.read().decode(errors="replace") if kind else ""
    labels = exchange.mime, _path(exchange.url).lower()
    return next((kind for kind, pattern in LABELLED.items() if any(map(pattern.search, labels))), None), ""


def _source(exchange: Exchange, kind: str, aliases: list[str]) -> Source:
    headers = {name.title(): value for name, value in exchange.request_headers if not NOT_REPEATED.fullmatch(name)}
    frame_url = without_fragment(exchange.page_url or "")
    referer = frame_url if is_http(frame_url) else find_header(exchange.request_headers, "referer")
    return Source(exchange.url, kind, referer or None, headers, aliases)


def _path(url: str) -> str:
    return url.partition("?")[0]


def _query(url: str) -> set[tuple[str, str]]:
    return set(parse_qsl(urlsplit(url).query, keep_blank_values=True))
