"""Finds who handed in what, in files, folders and LMS downloads."""

import os
import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from autograder.classroom.sources import DiskItem, Item, ZipItem, load, unopened, walk
from autograder.errors import UsageError
from autograder.lms.downloads import Rule, Upload, plain_id, recognise, unnumbered
from autograder.reading.archives import ZIP_ERRORS
from autograder.reading.files import (
    encodable,
    is_junk,
    named_as_archive,
    named_as_notebook,
    named_as_scratch,
    named_as_work,
    shown,
)
from autograder.results import Student

_MAX_WRAPPERS = 4
_OTTER_EXPORT_MARK = "__zip_filename__"
_CLASS_NAME = re.compile(r"submissions|students|class|section|hand-?ins", re.IGNORECASE)
_COPY_SUFFIX = re.compile(
    r"(?i)^copy of |(?: ?\(\d+\)|[ _-]+(?:copy ?\d*|final|new|v\d+)|_\d{4}_\d\d_\d\dT[\d_]+)+$"
)


@dataclass(frozen=True)
class HandIn:
    student: Student
    # The resolved PATH under which it was found.
    origin: str
    parts: list[tuple[str, Item]]

    def load(self) -> dict[str, bytes]:
        """Call this in the process that made the intake, while that is open."""
        return load(self.parts)


@dataclass(frozen=True)
class Intake:
    handins: list[HandIn] = field(default_factory=list)
    # One sentence for each file or earlier attempt that is not graded.
    skipped: list[str] = field(default_factory=list)
    archives: ExitStack = field(default_factory=ExitStack)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.archives.close()


def find_handins(paths: Sequence[Path], ignore: Path | None = None, assignment: str = "") -> Intake:
    """`ignore` is the results folder. `assignment` helps to tell a student's zip from a class's."""
    with ExitStack() as archives:
        search = _Search(archives, assignment)
        loose: list[Item] = []
        for root in _roots(paths, ignore and ignore.resolve()):
            if not search.add_class(root):
                loose.append(root)
        # Together, since a shell turns `download/*` into one path for each file.
        search.add_listing(loose, origin=None)
        handins = search.handins()
        if not handins:
            raise UsageError(f"There are no submissions in {', '.join(map(str, paths))}.")
        return Intake(handins, search.skipped, archives.pop_all())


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
    skipped: list[str] = field(default_factory=list)
    plain: dict[Path, HandIn] = field(default_factory=dict)
    # (LMS, id) -> origin -> uploads
    uploads: dict[tuple[str, str], dict[Path, list[tuple[Upload, Path]]]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(list))
    )

    def add_class(self, root: DiskItem) -> bool:
        """False if `root` is one student's."""
        top = self._opened(root)
        if not top.is_folder:
            return False
        # Canvas makes no folders, and a course's name can look like one of its files'.
        if root.is_folder and (named := recognise([root])) and named[0].lms != "canvas":
            return False
        items = inner = top.children()
        for _ in range(_MAX_WRAPPERS):
            if recognise(inner):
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
        rule, uploads = recognise(items) or (None, [])
        for upload in uploads:
            downloads = self.uploads[upload.student.lms, upload.student.id]
            downloads[upload.item.path.parent].append((upload, origin or upload.item.path))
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
                parts = [("" if item.is_folder else item.name, item)]
                handin = HandIn(Student(plain_id(item)), _origin(origin or item.path), parts)
                self.plain.setdefault(item.path, handin)

    def handins(self) -> list[HandIn]:
        found = [self._latest(list(downloads.values())) for downloads in self.uploads.values()]
        found = sorted(_distinct([*found, *self.plain.values()]), key=lambda each: each.student.id)
        for item in (item for each in found for _, item in each.parts if item.is_folder):
            if paths := unopened(item, item.name):
                more = f", like {len(paths) - 1} more there" * (len(paths) > 1)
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
        if _CLASS_NAME.search(top.name) and len(owners) > 1:
            return True
        packed = all(item.is_folder or named_as_archive(item.name) for item in works)
        return self.assignment.casefold() not in owners and len(owners) > (1 if packed else 2)

    def _latest(self, downloads: list[list[tuple[Upload, Path]]]) -> HandIn:
        """One student's current work. Of two downloads, the later-named wins a tie."""
        current = max(reversed(downloads), key=lambda each: max(u.attempt for u, _ in each))
        for download in downloads:
            if download is not current:
                for upload, _ in download:
                    self._skip(upload.item, "another download has this student's latest work")
        uploads = sorted((upload for upload, _ in current), key=lambda upload: upload.attempt)
        # A later attempt that only adds a comment or a PDF does not replace the notebook.
        last = next(filter(_has_work, reversed(uploads)), uploads[-1])
        parts: dict[str, Item] = {}
        folders: list[tuple[str, Item]] = []
        for upload in reversed(uploads):
            if upload.student.lms == "canvas":
                name = unnumbered(upload.file) if _has_work(upload) else upload.file
                replaced = name in parts
            else:
                name, replaced = upload.file, upload.attempt < last.attempt
            if replaced:
                self._skip(upload.item, f"{shown(last.student.id)} has a later attempt")
            elif upload.item.is_folder:
                folders.append((name, upload.item))
            elif name:
                parts[upload.item.name if name in parts else name] = upload.item
        if len(folders) > 1 and not last.attempt and last.student.lms == "brightspace":
            folders = [(item.name, item) for _, item in folders]
        return HandIn(last.student, _origin(current[0][1]), [*folders, *parts.items()])

    def _skip(self, item: Item, why: str) -> None:
        self.skipped.append(f"{shown(item.name)} is not graded: {why}.")


def _origin(path: Path) -> str:
    return encodable(str(path))


def _has_work(upload: Upload) -> bool:
    return any(named_as_work(name) for name, _ in walk(upload.item, upload.file))


def _distinct(handins: list[HandIn]) -> list[HandIn]:
    """Students who share an id are named by as much of their paths as tells them apart."""
    groups = defaultdict(list)
    for handin in handins:
        groups[handin.student.id].append(handin)
    taken = set(groups)
    named = []
    for shared, group in groups.items():
        # ann.pdf does not take its name from ann.ipynb, nor a stray file from an LMS's student.
        owners = [each for each in group if each.student.lms] or [
            each
            for each in group
            if (item := each.parts[0][1]).is_folder or named_as_work(item.name)
        ]
        aliases: tuple[str, ...] = (shared,)
        if len(group) == 1 or len(owners) == 1:
            owner = (owners or group)[0]
            named.append(owner)
            group, aliases = [each for each in group if each is not owner], ()
        paths = [each.parts[0][1].path if each.parts else Path(each.origin) for each in group]
        for depth in range(1, max((len(path.parts) for path in paths), default=0) + 1):
            ids = [encodable("/".join(path.parts[-depth:])) for path in paths]
            if max(Counter(ids).values()) == 1 and taken.isdisjoint(ids):
                break
        for index, each in enumerate(group):
            student = replace(each.student, id=ids[index], aliases=each.student.aliases + aliases)
            named.append(replace(each, student=student))
            taken.add(ids[index])
    return named
