"""Blackboard's bulk download: `TITLE_USERNAME_attempt_TIME_ols.ipynb`, and a receipt for each."""

import re
from itertools import takewhile

from autograder.errors import Unreadable
from autograder.lms.uploads import Detection, Rule, Upload, fitting, under_two_names
from autograder.model.results import Student
from autograder.submissions.file_tree import Item
from autograder.submissions.files import decode
from autograder.submissions.notebooks import unix_lines

# The key is TITLE_USERNAME. The word `attempt` may be translated.
_PATTERN = re.compile(
    r"(?s)(?P<key>.+?_.+?)_(?P<word>[^\W\d_]+)_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))"
)
_MAX_RECEIPT_BYTES = 1 << 20


def _read(items: list[Item]) -> list[Upload]:
    """Titles and usernames may both hold `_`, so the receipts tell where the title ends."""
    named = list(fitting(_PATTERN, items))
    people: dict[str, tuple[str, str]] = {}
    originals: dict[str, str] = {}
    for parts, item in named:
        receipt = "" if parts["file"] else _text(item)
        who = re.match(r"\s*[^:\n]*: *(.*) \((.+)\) *$", receipt, re.MULTILINE)
        if who and parts["key"].endswith(f"_{who[2]}"):
            people[parts["key"]] = who[2], who[1]
        for original, stored in re.findall(r"(?m)^\t[^:\n]*: (.+)\n\t[^:\n]*: (.+)$", receipt):
            originals[stored] = original
    titles = {key.removesuffix(username) for key, (username, _) in people.items()}
    if not titles:
        words = zip(*(parts["key"].split("_")[:-1] for parts, _ in named), strict=False)
        titles = {"".join(f"{same[0]}_" for same in takewhile(lambda w: len(set(w)) == 1, words))}
    uploads = []
    for parts, item in named:
        key = parts["key"]
        title = max((title for title in titles if key.startswith(title)), key=len, default="")
        username, name = people.get(key, (key.removeprefix(title), ""))
        time = "{}-{}-{}T{}:{}:{}".format(*parts["time"].split("-"))
        student = Student(username, name, "blackboard", submitted_at=time)
        uploads.append(Upload(student, item, originals.get(item.name, parts["file"]), time))
    return uploads


def _text(receipt: Item) -> str:
    if not receipt.is_file or receipt.size > _MAX_RECEIPT_BYTES:
        return ""
    try:
        return unix_lines(decode(receipt.read()))
    except (Unreadable, OSError):
        return ""


def _detect(uploads: list[Upload], items: list[Item]) -> Detection:
    """Another word than `attempt` may be a person's name, so it needs a receipt."""
    named = list(fitting(_PATTERN, items))
    words = {"attempt"} | {parts["word"] for parts, _ in named if not parts["file"]}
    own = _read([item for parts, item in named if parts["word"] in words])
    return Detection(own, under_two_names(own))


RULE = Rule("blackboard", _read, _detect)
