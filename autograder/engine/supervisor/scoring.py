"""From verdicts on a question's tests to its score, hint and messages."""

import hashlib
from dataclasses import dataclass, field

from autograder.engine.protocol import Lack
from autograder.engine.supervisor.hints import by_test
from autograder.engine.supervisor.suite import Question, Test
from autograder.model.results import CaseResult, FailureKind, QuestionResult
from refcheck.records import Trial
from refcheck.values.showing import rounded

ONLY_PUBLIC_HINT = (
    "Every public test passes but no hidden one does. Read the question again for what the public "
    "tests leave unchecked."
)


@dataclass(frozen=True)
class Verdict:
    passed: bool
    message: str = ""
    # What may be said when the test is hidden.
    hidden_message: str = ""
    blank: bool = False
    trouble: FailureKind | None = None
    lack: Lack | None = None


_OUT_OF_TIME = "The notebook used up its time before this test could run."
NOT_RUN = Verdict(False, _OUT_OF_TIME, _OUT_OF_TIME, trouble=FailureKind.TIMEOUT)


@dataclass
class QuestionScore:
    """The verdicts that count so far, by test index."""

    question: Question
    verdicts: dict[int, Verdict] = field(default_factory=dict)
    trial: Trial = field(default_factory=Trial)

    def public_outcome(self) -> tuple[bool, float, float]:
        """Whether all public tests passed, and their points earned and possible."""
        pairs = zip(self.question.tests, self.in_order(), strict=True)
        public = [(test.points, verdict.passed) for test, verdict in pairs if not test.hidden]
        earned = [points for points, passed in public if passed]
        return len(earned) == len(public), sum(earned), sum(points for points, _ in public)

    def in_order(self) -> list[Verdict]:
        return [self.verdicts.get(index, NOT_RUN) for index in range(len(self.question.tests))]

    def _points(self, verdicts: dict[int, Verdict]) -> float:
        passes = (verdicts.get(index, NOT_RUN).passed for index in range(len(self.question.tests)))
        return round(self.question.test_file.score(passes), 9)

    def result(self, show_hidden: bool) -> QuestionResult:
        tests = self.question.tests
        verdicts = self.in_order()
        cases = (_case_result(*pair, show_hidden) for pair in zip(tests, verdicts, strict=True))
        passes = [verdict.passed for verdict in verdicts]
        attempted = any(passes) or not any(verdict.blank for verdict in verdicts)
        hidden = [test.hidden for test in tests]
        only_public = any(passes) and sum(hidden) > 1 and passes == [not each for each in hidden]
        only_public &= self.question.has_reference_checks and not any(v.trouble for v in verdicts)
        mistake, hint = self.trial.mistake(by_test(self.question, passes))
        return QuestionResult(
            self.question.name,
            self._points(self.verdicts),
            self.question.possible,
            tuple(cases),
            attempted,
            mistake,
            hint or (ONLY_PUBLIC_HINT if only_public else ""),
            "" if all(passes) else self._fingerprint(verdicts),
        )

    def _fingerprint(self, verdicts: list[Verdict]) -> str:
        seen = []
        for test, verdict in zip(self.question.tests, verdicts, strict=True):
            failure = self.trial.failures.get(test.name) if test.is_reference_check else None
            seen.append(rounded(failure.seen) if failure else (verdict.passed, verdict.message))
        return hashlib.sha256(ascii(seen).encode()).hexdigest()[:12]


def _case_result(test: Test, verdict: Verdict, show_hidden: bool) -> CaseResult:
    note = test.success_message if verdict.passed else test.failure_message
    # An instructor's note on a hidden test may name the answer, and otter hides it too.
    if test.hidden:
        parts = [note if show_hidden else "", verdict.hidden_message]
    else:
        parts = [note, verdict.message]
    message = "\n".join(filter(None, parts[:1] if verdict.passed else parts))
    return CaseResult(test.name, test.hidden, test.points, verdict.passed, message, verdict.trouble)
