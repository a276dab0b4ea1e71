"""What the name of one file in a bulk download says."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace

from autograder.classroom.sources import Item
from autograder.reading.files import (
    encodable,
)
from autograder.results import Student


@dataclass(frozen=True)
class Upload:
    """One file or folder of a download, with what its name says."""

    student: Student
    item: Item
    # The student's own name for the file; empty for a folder, or for the LMS's receipt.
    file: str
    # Orders one student's attempts, or in Canvas their files.
    attempt: str = ""


@dataclass(frozen=True)
class Rule:
    lms: str
    # Groups: id, and any of name, late, attempt, file. `key` is what a feedback zip repeats.
    pattern: str
    feedback_path: str = ""
    # Corrects the uploads with what only the whole download shows.
    review: Callable[[list[Upload], list[Item]], list[Upload]] = lambda uploads, items: uploads
    # The LMS's own file beside the submissions.
    index: str = ""

    def read(self, items: list[Item]) -> list[Upload]:
        pattern = re.compile(self.pattern, re.DOTALL)
        matches = ((pattern.fullmatch(normal_name(item.name)), item) for item in items)
        uploads = [self._upload(match.groupdict(""), item) for match, item in matches if match]
        return self.review(uploads, items) if uploads else []

    def _upload(self, said: dict[str, str], item: Item) -> Upload:
        student = Student(
            id=said["id"] or said["name"],
            name=said.get("name", ""),
            lms=self.lms,
            late=bool(said["late"]) if "late" in said else None,
            aliases=(said["other"],) if "other" in said else (),
            feedback_path=self.feedback_path.format_map(said),
        )
        return Upload(student, item, said.get("file", ""), said.get("attempt", ""))


def normal_name(name: str) -> str:
    return unicodedata.normalize("NFC", encodable(name))


def with_student(upload: Upload, **changes: object) -> Upload:
    return replace(upload, student=replace(upload.student, **changes))  # type: ignore[arg-type]
