"""One run of a notebook in one process, from its first cell to its last test."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

from autograder.engine import protocol
from autograder.engine.limits import ProcessStopped
from autograder.engine.process.connection import Connection
from autograder.engine.supervisor.reference_checks import run_reference_check
from autograder.engine.supervisor.retry_policy import RetryPolicy, RunStep, StoppedStep
from autograder.engine.supervisor.scoring import QuestionScore, Verdict
from autograder.engine.supervisor.suite import Test, TestSuite
from autograder.model.cell_analysis import analyze
from autograder.model.results import CellProblem, FailureKind
from autograder.model.submission import Cell, Submission
from refcheck import records
from refcheck.calling import clip
from refcheck.failing import HIDDEN_FAILURE

R = TypeVar("R", bound=protocol.Message)
# The cell number of tests that run after the last cell.
END = 0
START_SECONDS = 60.0
MAX_MESSAGE = 8000


@dataclass(frozen=True)
class RunPlan:
    suite: TestSuite
    submission: Submission
    # The questions to grade, by key.
    questions: Collection[str]
    seed: int = 0
    hidden: bool = True
    recording: bool = False
    output: Literal["none", "text", "figures"] = "none"
    # Run every cell up to this one, and after it only as many as the tests need. By default
    # the instructor's demonstrations are skipped once every question is graded.
    through: int | None = None


class SkippedTooSoon(Exception):
    """A later cell turned out to check or define something after all."""


@dataclass(frozen=True)
class CellRun:
    text: str = ""
    figures: tuple[bytes, ...] = ()
    problem: CellProblem | None = None
    seconds: float = 0.0
    # Ran after a hidden input was given or a cell was skipped, so its error may not be shown.
    provisional: bool = False


class NotebookRun:
    def __init__(self, plan: RunPlan, connection: Connection, retries: RetryPolicy) -> None:
        self.plan, self.connection, self.retries = plan, connection, retries
        self.scores = {key: QuestionScore(plan.suite.questions[key]) for key in plan.questions}
        self.cells: dict[int, CellRun] = {}
        self._left_running: list[RunStep] = []
        self.slowest_seconds = 0.0
        self.peak_memory_mb = 0
        self.step: RunStep | None = None
        self.allowed = START_SECONDS
        self._until = START_SECONDS
        self._deadline = math.inf
        self._definitions: dict[str, int] = {}
        self._may_leak = self._skipped = False

    def run(self) -> None:
        plan, config = self.plan, self.plan.suite.bundle.config
        seeding = config.get("seed"), config.get("seed_variable")
        begin = protocol.Begin(plan.seed, plan.suite.watched, *seeding, plan.output)
        self.ask(begin, protocol.Ready)
        numbered = enumerate(plan.submission.cells, 1)
        cells = [(n, c) for n, c in numbered if not c.ignored and (_has_code(c) or c.checks)]
        last_needed = next((n for n, c in reversed(cells) if plan.suite.may_affect_tests(c)), 0)
        for number, cell in cells:
            if not self.scores or (number > last_needed and self._all_graded()):
                if plan.through is None and plan.suite.is_demonstration(cell):
                    self._skipped = True
                    continue
                if plan.through is not None and number > plan.through:
                    break
            if _has_code(cell):
                self._run_cell(number, cell.source)
            if cell.checks:
                # Otter checks these in a cell of their own, which is seeded like any other.
                self._begin_step(RunStep(number))
                self.ask(protocol.RunCell(""), protocol.CellDone)
            for key in cell.checks:
                self._check(key, number)
        for score in self.scores.values():
            if score.has_name_error and not self._is_stale(score):
                score.accept_if_better(*self._run_reference_checks(score, END))
            self._recheck_if_stale(score, END)
            if score.awaits_otter_tests:
                self._run_otter_tests(score, END)
        if plan.output != "none":
            self.peak_memory_mb = self.connection.watchdog.measure_peak_memory()

    def cell_runs(self) -> dict[int, CellRun]:
        """By cell number, with a problem for each cell that stopped an earlier run."""
        runs = dict(self.cells)
        for (number, question, _), stop in self.retries.stops.items():
            if not question:
                message = f"This cell {self.retries.explain(stop)}, so it was left out."
                code = self.plan.submission.cells[number - 1].source.strip().partition("\n")[0]
                problem = CellProblem(number, stop.kind, message, clip(code, 200))
                runs[number] = CellRun(problem=problem)
        return dict(sorted(runs.items()))

    def progress(self) -> int:
        return sum(len(score.verdicts) for score in self.scores.values())

    def suspects(self, kind: FailureKind) -> list[RunStep]:
        """The cells that left something running, if that can have stopped this step."""
        if self._left_running and kind is FailureKind.TIMEOUT:
            is_busy = self.connection.watchdog.background_seconds() > self.allowed / 2
            return self._left_running if is_busy else []
        return self._left_running

    def ask(self, request: protocol.Request, expected: type[R]) -> R:
        reply = self._exchange(request)
        if not isinstance(reply, expected):
            raise ProcessStopped(FailureKind.CRASH)
        return reply

    def _exchange(self, request: protocol.Request) -> protocol.Reply | None:
        before = self.connection.seconds
        try:
            data = self.connection.exchange(protocol.frame(request), self._until, self._deadline)
        finally:
            self.retries.seconds_left -= self.connection.seconds - before
        used = self.connection.seconds - (self._until - self.allowed)
        self.slowest_seconds = max(self.slowest_seconds, used)
        return protocol.decode_reply(data)

    def _begin_step(self, step: RunStep, used: float = 0.0) -> None:
        self.step = step
        self.allowed, self._deadline = self.retries.allowance(step)
        self._until = self.connection.seconds + self.allowed - used

    def _run_cell(self, number: int, source: str) -> None:
        step, started = RunStep(number), self.connection.seconds
        stop = self.retries.stops.get(step)
        if stop and stop.skip_definitions:
            return
        self._begin_step(step)
        reply = self._exchange(protocol.RunCell(source, definitions_only=bool(stop)))
        asked: set[str | None] = set()
        checking = 0.0
        while isinstance(reply, protocol.CheckAsked):
            self._definitions, before = reply.definitions, self.connection.seconds
            if reply.question is None:
                for score in self.scores.values():
                    self._recheck_if_stale(score, number)
            else:
                self._check(reply.question, number)
            # The cell is charged only for repeated checks, so that a loop of checks times out.
            checking += 0 if reply.question in asked else self.connection.seconds - before
            asked.add(reply.question)
            self._begin_step(step, used=self.connection.seconds - started - checking)
            checked = self.scores.get(reply.question or "")
            reply = self._exchange(protocol.Resume(*checked.public_outcome() if checked else ()))
        if not isinstance(reply, protocol.CellDone):
            raise ProcessStopped(FailureKind.CRASH)
        if reply.out_of_memory:
            raise ProcessStopped(FailureKind.MEMORY)
        self._definitions = reply.definitions
        if reply.raised and analyze(source).is_only_a_check:
            # `grader` is missing or rebound, but the question is still graded at this cell.
            for key in analyze(source).checks & self.scores.keys():
                self._recheck_if_stale(self.scores[key], number)
        if reply.left_running:
            self._left_running.append(step)
        problem = None
        if raised := reply.raised:
            line = raised.line if raised.line and 0 < raised.line < 1 << 31 else None
            problem = CellProblem(
                number, FailureKind.ERROR, clip(raised.text), clip(raised.code), line
            )
        shown = (reply.text, tuple(reply.figures)) if self.plan.output != "none" else ("", ())
        provisional = self._may_leak or self._skipped
        self.cells[number] = CellRun(
            *shown, problem, self.connection.seconds - started, provisional
        )

    def _versions(self, score: QuestionScore) -> tuple[int, ...]:
        return tuple(self._definitions.get(name, 0) for name in score.question.watched)

    def _is_stale(self, score: QuestionScore) -> bool:
        return score.question.has_reference_checks and score.versions != self._versions(score)

    def _all_graded(self) -> bool:
        return not any(
            score.awaits_otter_tests or score.has_name_error or self._is_stale(score)
            for score in self.scores.values()
        )

    def _recheck_if_stale(self, score: QuestionScore, cell: int) -> None:
        """Run the reference checks if their functions were defined anew since they last ran."""
        if self._is_stale(score):
            score.accept(*self._run_reference_checks(score, cell), self._versions(score))

    def _check(self, key: str, cell: int) -> None:
        if not (score := self.scores.get(key)):
            return
        self._run_otter_tests(score, cell)
        if self._is_stale(score) or 0 in self._versions(score):
            # For a variable, as opposed to a function, the last check counts, as in otter.
            score.accept(*self._run_reference_checks(score, cell), self._versions(score))
        elif score.may_improve:
            # The student may since have fixed a helper or an import that the function needs.
            score.accept_if_better(*self._run_reference_checks(score, cell))

    def add_stopped_tests(self) -> None:
        """For a run that was cut short: a test that was stopped did run, and should say so."""
        for step, stop in self.retries.stops.items():
            if step.question in self.scores:
                self.scores[step.question].verdicts.setdefault(step.test, self._verdict_on(stop))

    def _verdict_on(self, stop: StoppedStep) -> Verdict:
        message = f"Your code {self.retries.explain(stop)}."
        return Verdict(False, message, message, trouble=stop.kind)

    def _begin_test(self, step: RunStep) -> Verdict | None:
        """The verdict, if this test has stopped an earlier run."""
        if self._skipped:
            raise SkippedTooSoon
        if stop := self.retries.stops.get(step):
            return self._verdict_on(stop)
        self._begin_step(step)
        return None

    def _run_otter_tests(self, score: QuestionScore, cell: int) -> None:
        question, first = score.question, True
        for index, test in enumerate(question.tests):
            if test.is_reference_check:
                continue
            verdict = self._begin_test(RunStep(cell, question.key, index))
            if not verdict:
                request: protocol.Request
                if isinstance(test.body, str):
                    request = protocol.RunDoctest(f"{question.name} {index}", test.body)
                else:
                    path = f"tests/{question.key}.py"
                    request = protocol.RunTest(question.student_source, path, index, first)
                reply, first = self.ask(request, protocol.Tested), False
                message = clip(reply.message, MAX_MESSAGE)
                verdict = Verdict(reply.passed, message, HIDDEN_FAILURE, may_leak=self._may_leak)
            score.verdicts[index] = verdict

    def _run_reference_checks(
        self, score: QuestionScore, cell: int
    ) -> tuple[dict[int, Verdict], records.Trial]:
        question, recording = score.question, self.plan.recording
        trial = records.Trial(recording=True) if recording else records.Trial(question.records)
        verdicts = {}
        # Public tests go first, so that their messages cannot quote a hidden input.
        for index, test in sorted(enumerate(question.tests), key=lambda pair: pair[1].hidden):
            if not test.is_reference_check or (test.hidden and not self.plan.hidden):
                continue
            case = records.Case(trial, test.name, test.hidden)
            if stopped := self._begin_test(RunStep(cell, question.key, index)):
                trial.failures[test.name] = records.Failure(0, {"unmet": "stopped"}, "", "")
            verdicts[index] = stopped or self._run_reference_check(test, case)
        return verdicts, trial

    def _run_reference_check(self, test: Test, case: records.Case) -> Verdict:
        def exchange(body: bytes) -> bytes:
            return self.ask(protocol.Check(body), protocol.Checked).body

        self._may_leak |= test.hidden
        verdict = run_reference_check(test, case, self.plan.suite, self.plan.seed, exchange)
        return replace(verdict, may_leak=self._may_leak)


def _has_code(cell: Cell) -> bool:
    return cell.kind == "code" and bool(cell.source.strip())
