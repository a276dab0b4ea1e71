"""Runs cells, and keeps a record of their statements, by which a stop is blamed on one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from autograder.engine import protocol
from autograder.engine.limits import ProcessStopped
from autograder.engine.process.connection import POLL_SECONDS
from autograder.engine.supervisor.budget import Allowance
from autograder.engine.supervisor.retry_policy import RetryPolicy, RunStep, StoppedStep
from autograder.engine.supervisor.session import Session
from autograder.model.results import CellProblem, FailureKind
from refcheck.calls.messages import clip

# The record is the submission's word, so it is bounded. Real notebooks stay far below these.
MAX_RECORDED_CHARACTERS, MAX_DEFINED_NAMES = 2_000_000, 100_000
# Less than this is what idle threads use.
MIN_BUSY_SECONDS = 0.03


class RunAgain(Exception):
    """This run left out the wrong statements."""


@dataclass(frozen=True)
class CellRun:
    text: str = ""
    figures: tuple[bytes, ...] = ()
    problem: CellProblem | None = None
    seconds: float = 0.0


@dataclass
class Statement:
    step: RunStep
    line: int
    code: str
    seconds: float = 0.0
    added_mb: int = 0
    # If it left a thread or process behind: the CPU time of all those when it ended.
    background_seconds: float | None = None
    failed: bool = False
    lack: protocol.Lack | None = None


class CellRunner:
    def __init__(self, session: Session, retries: RetryPolicy) -> None:
        self._session, self._retries = session, retries
        self.statements: list[Statement] = []
        # Name -> how many reports had come when the student last defined it.
        self._defined: dict[str, int] = {}
        self.reports = 0
        self._current: Statement | None = None
        self._room = MAX_RECORDED_CHARACTERS
        self._background = self._memory_mb = 0

    def defined_since(self, reports: int) -> set[str]:
        return {name for name, report in self._defined.items() if report > reports}

    def run(
        self,
        number: int,
        request: protocol.RunCell,
        allowance: Allowance,
        check: Callable[[RunStep], protocol.Resume],
    ) -> CellRun:
        """`check` gets the place and the question of each check that the cell asks for."""
        session, first, step = self._session, len(self.statements), RunStep(number)
        started, used, asked = session.seconds, 0.0, set()
        next_request: protocol.Request | None = request
        while True:
            session.begin(step, allowance, used)
            before = session.seconds
            try:
                reply = session.exchange(next_request)
            finally:
                used += self._charge(session.seconds - before)
            next_request = None
            if isinstance(reply, protocol.Started):
                self._end_statement(reply.background)
                step = RunStep(number, reply.place[:100])
                self._record(Statement(step, _as_line(reply.line) or 1, reply.code))
            elif isinstance(reply, protocol.CheckAsked):
                self._note_defined(reply.defined)
                before = session.seconds
                next_request = check(step._replace(question=reply.question))
                # The cell is charged only for repeated checks, so that a loop of checks times out.
                used += self._charge(session.seconds - before) if reply.question in asked else 0
                asked.add(reply.question[:1000])
            elif isinstance(reply, protocol.CellDone):
                break
            else:
                raise ProcessStopped(FailureKind.CRASH)
        if reply.out_of_memory:
            raise ProcessStopped(FailureKind.MEMORY)
        self._end_statement(reply.background)
        self._note_defined(reply.defined)
        self._note_failures(number, request, reply, self.statements[first:])
        problem = None
        if raised := reply.raised:
            text, code = clip(raised.text), clip(raised.code)
            problem = CellProblem(number, FailureKind.ERROR, text, code, _as_line(raised.line))
        return CellRun(reply.text, tuple(reply.figures), problem, session.seconds - started)

    def blame(self, step: RunStep, kind: FailureKind) -> tuple[RunStep, StoppedStep]:
        """A cell that runs out of time does so because of its slowest statement."""
        if kind is FailureKind.TIMEOUT and not step.question:
            ran = [each for each in self.statements if each.step.cell == step.cell]
            step = max(reversed(ran), key=lambda each: each.seconds).step if ran else step
        return step, StoppedStep(kind, self._session.allowance.seconds)

    def suspects(
        self, step: RunStep, kind: FailureKind, is_needed: Callable[[str], bool]
    ) -> Iterator[RunStep]:
        """Earlier statements that may be the real cause of a stop."""
        watchdog = self._session.watchdog
        earlier = [each for each in self.statements if each.step != step]
        now = watchdog.background_seconds()
        for each in earlier:
            # A process that has died cannot be measured, and idle ones count against the limit.
            if each.background_seconds is not None and (
                kind in (FailureKind.CRASH, FailureKind.PROCESSES)
                or now > each.background_seconds + MIN_BUSY_SECONDS
            ):
                yield each.step
        if kind is FailureKind.MEMORY:
            # Scratch data that holds more than the step itself had room for.
            room = watchdog.limits.memory_mb - self._memory_mb
            scratch = [each for each in earlier if each.added_mb and not is_needed(each.code)]
            if sum(each.added_mb for each in scratch) > room:
                largest = max(each.added_mb for each in scratch)
                yield from (each.step for each in scratch if 2 * each.added_mb > largest)

    def _charge(self, seconds: float) -> float:
        if self._current:
            self._current.seconds += seconds
        return seconds

    def _record(self, statement: Statement) -> None:
        self._current = statement
        self._room -= len(statement.code) + 20
        if self._room > 0:
            self.statements.append(statement)

    def _end_statement(self, background: int) -> None:
        watchdog, statement, self._current = self._session.watchdog, self._current, None
        if statement and background > self._background:
            statement.background_seconds = watchdog.background_seconds()
        # Filling much memory takes time, so quick statements are not measured.
        if statement and statement.seconds >= POLL_SECONDS / 5:
            before, self._memory_mb = self._memory_mb, watchdog.measure_memory()
            statement.added_mb = max(0, self._memory_mb - before)
        self._background = background

    def _note_defined(self, names: list[str]) -> None:
        self.reports += 1
        room = max(0, MAX_DEFINED_NAMES - len(self._defined))
        self._defined |= dict.fromkeys((name[:200] for name in names[:room]), self.reports)

    def _note_failures(
        self, number: int, request: protocol.RunCell, reply: protocol.CellDone, ran: list[Statement]
    ) -> None:
        for each in ran:
            each.failed, each.lack = (
                each.step.place in reply.failed,
                reply.failed.get(each.step.place),
            )
        # What an error kept from running counts as failed too.
        if reply.raised and not ran:
            self._record(Statement(RunStep(number), 1, request.source, failed=True))
        elif ran and ran[-1].failed and (rest := request.source.rpartition(ran[-1].code or " ")[2]):
            self._record(Statement(ran[-1].step._replace(place=""), 1, rest, failed=True))
        self._current = None
        trial = self._retries.on_trial
        if trial and trial.cell == number and not trial.question:
            # A step with no place was stopped before the cell had named a statement.
            tried = [each for each in ran if not trial.place or each.step == trial]
            finished = bool(tried) and not tried[0].failed
            self._retries.end_trial(finished=finished)
            if not finished:
                raise RunAgain


def _as_line(line: int | None) -> int | None:
    return line if line and 0 < line < 1 << 31 else None
