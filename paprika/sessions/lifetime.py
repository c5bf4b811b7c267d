"""How long a session may live, and whether a person is at it. Free of I/O: the caller says what time it is."""

import math
from dataclasses import dataclass

QUIET_SECONDS = 15  # after a person's input, until the session no longer counts as attended
TOUCH_SECONDS = 10  # input moves the reported time of activity no more often than this


@dataclass
class Lifetime:
    idle_ttl_s: int
    absolute_ttl_s: int
    born: float

    def __post_init__(self) -> None:
        self.reported_active = self._active = self.born
        self._input = -math.inf

    def note_action(self, now: float) -> None:
        self.reported_active = self._active = now

    def note_input(self, now: float) -> None:
        if self._input < self.reported_active or now >= self.reported_active + TOUCH_SECONDS:
            self.reported_active = now
        self._input = self._active = now

    def is_attended(self, now: float) -> bool:
        return now < self._input + QUIET_SECONDS

    def expiry(self, now: float) -> str | None:
        """Why it is over, if it is."""
        if now >= self.born + self.absolute_ttl_s:
            return f"it reached its absolute_ttl_s of {self.absolute_ttl_s}"
        if now >= self._active + self.idle_ttl_s:
            return f"it was idle for its idle_ttl_s of {self.idle_ttl_s}"
        return None
