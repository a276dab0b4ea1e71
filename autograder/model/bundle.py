"""An otter autograder zip, with what our `build` adds to it."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from autograder.errors import UsageError
from autograder.model.storage import from_json
from autograder.model.submission import Cell, CellKind

MANIFEST_VERSION = 1
RELEASES_VERSION = 1
MANIFEST = "autograder.json"
CONFIG = "otter_config.json"
RECORDS = "files/refcheck.json"
MAX_UNPACKED_BYTES = 4 << 30


@dataclass(frozen=True)
class WrittenQuestion:
    name: str
    points: float
    prompt: str
    model_answer: str
    # The answer's place in the release: `Manifest.release[start:stop]`.
    start: int
    stop: int


@dataclass(frozen=True)
class Release:
    """One version of the notebook that students receive."""

    cells: tuple[Cell, ...]
    written: tuple[WrittenQuestion, ...]


@dataclass(frozen=True)
class _PackedRelease:
    # Indices into `Releases.cells`.
    cells: tuple[int, ...]
    written: tuple[WrittenQuestion, ...]


@dataclass(frozen=True, kw_only=True)
class Releases:
    """Releases, oldest first. They share most of their cells, so each cell is stored once."""

    version: int = RELEASES_VERSION
    cells: tuple[tuple[CellKind, str], ...] = ()
    releases: tuple[_PackedRelease, ...] = ()

    @classmethod
    def pack(cls, releases: Iterable[Release]) -> "Releases":
        """Keeps only what finding the answers needs, and leaves out repeats."""
        places: dict[tuple[CellKind, str], int] = {}
        packed = dict.fromkeys(
            _PackedRelease(
                tuple(places.setdefault((c.kind, c.source), len(places)) for c in release.cells),
                tuple(replace(each, points=0, model_answer="") for each in release.written),
            )
            for release in releases
        )
        return cls(cells=tuple(places), releases=tuple(packed))

    def unpack(self) -> list[Release]:
        cells = [Cell(*each) for each in self.cells]
        return [Release(tuple(cells[i] for i in r.cells), r.written) for r in self.releases]


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """What otter's own bundle does not say. A bundle from stock otter has the defaults."""

    version: int = MANIFEST_VERSION
    name: str = ""
    # Every question, autograded or written, in the notebook's order.
    order: tuple[str, ...] = ()
    written: tuple[WrittenQuestion, ...] = ()
    # The untouched notebook that students receive.
    release: tuple[Cell, ...] = ()
    # Earlier releases, on which students may have begun.
    earlier: Releases = Releases()
    # Installed modules that the solution and its tests import.
    imports: tuple[str, ...] = ()
    # Coarse upper bounds from the solution's run, from which default limits follow.
    slowest_step_seconds: float | None = None
    total_seconds: float | None = None
    peak_memory_mb: int | None = None
    # Question -> the seconds that each of its tests may take, where the source sets that.
    timeouts: dict[str, float] = field(default_factory=dict)
    # Files under `files/` that only tests may read.
    held_out: tuple[str, ...] = ()

    @property
    def releases(self) -> list[Release]:
        """Oldest first, ending with this one."""
        return [*self.earlier.unpack(), Release(self.release, self.written)]


@dataclass(frozen=True)
class Bundle:
    """The zip's entries by name. `label` names the bundle where it has no name of its own."""

    entries: dict[str, bytes]
    label: str = "assignment"

    @classmethod
    def load(cls, path: Path) -> "Bundle":
        try:
            with zipfile.ZipFile(path) as archive:
                members = [member for member in archive.infolist() if not member.is_dir()]
                if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
                    raise UsageError(f"{path} unpacks to more than {MAX_UNPACKED_BYTES >> 30} GB.")
                entries = {member.filename: archive.read(member) for member in members}
        except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
            raise UsageError(f"{path} cannot be read as a bundle: {error}") from error
        if any(name.startswith("/") or ".." in PurePosixPath(name).parts for name in entries):
            raise UsageError(f"{path} holds a path that leads outside the bundle.")
        if not any(name.startswith("tests/") for name in entries):
            raise UsageError(
                f"{path} is not an otter bundle: it has no tests/ folder. Give the zip that "
                "`autograder build` or `otter assign` wrote."
            )
        # Otter puts the time of the build in the name.
        return cls(entries, path.stem.partition("-autograder_")[0])

    def to_zip(self) -> bytes:
        """The same entries always give the same bytes."""
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, data in sorted(self.entries.items()):
                member = zipfile.ZipInfo(name)
                member.create_system = 3
                member.external_attr = (0o100755 if data.startswith(b"#!") else 0o100644) << 16
                archive.writestr(member, data, zipfile.ZIP_DEFLATED)
        return buffer.getvalue()

    def __reduce__(self) -> tuple[type["Bundle"], tuple[dict[str, bytes], str]]:
        """Pickles leave out the cached properties, which repeat the entries."""
        return Bundle, (self.entries, self.label)

    @cached_property
    def digest(self) -> str:
        return digest_files(self.entries)

    @cached_property
    def config(self) -> dict[str, Any]:
        """The settings of `otter_config.json` that the instructor gave."""
        try:
            return dict(json.loads(self.entries.get(CONFIG, b"{}")))
        except (ValueError, TypeError) as error:
            raise UsageError(f"{CONFIG} in {self.label} is not a JSON object: {error}") from error

    @cached_property
    def manifest(self) -> Manifest:
        if MANIFEST not in self.entries:
            return Manifest()
        source = f"{MANIFEST} in {self.label}"
        return from_json(self.entries[MANIFEST], Manifest, version=MANIFEST_VERSION, source=source)

    @property
    def name(self) -> str:
        return self.manifest.name or self.config.get("assignment_name") or self.label

    @cached_property
    def tests(self) -> dict[str, str]:
        """Test files' text by the name that `grader.check` takes, in otter's order."""
        paths = map(PurePosixPath, sorted(self.entries))
        return {
            path.stem: self.entries[str(path)].decode("utf-8-sig", "replace")
            for path in paths
            if str(path.parent) == "tests" and path.suffix == ".py" and path.stem != "__init__"
        }

    @cached_property
    def support_files(self) -> dict[str, bytes]:
        """What goes beside a submission."""
        held_out = set(self.manifest.held_out)
        return {name: data for name, data in self.files_for_tests.items() if name not in held_out}

    @cached_property
    def files_for_tests(self) -> dict[str, bytes]:
        """What reference checks find in their folder. The records and `refcheck` are not there."""
        return {
            name.removeprefix("files/"): data
            for name, data in self.entries.items()
            if name.startswith("files/")
            and name != RECORDS
            and not name.startswith("files/refcheck/")
        }


def digest_files(files: dict[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name, data in sorted(files.items()):
        digest.update(f"{name!a}:{len(data)}:".encode())
        digest.update(data)
    return digest.hexdigest()
