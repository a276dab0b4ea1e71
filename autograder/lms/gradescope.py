"""Gradescope's bulk download."""

import re
from dataclasses import replace

from autograder.classroom.sources import Item
from autograder.errors import Unreadable, UsageError
from autograder.lms.uploads import Rule, Upload, with_student
from autograder.reading.files import (
    decode,
)
from autograder.reading.notebooks import unix_lines

METADATA = "submission_metadata.yml"


def _review(uploads: list[Upload], items: list[Item]) -> list[Upload]:
    """Folders are named by number, and the metadata says whose each is."""
    metadata = next((item for item in items if item.name == METADATA), None)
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
                    with_student(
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
        with_student(upload, id=student.aliases[0], aliases=())
        if (student := upload.student).aliases and len(emails[student.id]) > 1
        else upload
        for upload in reviewed
    ]


RULE = Rule(
    "gradescope",
    r"(?P<id>submission_\d+)",
    review=_review,
    index=METADATA,
)
