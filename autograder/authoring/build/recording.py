"""The records that reference checks compare with, and the part of them that students get."""

import contextlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from autograder.authoring.sources import Source
from autograder.engine.supervisor.suite import Question
from autograder.gradescope.package import refcheck_files
from autograder.model.bundle import RECORDS
from refcheck import records
from refcheck.comparing import sketches
from refcheck.comparing.differences import Tolerance
from refcheck.values import plain

# By question, in the format that refcheck/records.py describes.
Records = dict[str, Any]
# Differences below this share of an array's largest value are rounding, which grows in outputs.
INPUT_ROUNDING, OUTPUT_ROUNDING = 1e-12, 1e-7
# A result such as 1e-17 is a rounded zero, so it is compared on this scale instead of its own.
SMALLEST_SCALE = 1e-3
SHARED_LENGTH = 1000


def shipped(recorded: Records) -> dict[str, bytes]:
    """What goes beside a notebook: the refcheck package and its records."""
    shared: dict[str, int] = {}
    stored = {"version": records.VERSION, "questions": _sharing(recorded, shared)}
    if shared:
        stored["shared"] = list(map(json.loads, shared))
    text = json.dumps(stored, sort_keys=True)
    return refcheck_files() | {records.PATH.name: f"{text}\n".encode()}


def _sharing(data: Any, shared: dict[str, int]) -> Any:
    """`data`, with each long text or list replaced by its number in `shared`."""
    if isinstance(data, dict):
        return {key: _sharing(data[key], shared) for key in sorted(data)}
    if isinstance(data, str | list) and len(data) > SHARED_LENGTH:
        return {"shared": shared.setdefault(json.dumps(data, sort_keys=True), len(shared))}
    return [_sharing(part, shared) for part in data] if isinstance(data, list) else data


def public_part(recorded: Records, questions: Mapping[str, Question]) -> Records:
    public = {}
    for name, each in recorded.items():
        shown = {test.name for test in questions[name].tests if not test.hidden}
        mistakes = {label: m["public"] for label, m in each["mistakes"].items() if "public" in m}
        cases = {t: list(map(_sketched, each["cases"][t])) for t in each["cases"] if t in shown}
        public[name] = {"cases": cases, "mistakes": mistakes}
        public[name]["results"] = {t: r for t, r in each.get("results", {}).items() if t in shown}
    return public


def with_public_cases(recorded: Records, public: Records) -> Records:
    """`recorded`, with each public test's records as students have them."""
    return {
        name: each | {"cases": each["cases"] | public[name]["cases"]}
        for name, each in recorded.items()
    }


def _sketched(record: dict[str, Any]) -> dict[str, Any]:
    """Students get a sketch of a large value. Grades come from the bundle, which has all of it."""
    record = record.copy()
    if "tolerance" in record:
        tolerance = Tolerance(*plain.decode(record.pop("tolerance")))
        record["expected"] = sketches.shrunk(record["expected"], tolerance)
    if sketches.is_large(record["arguments"]):
        args, kwargs = record["arguments"]["tuple"]
        given = dict(enumerate(args["tuple"])) | dict(kwargs["dict"])
        small = {key: sketches.shrunk(data, Tolerance()) for key, data in given.items()}
        record["sketched"] = [key for key in given if small[key] != given[key]]
        args = {"tuple": [small[place] for place in range(len(args["tuple"]))]}
        kwargs = {"dict": [[key, small[key]] for key, _ in kwargs["dict"]]}
        record["arguments"] = {"tuple": [args, kwargs]}
    return record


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
    match new, old:
        case {"array": ["f", shape, {"zlib": _}]}, {"array": ["f", was, _]} if new != old:
            numbers, earlier = plain.decode(new), plain.decode(old)
            scale = np.abs(numbers[np.isfinite(numbers)]).max(initial=SMALLEST_SCALE)
            return shape == was and Tolerance(0, share * scale).close(numbers, earlier)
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
