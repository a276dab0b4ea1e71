"""The results folder: everything that `report`, `mark` and `export` need."""

import contextlib
import hashlib
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, cast

from filelock import FileLock

from autograder.errors import UsageError
from autograder.gradebook.attempts import Attempt, Attempts
from autograder.model.bundle import Bundle
from autograder.model.results import Result
from autograder.model.storage import CorruptFileError, from_json, to_json, write_atomically
from autograder.model.submission import Cell, Submission

_OWN_NAMES = re.compile(
    r"grades\.csv|(run|marks|mark_history|attempts)\.json|bundle\.zip"
    r"|students|work|outputs|removed",
    re.IGNORECASE,
)
_REMAKE = "Run `autograder grade` again to mend it."

T = TypeVar("T")


@dataclass(frozen=True)
class Column:
    name: str
    points: float
    written: bool = False


@dataclass(frozen=True, kw_only=True)
class Run:
    """The assignment and settings of the latest `grade` into this folder."""

    version: int = 2
    assignment: str
    columns: tuple[Column, ...]
    # Otter's settings of the same names, which apply to the autograded points.
    points_possible: float | None = None
    score_threshold: float | None = None
    timeout: float | None = None
    confined: bool = True
    # The modules that the fork server imported.
    imports: tuple[str, ...] = ()
    grader_digest: str = ""


@dataclass(frozen=True, kw_only=True)
class _WorkFiles:
    """The part of `_Work` that is quick to read."""

    version: int = 1
    # Path -> digest under files/, since a whole class often hands in the same data.
    files: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class _Work(_WorkFiles):
    name: str
    cells: tuple[Cell, ...]


