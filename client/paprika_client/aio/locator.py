"""Locators: selectors that are built up in Python, and looked for anew by each action."""

import base64
import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paprika_client.action_log import describe_call
from paprika_client.aio.actions import LocatorActions
from paprika_client.replies import ElementState, Envelope, Json

if TYPE_CHECKING:
    from paprika_client.aio.page import Page

Text = str | re.Pattern[str]
# A path, or `{"name": ..., "buffer": bytes}` as in Playwright, or `{"name": ..., "content_b64": ...}` as in REST.
File = str | os.PathLike[str] | Mapping[str, Any]
Files = File | Iterable[File]


class Locating:
    """What a page and a locator have in common. A locator looks inside its elements, or inside its frame."""

    def locator(self, selector: str) -> "Locator":
        raise NotImplementedError

    def frame_locator(self, selector: str) -> "Locator":
        return self.locator(selector)

    def get_by_text(self, text: Text, *, exact: bool = True) -> "Locator":
        return self.locator(f"text={_written(text, exact)}")

    def get_by_role(self, role: str, *, name: Text | None = None, exact: bool = False) -> "Locator":
        return self.locator(f"role={role}" + ("" if name is None else f"[name={_written(name, exact)}]"))

    def get_by_label(self, text: Text, *, exact: bool = False) -> "Locator":
        return self.locator(f"label={_written(text, exact)}")

    def get_by_test_id(self, test_id: str) -> "Locator":
        return self.locator(f"testid={_written(test_id, True)}")

    def get_by_placeholder(self, text: Text, *, exact: bool = False) -> "Locator":
        return self.locator(f"placeholder={_written(text, exact)}")

    def get_by_title(self, text: Text, *, exact: bool = False) -> "Locator":
        return self.locator(f"title={_written(text, exact)}")

    def get_by_alt_text(self, text: Text, *, exact: bool = False) -> "Locator":
        return self.locator(f"alt={_written(text, exact)}")


class Locator(Locating, LocatorActions):
    def __init__(self, page: "Page", selector: str) -> None:
        self.page, self.selector = page, selector

    def __repr__(self) -> str:
        return describe_call("page", "locator", self.selector)

    def locator(self, selector: str) -> "Locator":
        return Locator(self.page, f"{self.selector} >> {selector}")

    def filter(self, *, has_text: Text) -> "Locator":
        return self.locator(f"hastext={_written(has_text, exact=False)}")

    def nth(self, index: int) -> "Locator":
        """From 0. A negative index counts from the end."""
        return self.locator(f"nth={index}")

    @property
    def first(self) -> "Locator":
        return self.nth(0)

    @property
    def last(self) -> "Locator":
        return self.nth(-1)

    async def all(self) -> list["Locator"]:
        return [self.nth(index) for index in range(await self.count())]

    async def type(self, text: str) -> Envelope:
        await self.focus()
        return await self.page.type(text)

    async def press(self, key: str, *, count: int = 1, modifiers: list[str] | None = None) -> Envelope:
        await self.focus()
        return await self.page.press(key, count=count, modifiers=modifiers)

    async def set_input_files(self, files: Files) -> Envelope:
        return await self.page.set_input_files(self.selector, files)

    async def wait_for(self, *, state: ElementState = "visible", timeout: float = 30.0) -> bool:
        return await self.page.wait_for_selector(self.selector, state=state, timeout=timeout)

    async def _act(self, route: str, fields: Json, *call: object) -> Any:
        return await self.page._act(route, {"selector": self.selector, **fields}, *call, subject=repr(self))


def uploads(files: Files) -> list[Json]:
    def upload(file: File) -> Json:
        if not isinstance(file, Mapping):
            file = {"name": Path(file).name, "buffer": Path(file).read_bytes()}
        content = file["content_b64"] if "content_b64" in file else base64.b64encode(file["buffer"]).decode()
        return {"name": file["name"], "content_b64": content}

    return [upload(file) for file in ([files] if isinstance(files, str | os.PathLike | Mapping) else files)]


def _written(text: Text, exact: bool) -> str:
    """As a selector takes it: in quotes, so that it stays text, and with a letter after them for how to compare."""
    if isinstance(text, str):
        return json.dumps(" ".join(text.split()), ensure_ascii=False) + ("" if exact else "i")
    return json.dumps(re.sub(r"^\(\?[a-z]+\)", "", text.pattern), ensure_ascii=False) + (
        "ri" if text.flags & re.IGNORECASE else "r"
    )
