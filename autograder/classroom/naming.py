"""How each LMS names the files in a bulk download, and how plain files name their students."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime

from autograder.classroom.sources import Item
from autograder.errors import Unreadable, UsageError
from autograder.reading.files import (
    decode,
    encodable,
    named_as_notebook,
    named_as_scratch,
    named_as_work,
)
from autograder.reading.notebooks import unix_lines
from autograder.results import Student

GRADESCOPE_METADATA = "submission_metadata.yml"
_EXTENSION = re.compile(
    r"(?<=.)\.(?:ipynb(?: ?\(\d+\))?|json|txt|py|zip|tar|tgz|gz|html?|pdf)$", re.IGNORECASE
)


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
        matches = ((pattern.fullmatch(_text(item.name)), item) for item in items)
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


def plain_id(item: Item) -> str:
    """The name without its extensions. A dot inside a name, as in jane.doe.ipynb, stays."""
    name = _text(item.name)
    if not item.is_folder and not _EXTENSION.search(name):
        name = re.sub(r"(?<=.)\.(?=\d?[A-Za-z])[A-Za-z0-9]{1,5}$", "", name)
    while _EXTENSION.search(name):
        name = _EXTENSION.sub("", name)
    return name.strip() or _text(item.name)


def unnumbered(file: str) -> str:
    """Canvas numbers a file whose name the student has uploaded before: hw-1.ipynb."""
    return re.sub(r"(?:-\d{1,2})+(?=\.\w+$)", "", file)


def _text(name: str) -> str:
    return unicodedata.normalize("NFC", encodable(name))


def _with(upload: Upload, **changes: object) -> Upload:
    return replace(upload, student=replace(upload.student, **changes))  # type: ignore[arg-type]


def _review_canvas(uploads: list[Upload], items: list[Item]) -> list[Upload]:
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


def _review_blackboard(uploads: list[Upload], items: list[Item]) -> list[Upload]:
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
        reviewed.append(_with(upload, id=username, name=name, submitted_at=time))
    return reviewed


def _review_brightspace(uploads: list[Upload], items: list[Item]) -> list[Upload]:
    """One number is the student's and one the assignment's; sources disagree on the order."""
    students = [upload.student for upload in uploads]
    swapped = len({each.id for each in students}) == 1 < len({each.name for each in students})
    reviewed = []
    for upload in uploads:
        student, time = upload.student, _brightspace_time(upload.attempt)
        # Some sites put the username before the name.
        username = re.match(r"[a-z0-9][a-z0-9._@-]*(?= \S+ \S)", student.name)
        reviewed.append(
            _with(
                replace(upload, attempt=time),
                id=student.aliases[0] if swapped else student.id,
                aliases=(username[0],) if username else (),
                submitted_at=time or upload.attempt,
            )
        )
    return reviewed


def _brightspace_time(text: str) -> str:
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


def _review_gradescope(uploads: list[Upload], items: list[Item]) -> list[Upload]:
    """Folders are named by number, and the metadata says whose each is."""
    metadata = next((item for item in items if item.name == GRADESCOPE_METADATA), None)
    if not metadata or not metadata.is_file:
        return []
    import yaml

    # The base loader keeps every value as text, so an id keeps its leading zeros.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    reviewed = []
    try:
        text = re.sub(r"(?m)^\.\.\. *$", "---", unix_lines(decode(metadata.read())))
        records = {
            folder: record
            for document in yaml.load_all(text, loader)
            for folder, record in (document or {}).items()
        }
        if not records:
            raise yaml.YAMLError("It is empty.")
        for upload in uploads:
            record = records.get(upload.item.name) or {}
            time = record.get(":created_at", "").strip()
            for person in record.get(":submitters") or [{}]:
                ids = [person.get(key, "").strip() for key in (":sid", ":email")]
                first, *others = [each for each in ids if each not in ("", "~", "null")] or [
                    upload.item.name
                ]
                reviewed.append(
                    _with(
                        replace(upload, attempt=time),
                        id=first,
                        name=person.get(":name", "").strip(),
                        aliases=tuple(others),
                        submitted_at=re.sub(r"(\S+) ([\d:]+)(?:\.\d+)? ?", r"\1T\2", time),
                    )
                )
    except (yaml.YAMLError, AttributeError, RecursionError, Unreadable) as error:
        raise UsageError(
            f"{metadata.path} cannot be read, so it is unknown whose submissions these are. "
            f"Export them from Gradescope again. ({error})"
        ) from error
    # Two accounts with one student id are still two people.
    emails: dict[str, set[tuple[str, ...]]] = {}
    for upload in reviewed:
        emails.setdefault(upload.student.id, set()).add(upload.student.aliases)
    return [
        _with(upload, id=student.aliases[0], aliases=())
        if (student := upload.student).aliases and len(emails[student.id]) > 1
        else upload
        for upload in reviewed
    ]


RULES = (
    Rule(
        "moodle",
        r"(?P<key>(?P<name>.+?)(?:_(?P<id>\d*))?)_assignsubmission_[a-z]+(?:_(?P<file>.*))?",
        feedback_path="{key}_assignsubmission_file/feedback.html",
    ),
    Rule(
        "blackboard",
        r"(?P<id>.+?_.+?)_[^\W\d_]+_(?P<attempt>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))",
        review=_review_blackboard,
    ),
    Rule(
        "brightspace",
        r"(?P<key>(?P<id>\d+)-(?P<other>\d+) - (?P<name>.+?) - "
        r"(?P<attempt>(?:(?! - ).)*\d{4}(?:(?! - ).)*))(?: - (?P<file>.+))?",
        feedback_path="{key} - feedback.html",
        review=_review_brightspace,
        index="index.html",
    ),
    Rule(
        "gradescope",
        r"(?P<id>submission_\d+)",
        review=_review_gradescope,
        index=GRADESCOPE_METADATA,
    ),
    Rule(
        "canvas",
        # The name is missing when marking is anonymous. A date, as in otter's exports, is no id.
        r"(?P<key>(?:(?!(?i:late)_anon_|anon_)(?P<name>\S+?)_)?(?P<late>(?i:late)_)?"
        r"(?!20\d\d_\d\d?_)(?P<id>(?(name)[1-9]\d*|anon_[A-Za-z0-9]+))"
        r"(?:_(?P<attempt>[1-9]\d*))?)_(?P<file>(?(attempt).+|(?:text|link)\.html))",
        feedback_path="{key}_feedback.html",
        review=_review_canvas,
    ),
)


def recognise(items: list[Item]) -> tuple[Rule, list[Upload]] | None:
    """The rule that names at least half of the work among `items`, and what it reads there."""
    work = sum(item.is_folder or named_as_work(item.name) for item in items)
    for rule in RULES:
        uploads = rule.read(items)
        if uploads and 2 * len(uploads) >= work:
            return rule, uploads
    return None
