"""Gradescope's export: folders named by number, and a file that says whose each is."""

import re
from dataclasses import replace
from datetime import UTC, datetime

from autograder.errors import Unreadable, UsageError
from autograder.lms.uploads import Rule, Upload, by_student
from autograder.model.results import Student
from autograder.submissions.file_tree import Item
from autograder.submissions.files import decode
from autograder.submissions.notebooks import unix_lines

_METADATA = "submission_metadata.yml"


def _read(items: list[Item]) -> list[Upload]:
    folders = [item for item in items if re.fullmatch(r"submission_\d+", item.name)]
    metadata = next((item for item in items if item.name == _METADATA), None)
    if not folders or not metadata or not metadata.is_file:
        return []
    import yaml

    # The base loader keeps every value as text, so an id keeps its leading zeros.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    uploads = []
    try:
        text = re.sub(r"(?m)^\.\.\. *$", "---", unix_lines(decode(metadata.read())))
        records = {
            folder: record
            for document in yaml.load_all(text, loader)
            for folder, record in (document or {}).items()
        }
        if not records:
            raise yaml.YAMLError("It is empty.")
        for folder in folders:
            record = records.get(folder.name) or {}
            created = record.get(":created_at", "").strip()
            time = re.sub(r"(\S+) ([\d:]+)(?:\.\d+)? ?", r"\1T\2", created)
            for person in record.get(":submitters") or [{}]:
                given = (person.get(key, "").strip() for key in (":sid", ":email"))
                ids = [each for each in given if each not in ("", "~", "null")] or [folder.name]
                name = person.get(":name", "").strip()
                student = Student(
                    ids[0], name, "gradescope", submitted_at=time, aliases=tuple(ids[1:])
                )
                uploads.append(Upload(student, folder, "", in_utc(time)))
    except (yaml.YAMLError, AttributeError, RecursionError, Unreadable) as error:
        raise UsageError(
            f"{metadata.path} cannot be read, so it is unknown whose submissions these are. "
            f"Export them from Gradescope again. ({error})"
        ) from error
    return [upload for own in by_student(uploads) for upload in _by_email_if_shared(own)]


def _by_email_if_shared(uploads: list[Upload]) -> list[Upload]:
    """Two accounts with one student id are still two people."""
    if len({upload.student.aliases for upload in uploads}) == 1:
        return uploads
    return [
        replace(upload, student=replace(student, id=student.aliases[0], aliases=()))
        if (student := upload.student).aliases
        else upload
        for upload in uploads
    ]


def in_utc(time: str) -> str:
    try:
        return datetime.fromisoformat(time).astimezone(UTC).isoformat()
    except (ValueError, OverflowError):
        return ""


RULE = Rule("gradescope", _read, index=_METADATA)
