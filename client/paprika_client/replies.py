"""The shapes of the replies that scripts use most."""

from dataclasses import dataclass
from typing import Any, Literal, TypedDict

Json = dict[str, Any]
AssetKind = Literal["image", "video", "audio", "other"]
ElementState = Literal["visible", "hidden", "attached", "detached"]


class Envelope(TypedDict):
    status: str
    elapsed_ms: int
    result: Any


class Progress(TypedDict):
    phase: str
    assets_saved: int
    assets_failed: int
    last_log: str | None


class JobInfo(TypedDict):
    job_id: str
    name: str | None
    status: Literal["queued", "running", "completed", "failed", "cancelled"]
    outcome: Literal["complete", "partial", "blocked", "gone", "failed"] | None
    url: str
    options: Json
    progress: Progress
    created_at: str
    started_at: str | None
    completed_at: str | None
    error: str | None
    worker_id: str | None
    lane_idx: int | None
    session_id: str | None
    novnc_url: str | None
    badge: Literal["RUNNING", "KEEPALIVE", "IDLE"] | None


class Link(TypedDict):
    href: str
    text: str
    target: str
    rel: str


@dataclass(frozen=True)
class KeptSession:
    """A session that outlives its script. POST to `refresh_url` stores its assets, and DELETE on `end_url` ends it."""

    session_id: str
    novnc_url: str | None
    refresh_url: str
    end_url: str
    idle_ttl_s: int
    absolute_ttl_s: int
