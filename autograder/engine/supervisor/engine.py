"""Grades a submission, running it again without whatever stopped it."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from autograder.bundle import Bundle
from autograder.engine.limits import Limits, Stopped
from autograder.engine.process.launcher import Launcher
from autograder.engine.settings import EngineSettings
from autograder.engine.supervisor.notebook_run import CellRun, Plan, Sitting, SkippedTooSoon
from autograder.engine.supervisor.retry_policy import Setbacks
from autograder.engine.supervisor.suite import Exam
from autograder.results import CellProblem, Grading
from autograder.submission import Submission
from refcheck.attempt import clip
from refcheck.records import Trial

WITHHELD = "This test failed, but passed when run again without the hidden tests."


@dataclass(frozen=True)
class Execution:
    """A notebook's run: one entry for each of its cells."""

    cells: tuple[CellRun, ...]
    peak_memory_mb: int


@dataclass(frozen=True)
class Examination:
    """A grading, with what only the instructor's tools may see."""

    grading: Grading
    # By question: the records made or used, and how each reference check failed.
    trials: dict[str, Trial]
    # By question: why each test failed, hidden ones included; empty for a pass.
    messages: dict[str, tuple[str, ...]]
    slowest_step_seconds: float
    total_seconds: float


class Engine:
    """One warm template, which serves one submission at a time, for any bundle.

    Tests run in this process and change its state, so use an engine through `grading.pool`.
    """

    def __init__(self, settings: EngineSettings, launcher: Launcher | None = None) -> None:
        self.settings, self.launcher = settings, launcher or Launcher(settings)
        self._exam: Exam | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.launcher.close()

    def exam(self, bundle: Bundle) -> Exam:
        if self._exam is None or self._exam.bundle.digest != bundle.digest:
            self._exam = Exam(bundle, self.launcher.home)
        return self._exam

    def grade(
        self, bundle: Bundle, submission: Submission, limits: Limits | None = None
    ) -> Grading:
        """Findings fit for the student."""
        plan, setbacks = self._plan(bundle, submission), Setbacks(limits or self.settings.limits)
        sitting = self._sit(plan, setbacks)
        self._replace_provisional_text(sitting, setbacks)
        return self._grading(sitting, setbacks)

    def examine(
        self,
        bundle: Bundle,
        submission: Submission,
        limits: Limits,
        *,
        seed: int = 0,
        only: Collection[str] | None = None,
        recording: bool = False,
    ) -> Examination:
        """For the instructor's own code. With `recording`, the submission is the solution.

        `only` names the questions to grade.
        """
        plan = replace(self._plan(bundle, submission, only), seed=seed, recording=recording)
        setbacks = Setbacks(limits)
        sitting = self._sit(plan, setbacks)
        sheets = {sheet.question.name: sheet for sheet in sitting.sheets.values()}
        return Examination(
            self._grading(sitting, setbacks),
            {name: sheet.trial for name, sheet in sheets.items()},
            {name: tuple(v.message for v in sheet.in_order()) for name, sheet in sheets.items()},
            sitting.slowest_seconds,
            sitting.sandbox.seconds,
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
        plan = Plan(
            self.exam(bundle),
            submission,
            questions=(),
            output="figures" if figures else "text",
            through=len(submission.cells),
        )
        setbacks = Setbacks(limits or self.settings.limits)
        sitting = self._sit(plan, setbacks)
        stopped = _stopped_cells(submission, setbacks)
        runs = sitting.cells | {number: CellRun(problem=each) for number, each in stopped.items()}
        cells = (runs.get(number, CellRun()) for number in range(1, len(submission.cells) + 1))
        return Execution(tuple(cells), sitting.peak_memory_mb)

    def _plan(
        self, bundle: Bundle, submission: Submission, only: Collection[str] | None = None
    ) -> Plan:
        exam = self.exam(bundle)
        keys = [key for key, each in exam.questions.items() if only is None or each.name in only]
        return Plan(exam, submission, keys, output="figures" if exam.needs_drawing else "none")

    def _sit(self, plan: Plan, setbacks: Setbacks) -> Sitting:
        files = _beside(_handed_in(plan), plan.exam.bundle.support_files)
        furthest: Sitting | None = None
        while True:
            with self.launcher.start(files, setbacks.limits) as sandbox:
                sitting = Sitting(plan, sandbox, setbacks)
                try:
                    sitting.run()
                    return sitting
                except SkippedTooSoon:
                    plan = replace(plan, through=len(plan.submission.cells))
                except Stopped as stop:
                    if sitting.step is None:
                        raise RuntimeError(f"no process could be started: {stop}") from None
                    suspects = sitting.suspects(stop.trouble)
                    setbacks.note(sitting.step, stop.trouble, sitting.allowed, suspects)
            furthest = max(sitting, furthest or sitting, key=Sitting.progress)
            if setbacks.out_of_time:
                return furthest

    def _replace_provisional_text(self, sitting: Sitting, setbacks: Setbacks) -> None:
        """A function can keep a hidden input and put it in a later error or result.

        Such text is therefore taken from a second process, which runs no hidden reference check.
        So is the error of a cell that may have needed a skipped one.
        """
        sheets = {key: sheet for key, sheet in sitting.sheets.items() if sheet.unsafe_messages()}
        cells = [number for number, run in sitting.cells.items() if run.provisional and run.problem]
        if not sheets and not cells:
            return
        plan = replace(sitting.plan, questions=sheets, hidden=False, through=max(cells, default=0))
        clean = self._sit(plan, setbacks)
        sitting.cells |= {number: clean.cells.get(number, CellRun()) for number in cells}
        for key, sheet in sheets.items():
            for index in sheet.unsafe_messages():
                message = clean.sheets[key].in_order()[index].message or WITHHELD
                sheet.verdicts[index] = replace(sheet.verdicts[index], message=message)

    def _grading(self, sitting: Sitting, setbacks: Setbacks) -> Grading:
        stopped = _stopped_cells(sitting.plan.submission, setbacks)
        bundle = sitting.plan.exam.bundle
        problems = {n: run.problem for n, run in sitting.cells.items() if run.problem} | stopped
        return Grading(
            tuple(
                sheet.result(bool(bundle.config.get("show_hidden")))
                for sheet in sitting.sheets.values()
            ),
            tuple(problems[number] for number in sorted(problems)),
            self.launcher.protections,
        )


def _stopped_cells(submission: Submission, setbacks: Setbacks) -> dict[int, CellProblem]:
    return {
        step.cell: CellProblem(
            step.cell,
            stop.trouble,
            f"This cell {setbacks.explain(stop)}, so it was left out.",
            clip(submission.cells[step.cell - 1].source.strip().partition("\n")[0], 200),
        )
        for step, stop in setbacks.stops.items()
        if not step.question
    }


def _handed_in(plan: Plan) -> dict[str, bytes]:
    """The student's files, with the notebook itself if anything may read it."""
    submission = plan.submission
    code = [cell.source for cell in submission.cells if cell.kind == "code"]
    if (
        submission.name.endswith(".py")
        or plan.exam.reads_notebook
        or any(".ipynb" in source and "otter.Notebook(" not in source for source in code)
    ):
        return _beside(submission.files, {Path(submission.name).name: submission.as_file()})
    return submission.files


def _beside(students: dict[str, bytes], support: dict[str, bytes]) -> dict[str, bytes]:
    """The bundle wins, file by file, also where one has a folder and the other a file."""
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
