"""Decides what a submission's next run leaves out, and how much time each cell or test gets."""

import time
from dataclasses import dataclass
from typing import NamedTuple

from autograder.engine.limits import Limits
from autograder.model.results import FailureKind

# A submission that keeps running out of time gets less of it for each further cell or test.
PATIENCE_FOR_CELLS = 3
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
    trouble: FailureKind
    seconds: float
    # Even the cell's imports and definitions alone were stopped.
    wholly: bool = False


class RetryPolicy:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.stops: dict[RunStep, StoppedStep] = {}
        self.seconds_left = limits.submission_seconds
        self._started = time.monotonic()
        self._crashed: set[RunStep] = set()
        self._suspects: dict[RunStep, list[RunStep]] = {}

    def allowance(self, step: RunStep) -> tuple[float, float | None]:
        """Seconds allowed, and any wall-clock deadline: at most half of the time that is left."""
        seconds = self.limits.step_seconds
        timeouts = sum(
            stop.trouble is FailureKind.TIMEOUT
            for other, stop in self.stops.items()
            if other.question == step.question and (not step.question or other.cell == step.cell)
        )
        if timeouts >= (1 if step.question else PATIENCE_FOR_CELLS):
            seconds = min(seconds, max(SHORT_SHARE * seconds, MIN_SHORT_SECONDS))
        wall = self._wall_left()
        deadline = None if wall is None else time.monotonic() + wall / 2
        return min(seconds, self.seconds_left / 2), deadline

    def _wall_left(self) -> float | None:
        limit = self.limits.wall_seconds
        return None if limit is None else limit - (time.monotonic() - self._started)

    @property
    def out_of_time(self) -> bool:
        wall = self._wall_left()
        return (
            min(self.seconds_left, self.seconds_left if wall is None else wall) < MIN_USEFUL_SECONDS
        )

    def note(
        self, step: RunStep, trouble: FailureKind, seconds: float, lingering: list[RunStep]
    ) -> None:
        """Decide what the next run leaves out. `lingering` cells may have left the cause."""
        if trouble is FailureKind.CRASH and step not in self._crashed:
            # Something else on this machine may have killed the process, so it must happen twice.
            self._crashed.add(step)
            return
        if lingering and step not in self._suspects:
            self._suspects[step] = [cell for cell in lingering if cell not in self.stops]
            self.stops |= dict.fromkeys(self._suspects[step], StoppedStep(trouble, seconds))
            return
        for innocent in self._suspects.get(step, ()):
            self.stops.pop(innocent, None)
        self._suspects[step] = []
        self.stops[step] = StoppedStep(trouble, seconds, wholly=step in self.stops)

    def explain(self, stop: StoppedStep) -> str:
        limits = self.limits
        return {
            FailureKind.TIMEOUT: f"did not finish within {stop.seconds:.3g} seconds",
            FailureKind.CRASH: "ended the Python process",
            FailureKind.MEMORY: f"used more than {limits.memory_mb} MB of memory",
            FailureKind.PROCESSES: f"started more than {limits.processes} processes or threads",
            FailureKind.DISK: "wrote more files than there is room for",
        }[stop.trouble]
