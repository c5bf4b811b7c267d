"""The Celery messages that wake workers.

A ticket names no job: whoever takes one claims the oldest session or job that is waiting. So it does not matter
which tickets Redis loses or repeats, only that there are enough, and the reaper sees to that.
"""

import logging
from contextlib import suppress
from typing import Any

from kombu.exceptions import OperationalError
from redis import Redis, RedisError

log = logging.getLogger(__name__)

CAPTURE_TASK = "paprika.capture"
# Publishing is kept short, for the sake of the request that does it. The reaper adds the rest.
MAX_AT_ONCE = 500
MAX_WAITING = 2000


def own_queue(worker_id: str) -> str:
    """For tickets that only this worker may take."""
    return f"paprika.jobs.{worker_id}"


class Tickets:
    def __init__(self, celery: Any, redis: Redis) -> None:
        self._celery, self._redis = celery, redis

    def issue(self, count: int, worker_id: str | None = None) -> None:
        queue = worker_id and own_queue(worker_id)
        try:
            with self._celery.producer_or_acquire() as producer:
                for _ in range(min(count, MAX_AT_ONCE)):
                    self._celery.send_task(CAPTURE_TASK, queue=queue, producer=producer, ignore_result=True)
        except (OperationalError, RedisError, OSError) as error:
            log.warning("jobs will wait until Redis is back: %s", error)

    def top_up(self, waiting: int, worker_id: str | None = None) -> None:
        with suppress(RedisError):
            in_redis = self._redis.llen(own_queue(worker_id) if worker_id else self._celery.conf.task_default_queue)
            if (short := min(waiting, MAX_WAITING) - in_redis) > 0:
                self.issue(short, worker_id)
