"""What a walk keeps on the hub: its own progress, and the URLs that any walk has visited."""

import secrets
from typing import Any

from paprika_client.aio.hub import segment
from paprika_client.aio.page import Page
from paprika_client.errors import PaprikaError
from paprika_client.frontier import Frontier, Step
from paprika_client.urls import glob, host_key, page_key

VISITED_PER_REQUEST = 1000


class Saved:
    """A walk's steps in the state of its job. The key itself holds only which walks there are, by where they start."""

    def __init__(self, page: Page, key: str) -> None:
        self._page, self._key = page, key
        self._walk_id, self._steps = "", 0

    async def resume(self, start: str | None, frontier: Frontier) -> bool:
        """Apply the steps of the walk from `start`, or else of the latest. False if there are none."""
        walks = await self._walks()
        self._walk_id = walks.get(page_key(start), "") if start else next(reversed(walks.values()), "")
        self._steps = 0
        while self._walk_id and (step := await self._page.get_state(self._next_key())):
            frontier.apply(step)
            self._steps += 1
        return self._steps > 0

    async def begin(self, start: str) -> None:
        self._walk_id, self._steps = secrets.token_hex(4), 0
        await self._page.set_state(self._key, {"walks": await self._walks() | {page_key(start): self._walk_id}})

    async def add(self, step: Step) -> None:
        await self._page.set_state(self._next_key(), step)
        self._steps += 1

    async def _walks(self) -> dict[str, str]:
        stored = await self._page.get_state(self._key) or {"walks": {}}
        if not isinstance(stored, dict) or "walks" not in stored:
            raise ValueError(f"the state {self._key!r} holds something else than walks: give persist_state another key")
        return dict(stored["walks"])

    def _next_key(self) -> str:
        return f"{self._key[:60]}.{self._walk_id}.{self._steps}"


class History:
    """The hub's registry of the URLs that any walk has visited on a host."""

    REASON = "it is among the host's visited URLs"

    def __init__(self, page: Page, recrawl_patterns: list[str]) -> None:
        self._hub, self._patterns = page._hub, recrawl_patterns
        self._hosts: dict[str, tuple[set[str], list[Any]]] = {}

    async def has(self, url: str) -> bool:
        if (host := host_key(url)) not in self._hosts:
            self._hosts[host] = await self._read(f"/hosts/{segment(host)}")
        keys, exemptions = self._hosts[host]
        return page_key(url) in keys and not any(exempts(url) for exempts in exemptions)

    async def add(self, *urls: str) -> None:
        for url in dict.fromkeys(urls):
            await self._hub.send("POST", f"/hosts/{segment(host_key(url))}/visited", {"url": url}, repeatable=True)

    async def _read(self, path: str) -> tuple[set[str], list[Any]]:
        keys: set[str] = set()
        try:
            record = await self._hub.json("GET", path)
        except PaprikaError as error:
            if error.status_code != 404:
                raise
            return keys, []
        for offset in range(0, record["visited_count"], VISITED_PER_REQUEST):
            listing = await self._hub.json("GET", f"{path}/visited", {"offset": offset, "limit": VISITED_PER_REQUEST})
            keys |= {page_key(entry["url"]) for entry in listing["urls"]}
        return keys, [glob(pattern) for pattern in self._patterns + record["recrawl_patterns"]]
