"""One run of a question's tests, compared with what was recorded from the solution.

The records file, `refcheck.json`, lies beside this package:

    {"version": 1, "questions": {QUESTION: {
        "cases": {TEST: [{"arguments": PLAIN, "expected": PLAIN}, ...]},
        "mistakes": {NAME: {"hint": TEXT, "failures": {TEST: {"step": N, "seen": PLAIN}}}}}}}
"""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from types import FrameType
from typing import Any

from . import plain
from .compare import Tolerance, difference

VERSION = 1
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
    hidden: set[str] = field(default_factory=set)
    hinted: bool = False

    def mistake(self) -> str:
        """The known mistake that fails alike in all tests so far, or else in the public ones.

        Mistakes that share a hint count as one, under the first one's name.
        """
        mistakes = self.records["mistakes"]
        public = {test: each for test, each in self.failures.items() if test not in self.hidden}
        # One equal failure can be chance, so it takes two to disregard a hidden test that differs.
        for failures, enough in (self.failures, 1), (public, 2):
            hints = {
                mistake["hint"]
                for mistake in mistakes.values()
                if sum(map(bool, failures.values())) >= enough
                and all(_alike(failures[test], mistake["failures"].get(test)) for test in failures)
            }
            if len(hints) == 1:
                return next(str(name) for name in mistakes if mistakes[name]["hint"] in hints)
        return ""

    def hint(self) -> str:
        name = self.mistake()
        return self.records["mistakes"][name]["hint"] if name else ""

    def encoded_failures(self) -> dict[str, Any]:
        return {
            test: {"step": failure.step, "seen": plain.encode(failure.seen)}
            for test, failure in self.failures.items()
            if failure
        }


def _alike(failure: Failure | None, recorded: dict[str, Any] | None) -> bool:
    if failure is None or recorded is None:
        return failure is None and recorded is None
    return failure.step == recorded["step"] and not difference(
        failure.seen, plain.decode(recorded["seen"]), failure.tolerance
    )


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

    def __post_init__(self) -> None:
        self.trial.failures[self.name] = None
        if self.hidden:
            self.trial.hidden.add(self.name)

    def next_record(self) -> dict[str, Any]:
        records: list[dict[str, Any]] = self.trial.records["cases"].get(self.name, [])
        if self.comparisons >= len(records):
            raise CheckError(
                f"{PATH.name} has no record for {self.name}. Get the assignment again."
            )
        self.comparisons += 1
        return records[self.comparisons - 1]


_supervised: ContextVar[Case | None] = ContextVar("supervised", default=None)
_under_otter: tuple[FrameType, Case] | None = None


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
    global _under_otter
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
    if _under_otter and _under_otter[0] is test:
        return _under_otter[1]
    # Otter executes the test file afresh for each check, so new globals mean a new trial.
    same_check = _under_otter and _under_otter[0].f_globals is test.f_globals
    trial = _under_otter[1].trial if _under_otter and same_check else _load(test.f_globals["name"])
    name = test.f_code.co_name
    _under_otter = test, Case(trial, name, test.f_globals[name].hidden)
    return _under_otter[1]


def parse(data: bytes) -> dict[str, Any]:
    """Records by question."""
    stored = json.loads(data)
    if stored["version"] > VERSION:
        raise CheckError(f"{PATH.name} was written by a newer version. Upgrade to read it.")
    return dict(stored["questions"])


def _load(question: str) -> Trial:
    if not PATH.is_file():
        raise CheckError(
            f"{PATH.name} is missing. Put it beside the notebook, as it was handed out."
        )
    records = parse(PATH.read_bytes()).get(question)
    return Trial(records) if records else Trial()
