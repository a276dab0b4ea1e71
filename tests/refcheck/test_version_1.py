"""A bundle of the released version grades as it did. Its own copy of refcheck says how that was."""

import collections
import datetime as dt
import itertools
import json
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd

import refcheck
from refcheck import records
from refcheck.running import run_test
from refcheck.student_side.host import Host

DAYS = np.array(["2020-01-01", "2020-01-02"], "M8[ns]")
Pair = collections.namedtuple("Pair", "x y")
# fmt: off
VALUES = [
    1, 1.0, True, "1", 0.5, Fraction(1, 2), Decimal("0.5"), np.float32(0.5), np.uint8(1), 1j, 2**70,
    [1, 2], [2, 1], (1, 2), Pair(1, 2), range(1, 3), [1.0, 2.0], {1, 2}, frozenset({1, 2}), [],
    np.array([1, 2], np.int8), np.array([1, 2], object), np.ma.array([1, 2], mask=[0, 1]),
    pd.Series([1, 2]), pd.Series([1, 2], ["b", "a"]), pd.Series([1, 2], dtype="Int64"),
    pd.Index([1, 2]), pd.Categorical([1, 2]), collections.deque([1, 2]), {1: 0, 2: 0}.keys(),
    [[1, 2]], pd.DataFrame({"a": [1], "b": [2]}), pd.DataFrame({"a": [1], "b": ["x"]}), [[1, "x"]],
    ["a", "b"], np.array(["a", "b"]), pd.Series(["a", "b"]), "ab", b"ab", [1, None], [1, np.nan],
    {"a": 1}, collections.Counter("a"), {"a": pd.Series([1, 2])}, {"a": [1, 2]},
    DAYS, DAYS[::-1], DAYS[0], DAYS - DAYS[0], DAYS[1] - DAYS[0], DAYS.astype(int), pd.Series(DAYS),
    pd.DatetimeIndex(DAYS), pd.DataFrame({"day": DAYS}), dt.date(2020, 1, 1),
]
# fmt: on


def copied_by(released, value):
    return released.plain.decode(released.as_plain(value))


def run(test, answer, cases=()):
    case = records.Case(records.Trial({"cases": {"test": cases}}), "test", hidden=True)
    run_test(test, case, Host({"answer": answer}.get).answer, {"stubs": [], "names": []})


def passes(answer, record):
    try:
        run(lambda answer: refcheck.same_as_solution(answer), lambda: answer, [record])
    except refcheck.CheckFailed:
        return False
    return True


def test_each_answer_gets_the_verdict_that_it_got(released):
    copies = [copied_by(released, value) for value in VALUES]
    solutions = {repr(copy): copy for copy in copies if " object" not in repr(copy)}.values()
    changed = []
    for expected, (answer, copy) in itertools.product(solutions, zip(VALUES, copies, strict=True)):
        record = {"arguments": ((), {}), "expected": expected}
        record = json.loads(json.dumps({k: released.plain.encode(v) for k, v in record.items()}))
        if passes(answer, record) == bool(
            released.difference(copy, expected, released.Tolerance())
        ):
            changed.append((expected, answer))
    assert changed == []


def test_a_test_gets_results_and_variables_in_the_types_that_it_got(released):
    got = []
    for value in VALUES:
        run(lambda answer: got.append(refcheck.call(answer)), lambda value=value: value)
        run(lambda answer: got.append(answer), value)
    assert repr(got) == repr([copied_by(released, value) for value in VALUES for _ in range(2)])


def test_a_function_gets_arguments_in_the_types_that_it_got(released):
    arguments, got = (np.array([200], np.uint8), np.float32(0.5), Pair(1, 2)), []
    run(lambda answer: refcheck.call(answer, *arguments), lambda *args: got.append(args) or 1)
    assert repr(got) == repr([copied_by(released, arguments)])
