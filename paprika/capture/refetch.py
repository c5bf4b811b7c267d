"""Fetches again what the page left incomplete: ranged media, and bodies that broke off or could not be copied."""

import asyncio
import dataclasses
import json
from contextlib import suppress

from paprika.browser.cdp import CdpError
from paprika.browser.realm import Realm
from paprika.capture.exchange import SCRIPT_REQUESTS, Exchange, find_header, fully_held
from paprika.capture.patience import Patience
from paprika.capture.recorder import Recorder
from paprika.capture.spool import Body
from paprika.waiting import limited

AT_ONCE = 4
START_SECONDS = 10  # for a page to send the request; it may be stuck in a loop

# Only a document that is made after `Page.setBypassCSP` is free of the policy, hence the empty frame.
DEFINE_REFETCH = """if (typeof refetch !== "function") {
  const frame = Object.assign(document.createElementNS("http://www.w3.org/1999/xhtml", "iframe"), { hidden: true });
  const { contentWindow } = document.documentElement.appendChild(frame);
  globalThis.refetch = (url, options) =>
    void contentWindow.fetch(url, { ...options, referrer: document.URL }).catch(() => {});
  refetch.end = () => ((globalThis.refetch = null), frame.remove());
}"""


def incomplete(exchanges: list[Exchange]) -> list[Exchange]:
    """One exchange for each URL that has no full copy, and that a second request might complete."""
    held = fully_held(exchanges)
    return list({e.url: e for e in exchanges if e.url not in held and _worth_another_try(e)}.values())


def _worth_another_try(exchange: Exchange) -> bool:
    if exchange.method != "GET" or exchange.beacon or exchange.heartbeat or exchange.open_ended:
        return False
    if exchange.status is None:
        return exchange.broke_off and not exchange.overdue
    if exchange.body and exchange.body.over_limit:
        return False
    if exchange.status == 206:
        return True
    stalled = exchange.overdue and not exchange.progress_bytes
    return exchange.status == 200 and not (exchange.whole or exchange.dropped_by_page or stalled)


class Refetcher:
    def __init__(self, recorder: Recorder, patience: Patience) -> None:
        self._context, self._traffic, self._recorder = recorder.context, recorder.traffic, recorder
        self._patience = patience
        self._turns = asyncio.Semaphore(AT_ONCE)
        self._realms: list[Realm] = []

    async def complete(self, exchanges: list[Exchange]) -> None:
        try:
            await asyncio.gather(*map(self._complete, exchanges))
        finally:  # in a session, the page lives on
            self._recorder.refetching.clear()
            for realm in self._realms:
                realm.session.tell("Runtime.evaluate", expression="refetch?.end()", contextId=realm.context_id)
                _bypass_page(realm, False)

    async def _complete(self, original: Exchange) -> None:
        if original.span and original.span[1] > self._traffic.spool.max_body_bytes:
            return
        async with self._turns:
            with suppress(CdpError, TimeoutError):  # its frame has gone or hangs, and the receipt shows the gap
                realm = await limited(self._isolated_realm(original), START_SECONDS)
                answer = await self._fetch(realm, original, {})
                if original.span and not answer.is_full_copy:
                    await self._assemble(realm, original, original.span[1])

    async def _assemble(self, realm: Realm, original: Exchange, total: int) -> None:
        """Join a file from its ranges, for a server that hands it out in no other way."""
        body, piece = Body(self._traffic.spool), None
        while body.size < total and not body.over_limit:
            piece = await self._fetch(realm, original, {"Range": f"bytes={body.size}-"})
            if not (piece.body and piece.body.size) or piece.span != (body.size, total):
                return
            if piece.header("etag") != original.header("etag"):
                return  # the file has changed under us
            await asyncio.to_thread(_append, body, piece.body)
        if piece and body.size == total:
            whole = dataclasses.replace(piece, body=body, whole=True)
            whole.present_as_whole()
            self._traffic.insert_before(piece, whole)

    async def _isolated_realm(self, original: Exchange) -> Realm:
        """A world with the frame's origin and cookies, but without its scripts or its content security policy."""
        frame = self._context.realm_of(original.frame_id) or self._context.main_realm
        if not frame:
            raise CdpError("there is no document to fetch from")
        realm = await frame.isolated("paprika-refetch")
        self._realms.append(realm)
        _bypass_page(realm, True)
        await realm.evaluate(DEFINE_REFETCH)
        return realm

    async def _fetch(self, realm: Realm, original: Exchange, headers: dict[str, str]) -> Exchange:
        # The recorder takes the body before CORS is checked, so the page's right to read it does not matter.
        headers = {"Accept": find_header(original.request_headers, "accept") or "*/*", **headers}
        options = {"credentials": "include", "cache": "no-store", "redirect": "manual", "headers": headers}
        earlier = len(self._traffic.exchanges)
        self._recorder.refetching.add(original.url)
        async with asyncio.timeout(START_SECONDS):
            await realm.evaluate(f"refetch({json.dumps(original.url)}, {json.dumps(options)})")
            while not (answer := _request_for(original.url, self._traffic.exchanges[earlier:])):
                await asyncio.sleep(0.005)
        await self._patience.see_out(answer)
        answer.kind = original.kind
        # An end of stream looks the same whether or not the server meant it, unless a size was declared.
        unsure = answer.size is None and original.broke_off
        if answer.is_full_copy and (unsure or _is_another_file(answer, original)):
            answer.whole = False
        return answer


def _bypass_page(realm: Realm, bypass: bool) -> None:
    realm.session.tell("Network.setBypassServiceWorker", bypass=bypass)
    realm.session.tell("Page.setBypassCSP", enabled=bypass)


def _request_for(url: str, exchanges: list[Exchange]) -> Exchange | None:
    return next((each for each in exchanges if each.url == url and each.kind in SCRIPT_REQUESTS), None)


def _is_another_file(answer: Exchange, original: Exchange) -> bool:
    """As when a link that has expired is answered with a page, or with a stand-in."""
    resized = original.span and answer.body and answer.body.size != original.span[1]
    return bool(resized or (original.status and answer.mime != original.mime))


def _append(body: Body, piece: Body) -> None:
    for chunk in piece.chunks():
        body.write(chunk)
