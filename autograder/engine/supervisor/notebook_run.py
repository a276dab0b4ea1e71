"""One run of a notebook in one process: its cells, and the public tests where it checks."""

import contextlib
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

from autograder.engine import protocol
from autograder.engine.limits import Limits
from autograder.engine.supervisor.cell_runner import CellRun, CellRunner, RunAgain
from autograder.engine.supervisor.hidden_tests import HiddenTests, KeptStates
from autograder.engine.supervisor.purity import Purity
from autograder.engine.supervisor.retry_policy import END, RetryPolicy, RunStep
from autograder.engine.supervisor.schedule import Schedule
from autograder.engine.supervisor.scoring import QuestionScore
from autograder.engine.supervisor.session import Session
from autograder.engine.supervisor.state_choice import AtCheck, SecondTry, second_try
from autograder.engine.supervisor.suite import Question, TestSuite
from autograder.engine.supervisor.test_runner import TestRunner, split_tests
from autograder.model.cell_analysis import analyze
from autograder.model.submission import Cell
from refcheck.records import Trial

# The places of a function's second try, and of the checks in a cell's metadata.
AGAIN, AFTER_CELL = "again", "after"


@dataclass(frozen=True)
class RunPlan:
    suite: TestSuite
    schedule: Schedule
    limits: Limits
    # The questions to grade, by key. With none, every cell runs.
    questions: Collection[str]
    seed: int = 0
    recording: bool = False
    output: Literal["none", "text", "figures"] = "none"


@dataclass
class LastCheck:
    score: QuestionScore
    cell: int = END
    # How many reports of definitions had come.
    reports: int = 0
    names: protocol.Remembered | None = None
    # For each state that was tried, how many statements had run.
    statements: list[int] = field(default_factory=list)
    # All that its functions use, where `purity` has that at hand.
    uses: set[str] | None = None


class _NothingWaits(Exception):
    """A second run has reached the last state that it was made for."""


