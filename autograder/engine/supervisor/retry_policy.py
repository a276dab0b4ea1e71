"""Decides what a submission's next run leaves out, after its process had to be stopped."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from autograder.engine.limits import Limits
from autograder.model.results import FailureKind

# The cell number of the tests that run after the last cell.
END = 0


class RunStep(NamedTuple):
    """A statement of a cell, or one test that runs there."""

    cell: int
    place: str = ""
    question: str = ""
    test: int = 0


@dataclass(frozen=True)
class StoppedStep:
    kind: FailureKind
    seconds: float
    # It finished by itself, but left behind what stopped a later step.
    is_indirect: bool = False


class RetryPolicy:
    def __init__(self) -> None:
        self.stops: dict[RunStep, StoppedStep] = {}
        self.crashed: set[RunStep] = set()
        # The step that runs again without its suspects, and how it was stopped with them.
        self.on_trial: RunStep | None = None
        self._trial: tuple[StoppedStep, list[RunStep]] | None = None
        self._tried: set[RunStep] = set()

    def record_stop(self, step: RunStep, stop: StoppedStep, suspects: Sequence[RunStep]) -> None:
        """`suspects` are earlier statements whose threads or memory may be the real cause.

        They stay out only if the step then finishes. Otherwise the step itself is left out.
        """
        if stop.kind is FailureKind.CRASH and step not in self.crashed:
            # Something else on this machine may have killed the process, so it must happen twice.
            self.crashed.add(step)
        elif self.on_trial:
            self.end_trial(finished=False)
        elif (new := [s for s in suspects if s not in self.stops]) and step not in self._tried:
            self._tried.add(step)
            self.on_trial, self._trial = step, (stop, new)
            self.stops |= dict.fromkeys(new, StoppedStep(stop.kind, stop.seconds, is_indirect=True))
        else:
            self.stops[step] = stop

    def end_trial(self, *, finished: bool) -> None:
        if self.on_trial and self._trial and not finished:
            self.stops[self.on_trial], suspects = self._trial
            for suspect in suspects:
                del self.stops[suspect]
        self.on_trial = self._trial = None

    def left_out_of(self, cell: int) -> tuple[str, ...]:
        return tuple(step.place for step in self.stops if step.cell == cell and not step.question)

    def has_timed_out(self, test: RunStep) -> bool:
        """Whether another test of the same check has."""
        return any(
            step[:3] == test[:3] and stop.kind is FailureKind.TIMEOUT
            for step, stop in self.stops.items()
        )


def explain(stop: StoppedStep, limits: Limits, *, hidden: bool = False) -> str:
    """The seconds depend on what ran before, so a hidden test's message leaves them out."""
    in_time = "in time" if hidden else f"within {stop.seconds:.3g} seconds"
    if stop.is_indirect:
        is_memory = stop.kind is FailureKind.MEMORY
        return "left too little memory" if is_memory else "started work that stopped later code"
    return {
        FailureKind.TIMEOUT: f"did not finish {in_time}",
        FailureKind.CRASH: "ended the Python process",
        FailureKind.MEMORY: f"used more than {limits.memory_mb} MB of memory",
        FailureKind.PROCESSES: f"started more than {limits.processes} processes or threads",
        FailureKind.DISK: "wrote more files than there is room for",
    }[stop.kind]
