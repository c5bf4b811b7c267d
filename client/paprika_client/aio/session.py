"""A session: the page for whichever tab is in front, and the sequence of all its tabs."""

from collections.abc import Iterator
from pathlib import Path
from typing import Self

from paprika_client.aio.hub import Hub
from paprika_client.aio.page import STORE_SECONDS, Page
from paprika_client.errors import PaprikaError
from paprika_client.replies import Json

FIRST_PAGE_ID = "p_default"


class Session(Page):
    def __init__(self, hub: Hub, info: Json) -> None:
        super().__init__(hub, self, info, None)
        self._info, self._front = info, FIRST_PAGE_ID
        self._tabs = {FIRST_PAGE_ID: Page(hub, self, info, FIRST_PAGE_ID)}
        self._urls: dict[str, str] = {FIRST_PAGE_ID: info["current_url"]}
        self._saved: dict[tuple[Path, str | None], int] = {}
        self._is_kept = self._is_closed = False

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if not self._is_kept:
                await self.close()
        except PaprikaError:
            if not failure:  # else that is the one to hear of
                raise

    def __len__(self) -> int:
        return len(self._tabs)

    def __iter__(self) -> Iterator[Page]:
        return iter(list(self._tabs.values()))

    def __getitem__(self, index: int) -> Page:
        """Of the tabs that were last read. A pop-up is among them after `refresh`."""
        return list(self._tabs.values())[index]

    async def refresh(self) -> list[Page]:
        """Read the tabs anew."""
        reply = await self._hub.json("GET", f"{self._path}/pages", repeatable=False)
        self._front, self._urls = reply["default_page_id"], {tab["page_id"]: tab["url"] for tab in reply["pages"]}
        self._tabs = {each: self._tabs.get(each) or Page(self._hub, self, self._info, each) for each in self._urls}
        return list(self)

    async def switch(self, index: int | None = None) -> Json:
        """Bring the tab with that index to the front."""
        return await Page.switch(self if index is None else (await self.refresh())[index])

    async def close_popups(self) -> int:
        """Close every tab but the one in front, and return how many."""
        others = [tab for tab in await self.refresh() if tab.page_id != self._front]
        for tab in others:
            await tab.close()
        return len(others)

    async def close(self) -> None:
        """End the session. When this returns, all that it loaded is stored under its job."""
        try:
            if not self._is_closed:
                await self._hub.send("DELETE", self._path, seconds=STORE_SECONDS, repeatable=False)
        except PaprikaError as error:
            if error.status_code != 404:  # it had ended already
                raise
        self._is_closed = True
