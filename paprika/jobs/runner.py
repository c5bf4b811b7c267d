"""A worker's side of a job: claim it, capture it on a lane, keep its lease alive, publish it."""

import asyncio
import logging
import queue
import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field

from sqlalchemy.exc import OperationalError

from paprika.browser.context import Context
from paprika.browser.lane import Lane, LaneLost
from paprika.browser.pool import LanePool
from paprika.capture.fetch import Fetch
from paprika.capture.options import FetchOptions
from paprika.capture.recorder import Recorder
from paprika.capture.recording import Recording
from paprika.capture.spool import Spool
from paprika.errors import SetupError, Unavailable
from paprika.jobs.lifecycle import MAX_LOSSES, Claim, Lifecycle
from paprika.jobs.live import LiveLog, stamped
from paprika.jobs.publishing import publish
from paprika.jobs.tickets import Tickets
from paprika.settings import Settings
from paprika.storage import Store

log = logging.getLogger(__name__)

STORE_OUTAGE_SECONDS = 600


@dataclass(eq=False)
class Run:
    claim: Claim
    recording: Recording
    last_log: str | None = None
    interrupted: asyncio.Event = field(default_factory=asyncio.Event)
    revoked: bool = False  # cancelled, deleted, or given to another worker

    @property
    def progress(self) -> dict[str, object]:
        return {"assets_saved": sum(each.whole for each in self.recording.exchanges[1:]), "last_log": self.last_log}


@dataclass
class Runner:
    worker_id: str
    settings: Settings
    lanes: LanePool
    store: Store
    lifecycle: Lifecycle
    live: LiveLog
    tickets: Tickets
    _runs: set[Run] = field(default_factory=set)
    _stopping: threading.Event = field(default_factory=threading.Event)

    def run_next(self, lane_freed: Callable[[], None]) -> str | None:
        """Run the oldest waiting job, if any, and return its id. The lane moves on while the archive is written."""
        lane: Lane | None = self.lanes.take()

        def free_lane() -> None:
            nonlocal lane
            if lane:
                self.lanes.release(lane)
                lane = None
                lane_freed()

        assert lane
        try:
            claim = None if self._stopping.is_set() else self.lifecycle.claim(self.worker_id, lane.index)
            if claim:
                self._run(claim, lane, free_lane)
            return claim.job_id if claim else None
        finally:
            free_lane()

    def renew_leases(self) -> None:
        runs = {run.claim: run for run in self._runs.copy()}
        for claim in self.lifecycle.renew({claim: run.progress for claim, run in runs.items()}) if runs else ():
            runs[claim].revoked = True
            self._interrupt(runs[claim])

    def stop(self, grace_seconds: float) -> None:
        """Take no more jobs, and hand back those that do not finish in time."""
        self._stopping.set()
        self.lanes.stop_repairs()
        deadline = time.monotonic() + grace_seconds
        while self._runs:
            if time.monotonic() > deadline:
                for run in self._runs.copy():
                    self._interrupt(run)
            time.sleep(0.01)

    def _interrupt(self, run: Run) -> None:
        self.lanes.loop.call_soon_threadsafe(run.interrupted.set)

    def _run(self, claim: Claim, lane: Lane, free_lane: Callable[[], None]) -> None:
        options = FetchOptions(**{name: value for name, value in claim.options.items() if name != "mode"})
        with closing(Spool(self.settings.max_body_bytes)) as spool:
            run = Run(claim, Recording(claim.url, options, spool))
            self._runs.add(run)
            if self._stopping.is_set():  # since the claim, in which case `stop` may have missed this run
                self._interrupt(run)
            try:
                finished = self._capture(run, lane)
                free_lane()
                self._conclude(run, finished)
            except (LaneLost, Unavailable) as error:
                self._give_back(claim, str(error), loss=True)
            except OperationalError as error:
                log.warning("job %s is left to its lease, since the database failed: %s", claim.job_id, error.orig)
            except (SetupError, OSError) as error:
                self.lifecycle.fail(claim, str(error))
            except Exception as error:
                log.exception("job %s failed", claim.job_id)
                self.lifecycle.fail(claim, f"internal error: {error!r}")
            finally:
                self._runs.discard(run)

    def _capture(self, run: Run, lane: Lane) -> bool:
        """False if it was interrupted. This thread writes the log meanwhile, so that the lanes never wait for Redis."""
        lines: queue.SimpleQueue[str] = queue.SimpleQueue()
        lines.put(f"Opening {run.claim.url} on {self.worker_id}, lane {lane.index}")

        async def fetch(context: Context) -> bool:
            async def record() -> None:
                async with Recorder(context, run.recording.spool) as recorder:
                    await Fetch(recorder, run.recording, self.settings, lines.put).run()

            work = asyncio.create_task(record())
            interruption = asyncio.create_task(run.interrupted.wait())
            try:
                await asyncio.wait([work, interruption], return_when=asyncio.FIRST_COMPLETED)
            finally:
                interruption.cancel()
                work.cancel()
                await asyncio.wait([work])
            return not work.cancelled() and work.result() is None

        capture = self.lanes.submit(lane.run(fetch, run.recording.options.headless))
        capture.add_done_callback(lambda _: lines.put(""))
        for line in iter(lines.get, ""):
            self._log(run, line)
        try:
            return capture.result()
        except LaneLost as error:
            if not run.claim.is_last:
                raise
            run.recording.problems.append(f"after {MAX_LOSSES} attempts, {error}")  # what had arrived is still kept
            return True

    def _conclude(self, run: Run, finished: bool) -> None:
        if not finished and not run.revoked:
            self._give_back(run.claim, "its worker is stopping", loss=False)
            return
        if not finished:
            run.recording.problems.append("the job was cancelled")
        outcome = self._publish(run)
        log.info("job %s: %s", run.claim.job_id, outcome or "no longer ours, so nothing was published")

    def _publish(self, run: Run) -> str | None:
        """Sit out an outage of the store. Failing at once would run through the whole queue in the meantime."""
        deadline, reported = time.monotonic() + STORE_OUTAGE_SECONDS, False
        while True:
            try:
                return publish(run.claim, run.recording, self.store, self.lifecycle)
            except Unavailable as error:
                if run.interrupted.is_set() or time.monotonic() > deadline:
                    raise
                if not reported:
                    reported = True
                    log.warning("job %s: %s", run.claim.job_id, error)
                    self._log(run, f"Waiting to store the capture: {error}")
                time.sleep(1)

    def _log(self, run: Run, line: str) -> None:
        run.last_log = stamped(line)[1]
        self.live.write(run.claim.job_id, line)

    def _give_back(self, claim: Claim, cause: str, loss: bool) -> None:
        log.log(logging.WARNING if loss else logging.INFO, "job %s was interrupted: %s", claim.job_id, cause)
        if self.lifecycle.give_back(claim, cause, loss=loss):
            self.tickets.issue(1)
