"""Brightspace's bulk download."""

import re
from dataclasses import replace
from datetime import datetime

from autograder.classroom.sources import Item
from autograder.lms.uploads import Rule, Upload, with_student


def _review(uploads: list[Upload], items: list[Item]) -> list[Upload]:
    """One number is the student's and one the assignment's; sources disagree on the order."""
    students = [upload.student for upload in uploads]
    swapped = len({each.id for each in students}) == 1 < len({each.name for each in students})
    reviewed = []
    for upload in uploads:
        student, time = upload.student, _time(upload.attempt)
        # Some sites put the username before the name.
        username = re.match(r"[a-z0-9][a-z0-9._@-]*(?= \S+ \S)", student.name)
        reviewed.append(
            with_student(
                replace(upload, attempt=time),
                id=student.aliases[0] if swapped else student.id,
                aliases=(username[0],) if username else (),
                submitted_at=time or upload.attempt,
            )
        )
    return reviewed


def _time(text: str) -> str:
    """Empty for a date in another language: its attempts are then not told apart."""
    found = re.fullmatch(r"(.+\d{4}),? (\d{1,2})[:_]?(\d\d)(?:\s?([AP]M))?", text, re.IGNORECASE)
    if not found:
        return ""
    day = re.sub(r"(?<=[A-Za-z]{3})[a-z]*\.?|,", "", found[1])
    hour = int(found[2]) % 12 + 12 * (found[4].upper() == "PM") if found[4] else int(found[2])
    for spelling in ("%b %d %Y", "%d %b %Y"):
        try:
            time = datetime.strptime(day, spelling).replace(hour=hour, minute=int(found[3]))
        except ValueError:
            continue
        return time.isoformat(timespec="minutes")
    return ""


RULE = Rule(
    "brightspace",
    r"(?P<key>(?P<id>\d+)-(?P<other>\d+) - (?P<name>.+?) - "
    r"(?P<attempt>(?:(?! - ).)*\d{4}(?:(?! - ).)*))(?: - (?P<file>.+))?",
    feedback_path="{key} - feedback.html",
    review=_review,
    index="index.html",
)
