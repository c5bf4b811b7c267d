"""From sources to videos, each found once."""

import dataclasses
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from yt_dlp.networking.exceptions import RequestError
from yt_dlp.utils import UnsupportedError, unsmuggle_url

from paprika.capture.video import dash
from paprika.capture.video.client import Client, Format, VideoError, causes, explain
from paprika.capture.video.order import GIVEN, PAGE, Source
from paprika.capture.video.sniff import DASH, HLS, SNIFF_BYTES, container_of, manifest_kind

MAX_MANIFEST_BYTES = 32 << 20
MAX_DEPTH = 4  # of redirects and embeds


@dataclass
class Video:
    source: Source
    formats: list[Format] = field(default_factory=list)  # the best last
    title: str | None = None
    held: bool = False  # the capture has it already
    error: str | None = None


class Finder:
    def __init__(self, client: Client, held: list[str]) -> None:
        self.doubt: str | None = None  # why a page could not be searched
        self._client, self._held = client, set(held)
        self._seen: set[str] = set()

    def find(self, source: Source) -> Iterator[Video]:
        """The videos at a source that no earlier one has led to."""
        if source.label in (PAGE, GIVEN):
            self._seen.update(source.aliases)
            videos = self._on_page(dataclasses.replace(source, aliases=[]), source.url, None, 0)
        elif self._seen.isdisjoint({source.url, *source.aliases}):
            videos = iter([self._at_address(source)])
        else:
            self._seen.update([source.url, *source.aliases])
            return
        for video in videos:
            pictures = [each for each in video.formats if each.get("vcodec") != "none"] or video.formats
            urls = {video.source.url, *video.source.aliases, *(each["url"] for each in pictures)}
            urls.update(filter(None, (each.get("manifest_url") for each in pictures)))
            if self._seen.isdisjoint(urls):
                yield video
            self._seen |= urls

    def _at_address(self, source: Source) -> Video:
        if self._held & {source.url, *source.aliases} and source.label not in (HLS, DASH):
            return Video(source, held=True)
        try:
            return self._open(source) or Video(source, error="the site answered with neither a video nor a manifest")
        except Exception as error:
            return Video(source, error=explain(error))

    def _open(self, source: Source) -> Video | None:
        """Go by the bytes. yt-dlp would go by the type, and take whatever is not HTML for a video."""
        with self._client.get(source.url, source.headers_for(source.url)) as response:
            data = response.read(SNIFF_BYTES)
            if kind := manifest_kind(data):
                data += response.read(MAX_MANIFEST_BYTES)
        if kind == DASH:
            formats = dash.read_formats(self._client, data, response.url)
        elif kind == HLS:
            extractor = self._client.get_info_extractor("Generic")
            formats, _ = extractor._parse_m3u8_formats_and_subtitles(data.decode(errors="replace"), response.url, "mp4")
        elif extension := container_of(data):
            formats = [{"url": source.url, "ext": extension, "protocol": "http"}]
        else:
            return None
        if not formats:
            raise VideoError("the manifest lists nothing to play")
        listed = {"id": "video", "title": "video", "formats": formats, "extractor": "generic"}
        formats = self._client.process_ie_result(listed, download=False)["formats"]
        held = not kind and not self._held.isdisjoint({source.url, response.url})
        return Video(source, formats, held=held)

    def _on_page(self, source: Source, url: str, extractor: str | None, depth: int) -> Iterator[Video]:
        """Whatever yt-dlp makes of an address."""
        here = dataclasses.replace(source, url=unsmuggle_url(url)[0])
        try:
            if extractor in (None, "Generic"):
                with suppress(RequestError):  # a site's extractor may get in where a plain request does not
                    if video := self._open(here):
                        yield video
                        return
            info = self._client.extract(url, extractor, source.referer)
            if not info.get("direct"):
                yield from self._in_result(here, info, depth)
        except Exception as error:
            if any(isinstance(cause, UnsupportedError) for cause in causes(error)):
                return
            # An extractor also fails on those pages of its site that have no video, but not on an embedded player.
            embedded = depth and extractor not in (None, "Generic")
            if embedded or source.label == GIVEN or isinstance(error, VideoError):
                yield Video(here, error=explain(error))
            else:
                self.doubt = explain(error)

    def _in_result(self, source: Source, info: dict[str, Any], depth: int) -> Iterator[Video]:
        if "entries" in info:
            for entry in filter(None, info["entries"]):
                yield from self._in_result(source, entry, depth)
        elif info.get("_type") in ("url", "url_transparent"):
            if depth < MAX_DEPTH:
                embedded = source if source.label == GIVEN else dataclasses.replace(source, referer=source.url)
                yield from self._on_page(embedded, info["url"], info.get("ie_key"), depth + 1)
        elif source.label == GIVEN or not _is_sound(info):
            formats = [{"is_live": info.get("is_live"), **each} for each in info.get("formats") or [info]]
            best = formats[-1]
            generic = info["extractor_key"] in ("Generic", "HTML5MediaEmbed")
            url = best.get("manifest_url") or best["url"] if generic else info["webpage_url"]
            found = Source(url, source.label, source.referer if url == source.url else source.url)
            held = any(each["url"] in self._held for each in formats if each["protocol"] in ("http", "https"))
            yield Video(found, formats, None if generic else info["title"], held)


def _is_sound(info: dict[str, Any]) -> bool:
    return all(each.get("vcodec") == "none" for each in info.get("formats") or [info])
