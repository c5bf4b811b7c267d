"""The Celery messages that wake workers.

A ticket names no job: whoever takes one claims the oldest session or job that is waiting. So it does not matter
which tickets Redis loses or repeats, only that there are enough, and the reaper sees to that.
"""

import logging
from contextlib import suppress
from typing import Any

from kombu.entity import Queue
from kombu.exceptions import OperationalError
from redis import Redis, RedisError

log = logging.getLogger(__name__)

CAPTURE_TASK = "paprika.capture"
# Publishing is kept short, for the sake of the request that does it. The reaper adds the rest.
MAX_AT_ONCE = 500
MAX_WAITING = 2000


def worker_queue(purpose: str, worker_id: str) -> Any:
    """It is never declared, so it is only a list, and nothing of it stays in Redis once that is empty.

    A worker has a new id each time that it starts, so none inherits another's messages.
    """
    return Queue(f"paprika.{purpose}.{worker_id}", no_declare=True)


class Tickets:
    def __init__(self, celery: Any, redis: Redis) -> None:
        self._celery, self._redis = celery, redis

    def issue(self, count: int, worker_id: str | None = None) -> None:
        queue = worker_id and worker_queue("jobs", worker_id)
        try:
            with self._celery.producer_or_acquire() as producer:
                for _ in range(min(count, MAX_AT_ONCE)):
                    self._celery.send_task(CAPTURE_TASK, queue=queue, producer=producer, ignore_result=True)
        except (OperationalError, RedisError, OSError) as error:
            log.warning("jobs will wait until Redis is back: %s", error)

    def top_up(self, waiting: int, worker_id: str | None = None) -> None:
        with suppress(RedisError):
            name = worker_queue("jobs", worker_id).name if worker_id else self._celery.conf.task_default_queue
            in_redis = self._redis.llen(name)
            if (short := min(waiting, MAX_WAITING) - in_redis) > 0:
                self.issue(short, worker_id)
