"""Copies what was handed in into the results folder as attempts, and says what that changes."""

import os
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from autograder.bundle import digest_files
from autograder.classroom.attempts import Attempt, Attempts, History
from autograder.classroom.folder import ResultsFolder
from autograder.classroom.identity import Identities, plain_name
from autograder.classroom.intake import HandIn
from autograder.errors import Unreadable
from autograder.reading.files import encodable, named_as_work, shown
from autograder.results import Student


@dataclass(frozen=True)
class Instructions:
    """What the instructor said about the work under this run's paths."""

    # It is all this student's.
    student: str | None = None
    # Plain files of one name are one student's.
    merge_namesakes: bool = False
    # It counts, although later work has been seen.
    replace: bool = False


def record(
    handins: list[HandIn], attempts: Attempts, folder: ResultsFolder, told: Instructions
) -> tuple[list[str], list[str]]:
    """Adds `handins` to `attempts`. Returns their students' ids, and notes for the instructor."""
    found = [(handin, _copy(handin, folder)) for handin in handins]
    identities, known = Identities(attempts, folder.path), set(attempts.students)
    if told.student:
        owners = [identities.named(told.student)] * len(found)
    else:
        owners = identities.owners(found)
    if told.merge_namesakes:
        owners = _merge_namesakes(attempts, owners)
    arrived: dict[str, list[Attempt]] = defaultdict(list)
    for owner, (_, attempt) in zip(owners, found, strict=True):
        arrived[owner.student.id].append(attempt)

    notes = []
    for student_id, new in sorted(arrived.items()):
        notes += _add(attempts.students[student_id], new, told.replace)
    if notes:
        notes.append(
            f"`autograder attempts {folder.path}` lists attempts and lets you choose another. "
            "`grade --replace` makes the work that you give count."
        )
    notes += _note_namesakes(attempts, arrived.keys() - known, folder.path)
    notes += _drop_deleted(attempts, set(arrived), [attempt for _, attempt in found])
    return sorted(arrived), notes


def _copy(handin: HandIn, folder: ResultsFolder) -> Attempt:
    attempt = Attempt(
        digest="",
        source=encodable(str(handin.path)),
        origin=handin.origin,
        seen_at=datetime.now(UTC).isoformat(timespec="microseconds"),
        order=handin.order,
        late=handin.student.late,
        submitted_at=handin.student.submitted_at,
        feedback_path=handin.student.feedback_path,
    )
    try:
        files = handin.load()
    except Unreadable as error:
        attempt.problem = encodable(str(error))
        attempt.digest = digest_files({"": attempt.problem.encode()})
    else:
        attempt.digest = digest_files(files)
        attempt.files = {encodable(name): folder.store(data) for name, data in files.items()}
        attempt.has_work = any(map(named_as_work, files))
    return attempt


def _add(history: History, arrived: list[Attempt], replace: bool) -> list[str]:
    """Returns a note if any of the student's work is passed over."""
    for attempt in arrived:
        history.forget_failed_copies(attempt.source)
    before = history.counted()
    chosen = any(each.set_aside for each in history.attempts)
    previous = history.number(before) if before else 0
    numbers = {history.number(history.add(attempt)) for attempt in arrived}
    if replace:
        history.use([history.attempts[number - 1] for number in numbers])
    label, counted = shown(history.student.label), history.counted()
    if not counted:
        return [f"{label} has no row, as you set their work aside."]
    passed_over = [
        f"Attempt {number} {_why_not(history.attempts[number - 1], chosen and number == previous)}."
        for number in sorted((numbers | {previous}) - {0, history.number(counted)})
    ]
    if not passed_over:
        return []
    counts = f"attempt {history.number(counted)} counts ({shown(counted.label)})"
    return [" ".join([f"{label}: {counts}.", *passed_over])]


def _why_not(attempt: Attempt, was_chosen: bool) -> str:
    if attempt.set_aside:
        return "is set aside"
    if not attempt.has_work:
        return "holds no notebook and is passed over"
    return "was your choice, but is older" if was_chosen else "is older and is passed over"


def _by_name(attempts: Attempts) -> dict[str, list[str]]:
    """The ids of the students with plain files, by the name of those files."""
    ids = defaultdict(list)
    for student_id, history in attempts.students.items():
        if not history.student.lms:
            ids[plain_name(history.student)].append(student_id)
    return ids


def _merge_namesakes(attempts: Attempts, owners: list[History]) -> list[History]:
    by_name = _by_name(attempts)
    merged: dict[str, History] = {}
    for name in {plain_name(each.student) for each in owners if not each.student.lms}:
        if len(ids := by_name[name]) > 1:
            # An LMS's student may hold the name.
            holder = attempts.students.setdefault(name, History(Student(name)))
            attempts.merge([name, *ids], holder.student)
            merged |= dict.fromkeys([name, *ids], attempts.students[name])
    return [merged.get(each.student.id, each) for each in owners]


def _note_namesakes(attempts: Attempts, new: set[str], results: Path) -> list[str]:
    groups = (
        [i for i in ids if not attempts.students[i].gone] for ids in _by_name(attempts).values()
    )
    notes = [
        f"{' and '.join(map(shown, ids[:5]))}{' and others' if ids[5:] else ''} have the same "
        "file name, and are kept as different students."
        for ids in groups
        if len(ids) > 1 and new.intersection(ids)
    ]
    if notes:
        notes.append(
            "If equal names are the same people, grade again with --merge-namesakes. For one pair, "
            f"run `autograder attempts {results} STUDENT --same-as OTHER`."
        )
    return notes


def _drop_deleted(attempts: Attempts, present: set[str], found: list[Attempt]) -> list[str]:
    """A student loses their row if their plain file was deleted, or their files are another's.

    A download may hold only part of a class, so an LMS's student who is not in it stays.
    """
    origins, sources = {each.origin for each in found}, {each.source for each in found} | {""}
    notes = []
    for student_id, history in attempts.students.items():
        if student_id in present or not history.counted():
            continue
        places = {each.origin or each.source for each in history.attempts}
        if history.student.lms and not all(each.source in sources for each in history.attempts):
            continue
        if places & origins and not any(map(os.path.exists, places - origins)):
            history.gone = True
            notes.append(f"{student_id}'s work is gone, so their row is too. A copy is kept.")
    return notes
