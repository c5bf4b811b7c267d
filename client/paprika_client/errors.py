"""What goes wrong, and what to do about it."""

from typing import Any


class PaprikaError(Exception):
    """The hub refused a request or could not be reached. In the second case `status_code` is None."""

    def __init__(self, message: str, status_code: int | None = None, problem: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.status_code = status_code
        self.problem = problem or {}


class PaprikaActionError(PaprikaError):
    """The page did not allow an action. `status` is `NO_MATCH`, or `ERR: ` and the cause. The session goes on."""

    def __init__(self, message: str, status: str = "", elapsed_ms: int = 0) -> None:
        super().__init__(message, 200)
        self.status = status
        self.elapsed_ms = elapsed_ms