class NotebookRun:
    """`waiting` makes it a second run, in which those hidden tests run where their states arise."""

    def __init__(
        self,
        plan: RunPlan,
        session: Session,
        retries: RetryPolicy,
        may_fork: bool,
        waiting: list[HiddenTests] | None = None,
    ) -> None:
        self.plan, self.session, self.retries, self._waiting = plan, session, retries, waiting
        self.cells, self.kept = CellRunner(session, retries), KeptStates(session, may_fork)
        self.tests = TestRunner(session, retries, plan.suite, plan.limits, plan.seed)
        self.cell_runs: dict[int, CellRun] = {}
        self.checks = {key: LastCheck(self._new_score(key)) for key in plan.questions}
        self._purity = Purity()
        self._counts: Counter[RunStep] = Counter()

    def run(self) -> None:
        with contextlib.suppress(_NothingWaits):
            self._run_cells()
            for key in [key for key, check in self.checks.items() if not check.statements]:
                self._check(RunStep(END, "", key))
            for key, again in self._second_tries().items():
                self._try_again(key, again)
            if self.retries.on_trial:
                self.retries.end_trial(finished=False)
                raise RunAgain
            # This run took another course than the first.
            for hidden in self._waiting or ():
                hidden.run(self.tests)

    def progress(self) -> int:
        return sum(len(check.score.verdicts) for check in self.checks.values())

    def _new_score(self, key: str) -> QuestionScore:
        question = self.plan.suite.questions[key]
        trial = Trial(recording=True) if self.plan.recording else Trial(question.records)
        return QuestionScore(question, trial=trial)

    def _run_cells(self) -> None:
        schedule, skipped = self.plan.schedule, None
        for number, cell in schedule.cells.items():
            if skipped is None and self.checks and number > schedule.last_deciding_cell:
                all_checked = all(check.statements for check in self.checks.values())
                skipped = schedule.unneeded() if all_checked and not self._second_tries() else set()
            if number in (skipped or ()):
                continue
            if cell.source.strip() and RunStep(number) not in self.retries.stops:
                self.cell_runs[number] = self._run_cell(number, cell)
            if cell.checks and self.plan.suite.bundle.config.get("seed") is not None:
                # Otter checks these in a cell of their own, which is seeded like any other.
                self._run_cell(number, Cell("code", ""))
            for key in cell.checks:
                self._check(RunStep(number, AFTER_CELL, key))

    def _run_cell(self, number: int, cell: Cell) -> CellRun:
        plan = self.plan
        is_only_a_check = "check" in cell.source and analyze(cell.source).is_only_a_check

        def check(step: RunStep) -> protocol.Resume:
            self._check(step)
            if not is_only_a_check:
                self.kept.before_more_code()
            found = self.checks.get(step.question)
            return protocol.Resume(*found.score.public_outcome() if found else ())

        if self.kept.has_current and not is_only_a_check:
            if (defined := self._purity.rebound_by(cell.source)) is None:
                self.kept.before_more_code()
            else:
                self.kept.before_pure_code(defined)
        elif variable := plan.suite.bundle.config.get("seed_variable"):
            self.kept.before_pure_code([variable])
        self._purity.note_cell(cell.source)
        seconds = plan.schedule.seconds_for(cell, plan.limits.step_seconds, plan.suite.timeouts)
        given, left_out = plan.schedule.is_given(cell), self.retries.left_out_of(number)
        request = protocol.RunCell(cell.source, given, left_out)
        return self.cells.run(number, request, self.session.budget.allowance(seconds), check)

    def _check(self, step: RunStep) -> None:
        if step.question not in self.checks:
            return
        score = self._new_score(step.question)
        self.kept.drop(score)
        ran = [len(self.cells.statements)]
        check = self.checks[step.question] = LastCheck(
            score, step.cell, self.cells.reports, None, ran
        )
        if names := score.question.watched:
            self.session.begin_our_work()
            request = protocol.Remember(step.question, names)
            check.names = self.session.ask(request, protocol.Remembered)
            check.uses = self._purity.uses(names)
        before, after, hidden = split_tests(score.question)
        self._run_public(score, before, step)
        self._reach(score, hidden, step)
        self._run_public(score, after, step)

    def _run_public(self, score: QuestionScore, indices: list[int], step: RunStep) -> None:
        if indices and self._pure_names(score.question, indices, step):
            self.kept.before_pure_code()
        elif indices:
            self.kept.before_more_code()
        self.tests.run(score, indices, step)

    def _pure_names(self, question: Question, indices: list[int], step: RunStep) -> set[str] | None:
        are_calls = all(question.tests[index].is_reference_check for index in indices)
        return self._purity.uses(question.watched) if are_calls and step.place != AGAIN else None

    def _reach(self, score: QuestionScore, hidden: list[int], step: RunStep) -> None:
        """The process is in the state that these hidden tests meet, if no later check comes."""
        self._counts[step] += 1
        if self._waiting is None:
            pure = self._pure_names(score.question, hidden, step) if hidden else None
            self.kept.add(HiddenTests(score, hidden, step, self._counts[step], pure=pure))
            return
        for each in self._waiting:
            if (each.check, each.count) == (step, self._counts[step]):
                each.run(self.tests)
        if not any(each.are_waiting for each in self._waiting):
            raise _NothingWaits

    def _second_tries(self) -> dict[str, SecondTry]:
        """The solution is recorded at its checks, and has to pass whichever state then counts."""
        checks = {} if self.plan.recording else self.checks
        return {key: again for key, check in checks.items() if (again := self._second_try(check))}

    def _second_try(self, check: LastCheck) -> SecondTry | None:
        if not check.names:
            return None
        schedule, question = self.plan.schedule, check.score.question
        parameters = _reference_checks(question)
        failed = _failures(check.score, parameters).values()
        lacking = {name for text in failed for name in re.findall(r"NameError: name '(\w+)'", text)}
        later = (cell for number, cell in schedule.cells.items() if number >= check.cell > END)
        at_check = AtCheck(
            frozenset(check.names.values),
            frozenset(check.names.overwritten),
            len(failed),
            bool(lacking)
            and any({"*", *lacking} & analyze(c.source).definitions.keys() for c in later),
        )
        defined = self.cells.defined_since(check.reports)
        return second_try(
            parameters, at_check, defined, lambda n: check.uses or schedule.dependencies.of(n)
        )

    def _try_again(self, key: str, again: SecondTry) -> None:
        check, score, step = self.checks[key], self._new_score(key), RunStep(END, AGAIN, key)
        check.statements.append(len(self.cells.statements))
        hidden = [index for index in again.tests if score.question.tests[index].hidden]
        self.kept.before_more_code()
        self.session.tell(protocol.Substitute(key, again.own))
        self._run_public(score, [index for index in again.tests if index not in hidden], step)
        failures = (_failures(each, again.tests).keys() for each in (score, check.score))
        if again.counts(*failures):
            check.score.verdicts |= score.verdicts
            check.score.trial.failures |= score.trial.failures
            check.score.trial.outputs |= score.trial.outputs
            self.kept.drop(score, hidden)
            self._reach(check.score, hidden, step)


def _reference_checks(question: Question) -> dict[int, tuple[str, ...]]:
    tests = enumerate(question.tests)
    return {index: test.parameters for index, test in tests if test.is_reference_check}


def _failures(score: QuestionScore, indices: Collection[int]) -> dict[int, str]:
    """The public tests among these that failed, with their messages."""
    tests, verdicts = score.question.tests, score.verdicts.items()
    return {i: v.message for i, v in verdicts if i in indices and not (v.passed or tests[i].hidden)}
