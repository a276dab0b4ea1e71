"""Writes a release and its bundle, or says how the release on disk differs."""

import contextlib
import hashlib
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from autograder.authoring.build.pipeline import Assignment
from autograder.authoring.build.release_history import save_history
from autograder.authoring.settings import IGNORED_NAMES
from autograder.authoring.sources import read_folder
from autograder.model.storage import CorruptFileError, from_json, to_json, write_atomically

WRITTEN_VERSION = 1


@dataclass(frozen=True)
class _WrittenFiles:
    """Digests of the files that the last build wrote, which the next may replace."""

    version: int
    digests: frozenset[str]


def differences(assignment: Assignment) -> list[str]:
    """The files in which the release folder differs from what a build would leave."""
    present = read_folder(assignment.source.release)
    present = {name: present[name] for name in present if IGNORED_NAMES.isdisjoint(name.split("/"))}
    # Git may change line ends when it checks files out.
    old, new = (
        {name: data.replace(b"\r\n", b"\n") for name, data in files.items()}
        for files in (present, assignment.release)
    )
    return sorted(name for name in old.keys() | new.keys() if old.get(name) != new.get(name))


def publish(assignment: Assignment) -> list[str]:
    """Writes the release and the bundle, and returns notes."""
    source, release = assignment.source, assignment.release
    digests_file = source.bundle.with_name(f".{source.name}.json")
    ours = _read_digests(digests_file)
    present = read_folder(source.release)
    outdated = [name for name, data in present.items() if release.get(name) != data]
    foreign = [name for name in outdated if _digest(present[name]) not in ours]
    foreign = [name for name in foreign if "__pycache__" not in name]
    notes = []
    if foreign:
        replaced = source.bundle.parent / "replaced"
        replaced.mkdir(parents=True, exist_ok=True)
        kept = Path(tempfile.mkdtemp(prefix=time.strftime(f"{source.name}-%F-"), dir=replaced))
        for name in foreign:
            write_atomically(kept / name, present[name], durable=True)
        listed = ", ".join([*foreign[:5], "..."] if len(foreign) > 5 else foreign)
        notes.append(
            f"The release held files that no build here wrote ({listed}). They are now in "
            f"{kept.relative_to(source.course)}."
        )
    save_history(assignment)
    write_atomically(source.bundle, assignment.bundle.to_zip())
    for name in set(outdated) - release.keys():
        (source.release / name).unlink()
    for folder in sorted(source.release.glob("*/**/"), reverse=True):
        with contextlib.suppress(OSError):
            folder.rmdir()
    for name, data in release.items():
        if present.get(name) != data:
            write_atomically(source.release / name, data)
    digests = sorted(map(_digest, release.values()))
    write_atomically(digests_file, to_json({"version": WRITTEN_VERSION, "digests": digests}))
    return notes


def _read_digests(path: Path) -> frozenset[str]:
    try:
        data = path.read_bytes()
        return from_json(data, _WrittenFiles, version=WRITTEN_VERSION, source=path).digests
    except (OSError, CorruptFileError):
        return frozenset()


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
