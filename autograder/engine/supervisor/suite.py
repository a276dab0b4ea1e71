"""A bundle's tests, parsed once for all submissions."""

import ast
import contextlib
import inspect
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from autograder.engine.supervisor import reference_tests
from autograder.errors import UsageError
from autograder.model.bundle import RECORDS, Bundle
from autograder.model.cell_analysis import analyze_test_file
from autograder.otter_compat.test_files import ParsedTestFile
from refcheck import records
from refcheck.running import Released

# Methods whose results are final only once matplotlib has drawn the figure.
_DRAWN_STATE = re.compile(r"get_(facecolor|edgecolor|window_extent|tightbbox|position|offset_text)")


@dataclass(frozen=True)
class Test:
    name: str
    hidden: bool
    points: float
    success_message: str
    failure_message: str
    # A doctest's text, or an exception test's function.
    body: str | Callable[..., None]
    parameters: tuple[str, ...]
    # A reference check, which runs in the supervisor. Otter tests run in the student's process.
    is_reference_check: bool
    released: Released = field(default_factory=dict)


@dataclass(frozen=True)
class Question:
    name: str
    # What `grader.check` calls it: its file's name.
    key: str
    possible: float
    tests: tuple[Test, ...]
    # Otter's parsed file, which turns verdicts into a score.
    test_file: ParsedTestFile
    # The file's text without its reference checks, for the student's process.
    student_source: str
    # The same without its hidden tests, for a process whose messages a student will see.
    public_source: str
    records: dict[str, Any]

    @property
    def has_reference_checks(self) -> bool:
        return any(test.is_reference_check for test in self.tests)

    @property
    def names(self) -> frozenset[str]:
        """The student's names that its tests use."""
        return frozenset([*analyze_test_file(self.test_file.source).reads, *self.watched])

    @property
    def watched(self) -> list[str]:
        """The student's names that its reference checks take."""
        return sorted(
            {name for test in self.tests if test.is_reference_check for name in test.parameters}
        )

    def ending_for_otter(self, hidden: bool) -> str:
        """Code for the end of its test file, which holds the hidden tests or not."""
        tests = [t for t in self.tests if t.is_reference_check and (hidden or not t.hidden)]
        released = self.tests[0].released if tests else {}
        return reference_tests.ending_for_otter((test.name for test in tests), released)


class TestSuite:
    def __init__(self, bundle: Bundle, workspace: Path) -> None:
        """The support files are copied under `workspace`, which the caller removes."""
        self.bundle = bundle
        self._folder = workspace / f"support-{bundle.digest[:16]}"
        # Public tests must do without held-out files, as they do for students.
        suffix = "-held-out" if bundle.manifest.held_out else ""
        self._folder_for_hidden = self._folder.with_name(self._folder.name + suffix)
        folders = {
            self._folder: bundle.support_files,
            self._folder_for_hidden: bundle.files_for_tests,
        }
        for folder, files in folders.items():
            folder.mkdir(0o700, parents=True, exist_ok=True)
            for name, data in files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(data)
        try:
            recorded = records.parse(data) if (data := bundle.entries.get(RECORDS, b"")) else {}
        except (records.CheckError, ValueError, KeyError, TypeError) as error:
            raise UsageError(f"{RECORDS} in {bundle.label} is unusable: {error}") from error
        self._with_refcheck = reference_tests.modules_with_refcheck(bundle.files_for_tests)
        self.questions = {key: self._parse(key, recorded) for key in bundle.tests}
        self.watched = sorted({name for each in self.questions.values() for name in each.watched})
        release = reference_tests.Release(bundle.manifest.release if self.watched else ())
        for key, question in self.questions.items():
            released = release.of(key, question.watched, self.watched)
            tests = tuple(replace(test, released=released) for test in question.tests)
            self.questions[key] = replace(question, tests=tests)
        self.needs_drawing = any(map(_DRAWN_STATE.search, bundle.tests.values()))
        cells = (cell for release in bundle.manifest.releases for cell in release.cells)
        self.given = {cell.source.strip() for cell in cells if cell.kind == "code"}
        # The questions' own time limits, by the names that their tests use.
        self.timeouts = {
            each.names: bundle.manifest.timeouts[each.name]
            for each in self.questions.values()
            if each.name in bundle.manifest.timeouts
        }

    @contextlib.contextmanager
    def beside_support_files(self, hidden: bool = False) -> Iterator[None]:
        """Tests that run here read our own copy, which no submission can alter."""
        folder = str(self._folder_for_hidden if hidden else self._folder)
        with contextlib.chdir(folder):
            sys.path.insert(0, folder)
            try:
                yield
            finally:
                sys.path.remove(folder)
                for name in self.bundle.files_for_tests:
                    module = name.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
                    if str(getattr(sys.modules.get(module), "__file__", "")).startswith(folder):
                        del sys.modules[module]

    def _parse(self, key: str, recorded: dict[str, Any]) -> Question:
        source = self.bundle.tests[key].partition(reference_tests.FOR_OTTER)[0]
        path = f"tests/{key}.py"
        try:
            with self.beside_support_files():
                test_file = ParsedTestFile(source, path)
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise UsageError(f"{path} in {self.bundle.label} does not load: {cause}") from error
        tests = tuple(_read_test(case, self._with_refcheck) for case in test_file.test_cases)
        outside = {test.name for test in tests if test.is_reference_check}
        hidden = {test.body.__name__ for test in tests if test.hidden and callable(test.body)}
        return Question(
            test_file.name,
            key,
            round(float(test_file.possible), 9),
            tests,
            test_file,
            _without_bodies(source, outside),
            _without_bodies(source, outside | hidden),
            recorded.get(test_file.name) or {"cases": {}, "mistakes": {}},
        )


def _read_test(case: Any, with_refcheck: set[str]) -> Test:
    function: Any = case.body if callable(case.body) else None
    parameters = tuple(inspect.signature(function).parameters) if function else ()
    is_reference_check = (
        bool(function)
        and "env" not in parameters
        and reference_tests.reaches(function, with_refcheck)
    )
    return Test(
        function.__name__ if is_reference_check else case.name,
        bool(case.hidden),
        case.points,
        case.success_message or "",
        case.failure_message or "",
        case.body,
        parameters,
        is_reference_check,
    )


def _without_bodies(source: str, functions: set[str]) -> str:
    """Empties these functions and keeps every other line in its place."""
    lines = source.split("\n")
    for node in ast.parse(source).body if functions else ():
        if isinstance(node, ast.FunctionDef) and node.name in functions:
            length = (node.end_lineno or node.lineno) - node.lineno
            emptied = [f"def {node.name}(): pass"] + [""] * length
            lines[node.lineno - 1 : node.end_lineno] = emptied
    return "\n".join(lines)
