"""The class's written answers, grouped for marking, as the results folder holds them now."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from autograder.errors import UsageError
from autograder.gradebook.folder import Column, ResultsFolder
from autograder.gradebook.grades import DECIMALS, GradeRow, format_points, rows_of
from autograder.gradebook.holds import HeldScore, held_scores
from autograder.gradebook.mark_status import MarkFinder, MarkStatus
from autograder.gradebook.marks import Mark, read_history, read_marks
from autograder.model.bundle import Bundle, WrittenQuestion
from autograder.model.results import Result, Status
from autograder.submissions.written_answers import UNTOUCHED


@dataclass(frozen=True)
class AnswerGroup:
    """The students who gave the same answer to a question."""

    column: Column
    # The question's position among the written ones, from 1.
    number: int
    digest: str
    results: list[Result] = field(default_factory=list)
    statuses: list[MarkStatus] = field(default_factory=list)

    @property
    def marks(self) -> list[Mark]:
        """More than one only if version 1 split this group, and each part was marked."""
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
    """One question's answers: untouched first, then by digest, which gives no name away."""

    number: int
    question: WrittenQuestion
    groups: list[AnswerGroup]

    def left(self, after: str = "") -> list[AnswerGroup]:
        """The unmarked or flagged answers, starting at the digest `after` and wrapping round."""
        start = self.place(after) or 0
        return [group for group in self.groups[start:] + self.groups[:start] if not group.done]

    def place(self, digest: str) -> int | None:
        return next((at for at, group in enumerate(self.groups) if group.digest == digest), None)


class MarkingSession:
    """Made anew for each request, since `grade` or a second `mark` may change the folder."""

    def __init__(self, folder: ResultsFolder) -> None:
        self.folder, self.run = folder, folder.run()
        self.bundle = _bundle(folder, self.run.grader_digest)
        self.results = list(current_results(folder))
        self.finder = MarkFinder(read_marks(folder), read_history(folder))
        self.columns = {column.name: column for column in self.run.columns}
        self.ungraded = sum(result.status == Status.GRADER_ERROR for result in self.results)

    @cached_property
    def queues(self) -> list[QuestionQueue]:
        written = {column.name for column in self.run.columns if column.written}
        questions = [each for each in self.bundle.manifest.written if each.name in written]
        return [self._queue(number, question) for number, question in enumerate(questions, 1)]

    def _queue(self, number: int, question: WrittenQuestion) -> QuestionQueue:
        column = self.columns[question.name]
        groups: dict[str, AnswerGroup] = {}
        # Work that awaits a regrade still has its answers, so marking can go on.
        for result in self.results:
            if digest := result.answers.get(question.name):
                group = groups.setdefault(digest, AnswerGroup(column, number, digest))
                group.results.append(result)
                group.statuses.append(self.finder.mark(column, result))
        order = sorted(groups, key=lambda digest: (digest != UNTOUCHED, digest))
        return QuestionQueue(number, question, [groups[digest] for digest in order])

    def left(self) -> list[AnswerGroup]:
        return [group for queue in self.queues for group in queue.left()]

    @cached_property
    def _rows_with_holds(self) -> list[GradeRow]:
        return rows_of(self.run, self.finder, (each for each in self.results if each.grading.holds))

    @cached_property
    def held(self) -> list[HeldScore]:
        return held_scores(self._rows_with_holds)

    @cached_property
    def accepted(self) -> list[HeldScore]:
        return held_scores(self._rows_with_holds, accepted=True)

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
    """A generator, so that `write_grades` reads under its lock and never writes stale scores."""
    students = os.scandir(folder.students_path) if folder.students_path.exists() else ()
    stamps = []
    for path in (folder.run_path, folder.attempts_path, *students):
        with suppress(FileNotFoundError):
            status = os.stat(path)
            stamps.append((status.st_ino, status.st_mtime_ns, status.st_size))
    yield from _results(folder, tuple(stamps))


@lru_cache(maxsize=1)
def _results(folder: ResultsFolder, stamps: object) -> list[Result]:
    """Cached until a file changes, as reading a large class takes most of a request's time."""
    return folder.results()


@lru_cache(maxsize=1)
def _bundle(folder: ResultsFolder, grader_digest: str) -> Bundle:
    """Cached, as a bundle can hold gigabytes of data and changes only with the digest."""
    return folder.bundle()


def short_digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:10]


def pseudonym(result: Result) -> str:
    """Stands for a student in addresses, and on pages while names are hidden."""
    return short_digest(result.student.id)


def score_key(score: HeldScore) -> str:
    """Stands for a held score in a form, so that only what the page showed can be accepted."""
    return short_digest((score.row.result.student.id, score.acceptance))


def parse_points(text: str, most: float) -> float:
    # `float` alone would also take 1_0 and 1e1.
    is_number = re.fullmatch(r"\d+[.,]?\d*|[.,]\d+", text.strip())
    if not is_number or (points := float(text.replace(",", "."))) > round(most, DECIMALS):
        raise UsageError(f"Give a number of points from 0 to {format_points(most)}.")
    return min(points, most)
