"""Every change of a job's status. Each is one conditional UPDATE, so that two parties cannot both make it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, func, insert, select, update
from sqlalchemy.orm import Session

from paprika.capture.pack import PackedFile
from paprika.db.database import Database
from paprika.db.models import Capture, File, Job
from paprika.jobs.live import LiveLog, stamped
from paprika.storage import Store

LEASE_SECONDS = 10
MAX_LOSSES = 5  # a page that brings down its browser or worker this often is given up
ACTIVE = ("queued", "running")
ENDED = ("completed", "failed", "cancelled")


@dataclass(frozen=True, eq=False)
class Claim:
    """The right to work on a job, for as long as its attempt is the current one."""

    job_id: str
    org: str
    attempt: int
    losses: int
    url: str
    options: dict[str, Any]

    @classmethod
    def of(cls, job: Job) -> "Claim":
        return cls(job.id, job.org, job.attempt, job.losses, job.url, job.options)

    @property
    def is_last(self) -> bool:
        return self.losses + 1 >= MAX_LOSSES

    @property
    def current(self) -> ColumnElement[bool]:
        return (Job.id == self.job_id) & (Job.attempt == self.attempt)

    @property
    def held(self) -> ColumnElement[bool]:
        return self.current & (Job.status == "running")


@dataclass
class Publication:
    receipt: dict[str, Any]
    details: dict[str, Any]
    assets_failed: int
    archive_key: str | None = None
    archive_size: int = 0
    files: list[PackedFile] = field(default_factory=list)


def is_being_published(job: Job) -> bool:
    """Whether a job was cancelled just now, so that its worker is still storing what it had."""
    recent = job.completed_at and (datetime.now(UTC) - job.completed_at).total_seconds() < LEASE_SECONDS
    return job.status == "cancelled" and job.lease_until is not None and bool(recent)


def archive_key(job_id: str, attempt: int) -> str:
    """Each attempt has its own key, so a worker that has lost its lease cannot overwrite its successor's archive."""
    return f"jobs/{job_id[:2]}/{job_id}-{attempt}.wacz"


def delete_archives(store: Store, job_id: str, up_to_attempt: int) -> None:
    for attempt in range(1, up_to_attempt + 1):
        store.delete(archive_key(job_id, attempt))


class Lifecycle:
    def __init__(self, db: Database, live: LiveLog) -> None:
        self._db, self._live = db, live

    def claim(self, worker_id: str, lane_idx: int) -> Claim | None:
        """Take the oldest job that is waiting."""
        oldest = select(Job.number).filter_by(status="queued").order_by(Job.number).limit(1)
        claim = update(Job).where(Job.number == oldest.with_for_update(skip_locked=True).scalar_subquery())
        claim = claim.values(
            status="running",
            attempt=Job.attempt + 1,
            lease_until=self._db.clock + LEASE_SECONDS,
            worker_id=worker_id,
            lane_idx=lane_idx,
            started_at=datetime.now(UTC),
        )
        with self._db.transaction() as session:
            job = session.scalar(claim.returning(Job), execution_options={"synchronize_session": False})
        return Claim.of(job) if job else None

    def renew(self, progress: Mapping[Claim, Mapping[str, object]]) -> list[Claim]:
        """Extend leases and note progress. Returns the claims that no longer hold."""
        until = self._db.clock + LEASE_SECONDS
        with self._db.transaction() as session:
            return [c for c, values in progress.items() if not _change(session, c.held, lease_until=until, **values)]

    def publish(self, claim: Claim, publication: Publication) -> bool:
        """Make a capture the job's result. A job cancelled meanwhile stays so, but keeps what was captured."""
        outcome, reason = publication.receipt["outcome"], publication.receipt["reason"]
        saved = sum(file.role != "page" for file in publication.files)
        result = {"outcome": outcome, "assets_saved": saved, "assets_failed": publication.assets_failed}
        result["lease_until"] = None
        summary = f"{outcome.capitalize()}: {reason or f'{saved} asset(s) saved'}"
        status = "failed" if outcome == "failed" else "completed"
        ending = self._ending(claim.job_id, status, summary, reason if outcome == "failed" else None)
        cancelled = claim.current & (Job.status == "cancelled")
        with self._db.transaction() as session:
            if not (_change(session, claim.held, **ending, **result) or _change(session, cancelled, **result)):
                return False
            owner = {"job_id": claim.job_id, "org": claim.org}
            stored = {
                name: getattr(publication, name) for name in ("receipt", "details", "archive_key", "archive_size")
            }
            session.connection().execute(insert(Capture), {**owner, **stored})
            if publication.files:
                session.connection().execute(insert(File), [{**owner, **vars(file)} for file in publication.files])
        self._live.close(claim.job_id)
        return True

    def give_back(self, claim: Claim, cause: str, *, loss: bool = True, expired: bool = False) -> bool:
        """Put a job back in the queue, unless it has been lost too often. True if it now waits."""
        condition = claim.held & (Job.lease_until < self._db.clock) if expired else claim.held
        if loss and claim.is_last:
            self._end(claim.job_id, condition, "failed", f"given up after {MAX_LOSSES} attempts: {cause}")
            return False
        line = f"Queued again: {cause}"
        reset = {
            "lease_until": None,
            "worker_id": None,
            "lane_idx": None,
            "assets_saved": 0,
            "last_log": stamped(line)[1],
        }
        with self._db.transaction() as session:
            queued = _change(session, condition, status="queued", losses=claim.losses + loss, **reset)
        if queued:
            self._live.write(claim.job_id, line)
        return queued

    def fail(self, claim: Claim, error: str) -> None:
        self._end(claim.job_id, claim.held, "failed", error)

    def cancel(self, job_id: str) -> bool:
        """The worker finds out when it next renews the lease."""
        return self._end(job_id, (Job.id == job_id) & Job.status.in_(ACTIVE), "cancelled", None)

    def expired(self) -> list[Claim]:
        with self._db.transaction() as session:
            late = select(Job).where(Job.status == "running", Job.lease_until < self._db.clock)
            return [Claim.of(job) for job in session.scalars(late)]

    def count(self, status: str, at_most: int) -> int:
        with self._db.transaction() as session:
            some = select(Job.number).filter_by(status=status).limit(at_most).subquery()
            return session.execute(select(func.count()).select_from(some)).scalar_one()

    def _end(self, job_id: str, condition: ColumnElement[bool], status: str, error: str | None) -> bool:
        ending = self._ending(job_id, status, status.capitalize() + (f": {error}" if error else ""), error)
        with self._db.transaction() as session:
            ended = _change(session, condition, outcome="failed" if error else None, **ending)
        if ended:
            self._live.close(job_id)
        return ended

    def _ending(self, job_id: str, status: str, summary: str, error: str | None) -> dict[str, object]:
        last = stamped(summary)
        return {
            "status": status,
            "error": error and stamped(error)[1],
            "completed_at": datetime.now(UTC),
            "last_log": last[1],
            "log": [*self._live.read(job_id), last],
        }


def _change(session: Session, condition: ColumnElement[bool], **values: object) -> bool:
    return session.connection().execute(update(Job).where(condition).values(values)).rowcount == 1
