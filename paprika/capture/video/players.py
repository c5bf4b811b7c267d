"""Where the videos of an open page come from, going by its players and by the manifests that they asked for."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from paprika.browser.cdp import CdpError
from paprika.browser.realm import Realm
from paprika.capture.exchange import Exchange
from paprika.capture.recorder import Recorder
from paprika.capture.video.manifests import Manifest, Page
from paprika.capture.video.order import ELEMENT, PAGE, Source
from paprika.capture.video.sniff import container_of
from paprika.urls import is_http

ANSWER_SECONDS = 3
WAKING_SECONDS = 5  # for players that were started to ask for their manifests
QUIET_SECONDS = 0.5


@dataclass
class Player:
    """A video element."""

    frame_id: str | None
    frame_url: str
    urls: list[str]  # the one in use first; if a script feeds it, those that it would fall back on
    scripted: bool  # a script feeds it, through a blob: URL
    loaded: bool  # it has something to show
    blob_size: int | None  # if the script gave it one whole file
    protected: bool


async def survey(recorder: Recorder, page_url: str, referer: str | None) -> tuple[list[Source], list[Player]]:
    """The sources, the surest first, and the players."""
    page = recorder.manifests.page_at(page_url)
    await _wake_players(recorder, page)
    players = [
        Player(realm.frame_id, **each)
        for realm, answer in (await _ask_frames(recorder, page, "describePlayers")).items()
        for each in answer
    ]
    manifests = _current(page, sum(player.scripted for player in players))
    sources = [manifest.source for manifest in manifests]
    explained, fallbacks = {manifest.frame_id for manifest in manifests}, []
    files = video_files(recorder)
    for player in players:
        frame_url = player.frame_url if is_http(player.frame_url) else page_url
        if file := next((each for each in files if each.body and each.body.size == player.blob_size), None):
            player.urls.insert(0, file.url)
        if player.scripted and not file and player.frame_id in explained:
            fallbacks += player.urls
        elif player.urls:
            sources.append(Source(player.urls[0], ELEMENT, frame_url, aliases=player.urls[1:]))
    sources.append(Source(page_url, PAGE, referer, aliases=fallbacks))
    # A frame whose player uses no manifest may belong to a site that yt-dlp knows.
    frames = {player.frame_url for player in players if player.scripted and player.frame_id not in explained}
    sources += [Source(url, PAGE, page_url) for url in sorted(frames - {page_url}) if is_http(url)]
    return sources, players


def video_files(recorder: Recorder) -> list[Exchange]:
    """The responses that are whole and begin as a video does."""
    exchanges = recorder.traffic.exchanges
    return [each for each in exchanges if each.is_full_copy and each.body and container_of(each.body.head)]


def _current(page: Page, players: int) -> list[Manifest]:
    manifests = [each for each in page.manifests if each.answered] or page.manifests
    # A page that changes its address without loading anew may have moved on from its earlier videos.
    recent = [each for each in manifests if each.shown_url == page.url]
    return recent if len(recent) >= max(players, 1) else manifests


async def _wake_players(recorder: Recorder, page: Page) -> None:
    """Some players ask for nothing until they are started."""
    if not await _ask_frames(recorder, page, "wakePlayers"):
        return
    began, traffic = time.monotonic(), recorder.traffic
    while (now := time.monotonic()) < began + WAKING_SECONDS:
        waiting = any(each.started > began and not each.heartbeat for each in traffic.in_flight)
        if not waiting and now > max(began, traffic.active_at) + QUIET_SECONDS:
            break
        await asyncio.sleep(0.05)
    await _ask_frames(recorder, page, "restPlayers")


async def _ask_frames(recorder: Recorder, page: Page, method: str) -> dict[Realm, Any]:
    answers = {}

    async def ask(realm: Realm) -> None:
        with suppress(CdpError, TimeoutError):  # it has gone or hangs; its manifests are known regardless
            async with asyncio.timeout(ANSWER_SECONDS):
                answers[realm] = await realm.ask(method)

    realms = [realm for realm in recorder.context.realms if realm.frame_id in page.frames]
    await asyncio.gather(*map(ask, realms))
    return {realm: answers[realm] for realm in realms if answers.get(realm)}
