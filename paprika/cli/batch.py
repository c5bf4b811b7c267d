"""Takes a list of URLs through a hub: submits them, waits for each, and saves it."""

import queue
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from paprika.cli.hub_client import HubClient
from paprika.cli.page_folder import PageFolders
from paprika.errors import AtCapacity, InvalidInput, NotFound, PaprikaError

AHEAD = 1000  # jobs submitted and not yet saved: enough to fill a fleet, few enough to cancel at Ctrl-C
WAITERS = 32


@dataclass
class Page:
    url: str
    job_id: str
    outcome: str
    reason: str | None
    folder: str | None = None
    resources: int = 0
    bytes: int = 0


class Batch:
    def __init__(self, hub: HubClient, folders: PageFolders, options: dict[str, Any], private: bool) -> None:
        self._hub, self._folders, self._options, self._private = hub, folders, options, private
        self._open: set[str] = set()
        self._finished: queue.SimpleQueue[Future[Page]] = queue.SimpleQueue()
        self._waiters = ThreadPoolExecutor(WAITERS)

    def run(self, urls: list[str], on_page: Callable[[Page], None]) -> None:
        waiting, share = deque(urls), AHEAD // 2
        try:
            while waiting or self._open:
                if waiting and len(self._open) <= AHEAD // 2:
                    try:
                        self._submit(waiting, share)
                        continue
                    except AtCapacity:
                        if share > 1:
                            share = min(share, len(waiting)) // 2 or 1
                            continue
                with suppress(queue.Empty):
                    page = self._finished.get(timeout=1).result()
                    self._open.remove(page.job_id)
                    on_page(page)
        finally:
            self._abandon()

    def _submit(self, waiting: deque[str], count: int) -> None:
        urls = [waiting[position] for position in range(min(count, len(waiting)))]
        for job_id in self._hub.submit(urls, self._options):
            self._open.add(job_id)
            self._waiters.submit(self._collect, job_id, waiting.popleft()).add_done_callback(self._finished.put)

    def _collect(self, job_id: str, url: str) -> Page:
        try:
            self._hub.wait(job_id)
            if self._hub.closing.is_set():
                raise NotFound("interrupted")
            folder, receipt = self._folders.save(self._hub, job_id, url)
        except NotFound as error:
            return Page(url, job_id, "failed", str(error))
        except OSError as error:
            raise InvalidInput(f"cannot save the capture of {url}: {error}") from None
        if self._private:
            self._hub.delete(job_id)  # or a long list would need its disk space twice
        sizes = [resource["size"] for resource in receipt["resources"] if resource["outcome"] == "stored"]
        return Page(url, job_id, receipt["outcome"], receipt["reason"], str(folder), len(sizes), sum(sizes))

    def _abandon(self) -> None:
        """Cancel what is still open, which also ends the waiters' long polls."""
        self._hub.closing.set()
        self._waiters.shutdown(wait=False, cancel_futures=True)
        with suppress(PaprikaError):
            for job_id in self._open:
                with suppress(NotFound):
                    self._hub.cancel(job_id)
        self._waiters.shutdown()
