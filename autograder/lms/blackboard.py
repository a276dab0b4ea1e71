"""Blackboard's bulk download."""

import re
from dataclasses import replace

from autograder.classroom.sources import Item
from autograder.errors import Unreadable
from autograder.lms.uploads import Rule, Upload, with_student
from autograder.reading.files import (
    decode,
)
from autograder.reading.notebooks import unix_lines


def _review(uploads: list[Upload], items: list[Item]) -> list[Upload]:
    """The pattern's id is `title_username`. Both may hold `_`, so the receipts part them."""
    people: dict[str, tuple[str, str]] = {}
    originals: dict[str, str] = {}
    for upload in uploads:
        if not upload.file and upload.item.is_file and upload.item.size < 1 << 20:
            try:
                receipt = unix_lines(decode(upload.item.read()))
            except (Unreadable, OSError):
                continue
            who = re.match(r"\s*[^:\n]*: *(.*) \((.+)\) *$", receipt, re.MULTILINE)
            if who and upload.student.id.endswith(f"_{who[2]}"):
                people[upload.student.id] = who[2], who[1]
            for original, stored in re.findall(r"(?m)^\t[^:\n]*: (.+)\n\t[^:\n]*: (.+)$", receipt):
                originals[stored] = original
    titles = {key.removesuffix(username) for key, (username, _) in people.items()}
    if not titles:
        titles = {min((u.student.id.rpartition("_")[0] + "_" for u in uploads), key=len)}
    reviewed = []
    for upload in uploads:
        key = upload.student.id
        title = max((title for title in titles if key.startswith(title)), key=len, default="")
        username, name = people.get(key, (key.removeprefix(title), ""))
        time = "{}-{}-{}T{}:{}:{}".format(*upload.attempt.split("-"))
        upload = replace(upload, file=originals.get(upload.item.name, upload.file))
        reviewed.append(with_student(upload, id=username, name=name, submitted_at=time))
    return reviewed


RULE = Rule(
    "blackboard",
    r"(?P<id>.+?_.+?)_[^\W\d_]+_(?P<attempt>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))",
    review=_review,
)
