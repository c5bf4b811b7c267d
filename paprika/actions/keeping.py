"""Storing things under the session's job, beside what the recorder keeps by itself."""

import asyncio
from typing import Annotated

from paprika.actions.declaration import Rules, Seconds, Url, action
from paprika.actions.page import ActionFailed, Page
from paprika.actions.reading import outline
from paprika.browser.cdp import Json
from paprika.capture.formats import PageFile, render
from paprika.capture.names import safe_stem
from paprika.capture.pack import PackedFile
from paprika.capture.video.download import download_videos

MEDIA = ("video/", "audio/")
STORE_SECONDS = 600


@action(timeout=60)
async def capture(
    page: Page, label: Annotated[str, Rules(1, 200)] = "capture", *, step: Annotated[int, Rules(0, 999_999)] = 0
) -> Json:
    """Store the page's HTML, a PNG of all of it and its outline, and with them what it has loaded."""
    journal = page.browsing.journal
    stem = (safe_stem(label) or "capture") + (f"-{step}" if step else "")
    await journal.catch_up()
    snapshots = await journal.read(page.tab, with_markup=True)
    if not snapshots or page.failed_to_load:
        raise ActionFailed("the page did not load, or could not be read")
    recording = journal.recording()
    texts = (
        ("html", "text/html", snapshots[0].html_file()),
        ("axtree.txt", "text/plain", (await outline(page)).encode()),
    )
    recording.renderings += [
        PageFile(f"{stem}.{ending}", mime, recording.spool.keep(data)) for ending, mime, data in texts
    ]
    async for part in render(page.tab, "png", recording.spool, recording.limits):
        part.name = part.name.replace("screenshot", stem)
        recording.renderings.append(part)
    for file in recording.renderings:
        file.page_url = snapshots[0].url
    html, axtree, png, *_ = (file.name for file in _renderings(await journal.store(recording)))
    page.browsing.log(f"Captured {html} and {png}")
    return {"label": label, "url": page.url, "html_name": html, "png_name": png, "axtree_name": axtree}


@action(timeout=1800)
async def download_video(
    page: Page, url: Url | None = None, *, referer: Url | None = None, timeout_s: Seconds = 1800
) -> Json:
    """Store the page's videos, or the one at `url`, as files that play. At the limit, what has come is kept."""
    journal = page.browsing.journal
    recording = journal.recording()
    try:
        results = await download_videos(
            journal.recorder,
            recording,
            page.browsing.log,
            page_url=page.url,
            seconds=timeout_s,
            url=url,
            referer=referer,
        )
    except asyncio.CancelledError:
        recording.problems.append("a video download was cut short")
        journal.store_later(recording)
        raise
    sources = {result["url"] for result in results}
    files = [
        file.name for file in await journal.store(recording) if file.url in sources and file.mime.startswith(MEDIA)
    ]
    outcome = {"ok": all(result["ok"] for result in results), "message": "; ".join(each["message"] for each in results)}
    return {**outcome, "url": url or page.url, "files": files, "file_count": len(files)}


@action(timeout=STORE_SECONDS, enveloped=False, sdk="")
async def refresh(page: Page) -> Json:
    """Store what the session has loaded so far, which otherwise happens every half minute and when it closes."""
    journal = page.browsing.journal
    await journal.catch_up()
    added = [file.name for file in await journal.store(journal.recording())]
    return {"current_url": page.url, "added": added, "added_count": len(added)}


def _renderings(files: list[PackedFile]) -> list[PackedFile]:
    return [file for file in files if file.role == "rendering"]
