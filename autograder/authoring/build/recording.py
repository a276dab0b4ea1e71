"""The records that reference checks compare with, and the part of them that students get."""

import contextlib
import json
from collections.abc import Mapping
from typing import Any

from autograder.authoring.sources import Source
from autograder.engine.supervisor.suite import Question
from autograder.gradescope.package import refcheck_files
from autograder.model.bundle import RECORDS
from refcheck import records

# By question, in the format that refcheck/records.py describes.
Records = dict[str, Any]
# Differences below this share of an array's largest value are rounding, which grows in outputs.
INPUT_ROUNDING, OUTPUT_ROUNDING = 1e-12, 1e-7
# A result such as 1e-17 is a rounded zero, so it is compared on this scale instead of its own.
SMALLEST_SCALE = 1e-3


def shipped(recorded: Records) -> dict[str, bytes]:
    """What goes beside a notebook: the refcheck package and its records."""
    stored = json.dumps({"version": records.VERSION, "questions": recorded}, sort_keys=True)
    return refcheck_files() | {records.PATH.name: f"{stored}\n".encode()}


def public_part(recorded: Records, questions: Mapping[str, Question]) -> Records:
    public = {}
    for name, each in recorded.items():
        shown = {test.name for test in questions[name].tests if not test.hidden}
        mistakes = {label: m["public"] for label, m in each["mistakes"].items() if "public" in m}
        public[name] = {"cases": _only(each["cases"], shown), "mistakes": mistakes}
        public[name]["results"] = _only(each.get("results", {}), shown)
    return public


def _only(by_test: dict[str, Any], tests: set[str]) -> dict[str, Any]:
    return {test: value for test, value in by_test.items() if test in tests}


def keep_earlier(recorded: Records, source: Source) -> Records:
    """`recorded`, with the last build's numbers wherever they differ only by rounding."""
    stored = [source.last_built(RECORDS)]
    with contextlib.suppress(OSError):
        stored.append((source.release / records.PATH.name).read_bytes())
    for data in stored:
        with contextlib.suppress(records.CheckError, ValueError, KeyError, TypeError):
            recorded = _prefer_old(recorded, records.parse(data))
    return recorded


def _prefer_old(new: Any, old: Any) -> Any:
    """A test's records are kept or replaced whole, so that inputs and outputs belong together."""
    if _alike(new, old):
        return old
    if isinstance(new, dict) and isinstance(old, dict) and "seen" not in new:
        old = {"public": old} | old  # A mistake's record in the release is its public part.
        return {key: _prefer_old(value, old.get(key)) for key, value in new.items()}
    return new


def _alike(new: Any, old: Any, share: float = OUTPUT_ROUNDING, scale: float = 0.0) -> bool:
    if type(new) is not type(old):
        return False
    if isinstance(new, float):
        return bool(abs(new - old) <= share * max(abs(new), scale, SMALLEST_SCALE))
    if isinstance(new, dict):
        return new.keys() == old.keys() and all(
            _alike(new[key], old[key], INPUT_ROUNDING if key == "arguments" else share)
            for key in new
        )
    if isinstance(new, list):
        scale = max((abs(item) for item in new if isinstance(item, float)), default=0.0)
        pairs = zip(new, old, strict=False)
        return len(new) == len(old) and all(_alike(*pair, share, scale) for pair in pairs)
    return bool(new == old)
