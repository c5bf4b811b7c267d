"""Carries a viewer's VNC connection between a hub and a worker, on a pair of Redis lists.

So a worker opens no port, and a hub need not be able to reach it. VNC itself limits how much is under way.
"""

import asyncio
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import cast

from redis import Redis, RedisError
from redis.asyncio import Redis as AsyncRedis

from paprika.errors import InvalidInput
from paprika.sessions.calls import push, pushing
from paprika.sessions.rfb import ViewerStream

# The first byte of each message. An end that has nothing to say sends empty data, to show that it is still there.
DATA, END = b"d", b"e"
PAUSE_SECONDS, SILENCE_SECONDS = 2, 15
CHUNK_BYTES = 256 << 10

Popped = tuple[bytes, bytes] | None


def new_channel() -> str:
    return f"paprika:vnc:{secrets.token_hex(16)}"


def relay_viewer(redis: Redis, channel: str, receive: Callable[[float], bytes], send: Callable[[bytes], None]) -> None:
    """The hub's end, until either side leaves. `receive` waits some seconds for the viewer, and both raise OSError."""
    over = threading.Event()

    def pass_input() -> None:
        with suppress(RedisError):
            with suppress(OSError):
                while not over.is_set():
                    pushing(redis, f"{channel}:in", DATA + receive(PAUSE_SECONDS)).execute()
            pushing(redis, f"{channel}:in", END).execute()

    threading.Thread(target=pass_input, daemon=True).start()
    heard = time.monotonic()
    with suppress(RedisError, OSError):
        while time.monotonic() < heard + SILENCE_SECONDS:
            if popped := cast(Popped, redis.blpop([f"{channel}:out"], PAUSE_SECONDS)):
                if popped[1] == END:
                    break
                heard = time.monotonic()
                if data := popped[1][1:]:
                    send(data)
    over.set()


async def relay_display(redis: AsyncRedis, channel: str, vnc_socket: Path, on_input: Callable[[], None]) -> None:
    """The worker's end."""

    async def pass_input(writer: asyncio.StreamWriter) -> None:
        stream, heard = ViewerStream(), time.monotonic()
        while time.monotonic() < heard + SILENCE_SECONDS:
            if popped := cast(Popped, await redis.blpop([f"{channel}:in"], PAUSE_SECONDS)):
                if popped[1] == END:
                    return
                heard, data = time.monotonic(), popped[1][1:]
                if stream.has_input(data):
                    on_input()
                writer.write(data)
                await writer.drain()

    async def pass_pictures(reader: asyncio.StreamReader) -> None:
        while not reader.at_eof():
            data = b""
            with suppress(TimeoutError):
                async with asyncio.timeout(PAUSE_SECONDS):
                    data = await reader.read(CHUNK_BYTES)
            await push(redis, f"{channel}:out", DATA + data)

    with suppress(RedisError, OSError, InvalidInput):
        reader, writer = await asyncio.open_unix_connection(str(vnc_socket), limit=CHUNK_BYTES)
        ways = asyncio.create_task(pass_input(writer)), asyncio.create_task(pass_pictures(reader))
        try:
            done, _ = await asyncio.wait(ways, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            writer.close()
            for way in ways:
                way.cancel()
            await asyncio.gather(*ways, return_exceptions=True)
            await push(redis, f"{channel}:out", END)
