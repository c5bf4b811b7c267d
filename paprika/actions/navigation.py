"""Going from page to page, and from tab to tab."""

import asyncio
import time
from collections.abc import Awaitable
from contextlib import suppress
from typing import Annotated, Literal

from paprika.actions.declaration import Address, Rules, action
from paprika.actions.page import MAX_TABS, ActionFailed, Page
from paprika.browser.cdp import CdpError, Json
from paprika.errors import WrongState
from paprika.urls import BLANK, host_and_port, is_http
from paprika.waiting import limited

LoadState = Literal["load", "networkidle"]
Side = Annotated[int, Rules(200, 4096)]


class Interrupted(ActionFailed):
    """By a navigation of the page's own."""


@action(timeout=60, sdk="goto", sdk_gives_envelope=True)
async def navigate(page: Page, url: Address, *, wait_until: LoadState = "load") -> Json:
    """Open a URL and wait for it to load. An error page of the site's own counts as loaded: see `http_status`."""
    page.browsing.log(f"Opening {page.browsing.journal.passwords.mask_url(url)}")
    with suppress(Interrupted):
        return await _follow(page, page.tab.session.call("Page.navigate", url=url), wait_until)
    return await _follow(page, page.tab.session.call("Page.navigate", url=url), wait_until)


@action()
async def wait_for_load_state(page: Page, state: LoadState = "load") -> None:
    """Wait for a page that is loading. `networkidle` also sees out its requests and near timers, for up to 10 s."""
    page.obstacle = "the page did not load"
    await page.browsing.loading.finish(page.tab.frame_id)
    if state == "networkidle":
        await page.browsing.journal.settle(page.tab)
        await page.browsing.loading.finish(page.tab.frame_id)


@action(timeout=60, sdk_gives_envelope=True)
async def reload(page: Page) -> Json:
    """Load the page again."""
    return await _follow(page, page.tab.session.call("Page.reload"))


@action(timeout=60, sdk="back go_back", sdk_gives_envelope=True)
async def back(page: Page) -> Json:
    """Go to the previous page in the tab's history, if there is one."""
    return await _travel(page, -1)


@action(timeout=60, sdk="forward go_forward", sdk_gives_envelope=True)
async def forward(page: Page) -> Json:
    """Go to the next page in the tab's history, if there is one."""
    return await _travel(page, 1)


@action(timeout=60, sdk_gives_envelope=True)
async def history_first(page: Page) -> Json:
    """Go to the first page in the tab's history, which holds the last 50."""
    return await _travel(page, None)


@action()
async def resize(page: Page, width: Side, height: Side) -> Json:
    """Change the size of the tab's window."""
    await page.tab.resize(width, height)
    return {"width": width, "height": height}


@action("GET /pages", enveloped=False, sdk="")
async def pages(page: Page) -> Json:
    """The session's tabs, oldest first. Pop-ups are among them."""
    tabs = page.browsing.pages
    listed = [
        {**_tab(each), "title": title}
        for each, title in zip(tabs, await asyncio.gather(*map(_title, tabs)), strict=True)
    ]
    return {"status": "OK", "count": len(listed), **_front(page), "pages": listed}


@action("POST /pages", timeout=60, enveloped=False, sdk="")
async def open_page(page: Page, url: Address = BLANK, switch: bool = False) -> Json:
    """Open another tab. With `switch`, it becomes the one that is meant where none is named."""
    browsing = page.browsing
    if len(browsing.pages) >= MAX_TABS:
        raise WrongState(f"a session may have {MAX_TABS} tabs; close one first")
    opened = browsing.page_of(await browsing.context.new_tab())
    try:
        await opened.tab.resize(*opened.tab.size)
        if url != BLANK:
            await navigate(opened, url)
    except BaseException:
        browsing.context.browser.session.tell("Target.closeTarget", targetId=opened.tab.frame_id)
        raise
    await switch_page(opened if switch else browsing.page(None))
    return {"status": "OK", **_tab(opened)}


@action("POST /pages/<page_id>/switch", enveloped=False, sdk="")
async def switch_page(page: Page) -> Json:
    """Bring a tab to the front."""
    page.browsing.context.front = page.tab
    await page.tab.session.call("Page.bringToFront")
    return {"status": "OK", **_front(page)}


@action("DELETE /pages/<page_id>", enveloped=False, sdk="")
async def close_page(page: Page) -> Json:
    """Close a tab. The last one cannot be closed, except with its session."""
    browsing = page.browsing
    if len(browsing.pages) == 1:
        raise WrongState("this is the session's last tab; close the session instead")
    await browsing.context.browser.session.call("Target.closeTarget", targetId=page.tab.frame_id)
    while page in browsing.pages:
        await asyncio.sleep(0.005)
    return {"status": "OK", "closed_page_id": page.id, **_front(page)}


async def _travel(page: Page, steps: int | None) -> Json:
    history = await page.tab.session.call("Page.getNavigationHistory")
    entries, current = history["entries"], history["currentIndex"]
    first = next((number for number, entry in enumerate(entries) if entry["url"] != BLANK), current)
    wanted = first if steps is None else current + steps
    if wanted == current or not first <= wanted < len(entries):
        return await _arrival(page)
    return await _follow(page, page.tab.session.call("Page.navigateToHistoryEntry", entryId=entries[wanted]["id"]))


async def _follow(page: Page, command: Awaitable[Json], until: LoadState = "load") -> Json:
    loading, frame_id, began = page.browsing.loading, page.tab.frame_id, time.monotonic()
    page.obstacle = "the page did not load"
    loading.expect(frame_id)
    reply = await command
    await loading.finish(frame_id, since=began)
    if reply.get("errorText") == "net::ERR_ABORTED":
        arrival = await _arrival(page, reply["loaderId"])
        if not (arrival["http_status"] or reply.get("isDownload")):
            raise Interrupted("the page that was on show kept going elsewhere")
        return {**arrival, "shown": False}  # a download, or an answer without content
    if until != "load" and not page.failed_to_load:
        await wait_for_load_state(page, until)
    arrival = await _arrival(page)
    if page.failed_to_load and (arrival["http_status"] or 0) < 400:
        raise ActionFailed(_failure(page) or reply.get("errorText") or "the page did not load")
    return arrival


async def _arrival(page: Page, request_id: str | None = None) -> Json:
    journal, title = page.browsing.journal, await page.title()
    answer = page.answers.get(request_id or page.loader_id) or {}
    # An answer that is not shown reaches only the recorder.
    if not answer and (seen := journal.recorder.traffic.get(request_id or page.loader_id)):
        answer = {"status": seen.status, "mimeType": seen.mime}
    if not request_id:
        journal.note_title(answer.get("url", page.url), title)
    return {
        "url": page.url,
        "title": title,
        "http_status": answer.get("status"),
        "mime": answer.get("mimeType"),
        "shown": True,
    }


def _failure(page: Page) -> str | None:
    route = page.browsing.context.proxy.routes.get(host_and_port(page.url)) if is_http(page.url) else None
    return route.refusal or route.error if route else None


async def _title(page: Page) -> str:
    with suppress(TimeoutError, CdpError):
        return await limited(page.title(), 2)
    return ""


def _tab(page: Page) -> Json:
    return {"page_id": page.id, "url": page.url, "is_default": page.tab is page.browsing.context.front}


def _front(page: Page) -> Json:
    return {"default_page_id": page.browsing.page(None).id}
