"""Runs a question's tests on whatever state the student's process is in."""

from collections.abc import Iterable
from dataclasses import replace

from autograder.engine import protocol
from autograder.engine.limits import Limits
from autograder.engine.supervisor import hints
from autograder.engine.supervisor.reference_checks import MAX_MESSAGE, run_reference_check
from autograder.engine.supervisor.retry_policy import RetryPolicy, RunStep, StoppedStep, explain
from autograder.engine.supervisor.scoring import QuestionScore, Verdict
from autograder.engine.supervisor.session import Session
from autograder.engine.supervisor.suite import Question, TestSuite
from refcheck import records
from refcheck.calls.messages import clip
from refcheck.test_side.failing import HIDDEN_FAILURE


def split_tests(question: Question) -> tuple[list[int], list[int], list[int]]:
    """The public tests before the state is kept and after it, and those to run on that state.

    Otter's tests may build on each other's side effects, so each meets the state that otter would
    give it. A public one between two hidden ones therefore runs in both places.
    """
    tests = list(enumerate(question.tests))
    ordinary = [index for index, test in tests if not test.is_reference_check]
    hidden = [index for index in ordinary if question.tests[index].hidden]
    first, last = (hidden[0], hidden[-1]) if hidden else (len(tests), 0)
    after = [index for index in ordinary if index > first and index not in hidden]
    before = [index for index, test in tests if not test.hidden and index not in after]
    kept = [index for index in ordinary if first <= index <= last]
    return before, after, kept + [i for i, test in tests if test.hidden and i not in ordinary]


class TestRunner:
    def __init__(
        self, session: Session, retries: RetryPolicy, suite: TestSuite, limits: Limits, seed: int
    ) -> None:
        self._session, self._retries, self._suite = session, retries, suite
        self._limits, self._seed = limits, seed
        self._lack: protocol.Lack | None = None
        self.is_in_snapshot = False

    def run(
        self, score: QuestionScore, indices: Iterable[int], check: RunStep, *, hidden: bool = False
    ) -> None:
        """Gives `score` the verdicts on the hidden tests among these, or else the public ones."""
        question, first = score.question, True
        for index in indices:
            test, step = question.tests[index], check._replace(test=index)
            if test.hidden and index in score.verdicts:
                continue
            if stop := self._retries.stops.get(step):
                if test.hidden == hidden:
                    give_stopped_verdict(score, index, stop, self._limits)
                continue
            limit = self._suite.bundle.manifest.timeouts.get(question.name)
            allowance = self._session.budget.allowance(
                limit or self._limits.step_seconds, after_timeout=self._retries.has_timed_out(step)
            )
            self._session.begin(step, allowance)
            self._lack = None
            if test.is_reference_check:
                case = records.Case(score.trial, test.name, test.hidden)
                verdict = run_reference_check(test, case, self._suite, self._seed, self._exchange)
            else:
                verdict, first = self._run_ordinary_test(score, index, first, hidden), False
            if step == self._retries.on_trial:
                self._retries.end_trial(finished=True)
            # Only the notebook's own process may read its /proc folder. The verdict is not looked
            # at, so that claiming this gives no second guess.
            if self.is_in_snapshot and self._lack and self._lack.name.startswith("/proc/"):
                return
            if test.hidden == hidden:
                score.verdicts[index] = (
                    verdict if verdict.passed else replace(verdict, lack=self._lack)
                )

    def _exchange(self, body: bytes) -> bytes:
        reply = self._session.ask(protocol.Check(body), protocol.Checked)
        self._lack = self._lack or reply.lack
        return reply.body

    def _run_ordinary_test(
        self, score: QuestionScore, index: int, first: bool, hidden: bool
    ) -> Verdict:
        question, watching = score.question, hints.what_to_report(score.question, score.trial)
        request: protocol.Request
        if isinstance(body := question.tests[index].body, str):
            request = protocol.RunDoctest(question.key, f"{question.name} {index}", body, watching)
        else:
            source = question.student_source if hidden else question.public_source
            request = protocol.RunTest(question.key, source, index, first, watching)
        reply = self._session.ask(request, protocol.Tested)
        self._lack = reply.lack
        if question.tests[index].hidden == hidden:
            hints.keep_values(question, index, reply.values, score.trial)
        return Verdict(reply.passed, clip(reply.message, MAX_MESSAGE), HIDDEN_FAILURE)


def give_stopped_verdict(
    score: QuestionScore, index: int, stop: StoppedStep, limits: Limits
) -> None:
    test = score.question.tests[index]
    message = f"Your code {explain(stop, limits, hidden=test.hidden)}."
    score.verdicts[index] = Verdict(False, message, message, trouble=stop.kind)
    if test.is_reference_check:
        records.Case(score.trial, test.name, test.hidden)
        score.trial.failures[test.name] = records.Failure(0, {"unmet": "stopped"}, "", "")
