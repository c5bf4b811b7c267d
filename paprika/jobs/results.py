"""Reading what a job has published."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import InstrumentedAttribute

from paprika.capture.archive.extent import Extent
from paprika.capture.receipt import failed_receipt
from paprika.db.database import Database
from paprika.db.models import Capture, File, Job
from paprika.errors import NotFound, WrongState
from paprika.jobs.lifecycle import ENDED
from paprika.storage import Store


@dataclass
class Download:
    name: str
    mime: str
    size: int
    tag: str  # changes if the bytes do
    read: Callable[[int, int], Iterator[bytes]]  # from start to stop


class Results:
    def __init__(self, db: Database, store: Store) -> None:
        self._db, self._store = db, store

    def receipt(self, job: Job) -> dict[str, Any]:
        return self._column(job, Capture.receipt) or failed_receipt(job.url, job.error or "the job was cancelled")

    def details(self, job: Job) -> dict[str, Any]:
        nothing: dict[str, Any] = {
            "visited_urls": [],
            "iframe_srcs": [],
            "video_urls_seen": [],
            "video_detection": None,
        }
        return self._column(job, Capture.details) or nothing

    def files(self, job: Job) -> list[File]:
        """In the order in which they were loaded. A job that has not ended has none yet."""
        with self._db.transaction() as session:
            return list(session.scalars(select(File).filter_by(job_id=job.id).order_by(File.offset)))

    def archive(self, job: Job) -> Download:
        _require_ended(job)
        with self._db.transaction() as session:
            capture = session.get(Capture, job.id)
        if not capture or not (key := capture.archive_key):
            raise NotFound(f"job {job.id} has no archive, since it received nothing")

        def read(start: int, stop: int) -> Iterator[bytes]:
            return self._store.read(key, start, stop - start)

        return Download(f"{job.id}.wacz", "application/wacz", capture.archive_size, f"{job.id}-{job.attempt}", read)

    def file(self, job: Job, name: str) -> Download:
        _require_ended(job)
        wanted = select(File, Capture.archive_key).join(Capture).where(File.job_id == job.id, File.name == name)
        with self._db.transaction() as session:
            found = session.execute(wanted).one_or_none() if name.isprintable() else None
        if not found:
            raise NotFound(f"job {job.id} has no file {name[:200]!r}")
        file, key = found
        read = partial(Extent(file.offset, file.length, file.compressed).read, partial(self._store.read, key or ""))
        return Download(file.name, file.mime, file.size, file.sha256, read)

    def _column(self, job: Job, column: InstrumentedAttribute[dict[str, Any]]) -> dict[str, Any] | None:
        _require_ended(job)
        with self._db.transaction() as session:
            return session.scalars(select(column).filter_by(job_id=job.id)).first()


def _require_ended(job: Job) -> None:
    if job.status not in ENDED:
        raise WrongState(f"job {job.id} is still {job.status}; wait for it with GET /jobs/{job.id}?wait=60")
