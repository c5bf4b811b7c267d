"""Downloads the videos of a page, or one video, into a recording."""

import asyncio
import dataclasses
import json
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rich import filesize

from paprika.browser.cdp import Json
from paprika.capture.formats import PageFile
from paprika.capture.names import Names, file_name, safe_stem
from paprika.capture.receipt import LIMITS, MAX_REASONS
from paprika.capture.recorder import Recorder
from paprika.capture.recording import Recording
from paprika.capture.spool import Body
from paprika.capture.video.mux import TYPES, Unplayable, make_file
from paprika.capture.video.order import GIVEN, PAGE, Order, Source
from paprika.capture.video.players import Player, survey, video_files
from paprika.capture.video.workshop import Workshop
from paprika.errors import SetupError
from paprika.machine import find_ffmpeg
from paprika.urls import clean_url, is_http, without_fragment

CHILD = sys.executable, "-P", "-m", "paprika.capture.video.child"
UNTELLING_NAMES = ("index", "master", "manifest", "playlist", "main", "stream")
LIVE_SECONDS = 120
MIN_SECRET_CHARS = 8  # shorter values, such as "1" or "en", are found in any text
MAX_WORDS_CHARS = 300


async def download_videos(
    recorder: Recorder,
    recording: Recording,
    log: Callable[[str], None],
    *,
    page_url: str,
    seconds: float,
    url: str | None = None,
    referer: str | None = None,
) -> list[dict[str, Any]]:
    """Download the video at `url`, or else those of the page at `page_url`. Returns one entry for each.

    `seconds` limits the search and the transfer. Making a file of what has arrived by then takes a little longer.
    """
    url, referer = url and clean_url(url), referer and clean_url(referer)
    download = Download(recorder, recording, log, without_fragment(page_url))
    await download.run(url, referer, deadline=asyncio.get_running_loop().time() + seconds)
    return download.results


@dataclass
class Arrival:
    """A video that the child process is working on."""

    source: Source
    title: str | None
    folder: Path
    plain: bool
    gaps: list[str] = field(default_factory=list)
    gap_count: int = 0


