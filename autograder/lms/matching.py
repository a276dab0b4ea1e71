"""Which row of a gradebook is a student's. If that is unclear, every possible row is returned."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from autograder.lms.moodle import names_in_download
from autograder.lms.sheet import CsvLine
from autograder.model.results import Student

# Their downloads carry the id that leads their gradebook's rows.
_SAME_ID = ("canvas", "moodle", "blackboard")
# Their downloads carry a number that means nothing to other systems.
_PRIVATE_ID = ("canvas", "moodle", "brightspace")


@dataclass(frozen=True, eq=False)
class Person:
    """One student's row. The first id is the one that the LMS goes by."""

    ids: tuple[str, ...]
    name: str
    line: CsvLine
    # None if the gradebook has no groups.
    group: str | None = None
    locked: bool = False
    has_username: bool = False
    # What Moodle calls everybody under blind marking: "Participant", in the site's language.
    blind_name: str = ""


@dataclass(frozen=True)
class Match:
    student: Student
    people: list[Person]
    by_name: bool = False
    # All of `people` share this work. Otherwise several people are several possibilities.
    by_group: bool = False
    # Rows that have the student's id, but are not known to be theirs.
    refused: list[Person] = field(default_factory=list)


def match_people(lms: str, people: list[Person], students: Iterable[Student]) -> list[Match]:
    return list(map(_Matcher(lms, people).match, students))


class _Matcher:
    def __init__(self, lms: str, people: list[Person]) -> None:
        def index(keys: Callable[[Person], Iterable[object]]) -> dict[object, list[Person]]:
            found = defaultdict(list)
            for person in people:
                for key in set(keys(person)):
                    found[key].append(person)
            return found

        self.lms = lms
        self.by_key = index(lambda person: [_id(person.ids[0])])
        self.by_id = index(lambda person: map(_id, person.ids))
        # A spreadsheet drops an id's leading zeros.
        self.by_number = index(lambda person: (_id(each).lstrip("0") for each in person.ids))
        self.by_name = index(lambda person: [_words(person.name)] if person.name else [])
        self.by_group = index(lambda row: names_in_download(row.group) if row.group else [])

    def match(self, student: Student) -> Match:
        if student.lms == self.lms == "moodle":
            return self._in_moodle(student)
        if student.lms == self.lms in _SAME_ID:
            return Match(student, self.by_key.get(_id(student.id), []))
        ids = [_id(each) for each in (student.id, *student.aliases)]
        refused: list[Person] = []
        for table, keys in ((self.by_id, ids), (self.by_number, [key.lstrip("0") for key in ids])):
            found = [(row, key) for key in keys for row in table.get(key, [])]
            if rows := [row for row, key in found if self._is_theirs(student, row, key)]:
                return Match(student, list(dict.fromkeys(rows)))
            refused += [row for row, _ in found]
        if student.lms == "brightspace":
            return Match(student, self._named_like(student), by_name=True)
        return Match(student, [], refused=refused)

    def _in_moodle(self, student: Student) -> Match:
        if members := self.by_group.get(student.name.strip()):
            # Two groups' names may differ only in what a download leaves out.
            return Match(student, members, by_group=len({row.group for row in members}) == 1)
        rows = self.by_key.get(_id(student.id), [])
        return Match(student, [row for row in rows if _is_participant(student, row)], refused=rows)

    def _is_theirs(self, student: Student, row: Person, key: str) -> bool:
        """Two systems may give one id to different people, so their names must agree."""
        ours, theirs = _words(student.name), _words(row.name)
        private = [student.id] if self.lms and student.lms in _PRIVATE_ID else []
        if student.lms and self.lms in ("canvas", "moodle"):
            private.append(row.ids[0])
        if key.lstrip("0") in map(_id, private):
            return bool(ours and theirs) and same_name(student, row)
        return bool(set(ours) & set(theirs)) or same_name(student, row)

    def _named_like(self, student: Student) -> list[Person]:
        """Brightspace's downloads have a number that no gradebook shows."""
        if rows := self.by_name.get(_words(student.name)):
            return rows
        name = student.name.removeprefix("".join(student.aliases[:1]))
        # A row with another username is a namesake's.
        return [row for row in self.by_name.get(_words(name), []) if not row.has_username]


def same_name(student: Student, person: Person) -> bool:
    """Whether one name has every word of the other, as it does if either is unknown."""
    ours, theirs = _words(student.name), _words(person.name)
    if student.lms == "canvas" and ours:
        # Canvas runs a name's words together.
        return all(word in "".join(ours) for word in theirs)
    return set(ours) <= set(theirs) or set(theirs) <= set(ours)


def _is_participant(student: Student, row: Person) -> bool:
    """Moodle numbers groups apart from participants, so an equal number proves nothing."""
    if _words(student.name) == _words(row.blind_name):
        return True
    if not row.group:
        return same_name(student, row)
    # Before 4.1, a group's work comes once for each member, as "Team 3-Zoe Sample".
    prefixes = tuple(f"{group}-" for group in names_in_download(row.group))
    return student.name.startswith(prefixes) or _words(student.name) == _words(row.name)


def _id(text: str) -> str:
    text = unicodedata.normalize("NFC", text).casefold().strip().lstrip("#")
    # A data frame saves a column of ids with a gap in it as 1001.0.
    return re.sub(r"^(\d+)\.0+$", r"\1", text)


def _words(name: str) -> tuple[str, ...]:
    """Without accents, or the apostrophes and slashes that downloads leave out."""
    letters = unicodedata.normalize("NFKD", name).casefold()
    return tuple(sorted(re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f'\u2019/]", "", letters))))
