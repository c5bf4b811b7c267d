"""What differs between the two faces by more than `async` and `await`."""

from time import sleep
from typing import TypeVar

__all__ = ["enterable", "sleep"]

Function = TypeVar("Function")


def enterable(function: Function) -> Function:
    """What a blocking call returns can be used with `with` as it is."""
    return function
