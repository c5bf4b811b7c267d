"""Listing and saving the assets of a job."""

import hashlib
from pathlib import Path
from typing import Any

from paprika_client.aio.hub import Hub, segment
from paprika_client.replies import AssetKind, Json


async def list_assets(hub: Hub, job_id: str, kind: AssetKind | None, since: int = 0) -> tuple[list[Json], int]:
    """Also returns the `since` that leaves these out next time."""
    if kind not in (None, "image", "video", "audio", "other"):
        raise ValueError(f'kind must be "image", "video", "audio", "other" or None, not {kind!r}')
    listing = await hub.json("GET", f"/jobs/{segment(job_id)}/assets.json", {"since": since})
    return [item for item in listing["items"] if kind in (None, item["kind"])], listing["next"]


def present(hub: Hub, items: list[Json], absolute: bool, details: bool) -> list[Any]:
    located = [{**item, "href": hub.url + item["href"]} for item in items] if absolute else items
    return located if details else [item["href"] for item in located]


async def save_assets(hub: Hub, items: list[Json], folder: Path) -> list[Path]:
    """A file that is there already is left alone: if it is a different one, the new one gets another name."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for item in items:
        path = folder / Path(item["name"]).name
        if path.exists() and _sha256(path) != item["sha256"]:
            path = path.with_stem(f"{path.stem}-{item['sha256'][:12]}")
        if not path.exists():
            await hub.download(item["href"], path)
        paths.append(path)
    return paths


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
