"""What the answers from an address say about the next request to it: a heartbeat, or a poll for something to come."""

import re
import time
from dataclasses import dataclass, field

from paprika.capture.exchange import SCRIPT_REQUESTS, Exchange
from paprika.capture.spool import HEAD_BYTES

# A heartbeat has repeated its answer three times, or given thirty short ones.
MONOTONOUS, REPEATED, SHORT = 30, 10, 1
PIXEL_BYTES = 100
NOT_READY = re.compile(
    rb'"(status|state)"\s*:\s*"(pending|processing|queued|running|waiting|in.?progress)"'
    rb'|"(ready|done|finished|completed?)"\s*:\s*false',
    re.IGNORECASE,
)


def endpoint_of(url: str, request_body: str) -> str:
    """The same for requests that differ only in times, counters and random tokens."""
    path, _, query = url.partition("?")
    return path + re.sub(r"\w+", lambda word: word[0] if word[0].isalpha() else "0", f"?{query} {request_body}")


@dataclass
class History:
    first_answered: float = field(default_factory=time.monotonic)
    last_hash: str | None = None
    monotony: int = 0
    not_ready: bool = False


class Endpoints:
    def __init__(self) -> None:
        self._histories: dict[str, History] = {}

    def is_heartbeat(self, endpoint: str) -> bool:
        return endpoint in self._histories and self._histories[endpoint].monotony >= MONOTONOUS

    def not_ready(self, since: float) -> bool:
        """Whether an address that first answered after `since` is still saying "not yet"."""
        return any(history.not_ready and history.first_answered > since for history in self._histories.values())

    def note(self, exchange: Exchange) -> None:
        if not (body := exchange.body) or not exchange.endpoint:
            return
        is_pixel = exchange.kind == "Image" and body.size < PIXEL_BYTES
        if not (
            exchange.kind in (*SCRIPT_REQUESTS, "Ping") or is_pixel or (exchange.kind == "Script" and exchange.scripted)
        ):
            return
        history, short = self._histories.setdefault(exchange.endpoint, History()), body.size <= HEAD_BYTES
        if body.sha256 == history.last_hash:
            history.monotony += REPEATED
        else:
            history.monotony = history.monotony + SHORT if short else 0
        pending = (exchange.status == 202 and exchange.method == "GET") or (short and NOT_READY.search(body.head))
        # Only a second answer shows that the page is polling, rather than showing some record's status.
        history.not_ready, history.last_hash = bool(pending and history.last_hash), body.sha256
