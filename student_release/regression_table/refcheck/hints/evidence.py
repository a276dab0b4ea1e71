"""Decides whether an answer makes a known mistake.

It does if it passes and fails the same tests, in the same way and with the same results, and one of
its wrong results is distinctive. An error or an unmet expectation has many causes, so it can rule a
mistake out but never proves one.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..comparing.compare import difference
from ..comparing.differences import Tolerance
from ..values import plain
from ..values.forms import NUMERIC, Column, Sparse, Table
from ..values.value_types import comparable
from .summary import Summary, summarise

# A mistake's result that takes more characters than this is recorded as a digest.
MAX_RECORDED = 4000
_DIGEST, _UNORDERED = "digest of the value", "digest of its rows"
IN_ORDER = Tolerance(ordered=True)


@dataclass(frozen=True)
class Output:
    """A value that a test got from the answer."""

    value: Any
    # Those of the call that returned it. None for a variable's value.
    arguments: tuple[Any, ...] | None = None
    tolerance: Tolerance = field(default_factory=Tolerance)

    def record(self) -> Any:
        return plain.encode(compact(self.value))

    def matches(self, record: Any) -> bool:
        recorded = plain.decode(record)
        try:
            return _same(self.value, recorded, self.tolerance)
        except Exception:
            # A value that is too large to summarise, or that its library cannot read, has no hint.
            return False

    @property
    def is_distinctive(self) -> bool:
        """Whether it is unlike the results that many different mistakes share."""
        return not _is_common(self.value) and not any(
            _same(self.value, argument, IN_ORDER) for argument in self.arguments or ()
        )


@dataclass(frozen=True)
class Evidence:
    """How an answer failed one test."""

    step: int
    # The error or the unmet expectation. None if a comparison with the solution failed.
    cause: Any
    # The compared value, or else what the test had got so far, by the step or name that gave it.
    outputs: Mapping[str, Output]

    def record(self) -> dict[str, Any]:
        outputs = {key: output.record() for key, output in self.outputs.items()}
        return {"step": self.step, "seen": plain.encode(self.cause), "outputs": outputs}

    def matches(self, record: Mapping[str, Any]) -> bool:
        return (
            self.step == record["step"]
            and not difference(self.cause, plain.decode(record["seen"]), Tolerance())
            and all(
                key in self.outputs and self.outputs[key].matches(output)
                for key, output in record["outputs"].items()
            )
        )


def recognise(failed: Mapping[str, Evidence], mistakes: Mapping[str, Any]) -> str:
    """The name of the mistake that an answer makes, given the tests that it failed, or ""."""
    alike = [name for name, mistake in mistakes.items() if fails_alike(failed, mistake)]
    # Mistakes that share a hint count as one, under the first one's name.
    hints = {mistakes[name]["hint"] for name in alike}
    if len(hints) == 1 and any(is_proven(failed, mistakes[name]) for name in alike):
        return next(name for name, mistake in mistakes.items() if mistake["hint"] in hints)
    return ""


def fails_alike(failed: Mapping[str, Evidence], mistake: Mapping[str, Any]) -> bool:
    recorded = mistake["failures"]
    tests = (failed.keys() | recorded.keys()) - set(mistake.get("varies", ()))
    return all(t in failed and t in recorded and failed[t].matches(recorded[t]) for t in tests)


def is_proven(failed: Mapping[str, Evidence], mistake: Mapping[str, Any]) -> bool:
    """Given that they fail alike."""
    return any(
        mistake.get("any_cause") or failed[test].outputs[key].is_distinctive
        for test, record in mistake["failures"].items()
        for key in record["outputs"]
    )


def compact(value: Any) -> Any:
    """The value if it is small, or else its digests, which are as distinctive as the value."""
    summary = summarise(value)
    return value if summary.size <= MAX_RECORDED else digests(value, summary)


def in_this_order(value: Any) -> Any:
    """A stand-in that only a table with the same order of rows matches."""
    return {_DIGEST: digests(value)[_DIGEST]}


def digests(value: Any, summary: Summary | None = None) -> dict[str, str | None]:
    """A stand-in that equal values match."""
    if _is_digests(value):
        return dict(value)
    if _is_common(value):
        return {_DIGEST: None}
    summary = summary or summarise(value)
    return {_DIGEST: summary.digest, _UNORDERED: summary.unordered_digest}


def _is_digests(value: Any) -> bool:
    return isinstance(value, dict) and _DIGEST in value


def _same(value: Any, other: Any, tolerance: Tolerance) -> bool:
    if not (_is_digests(value) or _is_digests(other)):
        return not difference(value, other, tolerance)
    first, second = digests(value), digests(other)
    key = _UNORDERED if _UNORDERED in second and not tolerance.ordered else _DIGEST
    return first.get(key) == second[key]


def _is_common(value: Any) -> bool:
    """None, True, False, 0, 1, -1, NaN, infinity and an object of unknown content are common.

    So is a container that is empty, or that repeats one of these.
    """
    value = comparable(value)
    if isinstance(value, Table):
        return all(map(_is_common, value.data()))
    if isinstance(value, Column | Sparse):
        value = value.values
        if not isinstance(value, np.ndarray):
            return not len(value)
    if isinstance(value, np.ndarray) and value.dtype.kind not in NUMERIC:
        return not value.size
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple | set):
        parts = list(value)
        scalars = [part for part in parts if isinstance(part, int | float)]
        return all(map(_is_common, parts)) and _is_common(np.array(scalars, float))
    if isinstance(value, int):
        return abs(value) <= 1
    if isinstance(value, float | complex | np.ndarray):
        finite = np.asarray(value)[np.isfinite(value)]
        finite = np.round(np.array([finite.min(), finite.max()] if finite.size else []) * 1.0, 9)
        return any(bool((finite == filler).all()) for filler in (0, 1, -1))
    return value is None or isinstance(value, plain.Opaque) or value == ""
