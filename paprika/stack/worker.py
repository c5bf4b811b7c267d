"""Runs a worker: its lanes, its Celery node, and the heartbeat that keeps its leases."""

import itertools
import logging
import secrets
import socket
import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING

from paprika import scratch
from paprika.browser.pool import LanePool
from paprika.settings import Settings

if TYPE_CHECKING:
    from paprika.fleet.workers import Workers
    from paprika.jobs.runner import Runner

log = logging.getLogger(__name__)

BEAT_SECONDS = 1
BEATS_PER_REPORT = 3
GRACE_SECONDS = 3  # for running jobs, once told to stop


def run_worker(settings: Settings, on_ready: Callable[[], None]) -> None:
    """Serve jobs until SIGINT or SIGTERM."""
    with ExitStack() as stack:
        lanes = LanePool(settings)
        stack.callback(lambda: lanes.submit(lanes.close()).result())
        browsers = lanes.submit(lanes.start())

        # Imported while the browsers start.
        from paprika.fleet.workers import Workers
        from paprika.jobs.lifecycle import Lifecycle
        from paprika.jobs.runner import Runner
        from paprika.stack.backends import Backends, configure_logging
        from paprika.tasks.node import run_node

        configure_logging(settings.log_level)
        stack.callback(browsers.exception)  # no closing a browser that is still starting
        scratch.sweep()
        backends = Backends.connect(settings)
        browsers.result()

        worker_id = f"{socket.gethostname()}-{secrets.token_hex(2)}"
        lifecycle, workers = Lifecycle(backends.db, backends.live), Workers(backends.db)
        runner = Runner(worker_id, settings, lanes, backends.store, lifecycle, backends.live, backends.tickets)
        workers.report(worker_id, settings.lanes)
        stack.callback(workers.leave, worker_id)

        stopped = threading.Event()
        heart = threading.Thread(target=_beat, args=(runner, workers, stopped), name="heartbeat")
        heart.start()
        stack.callback(heart.join)
        stack.callback(stopped.set)
        log.info("worker %s has %d lane(s)", worker_id, settings.lanes)
        run_node(backends.celery, runner, on_ready, on_stop=lambda: runner.stop(GRACE_SECONDS))


def _beat(runner: "Runner", workers: "Workers", stopped: threading.Event) -> None:
    """On a thread of its own, so that no slow page, lookup or upload can cost a lease."""
    for beat in itertools.count(1):
        if stopped.wait(BEAT_SECONDS):
            return
        try:
            runner.renew_leases()
            if beat % BEATS_PER_REPORT == 0:
                workers.report(runner.worker_id, runner.settings.lanes)
        except Exception as error:  # it must outlast any outage
            log.warning("the heartbeat failed: %s", error)
