"""Decides whose work each hand-in is.

Work joins a known student under their LMS id, at a path that was theirs, or on the instructor's
word. An equal name alone never joins two pieces of work.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from autograder.errors import UsageError
from autograder.gradebook.attempts import Attempt, AttemptHistory, Attempts
from autograder.grading.intake.search import HandIn
from autograder.lms.downloads import lms_key
from autograder.model.results import Student
from autograder.submissions.files import encodable

Found = tuple[HandIn, Attempt]
Finder = Callable[[str], AttemptHistory | None]


class Identities:
    """Adds students to `attempts` as it meets them. `results` is the results folder."""

    def __init__(self, attempts: Attempts, results: Path) -> None:
        self.students, self.results = attempts.students, results.resolve()
        self.by_key = {key: each for each in self.students.values() for key in each.keys}
        self.merged = {old.student.id: i for i, h in self.students.items() for old in h.former}
        self.taken = {*self.students, *self.merged}
        # The keys that this run has added.
        self.linked: set[str] = set()

    def owners(self, found: list[Found]) -> list[AttemptHistory]:
        """The student of each hand-in, in the same order."""
        find_plain = _finder([each for each in self.students.values() if not each.student.lms])
        for handin, _ in found:
            if handin.student.lms:
                self._meet_lms_student(handin, find_plain)
        find_in_lms = _finder([each for each in self.students.values() if each.student.lms])
        missing = self._not_at_their_paths(found)
        assigned = {
            (attempt.source, attempt.digest): each
            for each in self.students.values()
            for attempt in each.attempts
            if attempt.assigned
        }
        told = [assigned.get((attempt.source, attempt.digest)) for _, attempt in found]
        unknown = [f for f, by in zip(found, told, strict=True) if not (by or self._known(f[0]))]
        for handin, _ in unknown:
            if owner := find_in_lms(handin.student.id):
                self._link(handin, owner)
        self._follow_moves(unknown, missing)
        strangers: dict[str, list[Found]] = defaultdict(list)
        for handin, attempt in unknown:
            if not self._known(handin):
                strangers[handin.student.id].append((handin, attempt))
        # Reserved first, so that nobody's path takes another student's plain name.
        free = strangers.keys() - self.taken
        self.taken |= free
        for name, group in strangers.items():
            self._add_namesakes(name, group, name in free)
        owners = (by or self._known(handin) for (handin, _), by in zip(found, told, strict=True))
        return list(filter(None, owners))

    def named(self, student_id: str) -> AttemptHistory:
        """The student whom the instructor names, who may be new."""
        if into := self.merged.get(student_id):
            raise UsageError(
                f"{student_id} was merged into {into}. Give that id, or part them again with "
                f"`autograder attempts DIR {into} --split`."
            )
        return _finder(list(self.students.values()))(student_id) or self._add(Student(student_id))

    def _keys(self, handin: HandIn) -> list[str]:
        if handin.student.lms:
            return [lms_key(handin.student)]
        # The second still holds when the course is moved or copied as a whole.
        near = handin.path.anchor == self.results.anchor
        paths = [handin.path, os.path.relpath(handin.path, self.results) if near else handin.path]
        return [os.fsencode(path).decode(errors="backslashreplace") for path in paths]

    def _known(self, handin: HandIn) -> AttemptHistory | None:
        return next((self.by_key[key] for key in self._keys(handin) if key in self.by_key), None)

    def _link(self, handin: HandIn, owner: AttemptHistory) -> None:
        for key in self._keys(handin):
            owner.keys.append(key)
            self.by_key[key] = owner
            self.linked.add(key)

    def _follow_moves(self, unknown: list[Found], missing: dict[str, list[AttemptHistory]]) -> None:
        moved: set[str] = set()
        for is_theirs in (_has_same_files, _has_same_folder):
            for handin, attempt in unknown:
                for owner in (*missing[handin.path.name], *missing[handin.student.id]):
                    taken = attempt.has_work and owner.student.id in moved
                    if taken or self._known(handin) or not is_theirs(owner, attempt):
                        continue
                    if attempt.has_work:
                        moved.add(owner.student.id)
                    if attempt.has_work and _has_work(owner):
                        # Another student's file may come to stand where this one stood.
                        owner.keys = [key for key in owner.keys if key in self.linked]
                    self._link(handin, owner)

    def _add(self, student: Student) -> AttemptHistory:
        self.taken.add(student.id)
        self.students[student.id] = AttemptHistory(student)
        return self.students[student.id]

    def _meet_lms_student(self, handin: HandIn, find_plain: Finder) -> None:
        student = replace(handin.student, late=None, submitted_at="")
        if not (owner := self._known(handin)):
            owner = find_plain(student.id)
            if not owner or owner.student.lms:
                # Someone else may have this number, as in another LMS.
                own_id = lms_key(student) if student.id in self.taken else student.id
                owner = self._add(replace(student, id=own_id))
            self._link(handin, owner)
        is_latest = all(attempt.order <= handin.order for attempt in owner.attempts)
        if is_latest and owner.student.id.casefold() == student.id.casefold():
            owner.student = replace(student, id=owner.student.id)

    def _not_at_their_paths(self, found: list[Found]) -> dict[str, list[AttemptHistory]]:
        """By name, the students with plain files whose notebook is not where it was last found."""
        present = {owner.student.id for handin, _ in found if (owner := self._known(handin))}
        origins = {handin.origin for handin, _ in found}
        missing = defaultdict(list)
        for each in self.students.values():
            left = each.student.id not in present and all(
                attempt.origin in origins or not os.path.exists(attempt.origin)
                for attempt in each.attempts
            )
            # A version 1 folder kept no paths.
            if not each.student.lms and (left or not each.keys or not _has_work(each)):
                missing[plain_name(each.student)].append(each)
        return missing

    def _add_namesakes(self, name: str, group: list[Found], is_free: bool) -> None:
        """Students who share a name are named by as much of their paths as tells them apart."""
        # ann.pdf does not take the name from ann.ipynb.
        with_work = [each for each in group if each[1].has_work] or group
        if is_free and len(with_work) == 1:
            self._link(with_work[0][0], self._add(Student(name)))
            group = [each for each in group if each is not with_work[0]]
        paths = [handin.path for handin, _ in group]
        for depth in range(1, max((len(path.parts) for path in paths), default=0) + 1):
            ids = [encodable("/".join(path.parts[-depth:])) for path in paths]
            distinct = max(Counter(ids).values()) == 1 and self.taken.isdisjoint(ids)
            if distinct and (is_free or depth > 1):
                break
        for index, (handin, attempt) in enumerate(group):
            own_id = ids[index]
            while own_id in self.taken:
                own_id += "+"
            aliases = (name,) if attempt.has_work else ()
            self._link(handin, self._add(Student(own_id, aliases=aliases)))


def plain_name(student: Student) -> str:
    """The name of the file, for a student who is named by its path."""
    return student.aliases[0] if student.aliases and not student.lms else student.id


def _has_work(history: AttemptHistory) -> bool:
    return any(attempt.has_work for attempt in history.attempts)


def _has_same_files(history: AttemptHistory, found: Attempt) -> bool:
    """The file was moved."""
    return any(attempt.digest == found.digest for attempt in history.attempts)


def _has_same_folder(history: AttemptHistory, found: Attempt) -> bool:
    """The file was replaced by one of another kind, as sam.pdf by sam.ipynb."""
    return any(
        os.path.dirname(attempt.source) == os.path.dirname(found.source)
        if attempt.source
        else attempt.origin == found.origin
        for attempt in history.attempts
    )


def _finder(histories: list[AttemptHistory]) -> Finder:
    """Finds a student by id, or by the id without its case where that is one student's."""
    folded = Counter(each.student.id.casefold() for each in histories)
    by_id = {key: each for each in histories if folded[key := each.student.id.casefold()] == 1}
    by_id |= {each.student.id: each for each in histories}
    return lambda student_id: by_id.get(student_id) or by_id.get(student_id.casefold())
