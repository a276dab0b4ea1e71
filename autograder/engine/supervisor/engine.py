"""Grades or runs one submission at a time."""

from collections.abc import Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from autograder.engine.limits import Limits
from autograder.engine.process.launcher import Launcher
from autograder.engine.protocol import Lack
from autograder.engine.settings import EngineSettings
from autograder.engine.supervisor import causes
from autograder.engine.supervisor.cell_runner import CellRun
from autograder.engine.supervisor.grading_runs import GradingRuns
from autograder.engine.supervisor.notebook_run import NotebookRun, RunPlan
from autograder.engine.supervisor.schedule import Schedule
from autograder.engine.supervisor.suite import TestSuite
from autograder.model.bundle import Bundle
from autograder.model.results import Grading
from autograder.model.submission import Submission
from refcheck.records import Trial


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
        runs = self._runs(self._plan(bundle, submission, limits), submission)
        return self._grading(runs, runs.run())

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
        plan = replace(self._plan(bundle, submission, limits, only), seed=seed, recording=recording)
        runs = self._runs(plan, submission)
        run = runs.run()
        scores = {check.score.question.name: check.score for check in run.checks.values()}
        return DetailedGrading(
            self._grading(runs, run),
            {name: score.trial for name, score in scores.items()},
            {name: tuple(v.message for v in score.in_order()) for name, score in scores.items()},
            runs.slowest_seconds,
            runs.seconds,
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
        plan = self._plan(bundle, submission, limits, only=())
        runs = self._runs(replace(plan, output="figures" if figures else "text"), submission)
        runs.run()
        numbers = range(1, len(submission.cells) + 1)
        cells = tuple(runs.cell_runs.get(number, CellRun()) for number in numbers)
        return Execution(cells, runs.peak_memory_mb)

    def _plan(
        self,
        bundle: Bundle,
        submission: Submission,
        limits: Limits | None,
        only: Collection[str] | None = None,
    ) -> RunPlan:
        suite = self.suite(bundle)
        keys = [key for key, each in suite.questions.items() if only is None or each.name in only]
        schedule = Schedule(submission.cells, suite.given, suite.watched)
        plan = RunPlan(suite, schedule, limits or self.settings.limits, keys)
        return replace(plan, output="figures") if suite.needs_drawing else plan

    def _runs(self, plan: RunPlan, submission: Submission) -> GradingRuns:
        own = _merge_files(submission.files, {Path(submission.name).name: submission.as_file()})
        return GradingRuns(plan, self.launcher, _merge_files(own, plan.suite.bundle.support_files))

    def _grading(self, runs: GradingRuns, run: NotebookRun) -> Grading:
        show_hidden = bool(run.plan.suite.bundle.config.get("show_hidden"))
        schedule = run.plan.schedule
        problems = {n: cell.problem for n, cell in runs.cell_runs.items() if cell.problem}
        questions, lacks = [], {}
        for check in run.checks.values():
            result = check.score.result(show_hidden)
            if result.score < result.possible:
                failed = causes.failed_statements(
                    check.score, run.cells.statements, check.statements
                )
                lacks[result.name] = causes.lacks_of(check.score, failed)
                if result.name in runs.cut_short:
                    lacks[result.name].append((Lack("time"), True))
                result = causes.with_cause(
                    result, failed, problems, lambda n: schedule.is_given(schedule.cells[n])
                )
            questions.append(result)
        found = tuple(questions), tuple(problems.values())
        return Grading(*found, self.launcher.protections, causes.holds(lacks))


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
