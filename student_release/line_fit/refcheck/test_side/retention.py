"""Lets go of a finished test's large values, so that memory does not grow with each test."""

from dataclasses import replace
from typing import Any

from ..hints.evidence import digests
from ..hints.summary import summarise
from ..records import Case
from ..values.plain import Opaque

# About this many characters as text.
MAX_KEPT = 100_000


def release_large_values(case: Case) -> None:
    """Hints and fingerprints need only failed tests' values, and of a large one only digests."""
    trial, kept = case.trial, {}
    failure = trial.failures[case.name]
    if trial.recording:
        return

    def small(value: Any) -> Any:
        if id(value) not in kept:
            kept[id(value)] = value, _small(value)
        return kept[id(value)][1]

    trial.outputs[case.name] = {
        key: replace(
            output,
            value=small(output.value),
            arguments=output.arguments and tuple(map(small, output.arguments)),
        )
        for key, output in trial.outputs[case.name].items()
        if failure
    }
    if failure and "value" in failure.seen:
        seen = failure.seen | {"value": small(failure.seen["value"])}
        trial.failures[case.name] = replace(failure, seen=seen)


def _small(value: Any) -> Any:
    try:
        summary = summarise(value)
        return value if summary.size <= MAX_KEPT else digests(value, summary)
    except Exception:
        # The verdict stands, and such a value gets no hint.
        return Opaque("a value that cannot be summarised")
