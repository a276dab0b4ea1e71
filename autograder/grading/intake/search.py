"""Finds what was handed in, and under which name, in files, folders and LMS downloads."""

import os
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from autograder.errors import UsageError
from autograder.lms.canvas import unnumbered
from autograder.lms.downloads import LMS_NAMES, lms_key, plain_id, recognise
from autograder.lms.uploads import Rule, Upload
from autograder.model.results import Student
from autograder.submissions.archives import ZIP_ERRORS
from autograder.submissions.file_tree import DiskItem, Item, ZipItem, load, unopened, walk
from autograder.submissions.files import (
    encodable,
    is_junk,
    named_as_archive,
    named_as_notebook,
    named_as_scratch,
    named_as_work,
    shown,
)

_MAX_WRAPPERS = 4
_OTTER_EXPORT_MARK = "__zip_filename__"
_CLASS_NAME = re.compile(r"submissions|students|class|section|hand-?ins", re.IGNORECASE)
_COPY_SUFFIX = re.compile(
    r"(?i)^copy of |(?: ?\(\d+\)|[ _-]+(?:copy ?\d*|final|new|v\d+)|_\d{4}_\d\d_\d\dT[\d_]+)+$"
)


@dataclass(frozen=True)
class HandIn:
    """One attempt's files. A plain file's student has its name as their id, which may be shared."""

    student: Student
    # The resolved PATH under which it was found, and the main file or folder itself.
    origin: str
    path: Path
    parts: list[tuple[str, Item]]
    # Sorts as the LMS's time or order; empty where there is neither.
    order: str = ""

    def load(self) -> dict[str, bytes]:
        """Call this in the process that made the intake, while that is open."""
        return load(self.parts)


@dataclass(frozen=True)
class Intake:
    handins: list[HandIn] = field(default_factory=list)
    # One sentence for each file that is not graded, and each zip that could be read two ways.
    notes: list[str] = field(default_factory=list)
    archives: ExitStack = field(default_factory=ExitStack)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.archives.close()


def find_handins(
    paths: Sequence[Path],
    ignore: Path | None = None,
    assignment: str = "",
    lms: str = "",
    student: str | None = None,
) -> Intake:
    """`ignore` is the results folder. `assignment` helps to tell a student's zip from a class's.

    `lms` names the LMS, or is "none". With `student`, all of `paths` is that student's work.
    """
    if lms not in ("", "none", *LMS_NAMES):
        raise UsageError(f"--lms must be one of {', '.join(LMS_NAMES)}, or none.")
    roots = _roots(paths, ignore and ignore.resolve())
    if student and roots:
        parts: list[tuple[str, Item]] = list(map(_part, roots))
        return Intake([HandIn(Student(student), "", roots[0].path, parts)])
    with ExitStack() as archives:
        search = _Search(archives, assignment, lms)
        loose: list[Item] = [root for root in roots if not search.add_class(root)]
        # Together, since a shell turns `download/*` into one path for each file.
        search.add_listing(loose, origin=None)
        handins, given = search.handins(), ", ".join(map(str, paths))
        if not handins:
            raise UsageError(f"There are no submissions in {given}.")
        if lms in LMS_NAMES and not search.uploads:
            raise UsageError(f"No name in {given} is one that {lms.title()} gives.")
        return Intake(handins, search.notes, archives.pop_all())


def _roots(paths: Sequence[Path], ignore: Path | None) -> list[DiskItem]:
    roots: dict[Path, DiskItem] = {}
    for path in paths:
        if not os.path.exists(path):
            raise UsageError(f"{path} does not exist.")
        resolved = path.resolve()
        if resolved == ignore:
            raise UsageError(f"{path} is also the results folder. Give --out another folder.")
        name = os.path.basename(os.path.abspath(path))
        if len(paths) == 1 or not is_junk(name):
            roots.setdefault(resolved, DiskItem(name, resolved, ignore))
    return list(roots.values())


