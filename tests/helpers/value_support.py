"""Records a comparison and replays it, through the records file, without a build."""

import json

import pytest

import refcheck
from autograder.authoring.build import recording
from refcheck import records


def record(check):
    trial = records.Trial(recording=True)
    with records.running(records.Case(trial, "test", False)):
        check()
    return trial.records


def stored(recorded):
    """The records as they come back from their file."""
    return records.parse(recording.shipped({"q": recorded})["refcheck.json"])["q"]


def replay(recorded, check, hidden=False):
    """The message with which the check fails; None for a pass."""
    try:
        with records.running(records.Case(records.Trial(recorded), "test", hidden)):
            check()
    except refcheck.CheckFailed as failure:
        return str(failure)
    return None


def verdict(answer, solution, hidden=False, **options):
    recorded = record(lambda: refcheck.same_as_solution(lambda: solution, **options))
    json.dumps(recorded, allow_nan=False)
    return replay(
        stored(recorded), lambda: refcheck.same_as_solution(lambda: answer, **options), hidden
    )


def refusal(solution, **options):
    with pytest.raises(records.CheckError) as refused:
        record(lambda: refcheck.same_as_solution(lambda **given: solution, **options))
    return str(refused.value)
