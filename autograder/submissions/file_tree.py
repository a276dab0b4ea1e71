"""Folders and zips, seen as the same kind of tree and read only on demand."""

import contextlib
import os
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from autograder.errors import Unreadable
from autograder.submissions.archives import ZIP_ERRORS, damaged, is_link, member_name, read_member
from autograder.submissions.files import MAX_FILES, MAX_FOLDER_DEPTH, Allowance, is_junk, shown


@dataclass
class DiskItem:
    name: str
    path: Path
    # The results folder, which is nobody's work.
    ignore: Path | None = None
    # Links are followed only to files below this folder.
    link_root: Path | None = None

    @property
    def is_folder(self) -> bool:
        return os.path.isdir(self.path) and not os.path.islink(self.path)

    @property
    def is_file(self) -> bool:
        if os.path.islink(self.path) and not (
            self.link_root and Path(os.path.realpath(self.path)).is_relative_to(self.link_root)
        ):
            return False
        return os.path.isfile(self.path)

    @property
    def size(self) -> int:
        return self.path.stat().st_size

    def read(self) -> bytes:
        return self.path.read_bytes()

    def children(self) -> list["Item"]:
        names = sorted(name for name in os.listdir(self.path) if not is_junk(name))
        items = (DiskItem(name, self.path / name, self.ignore, self.path) for name in names)
        return [item for item in items if not item._holds_only_results()]

    def _holds_only_results(self) -> bool:
        if not self.is_folder:
            return False
        if self.path == self.ignore or all(
            os.path.exists(self.path / name) for name in ("run.json", "bundle.zip")
        ):
            return True
        return bool(self.ignore and self.ignore.is_relative_to(self.path) and not self.children())


@dataclass
class ZipItem:
    name: str
    path: Path
    archive: zipfile.ZipFile
    member: zipfile.ZipInfo | None = None
    below: dict[str, "ZipItem"] = field(default_factory=dict)

    @classmethod
    def root(cls, name: str, path: Path, archive: zipfile.ZipFile) -> "ZipItem":
        root = cls(name, path, archive)
        for member in archive.infolist():
            inner = member_name(member)
            if is_junk(inner):
                continue
            item = root
            for part in filter(None, inner.split("/", 2 * MAX_FOLDER_DEPTH)):
                if part not in item.below:
                    item.below[part] = cls(part, item.path / part, archive)
                item = item.below[part]
            if item is not root and not inner.endswith("/"):
                item.member = member
        return root

    @property
    def is_folder(self) -> bool:
        return bool(self.below) or self.member is None

    @property
    def is_file(self) -> bool:
        return self.member is not None and not is_link(self.member)

    @property
    def size(self) -> int:
        return self.member.file_size if self.member else 0

    def read(self) -> bytes:
        assert self.member
        try:
            return read_member(self.archive, self.member)
        except ZIP_ERRORS as error:
            raise damaged(self.name, error) from error

    def children(self) -> list["Item"]:
        return [item for _, item in sorted(self.below.items())]


Item = DiskItem | ZipItem


def walk(item: Item, name: str, depth: int = 0) -> Iterator[tuple[str, Item]]:
    """Everything but folders, by path. An empty `name` puts a folder's contents at the top."""
    if not item.is_folder:
        yield name, item
    elif depth < MAX_FOLDER_DEPTH:
        for child in item.children():
            yield from walk(child, f"{name}/{child.name}" if name else child.name, depth + 1)


def unopened(folder: Item, name: str) -> list[str]:
    """The links and special files in a student's folder, which `load` leaves out."""
    # A folder that cannot be listed, or holds too much, is reported by `load`.
    with contextlib.suppress(OSError):
        return [path for path, item in islice(walk(folder, name), MAX_FILES) if not item.is_file]
    return []


def load(parts: list[tuple[str, Item]]) -> dict[str, bytes]:
    """The files of one student's named items. Nothing is read unless all are within the limits."""
    allowance = Allowance()
    files: dict[str, Item] = {}
    special = ""
    try:
        for name, part in parts:
            for path, item in walk(part, name):
                allowance.spend(path, item.size if (is_file := item.is_file) else 0)
                if is_file:
                    files[path] = item
                else:
                    special = path or item.name
        if special and not files:
            raise Unreadable(
                f"{shown(special)} is gone, or is a link or a special file, which is not opened. "
                "Put the notebook itself in its place."
            )
        return {path: item.read() for path, item in files.items()}
    except OSError as error:
        raise Unreadable(
            f"{shown(str(error.filename))} cannot be opened: {error.strerror}. Fix that and grade "
            "again."
        ) from error