@dataclass
class _Search:
    archives: ExitStack
    assignment: str
    lms: str
    notes: list[str] = field(default_factory=list)
    plain: dict[Path, HandIn] = field(default_factory=dict)
    # One student's uploads in one download, by student, the download's folder and its origin.
    uploads: dict[tuple[str, Path, str], list[Upload]] = field(
        default_factory=lambda: defaultdict(list)
    )

    def add_class(self, root: DiskItem) -> bool:
        """False if `root` is one student's."""
        top = self._opened(root)
        if not top.is_folder:
            return False
        # Canvas makes no folders, and a course's name can look like one of its files'.
        makers = [each for each in LMS_NAMES if each != "canvas" and self.lms in ("", each)]
        if root.is_folder and any(recognise([root], each) for each in makers):
            return False
        items = inner = top.children()
        for _ in range(_MAX_WRAPPERS):
            if recognise(inner, self.lms):
                self.add_listing(inner, root.path)
                return True
            if len(inner) != 1 or not (wrapper := self._opened(inner[0])).is_folder:
                break
            inner = wrapper.children()
        if isinstance(top, DiskItem):
            self.add_listing(items, root.path)
        elif self._is_zipped_class(top, inner):
            self.add_listing(inner, root.path)
        else:
            top.archive.close()
            return False
        return True

    def add_listing(self, items: list[Item], origin: Path | None) -> None:
        rule: Rule | None
        rule, uploads = recognise(items, self.lms) or (None, [])
        for upload in uploads:
            download = upload.item.path.parent
            self.uploads[lms_key(upload.student), download, _text(origin or download)].append(
                upload
            )
        named = {upload.item.path for upload in uploads}
        for item in items:
            if item.path in named:
                continue
            if rule and item.name == rule.index:
                self._skip(item, f"it is {rule.lms.title()}'s own list of the submissions")
            elif rule and not (item.is_folder or named_as_work(item.name)):
                self._skip(item, f"its name is not one that {rule.lms.title()} gives")
            elif origin and item.name.startswith(".") and not named_as_work(item.name):
                self._skip(item, "it is hidden")
            else:
                student, found_in = Student(plain_id(item)), _text(origin or item.path)
                self.plain.setdefault(
                    item.path, HandIn(student, found_in, item.path, [_part(item)])
                )

    def handins(self) -> list[HandIn]:
        """Plain files come last, so that one which was added to a download is the later work."""
        found = [
            handin
            for (*_, origin), uploads in self.uploads.items()
            for handin in reversed(list(_attempts(uploads, origin)))
        ]
        found += self.plain.values()
        for item in (item for each in found for _, item in each.parts if item.is_folder):
            if paths := unopened(item, item.name):
                more = f", like {len(paths) - 1} more there" if len(paths) > 1 else ""
                self._skip(replace(item, name=paths[0]), f"it is a link or a special file{more}")
        return found

    def _opened(self, item: Item) -> Item:
        """A zip on disk as a folder. One that does not open is left for its student's verdict."""
        if isinstance(item, DiskItem) and item.name.lower().endswith(".zip") and item.is_file:
            try:
                archive = self.archives.enter_context(zipfile.ZipFile(item.path))
            except ZIP_ERRORS:
                return item
            return ZipItem.root(item.name, item.path, archive)
        return item

    def _is_zipped_class(self, top: ZipItem, items: list[Item]) -> bool:
        def holds_work(item: Item) -> bool:
            names = (path for path, _ in walk(item, item.name))
            return any(named_as_notebook(name) or named_as_archive(name) for name in names)

        if _OTTER_EXPORT_MARK in top.archive.namelist():
            return False
        works = [item for item in items if not named_as_scratch(item.name) and holds_work(item)]
        owners = {_COPY_SUFFIX.sub("", plain_id(item)).casefold() for item in works}
        if len(owners) < 2:
            return False
        packed = all(item.is_folder or named_as_archive(item.name) for item in works)
        is_class = bool(_CLASS_NAME.search(top.name)) or (
            self.assignment.casefold() not in owners and (packed or len(owners) > 2)
        )
        self.notes.append(
            f"{shown(top.name)} is read as a class. If it is one student's, give --student ID."
            if is_class
            else f"{shown(top.name)} is read as one student's. If it is a class, unpack it."
        )
        return is_class

    def _skip(self, item: Item, why: str) -> None:
        self.notes.append(f"{shown(item.name)} is not graded: {why}.")


def _text(path: Path) -> str:
    return encodable(str(path))


def _part(item: Item) -> tuple[str, Item]:
    return "" if item.is_folder else item.name, item


def _has_work(upload: Upload) -> bool:
    return any(named_as_work(name) for name, _ in walk(upload.item, upload.file))


def _attempts(uploads: list[Upload], origin: str) -> Iterator[HandIn]:
    """One student's attempts in one download, the latest first."""
    uploads = sorted(uploads, key=lambda upload: upload.attempt)
    while uploads:
        # A later attempt that only adds a comment or a PDF does not replace the notebook.
        last = next(filter(_has_work, reversed(uploads)), uploads[-1])
        parts: dict[str, Item] = {}
        folders: list[tuple[str, Item]] = []
        earlier, order = [], last.attempt
        for upload in reversed(uploads):
            if upload.student.lms == "canvas":
                name = unnumbered(upload.file) if _has_work(upload) else upload.file
                replaced = name in parts
            else:
                name, replaced = upload.file, upload.attempt < last.attempt
            if replaced:
                earlier.append(upload)
            elif upload.item.is_folder:
                folders.append((name, upload.item))
                order = max(order, upload.attempt)
            elif name:
                parts[upload.item.name if name in parts else name] = upload.item
                order = max(order, upload.attempt)
        if len(folders) > 1 and not last.attempt and last.student.lms == "brightspace":
            folders = [(item.name, item) for _, item in folders]
        yield HandIn(last.student, origin, last.item.path, [*folders, *parts.items()], order)
        uploads = earlier[::-1]
