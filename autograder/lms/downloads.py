"""Which LMS a download is from, and how plain files name their students."""

import re

from autograder.classroom.sources import Item
from autograder.lms import blackboard, brightspace, canvas, gradescope, moodle
from autograder.lms.canvas import unnumbered
from autograder.lms.uploads import Rule, Upload, normal_name
from autograder.reading.files import (
    named_as_work,
)

__all__ = ["LMS_NAMES", "Rule", "Upload", "plain_id", "recognise", "unnumbered"]

RULES = (moodle.RULE, blackboard.RULE, brightspace.RULE, gradescope.RULE, canvas.RULE)
LMS_NAMES = tuple(sorted(rule.lms for rule in RULES))
_EXTENSION = re.compile(
    r"(?<=.)\.(?:ipynb(?: ?\(\d+\))?|json|txt|py|zip|tar|tgz|gz|html?|pdf)$", re.IGNORECASE
)


def plain_id(item: Item) -> str:
    """The name without its extensions. A dot inside a name, as in jane.doe.ipynb, stays."""
    name = normal_name(item.name)
    if not item.is_folder and not _EXTENSION.search(name):
        name = re.sub(r"(?<=.)\.(?=\d?[A-Za-z])[A-Za-z0-9]{1,5}$", "", name)
    while _EXTENSION.search(name):
        name = _EXTENSION.sub("", name)
    return name.strip() or normal_name(item.name)


def recognise(items: list[Item], lms: str = "") -> tuple[Rule, list[Upload]] | None:
    """The LMS that named `items`, and what it reads there. `lms` is "none" or one of LMS_NAMES."""
    work = sum(item.is_folder or named_as_work(item.name) for item in items)
    for rule in RULES:
        if lms in ("", rule.lms):
            uploads = rule.read(items)
            if uploads and (lms or 2 * len(uploads) >= work):
                return rule, uploads
    return None
