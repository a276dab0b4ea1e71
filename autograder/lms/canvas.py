"""Canvas's bulk download."""

import re
from dataclasses import replace

from autograder.classroom.sources import Item
from autograder.lms.uploads import Rule, Upload
from autograder.reading.files import (
    named_as_notebook,
    named_as_scratch,
)


def unnumbered(file: str) -> str:
    """Canvas numbers a file whose name the student has uploaded before: hw-1.ipynb."""
    return re.sub(r"(?:-\d{1,2})+(?=\.\w+$)", "", file)


def _review(uploads: list[Upload], items: list[Item]) -> list[Upload]:
    """Plain names such as hw_1_2_ann.ipynb fit the pattern, and would merge their students."""
    attachments = [(upload.student.id, upload.attempt) for upload in uploads if upload.attempt]
    names = {(upload.student.id, upload.student.name) for upload in uploads}
    if len(set(attachments)) < len(attachments) or len(dict(names)) < len(names):
        return []
    notebooks = [
        u.file for u in uploads if named_as_notebook(u.file) and not named_as_scratch(u.file)
    ]
    if len(names) == 1 and (
        len(set(notebooks)) < len(notebooks) or len(set(map(unnumbered, notebooks))) > 1
    ):
        return []
    return [replace(upload, attempt=upload.attempt.zfill(20)) for upload in uploads]


RULE = Rule(
    "canvas",
    # The name is missing when marking is anonymous. A date, as in otter's exports, is no id.
    r"(?P<key>(?:(?!(?i:late)_anon_|anon_)(?P<name>\S+?)_)?(?P<late>(?i:late)_)?"
    r"(?!20\d\d_\d\d?_)(?P<id>(?(name)[1-9]\d*|anon_[A-Za-z0-9]+))"
    r"(?:_(?P<attempt>[1-9]\d*))?)_(?P<file>(?(attempt).+|(?:text|link)\.html))",
    feedback_path="{key}_feedback.html",
    review=_review,
)
