"""Checks the tests: grades right answers, mistakes, mutants, and the solution under many seeds."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from autograder.authoring.audit.mutants import Mutant, equivalent_labels, mutants_of
from autograder.authoring.audit.same_values import has_same_values, value_probe
from autograder.authoring.build import pipeline
from autograder.authoring.build.mistakes import SECOND_SEED, unrecognised
from autograder.authoring.build.pipeline import Assignment, short_limits
from autograder.authoring.outline import Outline
from autograder.authoring.question_code import QuestionCode
from autograder.authoring.sample_answers import SampleAnswer
from autograder.authoring.solution_edits import solution_statements
from autograder.authoring.sources import BuildError, find_sources
from autograder.engine.limits import Limits
from autograder.engine.settings import EngineSettings
from autograder.engine.supervisor.engine import Engine
from autograder.errors import require_above_zero
from autograder.grading.workers.pool import start_pool
from autograder.model.bundle import Bundle
from autograder.model.results import Progress, QuestionResult
from autograder.model.submission import Submission

SEEDS = 30
# A mutant that is stopped counts as caught, so its limit can be tighter than a mistake's.
MUTANT_SECONDS = 0.25


@dataclass
class Tally:
    """How many were graded as they should be, out of how many."""

    good: int = 0
    total: int = 0

    def count(self, is_good: bool, times: int = 1) -> None:
        self.good, self.total = self.good + is_good * times, self.total + times


@dataclass
class AuditRow:
    possible: float
    untouched: float
    right: Tally = field(default_factory=Tally)
    mistakes: Tally = field(default_factory=Tally)
    hints: Tally = field(default_factory=Tally)
    mutants: Tally = field(default_factory=Tally)
    equivalent: int = 0
    seeds: Tally = field(default_factory=Tally)


@dataclass
class Audit:
    name: str
    # By autograded question.
    rows: dict[str, AuditRow] = field(default_factory=dict)
    # Wrong verdicts, wrong hints, flaky tests and points for no work.
    faults: list[str] = field(default_factory=list)
    # Mutants that got full marks and are not marked as equivalent.
    survivors: list[Mutant] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return not self.faults


@dataclass(frozen=True)
class _AuditRun:
    assignment: int
    # What is graded. None is the solution itself.
    subject: SampleAnswer | Mutant | None
    limits: Limits
    seed: int = 0
    # For a mutant of a variable's code: see `value_probe`.
    probe: tuple[int, str] | None = None
    # For the solution: the questions to grade, and how many seeds a steady one's grade stands for.
    only: set[str] | None = None
    seeds: int = 1


# Each question's result, and why each of its tests failed. Empty for a mutant that changes nothing.
_Outcome = list[tuple[QuestionResult, tuple[str, ...]]]


def audit(
    course: str | Path = ".",
    names: Iterable[str | Path] = (),
    *,
    seeds: int = SEEDS,
    jobs: int | None = None,
    timeout: float | None = None,
    progress: Progress | None = None,
) -> list[Audit]:
    """Audit the named assignments or notebooks, by default all, as a build would now make them."""
    require_above_zero(jobs=jobs, timeout=timeout)
    sources = find_sources(course, names)
    audits = {source: Audit(source.name) for source in sources}
    assignments = []
    for source, built in pipeline.assemble_all(sources, timeout, jobs):
        if isinstance(built, BuildError):
            audits[source].faults += built.reasons
        else:
            assignments.append(built)
    runs = list(_plan_runs(assignments, seeds, timeout))
    imports = {name for each in assignments for name in each.bundle.manifest.imports}
    settings = EngineSettings(imports=tuple(sorted(imports)), confined=False, jobs=jobs)
    outcomes: dict[int, _Outcome] = {}
    solved = [(each.bundle, each.outline, each.solution) for each in assignments]
    with start_pool(settings, solved, at_most=len(runs)) as pool:
        for key, outcome in pool.map(_grade, enumerate(runs)):
            outcomes[key] = outcome
            if progress:
                progress(len(outcomes), len(runs))
    for index, assignment in enumerate(assignments):
        graded = [(run, outcomes[key]) for key, run in enumerate(runs) if run.assignment == index]
        _judge(audits[assignment.source], assignment, graded)
    return list(audits.values())


def _plan_runs(
    assignments: list[Assignment], seeds: int, timeout: float | None
) -> Iterator[_AuditRun]:
    for index, assignment in enumerate(assignments):
        if not assignment.untouched:
            continue  # No question is autograded.
        bundle, slowest = assignment.bundle, assignment.slowest_step_seconds
        usual = Limits.derive(bundle.manifest, timeout)
        for answer in assignment.answers:
            limits = usual if answer.is_right else short_limits(bundle, slowest, answer.source)
            # A hint must also hold for other random numbers than it was recorded with.
            yield _AuditRun(index, answer, limits, seed=SECOND_SEED + 1)
        limits = short_limits(bundle, slowest, floor=MUTANT_SECONDS)
        probes = {each.name: value_probe(assignment, each.name) for each in assignment.untouched}
        for mutant in mutants_of(assignment):
            probe = probes.get(mutant.cell.question) if mutant.is_top_level else None
            yield _AuditRun(index, mutant, limits, probe=probe)
        if seeds:
            yield _AuditRun(index, None, usual, seeds=seeds)
        if only := assignment.varying:
            yield from (_AuditRun(index, None, usual, seed, only=only) for seed in range(1, seeds))


def _grade(
    engine: Engine, solved: list[tuple[Bundle, Outline, Submission]], item: tuple[int, _AuditRun]
) -> tuple[int, _Outcome]:
    key, run = item
    bundle, outline, solution = solved[run.assignment]
    submission = run.subject.submission if run.subject else solution
    # A mutant's own question is graded alone first, since that is quick and mostly catches it.
    own = run.subject.cell.question if isinstance(run.subject, Mutant) else ""
    affected: Collection[str] | None = run.only
    if isinstance(run.subject, SampleAnswer):
        before, after = (
            QuestionCode(engine.suite(bundle), outline, s) for s in (solution, submission)
        )
        affected = before.affected_by(after, run.subject.question)
    for only in [[own], None] if own else [affected]:
        found = engine.grade_in_detail(bundle, submission, run.limits, seed=run.seed, only=only)
        if any(map(_loses, found.grading.questions)):
            break
    else:
        pair = solution, submission
        if run.probe and has_same_values(engine, bundle, pair, run.probe, run.limits):
            return key, []
    return key, [(each, found.messages[each.name]) for each in found.grading.questions]


def _loses(question: QuestionResult) -> bool:
    return question.score < question.possible


def _judge(report: Audit, assignment: Assignment, graded: list[tuple[_AuditRun, _Outcome]]) -> None:
    untouched = {each.name: each for each in assignment.untouched}
    for name in filter(untouched.__contains__, assignment.bundle.manifest.order):
        row = report.rows[name] = AuditRow(untouched[name].possible, untouched[name].score)
        if row.untouched:
            report.faults.append(f"{name}: the untouched release earns {_share(untouched[name])}.")
    cells = filter(None, assignment.origins)
    unused = {(cell.number, label) for cell in cells for label in equivalent_labels(cell)}
    flaky: dict[str, list[int]] = defaultdict(list)
    for run, outcome in graded:
        if isinstance(subject := run.subject, SampleAnswer):
            row = report.rows[subject.question]
            report.faults += _judge_answer(row, subject, outcome, assignment)
            report.notes += _hints_elsewhere(subject, outcome)
        elif isinstance(subject, Mutant):
            caught = any(_loses(question) for question, _ in outcome)
            row = report.rows.get(subject.cell.question, AuditRow(0, 0))
            if not caught and (subject.is_equivalent or not outcome):
                row.equivalent += 1
                unused.discard((subject.cell.number, subject.label))
            else:
                row.mutants.count(caught)
                if not caught:
                    report.survivors.append(subject)
        else:
            for question, _ in outcome:
                tests = assignment.outline.block("tests", question.name)
                failed = [tests[at] for at, case in enumerate(question.cases) if not case.passed]
                times = 1 if question.name in assignment.varying else run.seeds
                report.rows[question.name].seeds.count(not failed, times)
                for cell in failed:
                    flaky[str(cell)] += range(run.seed, run.seed + times)
    report.faults += [
        f"{cell}: this test is flaky. The solution fails it under {len(seeds)} of the seeds, "
        f"first under {seeds[0]}."
        for cell, seeds in flaky.items()
    ]
    report.notes += [
        f"Cell {number}: `# EQUIVALENT: {label}` names no surviving mutant. Remove it."
        for number, label in sorted(unused)
    ]


def _judge_answer(
    row: AuditRow, answer: SampleAnswer, outcome: _Outcome, assignment: Assignment
) -> Iterator[str]:
    who = f"{answer.question}: the {'right answer' if answer.is_right else 'mistake'} {answer.name}"
    own = next(question for question, _ in outcome if question.name == answer.question)
    # A variable is computed from earlier answers, and so is wrong when they are.
    statements = solution_statements(assignment.solution, assignment.origins)
    may_lose = {each.question for each in statements if each.is_hidden and each.variables}
    may_lose |= {own.name, *answer.also_fails}
    wrongly = [
        (question, next(filter(None, messages), ""))
        for question, messages in outcome
        if (question.name not in may_lose and _loses(question))
        or (answer.is_right and not all(case.passed for case in question.cases))
    ]
    for question, message in wrongly:
        advice = f' If that question builds on it, say also_fails=["{question.name}"].'
        advice = "" if answer.is_right else advice
        yield f"{who} gets {_share(question)} in {question.name}.{advice}\n{message}".strip()
    if answer.is_right:
        row.right.count(not wrongly)
        return
    row.mistakes.count(_loses(own) and not wrongly)
    if not _loses(own):
        yield f"{who} gets full marks. Add a test that it fails."
    if answer.hint:
        row.hints.count(own.hint == answer.hint)
        if _loses(own) and own.hint != answer.hint:
            got = f"the hint of {own.mistake}" if own.mistake else "no hint"
            prefix = unrecognised(answer)
            why = (n.removeprefix(prefix) for n in assignment.notes if n.startswith(prefix))
            yield f"{who} gets {got}. {next(why, 'It must fail in the same way on every run.')}"


def _hints_elsewhere(answer: SampleAnswer, outcome: _Outcome) -> Iterator[str]:
    for question, _ in outcome:
        if question.mistake and question.name != answer.question:
            yield (
                f"{answer.question}: the mistake {answer.name} also gets the hint of "
                f"{question.mistake} in {question.name}. Make sure that it is true of both."
            )


def _share(question: QuestionResult) -> str:
    return f"{question.score:g} of {question.possible:g} points"
