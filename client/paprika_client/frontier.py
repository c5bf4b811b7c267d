"""Where a walk has been and is yet to go. Free of I/O.

It changes only by steps, each of which is as large as one page's news. Saving progress is saving that step, and
resuming is applying them all again.
"""

import random
from collections import deque
from typing import Literal, NotRequired, TypedDict

from paprika_client.urls import page_key

Order = Literal["bfs", "dfs", "random"]


class Step(TypedDict):
    done: list[str]  # URLs that need not be opened again
    queued: list[tuple[str, int]]  # with their depths
    skipped: dict[str, str]
    crawled: NotRequired[str]
    postponed: NotRequired[list[tuple[str, int]]]  # skipped for a reason that may not hold for a later run


class Frontier:
    def __init__(self, order: Order) -> None:
        if order not in ("bfs", "dfs", "random"):
            raise ValueError(f'order must be "bfs", "dfs" or "random", not {order!r}')
        self.crawled: set[str] = set()
        self.skipped: dict[str, str] = {}
        self.postponed: dict[str, tuple[str, int]] = {}
        self._order = order
        self._done: set[str] = set()
        self._waiting: dict[str, tuple[str, int]] = {}
        self._line: deque[str] = deque()  # of keys, some of which may have been done since

    @property
    def queue(self) -> list[tuple[str, int]]:
        return list(self._waiting.values())

    def is_done(self, url: str) -> bool:
        return page_key(url) in self._done

    def is_news(self, url: str, depth: int) -> bool:
        """Whether it is neither done, nor waiting at this depth or less."""
        key = page_key(url)
        return key not in self._done and (key not in self._waiting or depth < self._waiting[key][1])

    def next(self) -> tuple[str, int] | None:
        """What to open now. It stays in the queue until a step says that it is done."""
        line = self._line
        while line:
            if self._order == "random":
                chosen = random.randrange(len(line))
                line[0], line[chosen] = line[chosen], line[0]
            if line[0] in self._waiting:
                return self._waiting[line[0]]
            line.popleft()
        return None

    def apply(self, step: Step) -> None:
        for key in map(page_key, step["done"]):
            self._done.add(key)
            self._waiting.pop(key, None)
            self.postponed.pop(key, None)
        self.postponed |= {page_key(url): (url, depth) for url, depth in step.get("postponed", ())}
        queued = {page_key(url): (url, depth) for url, depth in step["queued"]}
        self._waiting |= queued
        self._line.extendleft(reversed(queued)) if self._order == "dfs" else self._line.extend(queued)
        for key, (url, _) in queued.items():
            self._done.discard(key)
            self.postponed.pop(key, None)
            self.skipped.pop(url, None)
        self.skipped |= step["skipped"]
        if "crawled" in step:
            self.crawled.add(step["crawled"])
