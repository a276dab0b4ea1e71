"""Brightspace's bulk download: `USER-FOLDER - NAME - TIME/`, or that and ` - ols.ipynb`."""

import contextlib
import re
from dataclasses import replace
from datetime import datetime

from autograder.lms.uploads import Rule, Upload, fitting
from autograder.model.results import Student
from autograder.submissions.file_tree import Item

_NO_DASH = r"(?:(?!- ).)"
# Some sites put no space between the name and its dash. A time has a year, then a clock.
_PATTERN = re.compile(
    r"(?s)(?P<key>(?P<first>\d+)-(?P<second>\d+) - (?P<name>.+?) ?- "
    rf"(?P<time>{_NO_DASH}*\d{{4}}{_NO_DASH}*? \d\d?(?: ?[:_.h] ?)?\d\d"
    r"(?:\s?[^\W\d]\.? ?[^\W\d]{0,2}\.?)?))(?: - (?P<file>.+))?"
)
# Some sites put an id before the name: `zsample Zoe Sample`, or `N0123 - Zoe Sample`.
_OWN_ID = re.compile(r"[a-z0-9][a-z0-9._@-]*(?= \S+ \S)|\S+(?= - )")


def _read(items: list[Item]) -> list[Upload]:
    named = list(fitting(_PATTERN, items))
    firsts, seconds, names = (
        {parts[key] for parts, _ in named} for key in ("first", "second", "name")
    )
    # The number that everybody shares is the assignment's. Sources disagree on which comes first.
    user = "second" if len(firsts) == 1 < min(len(seconds), len(names)) else "first"
    uploads = []
    for parts, item in named:
        own_id, time = _OWN_ID.match(parts["name"]), _iso_time(parts["time"])
        student = Student(
            parts[user],
            parts["name"],
            "brightspace",
            submitted_at=time or parts["time"],
            aliases=(own_id[0],) if own_id else (),
            feedback_path=f"{parts['key']} - feedback.html",
        )
        uploads.append(Upload(student, item, parts["file"], time))
    # German `Jan` reads as English and `Mai` does not, so order all of a student's or none.
    unordered = {upload.student.id for upload in uploads if not upload.attempt}
    return [replace(each, attempt="") if each.student.id in unordered else each for each in uploads]


def _iso_time(text: str) -> str:
    """Empty for a date in another language."""
    found = re.fullmatch(r"(?i)(.+?),? (\d{1,2})[:_.]?(\d\d)(?:\s?([AP])\.?M\.?)?", text)
    if not found:
        return ""
    day = re.sub(r"(?<=[A-Za-z]{3})[a-z]*\.?|,", "", found[1])
    hour = int(found[2])
    if found[4]:
        hour = hour % 12 + (12 if found[4].upper() == "P" else 0)
    for spelling in ("%b %d %Y", "%d %b %Y", "%Y-%m-%d"):
        with contextlib.suppress(ValueError):
            time = datetime.strptime(day, spelling).replace(hour=hour, minute=int(found[3]))
            return time.isoformat(timespec="minutes")
    return ""


RULE = Rule("brightspace", _read, index="index.html")
