"""What the name of one file in a bulk download says."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass

from autograder.model.results import Student
from autograder.submissions.file_tree import Item
from autograder.submissions.files import encodable


@dataclass(frozen=True)
class Upload:
    """One file or folder of a download, with what its name says."""

    student: Student
    item: Item
    # The student's own name for the file; empty for a folder, or for the LMS's receipt.
    file: str
    # Sorts one student's uploads by time, across downloads too. Empty if the order is unknown.
    attempt: str = ""


@dataclass(frozen=True)
class Detection:
    """The uploads that an LMS seems to have named, and those of them that may be plain names."""

    uploads: list[Upload]
    doubtful: list[Upload]


@dataclass(frozen=True)
class Rule:
    lms: str
    # Reads every name that fits, given that the download is this LMS's.
    read: Callable[[list[Item]], list[Upload]]
    # Without `--lms`, decides which of those uploads this LMS really named.
    detect: Callable[[list[Upload], list[Item]], Detection] = lambda uploads, items: Detection(
        uploads, under_two_names(uploads)
    )
    # The LMS's own file beside the submissions.
    index: str = ""


def normal_name(name: str) -> str:
    return unicodedata.normalize("NFC", encodable(name))


def fitting(pattern: re.Pattern[str], items: list[Item]) -> Iterator[tuple[dict[str, str], Item]]:
    """The items whose names fit, each with the pattern's groups."""
    for item in items:
        if match := pattern.fullmatch(normal_name(item.name)):
            yield match.groupdict(""), item


def grouped(uploads: Iterable[Upload], key: Callable[[Upload], Hashable]) -> list[list[Upload]]:
    groups = defaultdict(list)
    for upload in uploads:
        groups[key(upload)].append(upload)
    return list(groups.values())


def by_student(uploads: Iterable[Upload]) -> list[list[Upload]]:
    return grouped(uploads, lambda upload: upload.student.id)


def under_two_names(uploads: list[Upload]) -> list[Upload]:
    """The uploads whose id is given to more than one name."""
    return [
        upload
        for own in by_student(uploads)
        if len({each.student.name for each in own}) > 1
        for upload in own
    ]
