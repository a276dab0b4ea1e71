"""Grades a submission, running it again without whatever stopped it."""

from collections.abc import Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from autograder.engine.limits import Limits, ProcessStopped
from autograder.engine.process.connection import Connection
from autograder.engine.process.launcher import Launcher
from autograder.engine.settings import EngineSettings
from autograder.engine.supervisor.notebook_run import CellRun, NotebookRun, RunPlan, SkippedTooSoon
from autograder.engine.supervisor.retry_policy import RetryPolicy
from autograder.engine.supervisor.suite import TestSuite
from autograder.model.bundle import Bundle
from autograder.model.results import Grading
from autograder.model.submission import Submission
from refcheck.records import Trial

WITHHELD = "This test failed, but passed when run again without the hidden tests."


@dataclass(frozen=True)
class Execution:
    """A notebook's run: one entry for each of its cells."""

    cells: tuple[CellRun, ...]
    peak_memory_mb: int


@dataclass(frozen=True)
class DetailedGrading:
    """A grading, with what only the instructor's tools may see."""

    grading: Grading
    # By question: the records made or used, and how each reference check failed.
    trials: dict[str, Trial]
    # By question: why each test failed, hidden ones included; empty for a pass.
    messages: dict[str, tuple[str, ...]]
    slowest_step_seconds: float
    total_seconds: float


class Engine(AbstractContextManager["Engine"]):
    """Runs one submission at a time, for any bundle, on one fork server.

    Tests run in this process and change its state, so use an engine through `grading.workers`.
    """

    def __init__(self, settings: EngineSettings, launcher: Launcher | None = None) -> None:
        self.settings, self.launcher = settings, launcher or Launcher(settings)
        self._suite: TestSuite | None = None

    def __exit__(self, *error: object) -> None:
        self.launcher.close()

    def suite(self, bundle: Bundle) -> TestSuite:
        if self._suite is None or self._suite.bundle.digest != bundle.digest:
            self._suite = TestSuite(bundle, self.launcher.home)
        return self._suite

    def grade(
        self, bundle: Bundle, submission: Submission, limits: Limits | None = None
    ) -> Grading:
        """The result holds nothing that the student may not see."""
        plan = self._plan(bundle, submission)
        run = self._run_with_retries(plan, RetryPolicy(limits or self.settings.limits))
        self._replace_provisional_text(run)
        return self._grading(run)

    def grade_in_detail(
        self,
        bundle: Bundle,
        submission: Submission,
        limits: Limits,
        *,
        seed: int = 0,
        only: Collection[str] | None = None,
        recording: bool = False,
    ) -> DetailedGrading:
        """For the instructor's own code. With `recording`, the submission is the solution.

        `only` names the questions to grade.
        """
        plan = replace(self._plan(bundle, submission, only), seed=seed, recording=recording)
        run = self._run_with_retries(plan, RetryPolicy(limits))
        scores = {score.question.name: score for score in run.scores.values()}
        return DetailedGrading(
            self._grading(run),
            {name: score.trial for name, score in scores.items()},
            {name: tuple(v.message for v in score.in_order()) for name, score in scores.items()},
            run.slowest_seconds,
            run.connection.seconds,
        )

    def run(
        self,
        bundle: Bundle,
        submission: Submission,
        limits: Limits | None = None,
        *,
        figures: bool = False,
    ) -> Execution:
        """Run every cell and no test, and keep what the cells show."""
        plan = self._plan(bundle, submission, only=())
        plan = replace(plan, output="figures" if figures else "text", through=len(submission.cells))
        run = self._run_with_retries(plan, RetryPolicy(limits or self.settings.limits))
        runs = run.cell_runs()
        cells = (runs.get(number, CellRun()) for number in range(1, len(submission.cells) + 1))
        return Execution(tuple(cells), run.peak_memory_mb)

    def _plan(
        self, bundle: Bundle, submission: Submission, only: Collection[str] | None = None
    ) -> RunPlan:
        suite = self.suite(bundle)
        keys = [key for key, each in suite.questions.items() if only is None or each.name in only]
        return RunPlan(suite, submission, keys, output="figures" if suite.needs_drawing else "none")

    def _run_with_retries(self, plan: RunPlan, retries: RetryPolicy) -> NotebookRun:
        files = _merge_files(_student_files(plan), plan.suite.bundle.support_files)
        furthest: NotebookRun | None = None
        while True:
            with self.launcher.start(files, retries.limits) as (channel, watchdog):
                run = NotebookRun(plan, Connection(channel, watchdog), retries)
                try:
                    run.run()
                    return run
                except SkippedTooSoon:
                    plan = replace(plan, through=len(plan.submission.cells))
                except ProcessStopped as stop:
                    if run.step is None:
                        raise RuntimeError(f"no process could be started: {stop}") from None
                    retries.record_stop(run.step, stop.kind, run.allowed, run.suspects(stop.kind))
            furthest = max(run, furthest or run, key=NotebookRun.progress)
            if retries.out_of_time:
                furthest.add_stopped_tests()
                return furthest

    def _replace_provisional_text(self, run: NotebookRun) -> None:
        """A function can keep a hidden input and put it in a later error or result.

        Such text is therefore taken from a second process, which runs no hidden reference check.
        So is the error of a cell that may have needed a skipped one.
        """
        scores = {key: score for key, score in run.scores.items() if score.leaky_tests()}
        cells = [number for number, cell in run.cells.items() if cell.provisional and cell.problem]
        if not scores and not cells:
            return
        plan = replace(run.plan, questions=scores, hidden=False, through=max(cells, default=0))
        clean = self._run_with_retries(plan, run.retries)
        run.cells |= {number: clean.cells.get(number, CellRun()) for number in cells}
        for key, score in scores.items():
            for index in score.leaky_tests():
                message = clean.scores[key].in_order()[index].message or WITHHELD
                score.verdicts[index] = replace(score.verdicts[index], message=message)

    def _grading(self, run: NotebookRun) -> Grading:
        show_hidden = bool(run.plan.suite.bundle.config.get("show_hidden"))
        return Grading(
            tuple(score.result(show_hidden) for score in run.scores.values()),
            tuple(cell.problem for cell in run.cell_runs().values() if cell.problem),
            self.launcher.protections,
        )


def _student_files(plan: RunPlan) -> dict[str, bytes]:
    """The student's files, with the notebook itself if anything may read it."""
    submission = plan.submission
    code = [cell.source for cell in submission.cells if cell.kind == "code"]
    if (
        submission.name.endswith(".py")
        or plan.suite.reads_notebook
        or any(".ipynb" in source and "otter.Notebook(" not in source for source in code)
    ):
        return _merge_files(submission.files, {Path(submission.name).name: submission.as_file()})
    return submission.files


def _merge_files(students: dict[str, bytes], support: dict[str, bytes]) -> dict[str, bytes]:
    """Both sets of files. Where two paths clash, even as a file and a folder, the bundle's wins."""
    if not students:
        return support
    folders = {parent for name in support for parent in _parents(name)}
    kept = {
        name: data
        for name, data in students.items()
        if name not in folders and support.keys().isdisjoint(_parents(name))
    }
    return kept | support


def _parents(name: str) -> list[str]:
    return [name[:end] for end, character in enumerate(name) if character == "/"]
