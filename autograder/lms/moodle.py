"""Moodle's bulk download: `NAME_ID_assignsubmission_file/`, or that and `_ols.ipynb`."""

import html
import re
from dataclasses import replace

from autograder.lms.uploads import Rule, Upload, by_student, fitting, normal_name
from autograder.model.results import Student
from autograder.submissions.file_tree import Item, ZipItem, walk

# The default group has no id.
_PATTERN = re.compile(
    r"(?s)(?P<key>(?P<name>.+?)(?:_(?P<id>\d*))?)_assignsubmission_[a-z0-9]+(?:_(?P<file>.*))?"
)


def names_in_download(name: str) -> set[str]:
    """How a download spells a person's or group's name. Since 4.1, a group's is HTML first."""
    name = html.unescape(normal_name(name)).replace("_", " ")
    spellings = name, html.escape(name, quote=False)
    return {re.sub(r"[\x00-\x1f\x7f&<>\"`|':\\/]", "", each).strip() for each in spellings}


def _read(items: list[Item]) -> list[Upload]:
    uploads = []
    for parts, item in fitting(_PATTERN, items):
        # Moodle before 4.1 needs the last underscore.
        page = f"{parts['key']}_assignsubmission_file_/feedback.html"
        student = Student(parts["id"] or parts["name"], parts["name"], "moodle", feedback_path=page)
        uploads.append(Upload(student, item, parts["file"]))
    times = {own[0].student.id: _zipped_at(own) for own in by_student(uploads)}
    return [replace(upload, attempt=times[upload.student.id]) for upload in uploads]


def _zipped_at(uploads: list[Upload]) -> str:
    """A zip dates a file by its download since Moodle 4.1, and by its upload before.

    Either orders two downloads. Times on disk do not, since unpacking and copying may set them.
    """
    zipped = (upload.item for upload in uploads if isinstance(upload.item, ZipItem))
    files = (file for item in zipped for _, file in walk(item, ""))
    times = [file.member.date_time for file in files if isinstance(file, ZipItem) and file.member]
    return "{}-{:02}-{:02}T{:02}:{:02}:{:02}".format(*max(times)) if times else ""


RULE = Rule("moodle", _read)
