"""How much time each cell and each test gets, over all the runs of one submission."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

from autograder.engine.limits import Limits

# Kept back for the hidden tests, which run last.
RESERVE = 0.2
# Once a test has run out of time, its question's other tests get this share, or these seconds.
SHORT_SHARE, MIN_SHORT_SECONDS = 0.1, 3.0
MIN_USEFUL_SECONDS = 0.1


class Allowance(NamedTuple):
    seconds: float
    # On the wall clock.
    deadline: float


class TimeBudget:
    def __init__(self, limits: Limits, clock: Callable[[], float] = time.monotonic) -> None:
        self._limits, self._clock, self._started = limits, clock, clock()
        self._share, self._spent = 1 - RESERVE, 0.0

    def spend(self, seconds: float) -> None:
        self._spent += seconds

    def release_reserve(self) -> None:
        self._share = 1.0

    def allowance(self, limit: float, *, after_timeout: bool = False) -> Allowance:
        """Up to `limit`, and to half of what is left, so that nothing can take it all."""
        if after_timeout:
            limit = min(limit, max(SHORT_SHARE * limit, MIN_SHORT_SECONDS))
        return Allowance(min(limit, self._left() / 2), self._clock() + self._wall_left() / 2)

    @property
    def is_used_up(self) -> bool:
        return min(self._left(), self._wall_left()) < MIN_USEFUL_SECONDS

    def _left(self) -> float:
        return self._share * self._limits.submission_seconds - self._spent

    def _wall_left(self) -> float:
        if self._limits.wall_seconds is None:
            return math.inf
        return self._share * self._limits.wall_seconds - (self._clock() - self._started)
