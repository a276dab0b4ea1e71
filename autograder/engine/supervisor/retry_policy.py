"""Decides what a submission's next run leaves out, and how much time each cell or test gets."""

import math
import time
from dataclasses import dataclass
from typing import NamedTuple

from autograder.engine.limits import Limits
from autograder.model.results import FailureKind

# A submission that keeps running out of time gets less of it for each further cell or test.
CELL_TIMEOUTS_AT_FULL_TIME = 3
SHORT_SHARE = 0.1
MIN_SHORT_SECONDS = 3.0
MIN_USEFUL_SECONDS = 0.1


class RunStep(NamedTuple):
    """A cell, or one test run at that cell. Tests at the notebook's end have cell 0."""

    cell: int
    question: str = ""
    test: int = 0


@dataclass(frozen=True)
class StoppedStep:
    kind: FailureKind
    seconds: float
    # The cell was stopped again when only its imports and definitions ran.
    skip_definitions: bool = False


class RetryPolicy:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.stops: dict[RunStep, StoppedStep] = {}
        self.seconds_left = limits.submission_seconds
        wall = math.inf if limits.wall_seconds is None else limits.wall_seconds
        self._deadline = time.monotonic() + wall
        self._crashed: set[RunStep] = set()
        self._suspects: dict[RunStep, list[RunStep]] = {}

    def allowance(self, step: RunStep) -> tuple[float, float]:
        """Seconds allowed, and a wall-clock deadline. Each gives at most half of the time left."""
        seconds = self.limits.step_seconds
        timeouts = sum(
            stop.kind is FailureKind.TIMEOUT
            for other, stop in self.stops.items()
            if other.question == step.question and (not step.question or other.cell == step.cell)
        )
        if timeouts >= (1 if step.question else CELL_TIMEOUTS_AT_FULL_TIME):
            seconds = min(seconds, max(SHORT_SHARE * seconds, MIN_SHORT_SECONDS))
        return min(seconds, self.seconds_left / 2), (time.monotonic() + self._deadline) / 2

    @property
    def out_of_time(self) -> bool:
        return min(self.seconds_left, self._deadline - time.monotonic()) < MIN_USEFUL_SECONDS

    def record_stop(
        self, step: RunStep, kind: FailureKind, seconds: float, suspects: list[RunStep]
    ) -> None:
        """Decide what the next run leaves out.

        `suspects` are cells that left a thread or process running. They are left out first, and
        put back if the step is stopped again without them.
        """
        if kind is FailureKind.CRASH and step not in self._crashed:
            # Something else on this machine may have killed the process, so it must happen twice.
            self._crashed.add(step)
            return
        if suspects and step not in self._suspects:
            self._suspects[step] = [cell for cell in suspects if cell not in self.stops]
            self.stops |= dict.fromkeys(self._suspects[step], StoppedStep(kind, seconds))
            return
        for cell in self._suspects.get(step, ()):
            self.stops.pop(cell, None)
        self._suspects[step] = []
        self.stops[step] = StoppedStep(kind, seconds, skip_definitions=step in self.stops)

    def explain(self, stop: StoppedStep) -> str:
        limits = self.limits
        return {
            FailureKind.TIMEOUT: f"did not finish within {stop.seconds:.3g} seconds",
            FailureKind.CRASH: "ended the Python process",
            FailureKind.MEMORY: f"used more than {limits.memory_mb} MB of memory",
            FailureKind.PROCESSES: f"started more than {limits.processes} processes or threads",
            FailureKind.DISK: "wrote more files than there is room for",
        }[stop.kind]
