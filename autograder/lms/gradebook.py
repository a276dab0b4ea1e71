"""Gradebooks as each LMS exports them: who is in them, and which columns take points."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from autograder.errors import UsageError
from autograder.lms.canvas import ANONYMOUS
from autograder.lms.matching import Person, match_people
from autograder.lms.sheet import CsvLine, Sheet
from autograder.model.results import Student
from autograder.submissions.files import encodable

MAX_GRADEBOOK_BYTES = 50 << 20
# The header lies within this many cells of the start, below any title.
_HEADER_CELLS = 10_000
NUMBER = re.compile(r"-?\d(?:[\d.,' \u00a0\u202f]*\d)?")
_ID_TITLES = (
    r"(?:sis|integration|student|user) ?(?:user |login )?id|s?id|id number|orgdefinedid"
    r"|user ?name|login|e-?mail.*|student"
)
_NAME_TITLES = r"(?:first|last|full|student|sur)? ?name"
_CANVAS_KEYS = (
    r"student|lastname|firstname|(?:sis user |sis login |integration )?id|root account|section"
)
_GROUP_TITLES = ("group", "gruppe", "groupe", "grupo", "gruppo", "groep")
_NO = ("no", "nein", "non", "não", "nee", "nej", "nei", "nie")
_MOODLE_ID = re.compile(r"([^\W\d][^\d,;|\t]*?) ?(\d+)")
_BLACKBOARD_COLUMN = re.compile(r"(.*?)(?: ?\[[^\[\]:]+: ?([^\[\]]*)\])? ?(?:\|\d+)?", re.DOTALL)
_BRIGHTSPACE_COLUMN = re.compile(
    r"(?is)(.+) points grade ?(?:<(?:.*?max ?points: ?([^\s>]+))?.*>)?"
)


@dataclass(frozen=True)
class GradebookColumn:
    index: int
    # The header without the id and maximum that the LMS adds.
    title: str
    # As it is written; empty if the gradebook does not say.
    maximum: str = ""


@dataclass
class Gradebook:
    sheet: Sheet
    header: CsvLine
    body: list[CsvLine]
    # Empty for a plain list of students.
    lms: str
    people: list[Person] = field(default_factory=list)
    columns: list[GradebookColumn] = field(default_factory=list)
    # The columns that an upload needs beside the grades: those by which the LMS finds a row.
    keys: list[int] = field(default_factory=list)

    @property
    def titles(self) -> list[str]:
        return [tidy(cell) for cell in self.header.cells]

    def find(self, title: str, default: int) -> int:
        return self.titles.index(title) if title in self.titles else default

    def where(self, pattern: str) -> list[int]:
        return [index for index, title in enumerate(self.titles) if re.fullmatch(pattern, title)]


def tidy(title: str) -> str:
    return " ".join(title.replace("_", " ").split()).casefold()


def read_gradebook(path: Path) -> Gradebook:
    if not path.is_file():
        raise UsageError(f"{path} is not a file.")
    if path.stat().st_size > MAX_GRADEBOOK_BYTES:
        raise UsageError(f"{path} is larger than the limit of {MAX_GRADEBOOK_BYTES >> 20} MB.")
    data = path.read_bytes()
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise UsageError(f"{path} is a workbook or a zip. Download or save the gradebook as CSV.")
    try:
        heads = [Sheet.parse(data, delimiter, _HEADER_CELLS) for delimiter in ",;\t|"]
    except UnicodeError as error:
        raise UsageError(f"{path} is damaged, or is not text: {error}") from error
    for lms, is_header, fill in _LAYOUTS:
        for head in heads:
            for at, line in enumerate(head.lines[:50]):
                if is_header([tidy(cell) for cell in line.cells], head.lines[at + 1 : at + 50]):
                    book = _below_header(Sheet.parse(data, head.delimiter), at, path, lms)
                    fill(book)
                    return book
    raise UsageError(
        f"{path} has no header of a gradebook from Canvas (Student, ID), Moodle (the assignment's "
        "grading worksheet: Identifier, Grade), Blackboard (Username) or Brightspace "
        "(OrgDefinedId or Username). Give the file as it was downloaded."
    )


def absent_students(roster: Path, present: Iterable[Student]) -> list[Student]:
    """The people in the gradebook `roster` who match nobody in `present`."""
    book, present = read_gradebook(roster), list(present)
    matches = match_people(book.lms, book.people, present)
    claimed = {person for match in matches for person in match.people}
    if not book.lms:
        # A list of the instructor's own may call a student by another name.
        claimed.update(person for match in matches for person in match.refused)
    if present and not claimed:
        raise nobody_matches(roster, book, present)
    taken = {student.id for student in present}
    absent = {}
    for person in book.people:
        if person not in claimed:
            key, *others = person.ids
            name = f"{key} (roster)" if key in taken else key
            aliases = tuple(each for each in (key, *others) if each != name)
            absent[name] = Student(name, person.name, book.lms, aliases=aliases)
    return list(absent.values())


def nobody_matches(path: Path, book: Gradebook, students: list[Student]) -> UsageError:
    if any(each.lms == "canvas" and each.id.startswith(ANONYMOUS) for each in students):
        return UsageError(
            f"The submissions are anonymous, so no row of {path} can match them, and Canvas takes "
            "no import of grades while an assignment is anonymous. Enter the grades in "
            "SpeedGrader. Or turn off the assignment's anonymous grading, download the submissions "
            "and the gradebook again, and run `autograder grade` on that download."
        )
    theirs = f"ids such as {book.people[0].ids[0]!r}" if book.people else "no students"
    advice = {
        "brightspace": "Export the gradebook with Username, Last Name and First Name.",
        "moodle": "Use the grading worksheet of the same assignment as the download.",
    }.get(book.lms, "Use this course's gradebook, and name plain files by an id that it has.")
    return UsageError(
        f"Nobody in {path} matches a submission: it has {theirs}, and the submissions have ids "
        f"such as {students[0].id!r}. {advice}"
    )


def _below_header(sheet: Sheet, at: int, path: Path, lms: str) -> Gradebook:
    header = sheet.lines[at]
    for number, line in enumerate(sheet.lines[at + 1 :], at + 2):
        if len(line.raw) > len(header.raw) and any(line.cells[len(header.raw) :]):
            raise UsageError(
                f"Row {number} of {path} has more cells than the header, so its columns cannot "
                f"be told apart. Look there for a stray {sheet.delimiter!r} or quotation mark."
            )
    body = [line for line in sheet.lines[at + 1 :] if any(line.cells) and line.raw != header.raw]
    return Gradebook(sheet, header, body, lms)


def _people(book: Gradebook, ids: list[int], names: list[int]) -> list[Person]:
    people = []
    usernames = book.where("username")
    for line in book.body:
        known = [encodable(text) for index in ids if (text := line[index].lstrip("#"))]
        name = encodable(" ".join(line[index] for index in names).strip())
        if known:
            has_username = any(line[index].lstrip("#") for index in usernames)
            people.append(
                Person(tuple(dict.fromkeys(known)), name, line, has_username=has_username)
            )
    return people


def _canvas(book: Gradebook) -> None:
    titles = book.titles
    key = titles.index("id")
    names = [at for at, title in enumerate(titles) if title in ("student", "lastname", "firstname")]
    ids = [key, *(at for at in book.where(_ID_TITLES) if at not in names)]
    # A custom column may have one of these titles, and comes later.
    book.keys = [titles.index(titles[index]) for index in book.where(_CANVAS_KEYS)]
    # "Student, Test" is Canvas's own account for the student view.
    people = _people(book, ids, names)
    book.people = [each for each in people if each.name.replace(",", "") != "Student Test"]
    # The points row has no id, and a label that may be translated.
    unnamed = [line for line in book.body if not any(line[index] for index in ids)]
    labelled = [line for line in unnamed if "points possible" in map(tidy, line.cells)]
    numeric = [line for line in unnamed if any(map(NUMBER.fullmatch, line.cells))]
    points = next(iter(labelled + numeric), CsvLine([], ""))
    for index, title in enumerate(book.header.cells):
        name = re.sub(r" ?\(\d+\)$", "", title)
        if NUMBER.fullmatch(points[index]) or (name != title and not points[index]):
            book.columns.append(GradebookColumn(index, name, points[index]))


def _moodle(book: Gradebook) -> None:
    """The worksheet is in its downloader's language, so columns are also found by position."""
    titles = book.titles
    key = book.find("identifier", 0)
    # Under blind marking there is no name.
    names = book.where("full name") if "identifier" in titles else [key + 1]
    ids = [index for index in book.where(_ID_TITLES) if index != key]
    group = next((at for at, title in enumerate(titles) if title in _GROUP_TITLES), None)
    rows = [(line, found) for line in book.body if (found := _MOODLE_ID.fullmatch(line[key]))]
    lines = [line for line, _ in rows]
    if "grade" in titles:
        grade = titles.index("grade")
        top = book.find("maximum grade", len(titles))
    else:
        top = next((at for at in range(key + 2, len(titles)) if _is_maximum(lines, at)), 0)
        grade = top - 1
    if "scale" not in titles and top:
        maximum = " or ".join(sorted({line[top] for line in lines} - {""}))
        book.columns.append(GradebookColumn(grade, book.header[grade], maximum))
    # Moodle requires "Last modified (grade)", and skips a grade that has changed since then.
    # In other languages too it is the last title that ends in a bracket.
    dates = [at for at in book.where(r".*[)\uff09]") if at > grade]
    book.keys = [key, *names, *(book.where(r"last modified \(grade\)") or dates[-1:])]
    changeable = book.find("grade can be changed", top + 1)
    for line, found in rows:
        book.people.append(
            Person(
                (found[2], *(encodable(line[index]) for index in ids if line[index])),
                encodable("".join(line[index] for index in names)),
                line,
                group=None if group is None else line[group],
                locked=line[changeable].casefold() in _NO,
                blind_name=found[1],
            )
        )


