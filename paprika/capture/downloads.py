"""Files that a frame navigates to. Chromium saves them to disk itself, and knows whether they arrived whole."""

import asyncio
import time
from contextlib import suppress

from paprika.browser.cdp import Json, Session
from paprika.browser.context import Context
from paprika.capture.exchange import BROKE_OFF, Exchange, Stage
from paprika.capture.spool import Body
from paprika.capture.traffic import Traffic
from paprika.urls import is_http, without_fragment


class Downloads:
    def __init__(self, context: Context, traffic: Traffic) -> None:
        self._context, self._traffic = context, traffic
        self.leaves_exports = False  # to `Exports`, rather than cancel them
        self._running: dict[str, Exchange] = {}
        self._copying: list[asyncio.Task[None]] = []
        context.on("Browser.downloadWillBegin", self._began)
        context.on("Browser.downloadProgress", self._progressed)

    async def start(self, exchange: Exchange, pause: str) -> None:
        """Turn a paused response into a download."""
        exchange.stage = Stage.DOWNLOADING
        headers = exchange.headers_without("content-disposition")
        headers.append({"name": "Content-Disposition", "value": "attachment"})
        await self._context.browser.session.call(
            "Fetch.continueResponse", requestId=pause, responseCode=200, responseHeaders=headers
        )

    async def stop(self) -> None:
        """Keep what has arrived of those that are unfinished."""
        for guid in list(self._running):
            self._keep(guid, finished=False)
        copying, self._copying = self._copying, []
        await asyncio.gather(*copying)

    def _began(self, _: Session, event: Json) -> None:
        url, known = without_fragment(event["url"]), self._running.values()
        for exchange in [each for each in self._traffic.in_flight if each.url == url]:
            if exchange.stage is Stage.DOWNLOADING and exchange not in known:
                self._running[event["guid"]] = exchange
                return
            if exchange.stage is Stage.DELIVERED:
                self._traffic.end(exchange)
        if is_http(url) or not self.leaves_exports:
            self._context.cancel_download(event["guid"])  # its body has been read already, or was made by the page

    def _progressed(self, _: Session, event: Json) -> None:
        guid = event["guid"]
        if not (exchange := self._running.get(guid)):
            return
        if event["receivedBytes"] > exchange.progress_bytes:
            exchange.heard, exchange.progress_bytes = time.monotonic(), event["receivedBytes"]
        if event["state"] == "canceled":
            exchange.error = BROKE_OFF
            self._traffic.end(self._running.pop(guid))
        elif event["state"] == "completed" or exchange.progress_bytes > self._traffic.spool.max_body_bytes:
            self._keep(guid, finished=event["state"] == "completed")

    def _keep(self, guid: str, finished: bool) -> None:
        self._copying.append(asyncio.create_task(self._copy(self._running.pop(guid), guid, finished)))

    async def _copy(self, exchange: Exchange, guid: str, finished: bool) -> None:
        path, body = self._context.browser.downloads / guid, Body(self._traffic.spool)

        def copy(suffix: str) -> None:
            with suppress(FileNotFoundError), path.with_suffix(suffix).open("rb") as file:
                while body.copy_some(file):
                    exchange.heard = time.monotonic()
                exchange.body = body

        try:
            for suffix in (".crdownload", ""):  # it is renamed on completion, which may be any moment
                if not exchange.body:
                    await asyncio.to_thread(copy, suffix)
            if finished and exchange.body:
                exchange.conclude()
        finally:
            self._context.cancel_download(guid)
            path.unlink(missing_ok=True)
            self._traffic.end(exchange)
