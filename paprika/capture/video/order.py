"""What the worker asks of the process that runs yt-dlp. It travels as JSON on that process's standard input."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

PAGE, ELEMENT, GIVEN = "page", "video element", "url"  # labels, beside the kinds of manifest


@dataclass
class Source:
    """An address at which there is, or may be, a video."""

    url: str
    label: str
    referer: str | None = None
    headers: dict[str, str] = field(default_factory=dict, repr=False)  # those that the player sent
    aliases: list[str] = field(default_factory=list)  # other addresses of its video; for a page, those to pass over

    def headers_for(self, url: str) -> dict[str, str]:
        """A player's own headers may hold a token, so they go only where the player sent them."""
        same_origin = urlsplit(url)[:2] == urlsplit(self.url)[:2]
        sent = {name: value for name, value in self.headers.items() if same_origin or name == "Origin"}
        return {"Referer": self.referer, **sent} if self.referer else sent


@dataclass
class Order:
    sources: list[Source]
    held: list[str]  # files that the capture has whole
    proxy: str
    user_agent: str
    cookies: list[dict[str, Any]] = field(repr=False)  # as Chromium lists them
    max_bytes: int  # for one video
    room: int  # for all
    live_seconds: float
