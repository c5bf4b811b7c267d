"""An action through SDK, REST, Celery and a lane, beside the same in a local Playwright on the same browser."""

import asyncio
import os
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from playwright.async_api import async_playwright

from paprika.machine import find_chromium
from paprika_client import PaprikaError, async_paprika
from tests.support.processes import up
from tests.support.site import Web

ROUNDS = 9
Step = Callable[[], Awaitable[object]]


async def median_ms(step: Step, times: int, between: Step | None = None) -> float:
    seconds = []
    for _ in range(times):
        began = time.perf_counter()
        await step()
        seconds.append(time.perf_counter() - began)
        if between:
            await between()
    return 1000 * statistics.median(seconds)


async def compare(name: str, times: int, ours: Step, theirs: Step, between: Step | None = None) -> None:
    """They take turns, so that both meet the same noise."""
    rounds = [[await median_ms(step, times, between) for step in (ours, theirs)] for _ in range(ROUNDS)]
    mine, other = (statistics.median(column) for column in zip(*rounds, strict=True))
    print(f"{name:44}{mine:7.1f} ms {other:7.1f} ms {statistics.median(a / b for a, b in rounds):6.2f}x", flush=True)


async def main(hub_url: str) -> None:
    site = Web().site()
    url = site.page(f"<h1>A page</h1><img src={site.image()}><input><button onclick='this.textContent++'>0</button>")
    async with async_playwright() as playwright, async_paprika.connect(hub_url) as cli:
        browser = await playwright.chromium.launch(executable_path=find_chromium(True, None))
        viewport = {"width": 1280, "height": 1024}
        local = await (await browser.new_context(viewport=viewport)).new_page()
        await local.goto(url)
        page, opened = await cli.session(url, headless=True), []

        async def open_ours() -> None:
            opened.append(await cli.session(headless=True))

        async def open_theirs() -> None:
            opened.append(await browser.new_context(viewport=viewport))
            await opened[0].new_page()

        async def close() -> None:
            await opened.pop().close()

        print(f"{'':44}{'Paprika':>10} {'Playwright':>10}  ratio")
        await compare("evaluate", 50, lambda: page.evaluate("1 + 1"), lambda: local.evaluate("1 + 1"))
        await compare("click", 15, lambda: page.click("button"), lambda: local.click("button"))
        await compare("fill", 15, lambda: page.fill("input", "text"), lambda: local.fill("input", "text"))
        await compare("screenshot", 15, page.screenshot, local.screenshot)
        await compare("open a session / a context and page", 8, open_ours, open_theirs, close)

        async def evaluate_beside(busy: bool) -> float:
            async with cli.session(headless=True) as other:
                long = other.evaluate("new Promise(() => {})" if busy else "0", await_promise=True, timeout_s=3600)
                action = asyncio.create_task(long)
                await asyncio.sleep(0.5)
                milliseconds = await median_ms(lambda: page.evaluate("1 + 1"), 100)
            with suppress(PaprikaError):
                await action
            return milliseconds

        ratios = [await evaluate_beside(True) / await evaluate_beside(False) for _ in range(ROUNDS)]
        print(f"evaluate beside an hour-long action on another lane: {statistics.median(ratios):.2f}x of that without")


if __name__ == "__main__":
    os.environ["PAPRIKA_CLIENT_ACTION_LOG"] = "0"
    with tempfile.TemporaryDirectory() as temporary, up(Path(temporary), lanes=4) as stack:
        asyncio.run(main(stack.client().url))
