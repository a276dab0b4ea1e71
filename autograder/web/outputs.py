"""What a submission prints and draws. Grading renders no plots, so pages run it once more.

No test runs here, so nothing in these outputs can come from a hidden case.
"""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from autograder.engine.sandbox.requirements import require_protection
from autograder.engine.settings import EngineSettings
from autograder.errors import AutograderError, UsageError
from autograder.gradebook.folder import ResultsFolder, Run, read_stored
from autograder.grading.config import GradingConfig
from autograder.grading.workers.pool import start_pool
from autograder.model.bundle import Bundle, digest_files
from autograder.model.results import CellProblem, FailureKind, Result
from autograder.model.storage import CorruptFileError, to_json, write_atomically

if TYPE_CHECKING:
    from autograder.engine.supervisor.engine import Engine


@dataclass(frozen=True)
class Output:
    text: str = ""
    figures: tuple[bytes, ...] = ()
    problem: CellProblem | None = None


@dataclass(frozen=True)
class Outputs:
    version: int = 1
    # By the cell's index, for the cells that gave any.
    cells: dict[int, Output] = field(default_factory=dict)
    # Why the notebook could not be run.
    fault: str = ""


NOT_RUN = Outputs(fault="notebooks cannot be run safely on the machine that made this page.")


def outputs_path(folder: ResultsFolder, result: Result) -> Path:
    """Shared by students who handed in the same files. Mending a hold may change no digest."""
    graded = "".join([result.grader_digest, *(hold.cause for hold in result.grading.holds)])
    key = digest_files({result.submission_digest: graded.encode()})
    return folder.path / "outputs" / f"{key[:32]}.json"


def kept_outputs(folder: ResultsFolder, result: Result) -> Outputs | None:
    with suppress(CorruptFileError):
        return read_stored(outputs_path(folder, result), Outputs)
    return None


def can_run(folder: ResultsFolder) -> bool:
    """Work that was graded in confinement, perhaps on another machine, never runs without it."""
    try:
        if folder.run().confined:
            require_protection([folder.path])
    except UsageError:
        return False
    return True


def settings_as_graded(run: Run, bundle: Bundle, jobs: int | None) -> EngineSettings:
    config = GradingConfig(bundle, run.timeout, run.confined, jobs)
    return replace(config.engine, imports=run.imports)


def make_outputs(
    engine: "Engine", folder: ResultsFolder, bundle: Bundle, result: Result
) -> Outputs:
    submission = folder.submission(result.student.id)
    stopped = {
        problem.cell - 1: Output(problem=problem)
        for problem in result.grading.problems
        if problem.trouble != FailureKind.ERROR
    }
    cells = tuple(
        replace(cell, ignored=True) if index in stopped else cell
        for index, cell in enumerate(submission.cells)
    )
    try:
        execution = engine.run(bundle, replace(submission, cells=cells), figures=True)
    except AutograderError:
        raise
    except Exception as error:
        # One student's failure must not stop the report. It is not saved, so it is tried again.
        return Outputs(fault=f"the grader had a fault. {type(error).__name__}: {error}")
    shown = {
        index: Output(cell.text, cell.figures, cell.problem)
        for index, cell in enumerate(execution.cells)
        if cell.text or cell.figures or cell.problem
    }
    outputs = Outputs(cells=shown | stopped)
    write_atomically(outputs_path(folder, result), to_json(outputs))
    return outputs


class Runner:
    """Makes outputs for the marking page, in a worker that starts when it is first needed."""

    def __init__(self, folder: ResultsFolder) -> None:
        self._folder = folder
        # What the pool was started for, which a regrade during marking may change.
        self._started_for: tuple[EngineSettings, str] | None = None
        self._exits = ExitStack()
        self._thread = ThreadPoolExecutor(1)

    def outputs(self, bundle: Bundle, result: Result) -> Outputs:
        kept = kept_outputs(self._folder, result)
        return kept or self._thread.submit(self._make, bundle, result).result()

    def prepare(self, bundle: Bundle, results: list[Result]) -> None:
        """Runs notebooks in the background, one by one, so that a page waits for one at most."""

        def work() -> None:
            # Whatever stops this shows on the page that needs the outputs.
            with suppress(Exception):
                for result in results:
                    self.outputs(bundle, result)

        threading.Thread(target=work, daemon=True).start()

    def _make(self, bundle: Bundle, result: Result) -> Outputs:
        if kept := kept_outputs(self._folder, result):
            return kept
        if not can_run(self._folder):
            return NOT_RUN
        settings = settings_as_graded(self._folder.run(), bundle, jobs=1)
        if self._started_for != (settings, bundle.digest):
            self._exits.close()
            self._pool = self._exits.enter_context(start_pool(settings, self._folder, bundle))
            self._started_for = settings, bundle.digest
        return self._pool.call(make_outputs, result)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._exits.close()