def _is_maximum(lines: list[CsvLine], index: int) -> bool:
    values = {line[index] for line in lines}
    return (
        len(values) == 1
        and bool(NUMBER.fullmatch(values.pop()))
        # A grade that everyone shares stands before the maximum.
        and not NUMBER.fullmatch(lines[0][index + 1])
    )


def _blackboard(book: Gradebook) -> None:
    # Under translated titles the order still holds: last name, first name, username.
    key = book.find("username", 2)
    names = book.where(_NAME_TITLES) or [index for index in (0, 1) if index < key]
    book.keys = [*names, key]
    book.people = _people(book, [key, *book.where(_ID_TITLES)], names)
    for index, title in enumerate(book.header.cells):
        if (found := _BLACKBOARD_COLUMN.fullmatch(title)) and found[1] != title:
            maximum = NUMBER.match(found[2] or "")
            shown_as = re.search(r"(?i)percentage|letter|text|complete", found[2] or "")
            # A calculated column reads "up to 100".
            if (maximum or not found[2]) and not shown_as:
                book.columns.append(GradebookColumn(index, found[1], maximum[0] if maximum else ""))


def _brightspace(book: Gradebook) -> None:
    ids = sorted(book.where(_ID_TITLES), key=lambda index: book.titles[index] != "orgdefinedid")
    book.keys = book.where("orgdefinedid|username|end-of-line indicator")
    # The last column marks the end of a line, whatever its title's language.
    if {line[len(book.titles) - 1] for line in book.body} == {"#"}:
        book.keys.append(len(book.titles) - 1)
    book.people = _people(book, ids, book.where(_NAME_TITLES))
    for index, title in enumerate(book.header.cells):
        if found := _BRIGHTSPACE_COLUMN.fullmatch(title):
            book.columns.append(GradebookColumn(index, found[1], found[2] or ""))


