"""What the class report says: how the class did, where it went wrong, and who needs attention."""

import statistics
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

from autograder.gradebook.folder import Column, ResultsFolder
from autograder.gradebook.grades import GradeRow, is_full
from autograder.model.cell_analysis import analyze
from autograder.model.results import FailureKind, QuestionResult, Status
from autograder.web.templating import STATUS_WORDS, TROUBLE_WORDS

BANDS = 10
MAX_UNRECOGNISED = 12


@dataclass
class CaseSummary:
    name: str
    hidden: bool
    passed: int = 0
    tried: int = 0


@dataclass(frozen=True)
class QuestionSummary:
    column: Column
    # Of the students who have a score.
    scores: list[float]
    # How many have full marks.
    passed: int
    not_attempted: int
    cases: list[CaseSummary]


@dataclass(frozen=True)
class Group:
    """Students who got one question wrong in the same way."""

    example: QuestionResult
    rows: list[GradeRow] = field(default_factory=list)

    @property
    def message(self) -> str:
        failed = [case for case in self.example.cases if not case.passed]
        return min(failed, key=lambda case: case.hidden).message if failed else ""


@dataclass(frozen=True)
class Concern:
    row: GradeRow
    label: str
    detail: str


@dataclass(frozen=True)
class Summary:
    totals: list[float]
    mean: float | None
    median: float | None
    possible: float | None
    # Students in each tenth of the possible points.
    bands: list[int]
    questions: list[QuestionSummary]
    mistakes: list[Group]
    # The largest groups, each with one student's code.
    unrecognised: list[tuple[Group, str]]
    more_unrecognised: int
    concerns: list[Concern]


def summarise(folder: ResultsFolder, rows: list[GradeRow]) -> Summary:
    totals = [row.total for row in rows if row.total is not None]
    possible = next((row.possible for row in rows if row.possible is not None), None)
    bands = [0] * BANDS
    for total in totals:
        band = int(round(BANDS * total / possible, 9)) if possible else 0
        bands[max(0, min(band, BANDS - 1))] += 1
    wrong = _wrong_answers(rows)
    unrecognised = [group for group in wrong if not group.example.mistake]
    return Summary(
        totals=totals,
        mean=statistics.fmean(totals) if totals else None,
        median=statistics.median(totals) if totals else None,
        possible=possible,
        bands=bands,
        questions=[_question(column, rows) for column in folder.run().columns],
        mistakes=[group for group in wrong if group.example.mistake],
        unrecognised=[(group, _code(folder, group)) for group in unrecognised[:MAX_UNRECOGNISED]],
        more_unrecognised=max(0, len(unrecognised) - MAX_UNRECOGNISED),
        concerns=sorted(
            (concern for row in rows for concern in _concerns(row)),
            key=lambda concern: (concern.row.result.status == Status.MISSING, concern.label),
        ),
    )


def _question(column: Column, rows: list[GradeRow]) -> QuestionSummary:
    scores = [score for row in rows if (score := row.scores[column.name]) is not None]
    results = [q for row in rows for q in row.result.grading.questions if q.name == column.name]
    cases: dict[str, CaseSummary] = {}
    for result in results:
        for case in result.cases:
            tally = cases.setdefault(case.name, CaseSummary(case.name, case.hidden))
            tally.passed += case.passed
            tally.tried += 1
    passed = sum(is_full(score, column.points) for score in scores)
    not_attempted = sum(not result.attempted for result in results)
    return QuestionSummary(column, scores, passed, not_attempted, list(cases.values()))


def _wrong_answers(rows: list[GradeRow]) -> list[Group]:
    """Largest group first."""
    groups: dict[tuple[str, str], Group] = {}
    for row in rows:
        for question in row.result.grading.questions:
            if question.attempted and (way := question.mistake or question.fingerprint):
                groups.setdefault((question.name, way), Group(question)).rows.append(row)
    return sorted(groups.values(), key=lambda group: -len(group.rows))


def _code(folder: ResultsFolder, group: Group) -> str:
    """The last cell that defines the question's name, or else the last before its check."""
    name = group.example.name
    cells = folder.submission(group.rows[0].result.student.id).cells
    code = [cell.source for cell in cells if cell.kind == "code"]
    found = [source for source in code if name in analyze(source).definitions] or [
        source for source, following in pairwise(code) if name in analyze(following).checks
    ]
    return found[-1] if found else ""


def _concerns(row: GradeRow) -> list[Concern]:
    result = row.result
    if result.status != Status.GRADED:
        return [Concern(row, STATUS_WORDS[result.status], result.reason)]
    places: dict[FailureKind | None, list[str]] = defaultdict(list)
    for problem in result.grading.problems:
        places[problem.trouble].append(f"cell {problem.cell}")
    for question in result.grading.questions:
        for trouble in {case.trouble for case in question.cases}:
            places[trouble].append(question.name)
    concerns = [
        Concern(row, TROUBLE_WORDS[trouble], f"In {', '.join(where)}.")
        for trouble, where in places.items()
        if trouble and trouble != FailureKind.ERROR
    ]
    questions = result.grading.questions
    if questions and not any(question.attempted for question in questions):
        concerns.append(Concern(row, "nothing attempted", "This may be the wrong file."))
    if row.changed:
        detail = f"Mark {', '.join(row.changed)} again."
        concerns.append(Concern(row, "changed since marking", detail))
    return concerns
