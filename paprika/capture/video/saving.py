"""Writes the tracks of one video to disk, so that whatever is there can be played if the process is killed.

A track is the files `TRACK.PART`. A new part begins wherever the timestamps or the decoder's header start anew.
"""

import os
import shutil
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import IO, Any

from cryptography.hazmat.primitives import ciphers, padding
from yt_dlp.downloader.http import HttpFD

from paprika.capture.video.client import RETRIES, Client, VideoError, explain
from paprika.capture.video.dash import lacks_periods
from paprika.capture.video.hls import Segment
from paprika.capture.video.sniff import HLS, looks_like_text
from paprika.capture.video.tracks import Track

AT_ONCE = 4  # for each track
CHUNK_BYTES = 256 << 10
RETRY_SECONDS = 0.25
MAX_FAILURES = 20  # in a row, after which the rest is not tried
STALLED_SEGMENTS, MIN_STALLED_SECONDS = 4, 10
PROGRESS_SECONDS = 3


class Stopped(Exception):
    """The argument names the limit as the receipt does."""


class Saver:
    def __init__(
        self, client: Client, folder: Path, max_bytes: int, live_seconds: float, tell: Callable[..., None]
    ) -> None:
        self.size = 0
        self._client, self._folder, self._max_bytes, self._tell = client, folder, max_bytes, tell
        self._lock = threading.Lock()
        self._limit: str | None = None
        self._told_at, self._live_until = time.monotonic(), time.monotonic() + live_seconds
        self._share: float | None = None  # of the first track
        self._key = cache(self._fetch_key)

    def save(self, tracks: list[Track]) -> str | None:
        """Returns the limit that stopped it, if one did. Tracks go side by side, as a live stream requires."""
        self._folder.mkdir()
        with ThreadPoolExecutor() as pool:
            list(pool.map(self._save, range(len(tracks)), tracks))
        return self._limit

    def _save(self, number: int, track: Track) -> None:
        if lacks_periods(track.format):
            self._tell("gap", what="some of its periods", reason="they are encoded differently from the rest")
        try:
            (self._save_segments if track.kind else self._save_file)(number, track)
        except Stopped as limit:
            self._limit = self._limit or str(limit)
        except Exception as error:
            self._tell("gap", what=f"the rest of {track.format['url']}", reason=explain(error))

    def _save_file(self, number: int, track: Track) -> None:
        counted = 0

        def progressed(state: dict[str, Any]) -> None:
            nonlocal counted
            got, total = state.get("downloaded_bytes") or 0, state.get("total_bytes")
            self._count(number, got - counted, got / total if total else None)
            counted = got

        # Left to itself, yt-dlp would go on to read in blocks that are larger than a small limit.
        downloader = HttpFD(self._client, self._client.params | {"buffersize": CHUNK_BYTES, "noresizebuffer": True})
        downloader.add_progress_hook(progressed)
        described = track.format | {"http_headers": track.headers_for(track.format["url"])}
        file = self._folder / f"{number}.00000"
        try:
            downloader.download(str(file), described)
        except Stopped:
            os.truncate(file, counted)
            raise

    def _save_segments(self, number: int, track: Track) -> None:
        part, header, starts_anew, position, failures = 0, None, True, 0.0, 0
        total = sum(each.seconds for each in track.playlist.segments) if track.playlist.ended else 0
        for segment, fetched in self._fetch_ahead(track):
            began, position = position, position + segment.seconds
            starts_anew |= segment.starts_anew or segment.header != header
            try:
                files = [fetched.result()]
                if starts_anew and segment.header:
                    files.insert(0, self._fetch(track, segment.header))
            except VideoError as error:
                self._tell("gap", what=f"{segment.url} at {_clock(began)}", reason=str(error))
                if (failures := failures + 1) == MAX_FAILURES:
                    raise VideoError(f"{MAX_FAILURES} segments in a row failed") from None
                continue
            self._count(number, sum(file.tell() for file in files), position / total if total else None)
            part, header, starts_anew, failures = part + starts_anew, segment.header, False, 0
            with (self._folder / f"{number}.{part:05}").open("ab") as target:
                for file in files:
                    with file:
                        file.seek(0)
                        shutil.copyfileobj(file, target)

    def _fetch_ahead(self, track: Track) -> Iterator[tuple[Segment, Future[IO[bytes]]]]:
        pool = ThreadPoolExecutor(AT_ONCE)
        pending: deque[tuple[Segment, Future[IO[bytes]]]] = deque()
        try:
            for batch in self._follow(track):
                for segment in batch:
                    self._check_limits(track)
                    pending.append((segment, pool.submit(self._fetch, track, segment)))
                    if len(pending) > AT_ONCE:
                        yield pending.popleft()
                while pending:
                    yield pending.popleft()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _follow(self, track: Track) -> Iterator[list[Segment]]:
        """The segments that are listed, and for a live stream those that each reload adds."""
        known, news_at, trouble = track.playlist.segments, time.monotonic(), None
        yield known
        while not track.playlist.ended:
            seconds = max((each.seconds for each in known), default=1)
            time.sleep(min(max(seconds / 2, 0.5), 5))
            self._check_limits(track)
            try:
                track.reload()
                trouble = None
            except Exception as error:
                trouble = explain(error)
            listed = track.playlist.segments
            if track.kind == HLS:  # addresses may be signed anew each time, but numbers stay
                last = known[-1].number if known else -1
                new = [each for each in listed if each.number > last]
                lost = bool(new and known) and new[0].number > last + 1
            else:
                urls = {each.url for each in known}
                new = [each for each in listed if each.url not in urls]
                lost = len(new) == len(listed) > 1
            if lost:
                self._tell("gap", what=f"what came before {new[0].url}", reason="the live stream had moved on")
            if new:
                known, news_at = listed, time.monotonic()
                yield new
            elif time.monotonic() > news_at + max(seconds * STALLED_SEGMENTS, MIN_STALLED_SECONDS):
                raise VideoError(trouble or "the live stream stalled")

    def _check_limits(self, track: Track) -> None:
        if self._limit:
            raise Stopped(self._limit)
        if not track.playlist.ended and time.monotonic() > self._live_until:
            raise Stopped("live_video")

    def _count(self, track: int, size: int, share: float | None) -> None:
        with self._lock:
            if self.size + size > self._max_bytes:
                raise Stopped("max_body_bytes")
            self.size += size
            self._share = self._share if track else share
            if time.monotonic() > self._told_at + PROGRESS_SECONDS:
                self._told_at = time.monotonic()
                self._tell("progress", size=self.size, share=self._share)

    def _fetch(self, track: Track, segment: Segment) -> IO[bytes]:
        """A nameless file with the whole segment, at its end."""
        for attempt in range(RETRIES + 1):
            time.sleep(attempt * RETRY_SECONDS)
            file = tempfile.TemporaryFile()  # noqa: SIM115
            try:
                for chunk in self._decrypted(track, segment, _read(track, segment)):
                    if not file.tell() and looks_like_text(chunk):
                        raise VideoError("the site answered with text, not with media")
                    if file.write(chunk) and file.tell() > self._max_bytes:
                        raise Stopped("max_body_bytes")
                if not file.tell():
                    raise VideoError("the site answered with nothing")
                return file
            except Stopped:
                raise
            except Exception as error:
                file.close()
                reason = explain(error)
        raise VideoError(reason)

    def _decrypted(self, track: Track, segment: Segment, chunks: Iterator[bytes]) -> Iterator[bytes]:
        if not segment.key:
            yield from chunks
            return
        mode = ciphers.modes.CBC(segment.key.iv or segment.number.to_bytes(16))
        decryptor = ciphers.Cipher(ciphers.algorithms.AES128(self._key(track, segment.key.url)), mode).decryptor()
        unpadder = padding.PKCS7(128).unpadder()
        yield from (unpadder.update(decryptor.update(chunk)) for chunk in chunks)
        try:
            yield unpadder.update(decryptor.finalize()) + unpadder.finalize()
        except ValueError:
            raise VideoError("its key does not decrypt it") from None

    def _fetch_key(self, track: Track, url: str) -> bytes:
        try:
            with track.open(url) as response:
                key = bytes(response.read(17))
        except Exception as error:
            raise VideoError(f"its key could not be had: {explain(error)}") from None
        if len(key) != 16:
            raise VideoError("the site answered with something other than its key")
        return key


def _read(track: Track, segment: Segment) -> Iterator[bytes]:
    start, length = segment.span or (0, None)
    ranged = {"Range": f"bytes={start}-{start + length - 1}"} if length else {}
    with track.open(segment.url, **ranged, **{"Accept-Encoding": "identity"}) as response:
        if length and response.status != 206:
            raise VideoError("the site does not serve byte ranges")
        declared = None if response.headers.get("Content-Encoding") else response.headers.get("Content-Length")
        size = 0
        while chunk := response.read(CHUNK_BYTES):
            size += len(chunk)
            yield chunk
    if size < int(length or declared or 0):
        raise VideoError("the connection closed early")


def _clock(seconds: float) -> str:
    return f"{seconds // 60:.0f}:{int(seconds % 60):02}"
