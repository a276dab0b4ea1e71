"""What the marker works on: the class's answers in piles, as the folder holds them now."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from autograder.errors import UsageError
from autograder.gradebook.folder import Column, ResultsFolder
from autograder.gradebook.grades import DECIMALS, format_points
from autograder.gradebook.mark_status import MarkFinder, MarkStatus
from autograder.gradebook.marks import Mark, read_history, read_marks
from autograder.model.bundle import Bundle, WrittenQuestion
from autograder.model.results import Result, Status
from autograder.submissions.written_answers import UNTOUCHED


@dataclass(frozen=True)
class AnswerGroup:
    """The students who gave one and the same answer."""

    digest: str
    results: list[Result] = field(default_factory=list)
    statuses: list[MarkStatus] = field(default_factory=list)

    @property
    def marks(self) -> list[Mark]:
        """Several only where version 1 took this answer for several."""
        return list({each.key: each.mark for each in self.statuses if each.mark}.values())

    @property
    def flags(self) -> list[tuple[Result, Mark]]:
        """Those whose answer or points changed, each with the mark that they had."""
        pairs = zip(self.results, self.statuses, strict=True)
        return [(result, status.earlier) for result, status in pairs if status.earlier]

    @property
    def done(self) -> bool:
        return all(each.mark and not each.earlier for each in self.statuses)


@dataclass(frozen=True)
class QuestionQueue:
    """One question's piles: untouched answers first, then an order that says nothing of names."""

    number: int
    question: WrittenQuestion
    piles: list[AnswerGroup]

    def left(self, after: str = "") -> list[AnswerGroup]:
        """What is unmarked or flagged, going round from the answer with this digest."""
        start = self.place(after) or 0
        return [pile for pile in self.piles[start:] + self.piles[:start] if not pile.done]

    def place(self, digest: str) -> int | None:
        return next((at for at, pile in enumerate(self.piles) if pile.digest == digest), None)


class MarkingSession:
    """Made anew for each request, since `grade` or a second `mark` may change the folder."""

    def __init__(self, folder: ResultsFolder) -> None:
        self.folder, self.run = folder, folder.run()
        self.bundle = _bundle(folder, self.run.grader_digest)
        self.results = list(current_results(folder))
        self.finder = MarkFinder(read_marks(folder), read_history(folder))
        self.columns = {column.name: column for column in self.run.columns}

    @cached_property
    def stacks(self) -> list[QuestionQueue]:
        written = {column.name for column in self.run.columns if column.written}
        questions = [each for each in self.bundle.manifest.written if each.name in written]
        return [self._stack(number, question) for number, question in enumerate(questions, 1)]

    def _stack(self, number: int, question: WrittenQuestion) -> QuestionQueue:
        piles: dict[str, AnswerGroup] = {}
        # Work that awaits a regrade still has its answers, so marking can go on.
        for result in self.results:
            if digest := result.answers.get(question.name):
                pile = piles.setdefault(digest, AnswerGroup(digest))
                pile.results.append(result)
                pile.statuses.append(self.finder.mark(self.columns[question.name], result))
        order = sorted(piles, key=lambda digest: (digest != UNTOUCHED, digest))
        return QuestionQueue(number, question, [piles[digest] for digest in order])

    @property
    def ungraded(self) -> int:
        return sum(result.status == Status.GRADER_ERROR for result in self.results)

    @cached_property
    def flagged_overrides(self) -> list[tuple[Result, Column]]:
        return [
            (result, column)
            for result in self.results
            if result.student.id in self.finder.marks.overrides
            for column in self.run.columns
            if column.name in result.scores and self.finder.override(column, result).changed
        ]


def current_results(folder: ResultsFolder) -> Iterator[Result]:
    """Lazy, so that `write_grades` reads them under its lock, and never undoes `grade`'s work."""
    students = folder.result_path("any").parent
    paths = [
        folder.run_path,
        folder.attempts_path,
        *(os.scandir(students) if students.exists() else ()),
    ]
    stamps = []
    for path in paths:
        with suppress(FileNotFoundError):
            status = os.stat(path)
            stamps.append((status.st_ino, status.st_mtime_ns, status.st_size))
    yield from _results(folder, tuple(stamps))


@lru_cache(maxsize=1)
def _results(folder: ResultsFolder, stamps: object) -> list[Result]:
    """Reading a large class takes most of the time of a request."""
    return folder.results()


@lru_cache(maxsize=1)
def _bundle(folder: ResultsFolder, grader_digest: str) -> Bundle:
    """A bundle can hold gigabytes of data, and changes only with the digest."""
    return folder.bundle()


def short_digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:10]


def alias(result: Result) -> str:
    """Stands for a student in addresses, and on pages while names are hidden."""
    return short_digest(result.student.id)


def parse_points(text: str, most: float) -> float:
    # `float` alone would also take 1_0 and 1e1.
    is_number = re.fullmatch(r"\d+[.,]?\d*|[.,]\d+", text.strip())
    if not is_number or (points := float(text.replace(",", "."))) > round(most, DECIMALS):
        raise UsageError(f"Give a number of points from 0 to {format_points(most)}.")
    return min(points, most)
