"""Writes the grades for one column of the gradebook that the instructor downloaded."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from autograder.errors import AutograderError, UsageError, require_above_zero
from autograder.gradebook.folder import ResultsFolder
from autograder.gradebook.grades import GradeRow, format_points, grade_rows
from autograder.gradebook.holds import by_cause, held_scores, how_to_settle
from autograder.lms.gradebook import (
    NUMBER,
    Gradebook,
    GradebookColumn,
    nobody_matches,
    read_gradebook,
    tidy,
)
from autograder.lms.matching import Match, Person, match_people, same_name
from autograder.model.messages import listed
from autograder.model.results import Status, Student
from autograder.model.storage import write_atomically
from autograder.submissions.files import encodable

_UPLOAD_DECIMALS = 2
# Any other text, such as EX, Exempt or N/A in whatever language, was set on purpose, and stays.
_NO_GRADE_YET = re.compile(r"-*|(?:needs (?:grading|marking)|in progress).*", re.IGNORECASE)


@dataclass
class Export:
    """What was written. Each list holds one line of text for each student that it concerns."""

    column: str
    possible: float
    # None if the gradebook states no maximum, so that points were written as they are.
    maximum: float | None
    filled: int = 0
    # Students with results but no row of their own.
    unmatched: list[str] = field(default_factory=list)
    # Rows that are left out, so that the LMS keeps what it holds for them.
    unchanged: list[str] = field(default_factory=list)
    # Rows that were filled, but deserve a look.
    to_check: list[str] = field(default_factory=list)


def export(
    results: str | Path,
    gradebook: str | Path,
    column: str,
    out: str | Path,
    *,
    allow_unmarked: bool = False,
    out_of: float | None = None,
) -> Export:
    """Write the rows of `gradebook` that get a grade. `out_of` replaces the column's maximum."""
    require_above_zero(out_of=out_of)
    folder, gradebook, out = ResultsFolder(Path(results)), Path(gradebook), Path(out)
    book = read_gradebook(gradebook)
    if out.is_dir() or (out.exists() and out.samefile(gradebook)):
        raise UsageError(f"--out must name a new file, so that {gradebook} stays as it is.")
    if folder.owns(out):
        raise UsageError(f"{out} is part of the results. Give --out another name.")
    target = _find_column(book, column, gradebook)
    rows = {row.result.student.id: row for row in grade_rows(folder)}
    possible = next((row.possible for row in rows.values() if row.possible), None)
    if not possible:
        raise AutograderError(f"{results} holds no graded work with points to export.")
    report = Export(encodable(book.header[target.index]), possible, out_of or _maximum(target))
    students = [row.result.student for row in rows.values() if row.result.status != Status.MISSING]
    matches = match_people(book.lms, book.people, students)
    if not any(match.people for match in matches):
        raise nobody_matches(gradebook, book, students)
    if not allow_unmarked:
        _require_marks(list(rows.values()), folder.path)

    by_row: dict[Person, list[Match]] = defaultdict(list)
    for match in matches:
        for person in match.people:
            by_row[person].append(match)
    report.unmatched = [
        f"{match.student.label}: {why}" for match in matches if (why := _why_unclear(match, by_row))
    ]
    # Only filled rows are written: uploading others would undo changes made since the download.
    lines = [book.header]
    comma = _uses_decimal_comma(book, target)
    for person in book.people:
        who, old = _label(person), encodable(person.line[target.index])
        if why := _why_unchanged(person, old, by_row, rows):
            report.unchanged.append(f"{who}: {why}")
            continue
        match = by_row[person][0]
        row = rows[match.student.id]
        assert row.total is not None
        points = row.total if report.maximum is None else row.total / possible * report.maximum
        text = _grade_text(points, report.maximum, comma)
        book.sheet.put(person.line, target.index, text)
        lines.append(person.line)
        report.filled += 1
        report.to_check += [f"{who}: {note}" for note in _notes(match, person, row, old, text)]
    write_atomically(out, book.sheet.to_bytes(lines, sorted({*book.keys, target.index})))
    return report


def _find_column(book: Gradebook, wanted: str, path: Path) -> GradebookColumn:
    def header(column: GradebookColumn) -> str:
        return encodable(book.header[column.index])

    def short_header(column: GradebookColumn) -> str:
        return re.sub(r" ?(?:<.*>|\|\d+)$", "", header(column))

    for spelling in (str.strip, tidy):
        for name in (header, lambda column: column.title, short_header):
            found = [each for each in book.columns if spelling(name(each)) == spelling(wanted)]
            if len(found) == 1:
                return found[0]
            if found:
                choices = listed([header(column) for column in found])
                raise UsageError(f"{path} has several columns {wanted!r}. Give one of:{choices}")
    if not book.columns:
        raise UsageError(
            f"{path} has no column that takes points. Give the assignment a grade in points in "
            "the LMS, and download the gradebook (from Moodle, the grading worksheet) again."
        )
    # Not `listed`, which could cut off the column that is wanted.
    choices = "".join(f"\n  {header(column)}" for column in book.columns)
    raise UsageError(f"{path} has no column {wanted!r} that takes points. It has:{choices}")


