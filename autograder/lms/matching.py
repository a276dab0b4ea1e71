"""Which row of a gradebook is a student's. In doubt every possible row is returned."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from autograder.lms.sheet import Line
from autograder.results import Student

# Their downloads carry the id that leads their gradebook's rows.
_SAME_ID = ("canvas", "moodle", "blackboard")


@dataclass(frozen=True, eq=False)
class Person:
    """One student's row. The first id is the one that the LMS goes by."""

    ids: tuple[str, ...]
    name: str
    line: Line
    # None if the gradebook has no groups.
    group: str | None = None
    locked: bool = False


@dataclass(frozen=True)
class Match:
    student: Student
    people: list[Person]
    by_name: bool = False
    # All of `people` share this work. Otherwise several people are several possibilities.
    by_group: bool = False


def match_people(lms: str, people: list[Person], students: Iterable[Student]) -> list[Match]:
    def index(keys: Callable[[Person], Iterable[object]]) -> dict[object, list[Person]]:
        found = defaultdict(list)
        for person in people:
            for key in set(keys(person)):
                found[key].append(person)
        return found

    by_key = index(lambda person: [_id(person.ids[0])])
    by_id = index(lambda person: map(_id, person.ids))
    # A spreadsheet drops an id's leading zeros.
    by_number = index(lambda person: (_id(each).lstrip("0") for each in person.ids))
    by_name = index(lambda person: [_words(person.name)] if person.name else [])
    by_group = index(lambda person: [_words(person.group)] if person.group else [])

    def match(student: Student) -> Match:
        if student.lms == lms in _SAME_ID:
            # A Moodle group's number is no participant's, even where the two are equal.
            rows = by_key.get(_id(student.id), [])
            rows = [row for row in rows if row.group is None or _same_name(student, row)]
            if members := by_group.get(_words(student.name)):
                return Match(student, members, by_group=True)
            return Match(student, rows)
        ids = [_id(each) for each in (student.id, *student.aliases)]
        for table, keys in ((by_id, ids), (by_number, [each.lstrip("0") for each in ids])):
            rows = [row for key in keys for row in table.get(key, [])]
            # Two systems may give one number to different people.
            if rows := [row for row in dict.fromkeys(rows) if _same_name(student, row)]:
                return Match(student, rows)
        if student.lms == "brightspace":
            # Its downloads have an internal number that no gradebook shows.
            name = student.name.removeprefix("".join(student.aliases[:1]))
            rows = by_name.get(_words(student.name)) or by_name.get(_words(name), [])
            return Match(student, rows, by_name=True)
        return Match(student, [])

    return list(map(match, students))


def _id(text: str) -> str:
    text = unicodedata.normalize("NFC", text).casefold().strip().lstrip("#")
    # A data frame saves a column of ids with a gap in it as 1001.0.
    return re.sub(r"^(\d+)\.0+$", r"\1", text)


def _words(name: str) -> tuple[str, ...]:
    letters = unicodedata.normalize("NFKD", name).casefold()
    return tuple(sorted(re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f]", "", letters))))


def _same_name(student: Student, person: Person) -> bool:
    """Whether the names, where both are known, have a word in common."""
    ours, theirs = _words(student.name), _words(person.name)
    if not ours or not theirs or set(ours) & (set(theirs) | set(_words(person.line[0]))):
        return True
    # Canvas runs a name's words together.
    return student.lms == "canvas" and all(word in ours[0] for word in theirs)
