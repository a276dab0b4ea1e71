"""What the marker works on: the class's answers in piles, kept in step with the folder."""

import hashlib
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from autograder.bundle import WrittenQuestion
from autograder.classroom.folder import ResultsFolder, read_result
from autograder.classroom.grades import DECIMALS, GradeRow, format_points, write_grades
from autograder.classroom.marks import Mark, Marks, editing_marks, marks_path, read_marks
from autograder.classroom.written import UNTOUCHED
from autograder.errors import UsageError
from autograder.results import Result, Status

SETTLED_NS = 2 * 10**9


@dataclass(frozen=True)
class Pile:
    """The students who gave one and the same answer."""

    question: str
    digest: str
    rows: list[GradeRow] = field(default_factory=list)

    @property
    def mark(self) -> Mark | None:
        marks = [row.marks.get(self.question) for row in self.rows]
        return marks[0] if all(marks) else None

    @property
    def changed(self) -> bool:
        return any(self.question in row.changed for row in self.rows)

    @property
    def students(self) -> dict[str, str]:
        return {row.result.student.id: row.result.submission_digest for row in self.rows}


@dataclass(frozen=True)
class Stack:
    """One question's piles: untouched answers first, then an order that says nothing of names."""

    question: WrittenQuestion
    piles: list[Pile]

    @cached_property
    def left(self) -> int:
        return sum(pile.mark is None for pile in self.piles)

    def next_unmarked(self, start: int = 0) -> Pile | None:
        piles = self.piles[start:] + self.piles[:start]
        return next((pile for pile in piles if not pile.mark), None)


class Desk:
    """For one thread at a time. `grade` or a second `mark` may change the folder meanwhile."""

    def __init__(self, folder: ResultsFolder) -> None:
        self.folder = folder
        self._students = folder.result_path("any").parent
        self._results: dict[Path, tuple[object, Result]] = {}
        self._results_stamp: object = None
        self._run_stamp: object = None
        self._stamps: object = None
        self.refresh()

    def refresh(self) -> None:
        """Catch up with the folder, and bring `grades.csv` up to date with it."""
        run_stamp = _stamp(self.folder.run_path)
        if not run_stamp or run_stamp != self._run_stamp:
            self.run, self.bundle = self.folder.run(), self.folder.bundle()
            self._run_stamp = run_stamp
        stamps = run_stamp, _stamp(marks_path(self.folder)), self._students_stamp()
        if stamps == self._stamps:
            return
        self.rows = write_grades(self.folder, self._current_results())
        self.marks = read_marks(self.folder)
        written = {column.name for column in self.run.columns if column.written}
        self.stacks = [self._stack(q) for q in self.bundle.manifest.written if q.name in written]
        self._stamps = stamps

    @contextmanager
    def editing(self) -> Iterator[Marks]:
        with editing_marks(self.folder) as marks:
            yield marks
        self._stamps = None
        self.refresh()

    def _students_stamp(self) -> object:
        """Results are renamed into place, which shows in their folder's time."""
        stamp = _stamp(self._students)
        # Within one tick of a coarse clock, a further change would not show.
        return object() if stamp and abs(time.time_ns() - stamp[1]) < SETTLED_NS else stamp

    def _current_results(self) -> Iterator[Result]:
        """Lazy, so that it runs under the lock and never undoes what `grade` has just written."""
        if (folder_stamp := self._students_stamp()) != self._results_stamp:
            known, results = self._results, {}
            for path in self._students.glob("*.json"):
                if stamp := _stamp(path):
                    unchanged = path in known and known[path][0] == stamp
                    results[path] = known[path] if unchanged else (stamp, read_result(path))
            self._results, self._results_stamp = results, folder_stamp
        yield from (result.as_of(self.run.grader_digest) for _, result in self._results.values())

    def _stack(self, question: WrittenQuestion) -> Stack:
        piles: dict[str, Pile] = {}
        for row in self.rows:
            digest = row.result.answers.get(question.name)
            if digest and row.result.status == Status.GRADED:
                piles.setdefault(digest, Pile(question.name, digest)).rows.append(row)
        order = sorted(piles, key=lambda digest: (digest != UNTOUCHED, digest))
        return Stack(question, [piles[digest] for digest in order])


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


def alias(row: GradeRow) -> str:
    """Stands for a student in addresses, and on pages while names are hidden."""
    return hashlib.sha256(ascii(row.result.student.id).encode()).hexdigest()[:10]


def parse_points(text: str, most: float) -> float:
    try:
        points = float(text.replace(",", "."))
    except ValueError:
        points = math.nan
    if not 0 <= points <= round(most, DECIMALS):
        raise UsageError(f"Give a number of points from 0 to {format_points(most)}.")
    return min(abs(points), most)