def file_stem(student_id: str) -> str:
    """A name that is safe in paths and links, and distinct even where case is ignored."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,79}", student_id):
        return student_id
    readable = re.sub(r"[^A-Za-z0-9_-]+", "_", student_id)[:60].strip("_-")
    return f"{readable}~{hashlib.sha256(ascii(student_id).encode()).hexdigest()[:10]}"


class ResultsFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.grades_path = path / "grades.csv"
        self.run_path = path / "run.json"
        self.attempts_path = path / "attempts.json"
        self.marks_path = path / "marks.json"
        self.mark_history_path = path / "mark_history.json"
        self.students_path = path / "students"
        self._bundle_path = path / "bundle.zip"

    def result_path(self, student_id: str) -> Path:
        return self.students_path / f"{file_stem(student_id)}.json"

    def _result_paths(self) -> list[Path]:
        return sorted(self.students_path.glob("*.json"))

    def _work_path(self, student_id: str) -> Path:
        return self.path / "work" / f"{file_stem(student_id)}.json"

    def _file_path(self, digest: str) -> Path:
        return self.path / "work" / "files" / digest

    def owns(self, path: Path) -> bool:
        """Whether writing to `path` would damage these results."""
        path, top = path.resolve(), self.path.resolve()
        return top in path.parents and bool(_OWN_NAMES.fullmatch(path.relative_to(top).parts[0]))

    def run(self) -> Run:
        if self.run_path.is_file():
            return read_stored(self.run_path, Run)
        near = [
            *self.path.parent.glob("run.json"),
            *self.path.glob("*/run.json"),
            Path("results", self.path.name, "run.json"),
        ]
        meant = " or ".join(sorted({str(path.parent) for path in near if path.is_file()}))
        advice = f"Did you mean {meant}?" if meant else "Run `autograder grade` first."
        raise UsageError(f"{self.path} holds no results. {advice}")

    def intact_run(self) -> Run | None:
        with contextlib.suppress(UsageError, CorruptFileError):
            return self.run()
        return None

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Makes a second `grade` on this folder wait until the first has finished."""
        taken = [part for part in ("students", "work", "bundle.zip") if (self.path / part).exists()]
        if taken and not (self.path / ".grade.lock").exists() and not self.run_path.exists():
            raise UsageError(f"{self.path} has its own {taken[0]}. Give --out another folder.")
        self.path.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path / ".grade.lock"):
            for part in ("students", "work", "work/files"):
                for draft in (self.path / part).glob(".*.tmp"):
                    draft.unlink()
            yield

    def has_bundle(self) -> bool:
        return zipfile.is_zipfile(self._bundle_path)

    def bundle(self) -> Bundle:
        if not self.has_bundle():
            raise CorruptFileError(f"{self._bundle_path} is damaged or gone. {_REMAKE}")
        return Bundle(Bundle.load(self._bundle_path).entries, self.run().assignment)

    def save_run(self, run: Run, bundle: Bundle) -> None:
        write_atomically(self._bundle_path, bundle.to_zip())
        write_atomically(self.run_path, to_json(run))

    def attempts(self) -> Attempts | None:
        """None for a folder of version 1, until it is next graded."""
        path = self.attempts_path
        advice = "Mend it or restore a backup. Without it, only the counted attempts are kept."
        return read_stored(path, Attempts, advice) if path.exists() else None

    def save_attempts(self, attempts: Attempts) -> None:
        write_atomically(self.attempts_path, to_json(attempts), durable=True)

    def results(self) -> list[Result]:
        """One for each row, by id. Work that is still to be graded has no score."""
        digest, attempts = self.run().grader_digest, self.attempts()
        results = [read_stored(path, Result) for path in self._result_paths()]
        if attempts:
            results = attempts.results(results)
        return sorted((each.as_of(digest) for each in results), key=lambda each: each.student.id)

    def intact_results(self) -> Iterator[Result]:
        """A power cut can leave a result empty; `grade` then makes it again."""
        for path in self._result_paths():
            with contextlib.suppress(CorruptFileError):
                yield read_stored(path, Result)

    def has_submission(self, student_id: str) -> bool:
        with contextlib.suppress(CorruptFileError):
            work = read_stored(self._work_path(student_id), _WorkFiles)
            return all(self._file_path(digest).is_file() for digest in work.files.values())
        return False

    def submission(self, student_id: str) -> Submission:
        """The cells and files that were graded."""
        return self._submission_in(self._work_path(student_id))

    def _submission_in(self, path: Path) -> Submission:
        work = read_stored(path, _Work)
        return Submission(work.cells, self._load_files(work.files), work.name)

    def store_submission(self, student_id: str) -> str:
        """Keeps a copy of the graded cells and files, and returns its key."""
        return self.store(self._work_path(student_id).read_bytes())

    def work_of(self, attempt: Attempt) -> dict[str, bytes] | Submission:
        if attempt.cells:
            return self._submission_in(self._file_path(attempt.cells))
        if attempt.has_work and not attempt.files:
            raise CorruptFileError("No copy of this work was kept.")
        return self._load_files(attempt.files)

    def save_submission(self, student_id: str, submission: Submission | None) -> None:
        """Call this before `save_result`, so that a result on disk always has its work."""
        if submission is None:
            self._work_path(student_id).unlink(missing_ok=True)
            return
        digests = {name: self.store(data) for name, data in submission.files.items()}
        work = _Work(name=submission.name, cells=submission.cells, files=digests)
        write_atomically(self._work_path(student_id), to_json(work))

    def save_result(self, result: Result) -> None:
        write_atomically(self.result_path(result.student.id), to_json(result))

    def remove_result(self, student_id: str) -> None:
        (self.path / "removed").mkdir(exist_ok=True)
        path = self.result_path(student_id)
        path.replace(self.path / "removed" / path.name)

    def store(self, data: bytes) -> str:
        """Keeps one copy of `data`, and returns its key."""
        path = self._file_path(hashlib.sha256(data).hexdigest())
        # A power cut can leave a copy empty.
        if not path.exists() or path.stat().st_size != len(data):
            write_atomically(path, data)
        return path.name

    def _load_files(self, keys: dict[str, str]) -> dict[str, bytes]:
        files = {}
        for name, key in keys.items():
            path = self._file_path(key)
            if not path.exists() or hashlib.sha256(data := path.read_bytes()).hexdigest() != key:
                raise CorruptFileError(f"{path} is damaged or gone. {_REMAKE}")
            files[name] = data
        return files


def read_stored(path: Path, kind: type[T], advice: str = _REMAKE) -> T:
    """`kind` is a dataclass whose `version` field defaults to the newest known format."""
    try:
        return from_json(path.read_bytes(), kind, version=cast(Any, kind).version, source=path)
    except FileNotFoundError as error:
        raise CorruptFileError(f"{path} is gone. {advice}") from error
    except CorruptFileError as error:
        raise CorruptFileError(f"{error}. {advice}") from error