class Download:
    def __init__(self, recorder: Recorder, recording: Recording, log: Callable[[str], None], page_url: str) -> None:
        self.results: list[dict[str, Any]] = []
        self._recorder, self._recording, self._log, self._page_url = recorder, recording, log, page_url
        self._arriving: Arrival | None = None
        self._secrets: list[str] = []
        self._hashes: set[str] = set()

    async def run(self, url: str | None, referer: str | None, deadline: float) -> None:
        players: list[Player] = []
        asked = self._asked_for(url, referer) if url else Source(self._page_url, PAGE, referer)
        try:
            find_ffmpeg()
        except SetupError as lack:
            self._report(asked, str(lack), missing=True)
            return
        sources = [asked]
        if not url:
            self._log("Looking for videos")
            sources, players = await survey(self._recorder, self._page_url, self._recording.options.referer)
        if referer:
            sources = [_referred(source, referer) for source in sources]
        async with Workshop() as workshop:
            ending = await self._supervise(workshop, await self._order(sources, everything=bool(url)), deadline)
            limit, error = ending.get("limit"), ending.get("error")
            if self._arriving:
                await self._conclude(workshop, self._arriving, limit, error)
            elif limit or error:
                self._report(asked, error and self._fit(error), limit, missing=bool(error))
        if not self.results:
            self._report_nothing(asked, players, ending.get("doubt"))

    def _asked_for(self, url: str, referer: str | None) -> Source:
        """As the page's player asked for it, if it did."""
        known = (manifest.source for manifest in self._recorder.manifests.page_at(self._page_url).manifests)
        unknown = Source(url, GIVEN, self._page_url if is_http(self._page_url) else None)
        source = next((each for each in known if url in (each.url, *each.aliases)), unknown)
        return _referred(source, referer) if referer else source

    async def _order(self, sources: list[Source], everything: bool) -> Order:
        context, spool = self._recorder.context, self._recording.spool
        cookies = (await context.browser.session.call("Storage.getCookies", browserContextId=context.id))["cookies"]
        self._secrets = [cookie["value"] for cookie in cookies if len(cookie["value"]) >= MIN_SECRET_CHARS]
        held = [] if everything else self._held_videos()
        sources = [source for source in sources if is_http(source.url)]
        user_agent = context.browser.user_agent
        return Order(
            sources, held, context.proxy.url, user_agent, cookies, spool.max_body_bytes, spool.room, LIVE_SECONDS
        )

    def _held_videos(self) -> list[str]:
        """The video files that will be in the archive in any case."""
        options = self._recording.options
        return [
            each.url
            for each in video_files(self._recorder)
            if self._recording.is_top_level(each)
            or (options.capture_assets and each.body and each.body.size >= options.min_asset_size_bytes)
        ]

    async def _supervise(self, workshop: Workshop, order: Order, deadline: float) -> Json:
        """Follow the child process. Returns its last event, or the `limit` or `error` that came in its place."""
        last_words = "it gave no reason"
        async with workshop.running(CHILD, json.dumps(dataclasses.asdict(order)).encode() + b"\n") as (child, output):
            # What it has reported by then is still read, and its output ends.
            timer = asyncio.get_running_loop().call_at(deadline, child.kill)
            try:
                async for line in output:
                    if not (line.startswith(b'{"event"') and line.endswith(b"\n")):
                        last_words = line.decode(errors="replace").strip()
                    elif (event := json.loads(line))["event"] == "done":
                        return dict(event)
                    else:
                        await self._heard(workshop, event)
            except ConnectionError:
                pass  # it died before it had read the order
            finally:
                timer.cancel()
        if asyncio.get_running_loop().time() >= deadline - 0.01:
            return {"limit": "max_video_seconds"}
        return {"error": f"yt-dlp stopped unexpectedly: {last_words}"}

    async def _heard(self, workshop: Workshop, event: Json) -> None:
        kind, video = event["event"], self._arriving
        if kind == "video":
            source = Source(event["url"], event["label"], event["referer"])
            self._arriving = Arrival(source, event["title"], workshop.path / event["folder"], event["plain"])
            self._log(f"Video: found {self._fit(source.url)}")
            return
        assert video
        if kind == "progress":
            share = f", {event['share']:.0%}" if event["share"] else ""
            self._log(f"Video: {filesize.decimal(event['size'])} downloaded{share}")
        elif kind == "gap":
            video.gap_count += 1
            if len(video.gaps) < MAX_REASONS:
                video.gaps.append(f"{self._fit(event['what'])} ({self._fit(event['reason'])})")
                self._log(f"Video: missing {video.gaps[-1]}")
        else:
            self._arriving = None
            if event["held"]:
                self._report(video.source, "the page loaded it whole, so it is among the assets already", ok=True)
            elif event["error"]:
                self._report(video.source, self._fit(event["error"]), missing=True)
            else:
                await self._conclude(workshop, video, event["limit"], None)

    async def _conclude(self, workshop: Workshop, video: Arrival, limit: str | None, error: str | None) -> None:
        faults = [self._fit(error)] if error else []
        if video.gaps:
            more = video.gap_count - len(video.gaps)
            faults.append(f"it lacks {', '.join(video.gaps)}" + (f" and {more} more" if more else ""))
        try:
            file = await make_file(workshop, video.folder, video.plain, cut_short=bool(faults or limit))
            outcome = await self._keep(video, file)
        except Unplayable as failure:
            self._report(video.source, "; ".join([self._fit(str(failure)), *faults]), limit, missing=True)
        else:
            if outcome or faults or limit:
                message = "; ".join(filter(None, [outcome, *faults]))
                self._report(video.source, message, limit, ok=not (faults or limit), missing=bool(faults))
        await asyncio.to_thread(shutil.rmtree, video.folder, ignore_errors=True)

    async def _keep(self, video: Arrival, file: Path) -> str | None:
        """Add the file to the recording, unless another address has given the same one."""
        body = Body(self._recording.spool, limited=False)
        await body.copy(file)
        if body.sha256 in self._hashes:
            self._log("Video: it is the same as an earlier one")
            return None
        self._hashes.add(body.sha256)
        stem = safe_stem(video.title or "") or file_name(video.source.url, "")[0]
        stem = "video" if stem.lower() in UNTELLING_NAMES else stem
        names = Names()
        for rendering in self._recording.renderings:
            names.claim(rendering.name)
        name = names.claim(stem, file.suffix)
        self._recording.renderings.append(
            PageFile(name, TYPES[file.suffix[1:]], body, video.source.url, self._page_url)
        )
        return f"saved as {name}, {filesize.decimal(body.size)}"

    def _report_nothing(self, asked: Source, players: list[Player], doubt: str | None) -> None:
        because = f" (yt-dlp: {self._fit(doubt)})" if doubt else ""
        if any(player.protected for player in players):
            self._report(asked, "the page's player is protected by DRM, which Paprika does not remove", missing=True)
        elif any(player.scripted and player.loaded for player in players):
            self._report(asked, f"a script feeds the page's player from no manifest or file{because}", missing=True)
        else:
            self._report(asked, f"no video was found{because}")

    def _report(
        self, source: Source, message: str | None, limit: str | None = None, ok: bool = False, missing: bool = False
    ) -> None:
        """`missing` and `limit` make the capture partial."""
        if missing:
            self._recording.problems.append(f"video {self._fit(source.url)}: {message}")
        if limit:
            self._recording.limits.add(limit)
        message = "; ".join(filter(None, (message, limit and LIMITS[limit])))
        self._log(f"Video: {message}")
        result = {"url": source.url, "label": source.label, "referer": source.referer, "ok": ok, "message": message}
        self.results.append(result)
        self._recording.video_results.append(result)

    def _fit(self, text: str) -> str:
        """Words of yt-dlp's or a site's, made fit for a log or a receipt."""
        for secret in self._secrets:
            text = text.replace(secret, "…")
        return "".join(c if c.isprintable() else " " for c in text[:MAX_WORDS_CHARS])


def _referred(source: Source, referer: str) -> Source:
    headers = {name: value for name, value in source.headers.items() if name != "Referer"}
    return dataclasses.replace(source, referer=referer, headers=headers)
