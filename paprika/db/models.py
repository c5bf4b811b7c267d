"""The tables. A change here needs a migration in `migrations/versions`."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import JSON, BigInteger, DateTime, Dialect, Double, ForeignKey, Index, Integer, Text, TypeDecorator
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

DEFAULT_ORG = "default"


class UtcDateTime(TypeDecorator[datetime]):
    """SQLite forgets the time zone, and PostgreSQL answers in the session's."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


class Base(DeclarativeBase):
    type_annotation_map = {str: Text, float: Double, datetime: UtcDateTime, dict[str, Any]: JSON}  # noqa: RUF012

    org: Mapped[str] = mapped_column(default=DEFAULT_ORG)


class Job(Base):
    __tablename__ = "jobs"
    __table_args__ = (
        Index("jobs_by_id", "id", unique=True),
        Index("jobs_by_status", "status", "number"),
        Index("jobs_by_org", "org", "number"),
        Index("jobs_by_idempotency_key", "org", "idempotency_key", unique=True),
    )

    number: Mapped[int] = mapped_column(BigInteger().with_variant(Integer, "sqlite"), primary_key=True)
    id: Mapped[str]
    idempotency_key: Mapped[str | None]
    mode: Mapped[str]
    url: Mapped[str]
    options: Mapped[dict[str, Any]]
    status: Mapped[str] = mapped_column(default="queued")
    outcome: Mapped[str | None]
    error: Mapped[str | None]
    created_at: Mapped[datetime]
    started_at: Mapped[datetime | None]
    completed_at: Mapped[datetime | None]

    # Each claim raises `attempt`, and only the holder of the current one may write.
    attempt: Mapped[int] = mapped_column(default=0)
    losses: Mapped[int] = mapped_column(default=0)
    lease_until: Mapped[float | None]
    worker_id: Mapped[str | None]
    lane_idx: Mapped[int | None]

    assets_saved: Mapped[int] = mapped_column(default=0)
    assets_failed: Mapped[int] = mapped_column(default=0)
    last_log: Mapped[str | None]
    # Moved here from Redis when the job ends.
    log: Mapped[list[list[str]] | None] = mapped_column(JSON(none_as_null=True), deferred=True)


class Capture(Base):
    """What a job published."""

    __tablename__ = "captures"

    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
    archive_key: Mapped[str | None]
    archive_size: Mapped[int] = mapped_column(BigInteger)
    receipt: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    details: Mapped[dict[str, Any]] = mapped_column(deferred=True)


class File(Base):
    """A file inside a capture's archive."""

    __tablename__ = "files"

    job_id: Mapped[str] = mapped_column(ForeignKey("captures.job_id", ondelete="CASCADE"), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    role: Mapped[str]
    mime: Mapped[str]
    size: Mapped[int] = mapped_column(BigInteger)
    sha256: Mapped[str]
    url: Mapped[str | None]
    page_url: Mapped[str | None]
    offset: Mapped[int] = mapped_column(BigInteger)
    length: Mapped[int] = mapped_column(BigInteger)
    compressed: Mapped[bool]


class Worker(Base):
    __tablename__ = "workers"

    id: Mapped[str] = mapped_column(primary_key=True)
    lanes: Mapped[int]
    version: Mapped[str]
    seen_at: Mapped[float]


class Setting(Base):
    __tablename__ = "settings"

    org: Mapped[str] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[Any] = mapped_column(JSON)