def _plain_list(book: Gradebook) -> None:
    ids = sorted(book.where(_ID_TITLES), key=lambda index: book.titles[index] == "student")
    book.people = _people(book, ids, book.where(_NAME_TITLES))


def _is_canvas(titles: list[str], below: list[CsvLine]) -> bool:
    return "id" in titles and ("student" in titles or "lastname" in titles)


def _is_moodle(titles: list[str], below: list[CsvLine]) -> bool:
    if "identifier" in titles and "grade" in titles:
        return True
    rows = [line for line in below if any(line.cells)]
    labels = {found and found[1] for found in (_MOODLE_ID.fullmatch(line[0]) for line in rows)}
    return (
        sum(map(bool, titles)) >= 6
        and len(labels) == 1
        and None not in labels
        and not _MOODLE_ID.fullmatch(titles[0])
        and any(_is_maximum(rows, index) for index in range(2, len(titles)))
    )


def _is_brightspace(titles: list[str], below: list[CsvLine]) -> bool:
    own = "end-of-line indicator" in titles or any(map(_BRIGHTSPACE_COLUMN.fullmatch, titles))
    return "orgdefinedid" in titles or ("username" in titles and own)


def _is_blackboard(titles: list[str], below: list[CsvLine]) -> bool:
    own = any(re.search(r"(?:\[total pts:.*|\|\d+)$", title) for title in titles[1:])
    return (own or "last name" in titles) if "username" in titles else own and len(titles) > 3


def _is_table(titles: list[str], below: list[CsvLine]) -> bool:
    return len(titles) > 1 and any(re.fullmatch(_ID_TITLES, title) for title in titles)


def _is_list(titles: list[str], below: list[CsvLine]) -> bool:
    return bool(re.fullmatch(r"student|id|user ?name|e-?mail", titles[0]))


# The first that recognises a header reads the file.
_LAYOUTS = (
    ("canvas", _is_canvas, _canvas),
    ("brightspace", _is_brightspace, _brightspace),
    ("blackboard", _is_blackboard, _blackboard),
    ("moodle", _is_moodle, _moodle),
    ("", _is_table, _plain_list),
    ("", _is_list, _plain_list),
)
