"""Each student's final points, from results and marks, and `grades.csv`."""

import csv
import io
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from autograder.gradebook.folder import ResultsFolder, Run
from autograder.gradebook.mark_status import MarkFinder
from autograder.gradebook.marks import (
    Acceptance,
    Mark,
    Override,
    editing_history,
    marks_lock,
    read_history,
    read_marks,
)
from autograder.model.explain import explain_hold
from autograder.model.results import Hold, Result, Status
from autograder.model.storage import write_atomically

# As in otter's results for Gradescope.
DECIMALS = 5
_BEFORE = ("student", "status")
_AFTER = ("total", "possible", "name", "late", "submitted_at", "unmarked", "reason", "review")


@dataclass(frozen=True)
class GradeRow:
    """Only a `graded` result has numbers. Its total counts what has been marked so far."""

    result: Result
    scores: dict[str, float | None]
    total: float | None = None
    possible: float | None = None
    unmarked: tuple[str, ...] = ()
    # Questions to look at again: the work, score or points under a mark or override changed.
    changed: tuple[str, ...] = ()
    marks: dict[str, Mark] = field(default_factory=dict)
    overrides: dict[str, Override] = field(default_factory=dict)
    # The result's holds that wait for a person, and those that a person has accepted.
    holds: tuple[Hold, ...] = ()
    accepted: tuple[Hold, ...] = ()

    @property
    def review(self) -> str:
        """Why a person must look; empty if nobody need."""
        reasons = [f"Held on {explain_hold(hold)}" for hold in self.holds]
        if self.changed:
            reasons.append(f"Changed since marking: {' '.join(self.changed)}")
        return " ".join(reasons)


def grade_rows(folder: ResultsFolder, results: Iterable[Result] | None = None) -> list[GradeRow]:
    """One row a student, by id. Pass `results` if they are at hand, to save reading them."""
    finder = MarkFinder(read_marks(folder), read_history(folder))
    return rows_of(folder.run(), finder, folder.results() if results is None else results)


def rows_of(run: Run, finder: MarkFinder, results: Iterable[Result]) -> list[GradeRow]:
    rows = (_row(run, finder, result) for result in results)
    return sorted(rows, key=lambda row: row.result.student.id)


def _row(run: Run, finder: MarkFinder, result: Result) -> GradeRow:
    scores: dict[str, float | None] = {column.name: None for column in run.columns}
    if result.status != Status.GRADED:
        return GradeRow(result, scores)
    written = {column.name: column for column in run.columns if column.written}
    autograded = {
        name: score
        for name, score in result.scores.items()
        if name in scores and name not in written
    }
    given, overrides, changed = {}, {}, []
    for column in run.columns:
        name = column.name
        if column.written:
            marked = finder.mark(column, result)
            if marked.mark:
                given[name] = marked.mark
            if marked.earlier:
                changed.append(name)
        elif name in autograded and result.student.id in finder.marks.overrides:
            status = finder.override(column, result)
            if status.override:
                overrides[name], autograded[name] = status.override, status.override.points
            if status.changed:
                changed.append(name)
    unmarked = tuple(name for name in written if name not in given)

    points = autograded | {name: mark.points for name, mark in given.items()}
    scores |= {name: round(value, DECIMALS) for name, value in points.items()}
    earned, possible = _scaled(run, math.fsum(autograded.values()))
    total = round(earned + math.fsum(mark.points for mark in given.values()), DECIMALS)
    possible = round(possible + math.fsum(column.points for column in written.values()), DECIMALS)
    known = finder.marks.accepted_holds.get(result.student.id, [])
    # Overriding every question of a hold settles it too.
    left = [h for h in result.grading.holds if not h.questions or {*h.questions} - overrides.keys()]
    accepted = tuple(hold for hold in left if Acceptance.of(result, hold) in known)
    holds = tuple(hold for hold in left if hold not in accepted)
    return GradeRow(
        result, scores, total, possible, unmarked, tuple(changed), given, overrides, holds, accepted
    )


def _scaled(run: Run, earned: float) -> tuple[float, float]:
    """Autograded points earned and possible, under otter's two settings."""
    possible = math.fsum(column.points for column in run.columns if not column.written)
    share = earned / possible if possible else 0
    if run.score_threshold is not None:
        possible = run.points_possible or possible
        # Rounded, so that floating-point error cannot fail a student who is at the threshold.
        return (possible if round(share, 12) >= run.score_threshold else 0), possible
    if run.points_possible is not None:
        return share * run.points_possible, run.points_possible
    return earned, possible


def is_full(score: float, points: float) -> bool:
    """Allows for the rounding of scores."""
    return score >= points - 1e-5


def write_grades(folder: ResultsFolder, results: Iterable[Result] | None = None) -> list[GradeRow]:
    """Also records the marks that count, as `record_marks` does."""
    with marks_lock(folder):
        run, results = folder.run(), folder.results() if results is None else list(results)
        rows = rows_of(run, _record(folder, run, results), results)
        text = io.StringIO()
        table = csv.writer(text)
        table.writerow([*_BEFORE, *_titles(run), *_AFTER])
        table.writerows(map(_cells, rows))
        write_atomically(folder.grades_path, text.getvalue().encode(errors="replace"))
    return rows


def record_marks(folder: ResultsFolder, run: Run, results: Iterable[Result]) -> None:
    """Call this before results are replaced, so that a change under a mark can be flagged."""
    with marks_lock(folder):
        _record(folder, run, results)


def _record(folder: ResultsFolder, run: Run, results: Iterable[Result]) -> MarkFinder:
    with editing_history(folder) as history:
        finder = MarkFinder(read_marks(folder), history)
        for result in results:
            finder.record(run.columns, result)
    return finder


def _titles(run: Run) -> list[str]:
    """A question named like a fixed column, such as `total`, becomes `total (question)`."""
    fixed = _BEFORE + _AFTER
    return [
        _as_text(f"{column.name} (question)" if column.name in fixed else column.name)
        for column in run.columns
    ]


def _cells(row: GradeRow) -> list[str]:
    student = row.result.student
    return [
        _as_text(student.id),
        row.result.status,
        *map(format_points, [*row.scores.values(), row.total, row.possible]),
        _as_text(student.name),
        {None: "", True: "yes", False: "no"}[student.late],
        _as_text(student.submitted_at),
        _as_text(" ".join(row.unmarked)),
        _as_text(row.result.reason),
        _as_text(row.review),
    ]


# `mark` writes the whole table again after every mark.
@lru_cache(maxsize=4096)
def format_points(points: float | None, decimals: int = DECIMALS) -> str:
    return "" if points is None else f"{points:.{decimals}f}".rstrip("0").rstrip(".")


@lru_cache(maxsize=1 << 14)
def _as_text(text: str) -> str:
    """`text` such that no spreadsheet runs it, even one that splits the line at semicolons."""
    return re.sub(r'(^|;)(?=[ "]*[=+\-@])', r"\1'", re.sub(r"[\s\x00-\x1f]", " ", text))
