"""One run of a question's tests, compared with what was recorded from the solution.

The records file, `refcheck.json`, lies beside this package:

    {"version": 2, "questions": {QUESTION: {
        "cases": {TEST: [{"arguments": PLAIN, "expected": PLAIN, "live": [KEY, ...]}, ...]},
        "results": {TEST: ["None from f()", "an object from m.fit()", ...]},
        "mistakes": {NAME: {"hint": TEXT, "any_cause": BOOL, "varies": [TEST, ...], "failures": {
            TEST: {"step": N, "seen": PLAIN, "outputs": {KEY: PLAIN}}}}}}}}

In a bundle, a mistake's `public` is its record for the release, and a question's `watched` says
that its ordinary tests report their values.
"""

import json
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn

from .comparing.differences import Tolerance
from .hints.evidence import Evidence, Output, recognise
from .history import History
from .otter_internals import hint_after_last_test

VERSION = 2
MAX_OUTPUTS = 8
# Among a test's results, "a file from out.txt" says that it checks a call that writes out.txt.
WRITTEN_FILE = "a file"
# The key of the output that differed from the solution's.
COMPARED = "="
PATH = Path(__file__).resolve().parent.parent / "refcheck.json"


class CheckError(Exception):
    """The check itself is at fault, not the student."""


@dataclass(frozen=True)
class Failure:
    step: int
    # What tells this failure from others: the value, the error or the unmet expectation.
    seen: Any
    message: str
    # Holds nothing of the case or of the student's text, so a hidden case may show it.
    general: str
    tolerance: Tolerance = field(default_factory=Tolerance)
    blank: bool = False


@dataclass
class Trial:
    """One run of a question's tests. With `recording`, the solution's outputs fill `records`."""

    records: dict[str, Any] = field(default_factory=lambda: {"cases": {}, "mistakes": {}})
    recording: bool = False
    # Every test so far; None for one that has not failed.
    failures: dict[str, Failure | None] = field(default_factory=dict)
    # Each test's latest outputs, by the step or the variable that gave them.
    outputs: dict[str, dict[str, Output]] = field(default_factory=dict)
    # The rest is filled while recording. The answers that gave something other than None:
    gave_values: set[str] = field(default_factory=set)
    # The test that compared a table without `ordered`, by the answer's name and its rows.
    order_not_chosen: dict[tuple[str, int], str] = field(default_factory=dict)
    # By length, the answers that gave an unlabelled "array" or a "table" of one column.
    single_columns: dict[int, set[tuple[str, str]]] = field(default_factory=dict)
    # The test that ignored an integer index, by the answer's name and the part of its result.
    unnamed_indexes: dict[tuple[str, Any], str] = field(default_factory=dict)
    # By test and answer, the decimal places of floats that were compared with no tolerance given.
    decimal_places: dict[tuple[str, str], int] = field(default_factory=dict)

    def evidence(self, verdicts: Mapping[str, bool]) -> dict[str, Evidence]:
        """By failed test. `verdicts` says whether each passed, as not all fail in a check."""
        failed = {}
        for test in (test for test, passed in verdicts.items() if not passed):
            failure, outputs = self.failures.get(test), self.outputs.get(test, {})
            if not failure:
                failed[test] = Evidence(0, "failed", outputs)
            elif "value" in failure.seen:
                latest = outputs.get(str(failure.step), Output(None))
                given = _arguments(outputs) if latest.arguments is None else latest.arguments
                compared = Output(failure.seen["value"], given, failure.tolerance)
                failed[test] = Evidence(failure.step, None, {COMPARED: compared})
            else:
                failed[test] = Evidence(failure.step, failure.seen, outputs)
        return failed

    def mistake(self, verdicts: Mapping[str, bool]) -> tuple[str, str]:
        """The name and the hint of the known mistake that the answer makes, if it makes one."""
        mistakes = self.records["mistakes"]
        try:
            name = recognise(self.evidence(verdicts), mistakes)
        except Exception:
            # A test's arguments may be any objects. If they cannot be compared, the grade stands.
            return "", ""
        return name, mistakes[name]["hint"] if name else ""


def _arguments(outputs: dict[str, Output]) -> tuple[Any, ...]:
    """The latest calls' arguments. An attribute that only repeats one proves no mistake."""
    latest = islice(reversed(outputs.items()), MAX_OUTPUTS)
    return tuple(each for key, call in latest if key.isdigit() for each in call.arguments or ())


