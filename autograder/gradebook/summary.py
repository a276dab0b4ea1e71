"""How the class did, and where it went wrong."""

import statistics
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

from autograder.gradebook.folder import Column, ResultsFolder
from autograder.gradebook.grades import GradeRow, is_full
from autograder.model.cell_analysis import analyze
from autograder.model.results import CaseResult, QuestionResult

BANDS = 10


class ClassSummary:
    def __init__(self, rows: list[GradeRow]) -> None:
        self.totals = [row.total for row in rows if row.total is not None]
        self.mean = statistics.fmean(self.totals) if self.totals else None
        self.median = statistics.median(self.totals) if self.totals else None
        self.possible = next((row.possible for row in rows if row.possible is not None), None)
        # Students in each tenth of the possible points.
        self.bands = [0] * BANDS
        for total in self.totals:
            band = int(round(BANDS * total / self.possible, 9)) if self.possible else 0
            self.bands[max(0, min(band, BANDS - 1))] += 1


class QuestionSummary:
    def __init__(self, column: Column, rows: list[GradeRow]) -> None:
        self.column = column
        self.scores = [score for row in rows if (score := row.scores[column.name]) is not None]
        self.mean = statistics.fmean(self.scores) if self.scores else None
        self.full_marks = sum(is_full(score, column.points) for score in self.scores)
        questions = (each for row in rows for each in row.result.grading.questions)
        self.results = [each for each in questions if each.name == column.name]

    def cases(self) -> dict[str, list[CaseResult]]:
        """Every student's result, by the test's name."""
        cases = defaultdict(list)
        for result in self.results:
            for case in result.cases:
                cases[case.name].append(case)
        return cases


@dataclass(frozen=True)
class WrongAnswer:
    """Students who got one question wrong in the same way."""

    example: QuestionResult
    rows: list[GradeRow] = field(default_factory=list)

    @property
    def message(self) -> str:
        failed = [case for case in self.example.cases if not case.passed]
        return min(failed, key=lambda case: case.hidden).message if failed else ""

    def code(self, folder: ResultsFolder) -> str:
        """One student's last cell that defines the question's name, or else precedes its check."""
        name = self.example.name
        cells = folder.submission(self.rows[0].result.student.id).cells
        code = [cell.source for cell in cells if cell.kind == "code"]
        found = [source for source in code if name in analyze(source).definitions] or [
            source for source, following in pairwise(code) if name in analyze(following).checks
        ]
        return found[-1] if found else ""


def wrong_answers(rows: list[GradeRow]) -> list[WrongAnswer]:
    """The most common first."""
    groups: dict[tuple[str, str], WrongAnswer] = {}
    for row in rows:
        for question in row.result.grading.questions:
            if question.attempted and (way := question.mistake or question.fingerprint):
                groups.setdefault((question.name, way), WrongAnswer(question)).rows.append(row)
    return sorted(groups.values(), key=lambda group: -len(group.rows))
