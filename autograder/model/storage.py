"""Files that are written whole or not at all, and say which format they are in."""

import os
import uuid
from pathlib import Path
from typing import TypeVar

import msgspec

from autograder.errors import AutograderError

T = TypeVar("T")


class CorruptFileError(AutograderError):
    """A stored file does not hold what its format promises."""


class _Versioned(msgspec.Struct):
    version: int


def write_atomically(path: Path, data: bytes, *, durable: bool = False) -> None:
    """`durable` also survives a power cut, for work that cannot be computed again."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        if draft.exists():
            draft.unlink()


def to_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=1) + b"\n"


def from_json(data: bytes, kind: type[T], *, version: int, source: object) -> T:
    """Decode a stored `kind`, whose newest known format is `version`."""
    try:
        if msgspec.json.decode(data, type=_Versioned).version > version:
            raise AutograderError(
                f"{source} was written by a newer autograder. Upgrade autograder to open it."
            )
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise CorruptFileError(f"{source} is damaged: {error}") from error
