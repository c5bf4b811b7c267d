"""Remote procedure calls from a hub to one worker: a Celery task there, and the answer on a list of the hub's own.

Celery's result backend would keep each answer, cookies and screenshots included, and takes more round trips.
"""

import asyncio
import json
import logging
import queue
import secrets
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, cast

from kombu.exceptions import OperationalError
from redis import Redis, RedisError
from redis.asyncio import Redis as AsyncRedis

from paprika import errors
from paprika.browser.cdp import CdpError
from paprika.errors import PaprikaError, TimedOut, Unavailable
from paprika.jobs.tickets import worker_queue

log = logging.getLogger(__name__)

CALL_TASK = "paprika.call"
EXPIRY_SECONDS = 60  # of a call that has not been taken, and of an answer
LOOK_SECONDS = 0.25
ABSENT_LOOKS = 4  # long enough for a worker to connect again
LOOKS_PER_CHECK = 8
UNSURE = "an action that was under way may or may not have taken effect"


def _presence(worker_id: str) -> str:
    """A channel to which a worker listens only so that Redis notices at once when the process is gone."""
    return f"paprika:presence:{worker_id}"


class Caller:
    def __init__(self, celery: Any, redis: Redis) -> None:
        self._celery, self._redis = celery, redis
        self._inbox = f"paprika:answers:{secrets.token_hex(8)}"
        self._waiting: dict[str, queue.Queue[bytes]] = {}

    def call(
        self, worker_id: str, procedure: str, arguments: object, seconds: float, check: Callable[[], object]
    ) -> Any:
        """Sent once and never again. `check` is called now and then, and raises if no answer can come any more."""
        call_id = secrets.token_hex(16)
        answers = self._waiting[call_id] = queue.Queue[bytes]()
        try:
            self._celery.send_task(
                CALL_TASK,
                (self._inbox, procedure, arguments),
                task_id=call_id,
                queue=worker_queue("calls", worker_id),
                expires=EXPIRY_SECONDS,
                ignore_result=True,
                argsrepr="(hidden)",
            )
            return _unpack(self._await(answers, worker_id, seconds, check))
        except (OperationalError, RedisError, OSError) as error:
            raise Unavailable(f"Redis, through which sessions are reached, failed ({error}); {UNSURE}") from None
        finally:
            del self._waiting[call_id]

    def listen_forever(self) -> None:
        while True:
            try:
                if popped := cast(tuple[bytes, bytes] | None, self._redis.blpop([self._inbox], 2)):
                    call_id, _, answer = popped[1].partition(b"\n")
                    if answers := self._waiting.get(call_id.decode()):
                        answers.put(answer)
            except RedisError as error:
                log.debug("not hearing answers: %s", error)
                time.sleep(0.2)

    def _await(self, answers: queue.Queue[bytes], worker_id: str, seconds: float, check: Callable[[], object]) -> bytes:
        deadline, absent, looks = time.monotonic() + seconds, 0, 0
        while time.monotonic() < deadline:
            with suppress(queue.Empty):
                return answers.get(timeout=LOOK_SECONDS)
            ((_, listeners),) = cast(list[tuple[bytes, int]], self._redis.pubsub_numsub(_presence(worker_id)))
            absent, looks = 0 if listeners else absent + 1, looks + 1
            if absent >= ABSENT_LOOKS:
                # So that no call is run after its caller has been told this.
                self._redis.delete(worker_queue("calls", worker_id).name)
                raise Unavailable(f"the worker {worker_id} has died or lost its connection; {UNSURE}")
            if looks % LOOKS_PER_CHECK == 0 and answers.empty():
                check()
        raise TimedOut(f"the worker {worker_id} did not answer within {seconds:g} s; {UNSURE}")


class Answerer:
    """The worker's end. It lives on the lanes' loop, so a call that takes an hour holds no thread."""

    def __init__(self, redis: AsyncRedis, worker_id: str) -> None:
        self._redis, self._worker_id = redis, worker_id

    async def stay_present(self) -> None:
        while True:
            with suppress(RedisError, OSError):
                async with self._redis.pubsub() as subscription:
                    await subscription.subscribe(_presence(self._worker_id))
                    while True:
                        await subscription.get_message(timeout=30)
            await asyncio.sleep(0.2)

    async def answer(self, inbox: str, call_id: str, work: Awaitable[object]) -> None:
        try:
            result = await work
            answer = b"b" + result if isinstance(result, bytes) else b"j" + json.dumps(result).encode()
        except PaprikaError as error:
            answer = _failure(error)
        except CdpError as error:
            answer = _failure(Unavailable(f"the browser failed: {error}"))
        except Exception as error:
            log.exception("a call failed")
            answer = _failure(Unavailable(f"internal error in the worker: {type(error).__name__}"))
        with suppress(RedisError, OSError):  # the caller notices that Redis is away
            await push(self._redis, inbox, b"%s\n%s" % (call_id.encode(), answer))


async def push(redis: AsyncRedis, key: str, message: bytes) -> None:
    await pushing(redis, key, message).execute()


def pushing(redis: Redis | AsyncRedis, key: str, message: bytes) -> Any:
    """The commands that add to a list which nobody may ever read."""
    pipeline: Any = redis.pipeline(transaction=False)
    return pipeline.rpush(key, message).expire(key, EXPIRY_SECONDS)


def _failure(error: PaprikaError) -> bytes:
    return b"e" + json.dumps([type(error).__name__, str(error)]).encode()


def _unpack(answer: bytes) -> Any:
    kind, content = answer[:1], answer[1:]
    if kind == b"e":
        name, message = json.loads(content)
        raise getattr(errors, name, Unavailable)(message)
    return content if kind == b"b" else json.loads(content)
