"""Makes a Celery node take a job only when it has a lane free, so that a full worker leaves the rest to others.

Celery has no public way to do so. These hooks use its internals, which is why its minor version is pinned.
"""

import logging
import warnings
from collections.abc import Callable
from typing import Any

from celery import bootsteps, signals
from celery.exceptions import SecurityWarning
from celery.worker import state
from celery.worker.consumer import Consumer

from paprika.jobs.runner import Runner
from paprika.jobs.tickets import CAPTURE_TASK

log = logging.getLogger(__name__)

RECONNECT_SECONDS = 1


class LaneGate:
    def __init__(self, lanes: int) -> None:
        self._lanes = lanes
        self._holders: set[str] = set()
        self._consumer: Any = None

    def attach(self, consumer: Any) -> None:
        """Called after every connection to Redis."""
        self._consumer = consumer
        consumer.task_consumer.channel.qos.can_consume = lambda: len(self._holders) < self._lanes

    def hold(self, task_id: str) -> None:
        self._holders.add(task_id)

    def release(self, task_id: str) -> None:
        self._holders.discard(task_id)
        self.wake()

    def wake(self) -> None:
        """The consumer looks at the gate, and at whether to shut down, only when something stirs its loop."""
        if self._consumer:
            self._consumer.call_soon(lambda: None)


class PromptConsumer(Consumer):  # type: ignore[misc]
    """Reconnects every second. Celery's own back-off grows to thirty."""

    def ensure_connected(self, conn: Any) -> Any:
        def complain(error: Exception, interval: float) -> None:
            if not interval:
                log.warning("waiting for Redis: %s", error)

        return conn.ensure_connection(
            complain, interval_start=0, interval_step=1, interval_max=RECONNECT_SECONDS, callback=state.maybe_shutdown
        )


def run_node(app: Any, runner: Runner, on_ready: Callable[[], None], on_stop: Callable[[], None]) -> None:
    """Serve jobs until SIGINT or SIGTERM. `on_stop` is called once no more are being taken."""
    gate = LaneGate(runner.settings.lanes)

    def capture(task: Any) -> str | None:
        task_id = task.request.id
        return runner.run_next(lambda: gate.release(task_id))

    def received(request: Any, **_: object) -> None:
        if request.name == CAPTURE_TASK:
            gate.hold(request.id)

    class Gate(bootsteps.StartStopStep):  # type: ignore[misc]
        requires = ("celery.worker.consumer.tasks:Tasks",)

        def start(self, consumer: Any) -> None:
            gate.attach(consumer)

    class Lanes(bootsteps.StartStopStep):  # type: ignore[misc]
        # Steps stop in reverse, so this comes before the pool waits for its threads.
        requires = ("celery.worker.components:Pool",)

        def stop(self, worker: Any) -> None:
            on_stop()

        terminate = stop

    app.task(capture, name=CAPTURE_TASK, bind=True, shared=False)
    app.steps["consumer"].add(Gate)
    app.steps["worker"].add(Lanes)
    signals.task_received.connect(received, weak=False)
    signals.task_revoked.connect(lambda request, **_: gate.release(request.id), weak=False)
    signals.worker_ready.connect(lambda **_: on_ready(), weak=False)
    signals.worker_shutting_down.connect(lambda **_: gate.wake(), weak=False)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # having a receiver keeps Celery out of our logging
    # It would advise --uid, a flag that `paprika worker` lacks. `paprika doctor` warns of running as root.
    warnings.simplefilter("ignore", SecurityWarning)
    app.Worker(
        hostname=f"paprika@{runner.worker_id}",
        consumer_cls=PromptConsumer,
        # Each lane has one thread capturing and may have another still writing the previous archive.
        concurrency=2 * runner.settings.lanes,
        quiet=True,
        without_mingle=True,
        without_gossip=True,
    ).start()
