"""Finds a course's source notebooks, and the places of what is built from them."""

import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from autograder.errors import AutograderError, UsageError
from autograder.model.bundle import MANIFEST, Bundle, Manifest
from autograder.model.course import (
    ASSIGNMENTS,
    RELEASES,
    bundle_path,
    notebook_in,
    source_notebooks,
    way_to_course,
)


class BuildError(AutograderError):
    """An assignment cannot be released as it is. Each reason says what to change."""

    def __init__(self, *reasons: str) -> None:
        super().__init__("\n".join(reasons))
        self.reasons = reasons


@dataclass(frozen=True)
class Source:
    course: Path
    notebook: Path

    @property
    def name(self) -> str:
        return self.notebook.stem

    @property
    def folder(self) -> Path:
        return self.notebook.parent

    @property
    def release(self) -> Path:
        return self.course / RELEASES / self.name

    @property
    def bundle(self) -> Path:
        return bundle_path(self.course, self.name)

    def last_built(self, entry: str) -> bytes:
        """An entry of the bundle that the last build wrote; empty if there is none."""
        try:
            with zipfile.ZipFile(self.bundle) as archive:
                return archive.read(entry)
        except (OSError, KeyError, zipfile.BadZipFile, zlib.error):
            return b""

    def last_manifest(self) -> Manifest:
        try:
            return Bundle({MANIFEST: self.last_built(MANIFEST)}).manifest
        except AutograderError:
            return Manifest()


def find_sources(course: str | Path, wanted: Iterable[str | Path] = ()) -> list[Source]:
    """Each of `wanted` is a name, a notebook or its folder. None at all means the whole course."""
    course = Path(course).resolve()
    wanted = [wanted] if isinstance(wanted, str | Path) else wanted
    known = source_notebooks(course)
    paths = [_locate(course, each, known) for each in wanted]
    if not paths:
        folders = sorted(course.glob(f"{ASSIGNMENTS}/[!.]*/"))
        paths = [_locate(course, folder, known) for folder in folders if _notebooks(folder)]
    if not paths:
        raise UsageError(
            f"{course} has no assignments/NAME/NAME.ipynb. {way_to_course(course)} "
            "`autograder init DIR` starts a new course."
        )
    taken = {path.stem: path.resolve() for path in known}
    for path in paths:
        if (course / RELEASES) in path.resolve().parents:
            raise UsageError(f"{path} is a release. Give the source notebook it was built from.")
        if taken.setdefault(path.stem, path.resolve()) != path.resolve():
            raise UsageError(
                f"{path} and {taken[path.stem]} would both be built as {path.stem}. Rename one."
            )
    return [Source(course, path) for path in dict.fromkeys(paths)]


def read_folder(folder: Path) -> dict[str, bytes]:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _notebooks(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*.ipynb"))


def _locate(course: Path, wanted: str | Path, known: list[Path]) -> Path:
    if named := [path for path in known if path.stem == str(wanted)]:
        return named[0]
    path = course / wanted
    if path.is_dir():
        path = path.resolve()
        if not notebook_in(path).is_file():
            found = ", ".join(each.name for each in _notebooks(path)) or "none"
            raise UsageError(
                f"{path} has no {path.name}.ipynb (its notebooks: {found}). Name the source "
                "notebook after its folder, or give its path."
            )
        return notebook_in(path)
    if not path.is_file():
        names = ", ".join(each.stem for each in known) or "none"
        raise UsageError(
            f"{wanted} is neither a file nor one of this course's assignments: {names}."
        )
    if path.suffix != ".ipynb":
        raise UsageError(f"{wanted} is not a Python notebook (.ipynb). For R, use `otter assign`.")
    return path.parent.resolve() / path.name
