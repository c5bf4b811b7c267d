"""The renderings that a job can ask for beside the archive."""

import math
from collections.abc import AsyncIterator
from dataclasses import dataclass

from pybase64 import b64decode

from paprika.browser.cdp import bytes_of
from paprika.browser.chromium import HEIGHT, WIDTH
from paprika.browser.tab import Tab
from paprika.capture.spool import CHUNK_BYTES, Body, Spool

# A taller page continues in further files. WebP allows 16383 px, and a part must fit in one DevTools message.
PART_PIXELS = WIDTH * 8000
MAX_PARTS = 16
MAX_WIDTH = 4 * WIDTH


@dataclass
class PageFile:
    """A file made from the page rather than loaded by it."""

    name: str
    mime: str
    body: Body
    source_url: str | None = None  # of a video, which counts as an asset
    page_url: str | None = None


async def render(tab: Tab, format: str, spool: Spool, limits: set[str]) -> AsyncIterator[PageFile]:
    if format == "mhtml":
        reply = await tab.session.call("Page.captureSnapshot", format="mhtml")
        yield PageFile("page.mhtml", "multipart/related", spool.keep(reply["data"].encode()))
    elif format == "pdf":
        yield PageFile("page.pdf", "application/pdf", await _pdf(tab, spool))
    else:
        async for part in _screenshots(tab, format, spool, limits):
            yield part


async def _pdf(tab: Tab, spool: Spool) -> Body:
    stream = (await tab.session.call("Page.printToPDF", printBackground=True, transferMode="ReturnAsStream"))["stream"]
    body = Body(spool, limited=False)
    while True:
        reply = await tab.session.call("IO.read", handle=stream, size=CHUNK_BYTES)
        body.write(bytes_of(reply, "data"))
        if reply["eof"]:
            return body


async def _screenshots(tab: Tab, format: str, spool: Spool, limits: set[str]) -> AsyncIterator[PageFile]:
    content = (await tab.session.call("Page.getLayoutMetrics"))["cssContentSize"]
    width, height = min(max(math.ceil(content["width"]), WIDTH), MAX_WIDTH), max(math.ceil(content["height"]), HEIGHT)
    part_height = PART_PIXELS // width
    if height > part_height * MAX_PARTS or content["width"] > MAX_WIDTH:
        limits.add("screenshot_size")
    for number, top in enumerate(range(0, height, part_height)[:MAX_PARTS], 1):
        clip = {"x": 0, "y": top, "width": width, "height": min(part_height, height - top), "scale": 1}
        reply = await tab.session.call("Page.captureScreenshot", format=format, clip=clip, captureBeyondViewport=True)
        name = f"screenshot.{format}" if number == 1 else f"screenshot-{number}.{format}"
        yield PageFile(name, f"image/{format}", spool.keep(b64decode(reply["data"])))
