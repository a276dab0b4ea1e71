"""How much of the machine one submission may use."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from autograder.model.results import FailureKind

if TYPE_CHECKING:
    from autograder.model.bundle import Manifest

# A right answer may be this many times as slow as the solution.
SLOWNESS = 10
# `%timeit` alone can take 16 seconds.
MIN_STEP_SECONDS = 20.0
# Without a solution's run to go by, assume a course with slow cells.
UNKNOWN_STEP_SECONDS = 120.0


@dataclass(frozen=True)
class Limits:
    """Seconds exclude time spent waiting for a busy machine, except for `wall_seconds`."""

    step_seconds: float = UNKNOWN_STEP_SECONDS
    submission_seconds: float = 15 * UNKNOWN_STEP_SECONDS
    wall_seconds: float | None = None
    memory_mb: int = 4096
    file_mb: int = 1024
    disk_mb: int = 2048
    processes: int = 256

    @classmethod
    def derive(cls, manifest: "Manifest", timeout: float | None = None) -> "Limits":
        """Defaults from the solution's run; `timeout` replaces the limit on a cell or test."""
        slowest, peak = manifest.slowest_step_seconds, manifest.peak_memory_mb
        usual = UNKNOWN_STEP_SECONDS if slowest is None else SLOWNESS * slowest
        step = timeout or max(MIN_STEP_SECONDS, usual)
        longest = max([step, *manifest.timeouts.values()])
        return cls(
            step_seconds=step,
            submission_seconds=max(60, 15 * longest) + SLOWNESS * (manifest.total_seconds or 0),
            memory_mb=cls.memory_mb if peak is None else max(2048, 4 * peak),
        )


class ProcessStopped(BaseException):
    """The student's process passed a limit, died or broke the protocol, and is gone.

    Not an `Exception`, so that no test can swallow it.
    """

    def __init__(self, kind: FailureKind) -> None:
        super().__init__(kind)
        self.kind = kind