def _maximum(column: GradebookColumn) -> float | None:
    if not column.maximum:
        return None
    if not NUMBER.fullmatch(column.maximum):
        problem = "which is not one number"
    elif re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", column.maximum):
        problem = "which may be a decimal or thousands"
    elif (maximum := _number(column.maximum)) <= 0:
        problem = "which would make every grade zero"
    else:
        return maximum
    raise UsageError(
        f"The maximum of {column.title!r} is {column.maximum!r}, {problem}. Say with --out-of what "
        "full marks are worth."
    )


def _number(text: str) -> float:
    """The last point or comma is the decimal mark."""
    return float(re.sub(r"[.,](?=.*[.,])|[^\d.,-]", "", text).replace(",", ".").rstrip("."))


def _uses_decimal_comma(book: Gradebook, target: GradebookColumn) -> bool:
    for column in (target, *book.columns):
        for cell in (*(person.line[column.index] for person in book.people), column.maximum):
            if NUMBER.fullmatch(cell) and (mark := re.search(r"([.,])(?!\d{3}$)\d+$", cell)):
                return mark[1] == ","
    return book.sheet.delimiter == ";"


def _grade_text(points: float, maximum: float | None, comma: bool) -> str:
    # Moodle skips a grade above the maximum, so rounding must not lead there.
    over = maximum is not None and points <= maximum < round(points, _UPLOAD_DECIMALS)
    text = str(points) if over else format_points(points, _UPLOAD_DECIMALS)
    return text.replace(".", ",") if comma else text


def _require_marks(rows: list[GradeRow], results: Path) -> None:
    problems = ""
    if waiting := [row for row in rows if row.unmarked]:
        questions = ", ".join(dict.fromkeys(name for row in waiting for name in row.unmarked))
        problems += f"{len(waiting)} of {len(rows)} students have unmarked answers ({questions}). "
    if changed := [row for row in rows if row.changed]:
        lines = [f"{row.result.student.label}: {', '.join(row.changed)}" for row in changed]
        problems += f"These answers or scores have changed since they were marked:{listed(lines)}\n"
    if problems:
        problems += f"Mark them with `autograder mark {results}`. "
    if held := by_cause(held_scores(rows)):
        problems += (
            f"These scores are held for review:{listed([str(group) for group in held])}\n"
            f"{how_to_settle(results)} "
        )
    if problems:
        raise AutograderError(
            f"Nothing was written. {problems}Or give --allow-unmarked to export the totals as they "
            "stand, with unmarked answers as zero."
        )


def _why_unclear(match: Match, by_row: dict[Person, list[Match]]) -> str:
    if not match.people and match.refused:
        return f"not in the gradebook, where that id is in the row of {_label(match.refused[0])}"
    if not match.people:
        return "not in the gradebook"
    if len(match.people) > 1 and not match.by_group:
        return f"could be {' or '.join(map(_label, match.people[:5]))}"
    for person in match.people:
        if rivals := [other for other in by_row[person] if other is not match]:
            return f"{rivals[0].student.label} also fits the row of {_label(person)}"
    return ""


def _why_unchanged(
    person: Person, old: str, by_row: dict[Person, list[Match]], rows: dict[str, GradeRow]
) -> str:
    if not (NUMBER.fullmatch(old) or _NO_GRADE_YET.fullmatch(old)):
        return f"keeps {old!r}"
    if not by_row.get(person):
        return "missing: no submission matches"
    match = by_row[person][0]
    if _why_unclear(match, by_row):
        return "it is unclear whose work belongs here"
    if (status := rows[match.student.id].result.status) != Status.GRADED:
        return status
    return "the grade is locked" if person.locked else ""


def _notes(match: Match, person: Person, row: GradeRow, old: str, new: str) -> list[str]:
    notes = {
        f"handed in as {match.student.name}": (
            match.student.lms == "canvas" and not same_name(match.student, person)
        ),
        f"matched by name to {match.student.id}": match.by_name,
        f"{old} became {new}": NUMBER.fullmatch(old) and _number(old) != _number(new),
        f"unmarked, counted as zero: {', '.join(row.unmarked)}": row.unmarked,
        f"changed since it was marked: {', '.join(row.changed)}": row.changed,
        f"held for review: {' '.join(hold.cause for hold in row.holds)}": row.holds,
        "above the maximum, which the LMS may refuse": (row.total or 0) > (row.possible or 0),
    }
    return [note for note, applies in notes.items() if applies]


def _label(person: Person) -> str:
    return Student(person.ids[0], person.name).label
