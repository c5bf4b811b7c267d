"""What a caller can do with jobs. Another organisation's jobs do not exist for it."""

import re
import secrets
import string
import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

from sqlalchemy import delete, func, insert, or_, select
from sqlalchemy.exc import IntegrityError

from paprika.db.database import Database
from paprika.db.models import Job
from paprika.errors import AtCapacity, NotFound, WrongState
from paprika.fleet.workers import Workers
from paprika.jobs.lifecycle import ENDED, LEASE_SECONDS, Lifecycle, delete_archives, is_being_published
from paprika.jobs.live import Changes, Line, LiveLog
from paprika.jobs.tickets import Tickets
from paprika.registries.hub_settings import HubSettings, fill_options
from paprika.storage import Store

LOOK_AGAIN_SECONDS = 2  # in case word of a change was lost


class Jobs:
    def __init__(self, db: Database, store: Store, live: LiveLog, changes: Changes, tickets: Tickets) -> None:
        self._db, self._store, self._live, self._changes, self._tickets = db, store, live, changes, tickets
        self._lifecycle, self._settings, self._workers = Lifecycle(db, live), HubSettings(db), Workers(db)

    def submit(self, org: str, urls: Sequence[str], options: Mapping[str, Any], key: str | None = None) -> list[Job]:
        """Queue a job for each of the clean URLs. A repeat under the same `key` returns the first request's jobs."""
        if key and (earlier := self._submitted_before(org, urls, options, key)):
            return earlier
        if not urls:
            return []
        settings = self._settings.values(org)
        self._check_capacity(len(urls), settings["max_queued_jobs"])
        filled = fill_options(options, settings)
        common = {"org": org, "mode": filled["mode"], "options": filled, "created_at": datetime.now(UTC)}
        rows = [
            {**common, "id": secrets.token_hex(6), "url": url, "idempotency_key": key and f"{key}\n{position}"}
            for position, url in enumerate(urls)
        ]
        try:
            with self._db.transaction() as session:
                jobs = {job.id: job for job in session.scalars(insert(Job).returning(Job), rows)}
        except IntegrityError:
            if key and (earlier := self._submitted_before(org, urls, options, key)):  # its twin was quicker
                return earlier
            raise
        self._tickets.issue(len(rows))
        return [jobs[row["id"]] for row in rows]

    def retry(self, org: str, job_id: str) -> Job:
        job = self.get(org, job_id)
        return self.submit(org, [job.url], job.options)[0]

    def get(self, org: str, job_id: str) -> Job:
        if re.fullmatch("[0-9a-f]{12}", job_id):
            with self._db.transaction() as session:
                if job := session.scalar(select(Job).filter_by(org=org, id=job_id)):
                    return job
        raise NotFound(f"there is no job {job_id[:40]!r}")

    def wait(self, org: str, job_id: str, seconds: float) -> Job:
        """The job, as soon as it has ended or else after `seconds`."""
        deadline = time.monotonic() + seconds
        with self._changes.to(job_id) as change:
            while True:
                job, left = self.get(org, job_id), deadline - time.monotonic()
                if left <= 0 or (job.status in ENDED and not is_being_published(job)):
                    return job
                change.ended.wait(min(left, LOOK_AGAIN_SECONDS))
                change.ended.clear()

    def get_with_results(self, org: str, job_id: str) -> Job:
        """The job, though not in the moment between its cancellation and the arrival of what it had captured."""
        job = self.get(org, job_id)
        return self.wait(org, job_id, LEASE_SECONDS) if is_being_published(job) else job

    def search(
        self, org: str, offset: int, limit: int, q: str = "", status: Sequence[str] = (), mode: Sequence[str] = ()
    ) -> tuple[int, list[Job]]:
        """The number of matching jobs, and one page of them, newest first. A `limit` of 0 means all."""
        matching = [Job.org == org]
        if q:  # URLs are stored escaped, and searched for as they were typed
            forms = {q, quote(q, safe=string.punctuation)}
            matching.append(or_(*(Job.url.icontains(form, autoescape=True) for form in forms)))
        matching += [column.in_(wanted) for column, wanted in ((Job.status, status), (Job.mode, mode)) if wanted]
        page = select(Job).where(*matching).order_by(Job.number.desc()).offset(offset).limit(limit or None)
        with self._db.transaction() as session:
            return session.execute(select(func.count()).where(*matching)).scalar_one(), list(session.scalars(page))

    def cancel(self, org: str, job_id: str) -> bool:
        return self._lifecycle.cancel(self.get(org, job_id).id)

    def delete(self, org: str, job_id: str) -> None:
        job = self.get(org, job_id)
        # First while the row still names them, so that a store that is down leaves something to try again with.
        delete_archives(self._store, job_id, job.attempt)
        with self._db.transaction() as session:
            attempt = session.connection().scalar(delete(Job).filter_by(id=job_id).returning(Job.attempt))
        if attempt and job.status not in ("completed", "failed"):  # its worker may have published in between
            delete_archives(self._store, job_id, attempt)
        self._live.close(job_id)

    def log(self, org: str, job_id: str, since: int = 0) -> tuple[Job, list[Line]]:
        # The live lines first: they vanish just after the row has taken them over.
        live, job = self._live.read(job_id, since), self.get(org, job_id)
        if job.status not in ENDED:
            return job, live
        with self._db.transaction() as session:
            return job, (session.scalar(select(Job.log).filter_by(id=job_id)) or [])[since:]

    def follow(self, org: str, job_id: str, since: int) -> Iterator[tuple[Job, list[Line]]]:
        """The job and its new log lines, at least every few seconds, until it has ended."""
        with self._changes.to(job_id) as change:
            while True:
                change.any.clear()
                job, lines = self.log(org, job_id, since)
                yield job, lines
                if job.status in ENDED:
                    return
                since += len(lines)
                change.any.wait(LOOK_AGAIN_SECONDS)

    def _submitted_before(self, org: str, urls: Sequence[str], options: Mapping[str, Any], key: str) -> list[Job]:
        keys = [f"{key}\n{position}" for position in range(len(urls) + 1)]
        with self._db.transaction() as session:
            found = session.scalars(select(Job).where(Job.org == org, Job.idempotency_key.in_(keys)))
            by_key = {job.idempotency_key: job for job in found}
        jobs = [by_key[each] for each in keys if each in by_key]
        asked = {name: value for name, value in options.items() if value or name != "min_asset_size_bytes"}
        if jobs and ([job.url for job in jobs] != list(urls) or {**jobs[0].options, **asked} != jobs[0].options):
            raise WrongState("this Idempotency-Key was already used for a different request")
        return jobs

    def _check_capacity(self, new_jobs: int, max_queued: int) -> None:
        over = self._lifecycle.count("queued", max_queued + 100_000) + new_jobs - max_queued
        if over > 0:
            lanes = self._workers.alive()[1]
            if over > lanes - self._lifecycle.count("running", lanes):
                raise AtCapacity("no worker available (fleet at capacity); retry with backoff")
