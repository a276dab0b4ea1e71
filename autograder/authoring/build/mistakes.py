"""Records how each known mistake fails, and reports those that no test can recognise."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from autograder.authoring.sample_answers import SampleAnswer
from autograder.engine.supervisor.engine import DetailedGrading
from autograder.engine.supervisor.hints import by_test
from autograder.engine.supervisor.suite import Question
from autograder.model.course import ANSWERS
from refcheck.hints.evidence import Evidence, Output, fails_alike, in_this_order, is_proven
from refcheck.hints.summary import summarise
from refcheck.records import COMPARED

# Values are recorded under seed 0. Another seed shows up those that came by chance.
SECOND_SEED = 1
# Two seeds give the same throw of a die one time in six, so results that are together shorter than
# this many characters must also repeat under the further seeds.
SHORT_RESULTS, FURTHER_SEEDS = 50, range(1000, 1008)
# Grades one question under a seed, with this answer in the solution, or with none.
Grade = Callable[[SampleAnswer | None, int], DetailedGrading]
# By test, and then by the step or variable that gave them.
Outputs = Mapping[str, Mapping[str, Output]]


@dataclass(frozen=True)
class _Mistake:
    answer: SampleAnswer
    # By failed test, with only those outputs that repeat and are not the solution's.
    failed: dict[str, Evidence]
    # The tests whose outcome changes from run to run.
    varies: list[str]

    def record(self) -> dict[str, Any]:
        failures = {test: evidence.record() for test, evidence in self.failed.items()}
        optional = {"any_cause": self.answer.any_cause, "varies": self.varies}
        given = {key: value for key, value in optional.items() if value}
        return {"hint": self.answer.hint, "failures": failures} | given


def record_mistakes(
    question: Question,
    answers: Sequence[SampleAnswer],
    grade: Grade,
    may_vary: Callable[[SampleAnswer], bool],
) -> tuple[dict[str, Any], list[str]]:
    """The records of the mistakes that can be recognised, and a note on each that cannot.

    One that the public tests alone recognise has a `public` record too, for the release.
    """
    solution = grade(None, 0).trials[question.name].outputs
    mistakes = [_study(question, each, grade, solution, may_vary(each)) for each in answers]
    public = [_public_part(question, mistake, solution) for mistake in mistakes]
    records, notes = {}, []
    for mistake, shown in zip(mistakes, public, strict=True):
        answer = mistake.answer
        if not answer.hint:
            continue
        if obstacle := _obstacle(mistake, mistakes):
            notes.append(unrecognised(answer) + obstacle)
            continue
        records[answer.name] = mistake.record()
        if not _obstacle(shown, public):
            records[answer.name]["public"] = shown.record()
    return records, notes


def unrecognised(answer: SampleAnswer) -> str:
    """The start of the note on a mistake that cannot be recognised."""
    return f"{ANSWERS}, line {answer.line}: nobody gets the hint of {answer.name}. "


def _study(
    question: Question, answer: SampleAnswer, grade: Grade, solution: Outputs, may_vary: bool
) -> _Mistake:
    def run(seed: int) -> dict[str, Evidence]:
        found = grade(answer, seed)
        passes = (case.passed for case in found.grading.questions[0].cases)
        return found.trials[question.name].evidence(by_test(question, passes))

    def wrong(test: str, evidence: Evidence) -> Evidence:
        outputs = _wrong(evidence.outputs, solution.get(test, {}), tests[test].is_reference_check)
        return replace(evidence, outputs=dict(outputs))

    steady, tests = run(0), by_test(question, question.tests)
    ever_failed = set(steady)
    for seed in SECOND_SEED, *FURTHER_SEEDS:
        again = run(seed) if may_vary else steady
        ever_failed.update(again)
        steady = dict(_repeated(steady, again))
        failed = {test: wrong(test, evidence) for test, evidence in steady.items()}
        if not (may_vary and answer.hint and _may_be_chance(failed)):
            break
    return _Mistake(answer, failed, sorted(ever_failed - failed.keys()))


def _repeated(
    first: Mapping[str, Evidence], second: Mapping[str, Evidence]
) -> Iterator[tuple[str, Evidence]]:
    """The tests that failed alike in both runs, with the outputs that were the same."""
    for test, evidence in first.items():
        if (again := second.get(test)) and again.matches(replace(evidence, outputs={}).record()):
            steady = {k: o for k, o in evidence.outputs.items() if _same(o, again.outputs.get(k))}
            yield test, replace(evidence, outputs=steady)


def _may_be_chance(failed: Mapping[str, Evidence]) -> bool:
    values = (output.value for each in failed.values() for output in each.outputs.values())
    return 0 < sum(summarise(value).size for value in values) < SHORT_RESULTS


def _wrong(
    outputs: Mapping[str, Output], right: Mapping[str, Output], is_reference_check: bool
) -> Iterator[tuple[str, Output]]:
    """The outputs of one test that differ from the solution's."""
    # An ordinary test's inputs are among its values, with nothing to tell them from its results.
    inputs = tuple(each.value for each in right.values())
    for key, output in outputs.items():
        if not is_reference_check:
            if key not in right:
                continue
            output = replace(output, arguments=inputs)
        if not _same(output, right.get(key)):
            yield key, output
        elif not _same(
            replace(output, tolerance=replace(output.tolerance, ordered=True)), right[key]
        ):
            yield key, replace(output, value=in_this_order(output.value))