@dataclass
class Case:
    """One test function while it runs."""

    trial: Trial
    name: str
    hidden: bool
    steps: int = 0
    comparisons: int = 0
    # The latest call, to show with a failure.
    call: str = ""
    inputs: dict[str, Any] = field(default_factory=dict)
    history: History = field(default_factory=History)
    # The names that are the test's own until it ends, and what gives them back then.
    own_files: set[str] = field(default_factory=set)
    at_end: ExitStack | None = None

    def __post_init__(self) -> None:
        self.trial.failures[self.name] = None
        self.trial.outputs[self.name] = {}

    def observe(self, output: Output, key: str = "") -> None:
        """Keeps a value to recognise a mistake by. Without a key, it is this step's result."""
        outputs = self.trial.outputs[self.name]
        outputs[key or str(self.steps)] = output
        if len(outputs) > MAX_OUTPUTS and not self.trial.recording:
            del outputs[next(iter(outputs))]

    def refuse(self, reason: str, cause: Exception | None = None) -> NoReturn:
        """Tells the test's author, while recording, what to change."""
        raise CheckError(f"In {self.name or 'this test'}, {reason}") from cause

    def arguments_so_far(self) -> tuple[Any, ...]:
        return _arguments(self.trial.outputs[self.name])

    def next_record(self) -> dict[str, Any]:
        records: list[dict[str, Any]] = self.trial.records["cases"].get(self.name, [])
        if self.comparisons >= len(records):
            raise CheckError(
                f"{PATH.name} has no record for {self.name}. Get the assignment again."
            )
        self.comparisons += 1
        return records[self.comparisons - 1]


_supervised: ContextVar[Case | None] = ContextVar("supervised", default=None)
_under_otter: tuple[dict[str, Any], Case] | None = None


@contextmanager
def running(case: Case) -> Iterator[None]:
    """Names the case for a grader that runs test functions itself."""
    token = _supervised.set(case)
    try:
        yield
    finally:
        _supervised.reset(token)


def current_case() -> Case:
    """Otter tells a test nothing about itself, so its name and question come off the stack."""
    if case := _supervised.get():
        return case
    frame: FrameType | None = sys._getframe(1)
    test = None
    while frame:
        if frame.f_globals.get("OK_FORMAT") is False:
            test = frame
        frame = frame.f_back
    if test is None:
        # A test cell run by hand in the source notebook, where the function is the solution.
        return Case(Trial(recording=True), "", hidden=False)
    return case_under_otter(test.f_globals, test.f_code.co_name)


def case_under_otter(names: dict[str, Any], name: str) -> Case:
    """For the test of this name, in the file with these globals."""
    global _under_otter
    # Otter executes the test file afresh for each check, so new globals mean a new trial.
    if _under_otter and _under_otter[0] is names:
        if _under_otter[1].name == name:
            return _under_otter[1]
        trial = _under_otter[1].trial
    else:
        trial = _load(names["name"])
        hint_after_last_test(lambda passed: for_page(trial.mistake(passed)[1]))
    _under_otter = names, Case(trial, name, names[name].hidden)
    return _under_otter[1]


def for_page(text: str) -> str:
    """Otter puts a test's message into a page unescaped, where `<lambda>` would be a tag."""
    return re.sub(r"<(?=[A-Za-z/!?])", "< ", text)


def parse(data: bytes) -> dict[str, Any]:
    """Records by question."""
    stored = json.loads(data)
    if stored["version"] > VERSION:
        raise CheckError(f"{PATH.name} was written by a newer version. Upgrade to read it.")
    questions = dict(stored["questions"])
    if "shared" in stored:
        questions = _unshared(questions, stored["shared"])
    if stored["version"] == 1:
        for each in questions.values():
            for mistake in each["mistakes"].values():
                mistake["failures"] = {t: _upgraded(old) for t, old in mistake["failures"].items()}
    return questions


def _unshared(data: Any, shared: list[Any]) -> Any:
    """A long text or list is stored once, and its place holds {"shared": INDEX}."""
    match data:
        case {"shared": int(index)}:
            return shared[index]
        case dict():
            return {key: _unshared(part, shared) for key, part in data.items()}
    return [_unshared(part, shared) for part in data] if isinstance(data, list) else data


def _upgraded(failure: dict[str, Any]) -> dict[str, Any]:
    """Version 1 kept a compared value in `seen`, and no other outputs."""
    match failure["seen"]:
        case {"dict": [["value", value]]}:
            return failure | {"seen": None, "outputs": {COMPARED: value}}
    return {"outputs": {}} | failure


def _load(question: str) -> Trial:
    if not PATH.is_file():
        raise CheckError(
            f"{PATH.name} is missing. Put it beside the notebook, as it was handed out."
        )
    records = parse(PATH.read_bytes()).get(question)
    return Trial(records) if records else Trial()
