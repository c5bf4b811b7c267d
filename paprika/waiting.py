"""A time limit on one awaitable."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

T = TypeVar("T")


async def limited(work: Awaitable[T], seconds: float) -> T:
    """Like `asyncio.wait_for`, which before Python 3.12 swallows a cancellation that comes just as the work ends."""
    async with asyncio.timeout(seconds):
        return await work