def _same(output: Output, other: Output | None) -> bool:
    return other is not None and output.matches(other.record())


def _public_part(question: Question, mistake: _Mistake, solution: Outputs) -> _Mistake:
    """A wrong value may be a step away from the right one, so it is as secret as that one is."""
    tests = by_test(question, question.tests)
    hidden = [test for test in tests if tests[test].hidden]
    secrets = [output for test in hidden for output in solution.get(test, {}).values()]
    # A right figure is recorded as None, whatever it shows.
    secrets = [output for output in secrets if output.value is not None]
    # What an ordinary test asks for is not known in full.
    secrets_known = all(tests[test].is_reference_check for test in hidden)

    def may_ship(test: str, key: str) -> bool:
        if key == COMPARED:
            return True  # The release holds the right value too.
        if not tests[test].is_reference_check:
            return False
        own = solution.get(test, {})
        if own.keys() & set(tests[test].parameters):
            return False  # It takes a variable, which any of its values may give away.
        is_secret = key in own and any(_same(own[key], secret) for secret in secrets)
        return not hidden or (secrets_known and not is_secret)

    failed = {
        test: replace(each, outputs={k: o for k, o in each.outputs.items() if may_ship(test, k)})
        for test, each in mistake.failed.items()
        if test not in hidden
    }
    return _Mistake(mistake.answer, failed, [test for test in mistake.varies if test not in hidden])


def _obstacle(mistake: _Mistake, known: Collection[_Mistake]) -> str:
    """Why the mistake cannot be recognised and what to do, or ""."""
    record = mistake.record()
    if not (mistake.failed or mistake.varies):
        return "It fails no test. Add one that it fails."
    if not any(evidence.outputs for evidence in mistake.failed.values()):
        return (
            "It only raises errors, or its results change from run to run, and neither shows the "
            "cause. Add a case in which it returns a wrong value, describe a random result with "
            "`refcheck.measure`, or drop the hint."
        )
    if not is_proven(mistake.failed, record):
        return (
            "Many mistakes give its results, such as None, True, 0, an empty list or an unchanged "
            "argument. Add a case in which it gives something else. If the hint is true of every "
            "answer with these results, say `any_cause=True`."
        )
    for other in known:
        if other.answer.hint != mistake.answer.hint and fails_alike(other.failed, record):
            return (
                f"It gives the same results as {other.answer.name}. Add a case that tells them "
                "apart, or give both one hint that is true of each."
            )
    return ""
