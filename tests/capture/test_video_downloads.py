"""`download_videos` as a session uses it: on a browser that has seen other pages, and has forgotten their traffic."""

import asyncio
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from ipaddress import ip_network

import pytest

from paprika.browser.chromium import Chromium
from paprika.browser.context import Context
from paprika.capture.options import FetchOptions
from paprika.capture.recorder import Recorder
from paprika.capture.recording import Recording
from paprika.capture.spool import Spool
from paprika.capture.video import download
from paprika.egress.policy import EgressPolicy
from paprika.machine import find_chromium
from tests.support.site import ALLOWED_NETWORKS, FORBIDDEN
from tests.support.streams import asking_for, player, probe, serve_live, serve_stream


@dataclass
class Browser:
    recorder: Recorder
    recording: Recording
    log: list = field(default_factory=list)

    async def visit(self, url, until, tab=None):
        """Open a page, wait for it to load the address `until`, and forget the traffic."""
        traffic = self.recorder.traffic
        await (tab or self.recorder.context.front).session.call("Page.navigate", url=url)
        async with asyncio.timeout(20):
            while not any(each.url == until and each.whole and each.ended.is_set() for each in traffic.exchanges):
                await asyncio.sleep(0.02)
        traffic.cut(lambda each: not each.ended.is_set(), traffic.spool)

    async def download(self, page_url, **more):
        arguments = self.recorder, self.recording, self.log.append
        return await download.download_videos(*arguments, page_url=page_url, seconds=30, **more)


@asynccontextmanager
async def browsing():
    chromium = await Chromium.start(find_chromium(True, None))
    context = Context(chromium, EgressPolicy(tuple(map(ip_network, ALLOWED_NETWORKS.split(",")))))
    try:
        await context.open()
        context.max_tabs = 2
        recording = Recording("about:blank", FetchOptions(), Spool(100 << 20))
        async with Recorder(context, recording.spool) as recorder:
            yield Browser(recorder, recording)
    finally:
        context.proxy.close()
        await chromium.close()


def in_browser(steps):
    async def run():
        async with browsing() as browser:
            await steps(browser)

    asyncio.run(run())


def test_only_the_videos_of_the_named_page_are_taken(site):
    earlier, front, behind = (serve_stream(site, "ts", n, f"s{n}") for n in (2, 3, 4))
    pages = {url: site.page(player(site, url), f"page{n}") for n, url in enumerate((earlier, front, behind))}

    async def steps(browser):
        await browser.visit(pages[earlier], earlier)
        await browser.visit(pages[front], front)
        await browser.visit(pages[behind], behind, await browser.recorder.context.new_tab())
        for url in (front, behind):
            (result,) = await browser.download(pages[url])
            assert (result["url"], result["label"], result["referer"], result["ok"]) == (url, "hls", pages[url], True)
        files = browser.recording.renderings
        assert [(each.name, probe(each.body.read()).frames) for each in files] == [
            ("video.mp4", 30),
            ("video-2.mp4", 40),
        ]
        assert (len(browser.recording.video_results), browser.recording.problems) == (2, [])

    in_browser(steps)


def test_a_page_that_moves_on_in_place_leaves_its_videos_behind(site):
    first, second = (serve_stream(site, "ts", n, f"s{n}") for n in (2, 3))
    code = f"""const load = (url) => fetch(url).then((reply) => reply.text());
        load('{first}').then(() => history.pushState(0, '', 'next')).then(() => load('{second}'))"""

    async def steps(browser):
        await browser.visit(site.page(f"<script>{code}</script>"), second)
        assert [each["url"] for each in await browser.download(site.url("next"))] == [second]

    in_browser(steps)


def test_one_address_is_taken_with_the_given_referer(site, web):
    referer = "https://example.org/watch"
    url = serve_stream(site, "dash", admits=lambda request: request.headers["Referer"] == referer)
    other = serve_stream(site, "ts", 2, "other")
    page = site.page(asking_for(other))

    async def steps(browser):
        await browser.visit(page, other)
        (denied,) = await browser.download(page, url=url)
        assert (denied["ok"], denied["message"]) == (False, "the site answered HTTP 403")
        (granted,) = await browser.download(page, url=url, referer=referer)
        assert granted["ok"]
        (refused,) = await browser.download(page, url=site.url("other/master.m3u8", FORBIDDEN))
        assert "PAPRIKA_ALLOW_NETWORKS" in refused["message"]
        assert [probe(each.body.read()).frames for each in browser.recording.renderings] == [40]

    in_browser(steps)
    assert not web.connections[FORBIDDEN]


def test_a_live_stream_has_a_shorter_limit_and_shows_progress(site, monkeypatch):
    monkeypatch.setattr(download, "LIVE_SECONDS", 4)

    async def steps(browser):
        began = time.monotonic()
        (result,) = await browser.download("about:blank", url=serve_live(site))
        assert time.monotonic() - began < 15
        assert (result["ok"], browser.recording.limits) == (False, {"live_video"})
        assert probe(browser.recording.renderings[0].body.read()).seconds == pytest.approx(7, abs=1.5)
        assert sum("B downloaded" in line for line in browser.log) == 1

    in_browser(steps)


def test_a_missing_ffmpeg_is_named(site, monkeypatch, tmp_path):
    async def steps(browser):
        monkeypatch.setenv("PATH", str(tmp_path))
        (result,) = await browser.download(site.url())
        assert not result["ok"]
        assert "ffmpeg was not found" in browser.recording.problems[0]

    in_browser(steps)
