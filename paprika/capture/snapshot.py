"""What a page holds at the end: its markup, its links and the other addresses of its images."""

import asyncio
import codecs
import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from paprika.browser.cdp import CdpError, Json
from paprika.browser.realm import Realm
from paprika.urls import resolve

READ_SECONDS = 15
IMAGE_SET = re.compile(r"image-set\(((?:[^()]|\([^()]*\)){1,4000})\)")
IMAGE_IN_SET = re.compile(r"""type\([^)]*\)|url\(\s*["']?([^"')]+?)["']?\s*\)|["']([^"']+)["']""")


@dataclass
class Snapshot:
    """One document. Only the main frame's has more than the first three fields."""

    url: str
    links: list[Json]
    candidates: list[str]
    html: str = ""
    title: str = ""
    text: str | None = None  # only if there is little
    asks_password: bool = False
    fields: int = 0  # visible ones, for typing in
    frames: list[str] = field(default_factory=list)
    videos: int = 0

    def html_file(self) -> bytes:
        """The markup in UTF-8. A byte order mark overrules a page that declares another encoding, or none."""
        data = self.html.encode()
        declared = re.search(rb"""<meta[^>]+charset=["']?([\w-]+)""", data[:1024], re.IGNORECASE)
        plain = data.isascii() or (declared and declared[1].lower() == b"utf-8")
        return data if plain else codecs.BOM_UTF8 + data


async def take_snapshot(
    realm: Realm, main: bool, only_present: bool = False, seconds: float = READ_SECONDS
) -> Snapshot | None:
    """Its links include those that it has had and lost, unless `only_present`."""
    try:
        async with asyncio.timeout(seconds):
            snapshot = Snapshot(**await realm.ask("snapshot", main, only_present))
    except (CdpError, TimeoutError):
        return None
    if "image-set(" in snapshot.html:
        snapshot.candidates += image_set_urls(html.unescape(snapshot.html), snapshot.url)
    return snapshot


def merged_links(snapshots: Iterable[Snapshot]) -> list[Json]:
    links: dict[str, Json] = {}
    for snapshot in snapshots:
        for link in snapshot.links:
            links.setdefault(link["href"], link)
    return list(links.values())


def image_set_urls(css: str, base: str) -> Iterator[str]:
    """Every alternative in CSS `image-set()` values, of which a browser loads only one."""
    for image_set in IMAGE_SET.findall(css):
        for in_url, in_string in IMAGE_IN_SET.findall(image_set):
            if (reference := in_url or in_string) and (url := resolve(base, reference)):
                yield url
