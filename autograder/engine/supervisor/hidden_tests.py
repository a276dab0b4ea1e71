"""Keeps the state that each question's hidden tests need, until all that a student sees is in."""

from collections.abc import Iterable
from dataclasses import dataclass

from autograder.engine import protocol
from autograder.engine.supervisor.retry_policy import END, RunStep
from autograder.engine.supervisor.scoring import QuestionScore
from autograder.engine.supervisor.session import Session
from autograder.engine.supervisor.test_runner import TestRunner


@dataclass
class HiddenTests:
    score: QuestionScore
    indices: list[int]
    # Where the state is: at this check, once the cell has made it this many times.
    check: RunStep
    count: int
    snapshot: int | None = None
    # All the names that they use, if those are functions that only compute: see `purity`.
    pure: set[str] | None = None

    @property
    def key(self) -> tuple[str, str]:
        """A question has one state at its check, and may have one at the end."""
        return self.check.question, self.check.place if self.check.cell == END else ""

    @property
    def are_waiting(self) -> bool:
        tests, verdicts = self.score.question.tests, self.score.verdicts
        return any(tests[index].hidden and index not in verdicts for index in self.indices)

    def run(self, runner: TestRunner) -> None:
        runner.run(self.score, self.indices, self.check, hidden=True)


class KeptStates:
    """A state is forked only when more code is about to run, so the last one needs no fork."""

    def __init__(self, session: Session, may_fork: bool) -> None:
        self._session, self._may_fork = session, may_fork
        # In the order of their states.
        self.tests: list[HiddenTests] = []
        self._current: list[HiddenTests] = []

    @property
    def has_current(self) -> bool:
        return bool(self._current)

    def add(self, tests: HiddenTests) -> None:
        if tests.indices:
            self.tests.append(tests)
            self._current.append(tests)
            # Python seeds `random` afresh in a fork, and other tests draw from both generators.
            self._session.tell(protocol.KeepGenerators(tests.key))

    def drop(self, score: QuestionScore, indices: list[int] | None = None) -> None:
        """These tests of that question, or all of them, will meet a later state."""
        for each in self.tests:
            if each.score.question is score.question:
                each.indices = [i for i in each.indices if indices is not None and i not in indices]
        self.tests = [each for each in self.tests if each.indices]
        self._current = [each for each in self._current if each.indices]

    def before_pure_code(self, binds: Iterable[str] = ()) -> None:
        """It only binds these names, or calls functions that only compute."""
        if not all(each.pure and each.pure.isdisjoint(binds) for each in self._current):
            self.before_more_code()

    def before_more_code(self) -> None:
        current, self._current = self._current, []
        if current and self._may_fork:
            self._session.begin_our_work()
            keep = list({each.snapshot for each in self.tests if each.snapshot})
            if pid := self._session.ask(protocol.TakeSnapshot(keep), protocol.Snapshot).pid:
                self._session.watchdog.add_snapshot(pid, keep)
                for each in current:
                    each.snapshot = pid

    def run_tests(self, runner: TestRunner) -> None:
        """Those whose state was lost keep waiting, for another run of the notebook."""
        session = self._session
        self._run(self._current, runner)
        runner.is_in_snapshot = True
        # Latest first, since a snapshot can wake only those that were taken before it.
        for pid in dict.fromkeys(each.snapshot for each in reversed(self.tests)):
            if pid and pid in session.watchdog.snapshots:
                session.begin_our_work()
                session.watchdog.switch_to(pid)
                if session.ask(protocol.WakeSnapshot(pid), protocol.Snapshot).pid:
                    self._run([each for each in self.tests if each.snapshot == pid], runner)

    def _run(self, tests: list[HiddenTests], runner: TestRunner) -> None:
        for each in tests:
            self._session.tell(protocol.KeepGenerators(each.key, restore=True))
            each.run(runner)
