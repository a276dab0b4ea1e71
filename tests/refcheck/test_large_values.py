"""Large values are stored once, students get a sketch, and hostile ones cost little."""

import time
import tracemalloc
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from value_support import record, replay, stored

import refcheck
from autograder.authoring.build import recording
from refcheck.calls.messages import as_plain
from refcheck.comparing.compare import difference
from refcheck.comparing.differences import Tolerance
from refcheck.hints.evidence import Output
from refcheck.values import plain
from refcheck.values.showing import rounded, show

RNG, ROWS = np.random.default_rng(0), 30_000
TABLE = pd.DataFrame(
    {
        "city": RNG.choice(["Rome", "Oslo", "Lima"], ROWS),
        "n": RNG.integers(0, 9, ROWS),
        "x": RNG.normal(0, 100, ROWS),
        "y": RNG.random(ROWS).round(3),
    }
)
RANKED, GRID = TABLE.sort_values("y"), RNG.random((200, 200))
WORDS = {f"word{number}": number / 7 for number in range(ROWS)}


def edited(column, change):
    table = TABLE.copy()
    table.loc[777, column] = change(table.loc[777, column])
    return table


def released(recorded):
    question = SimpleNamespace(tests=[SimpleNamespace(name="test", hidden=False)])
    return recording.public_part({"q": recorded}, {"q": question})["q"]


def size(recorded):
    return len(recording.shipped({"q": recorded})["refcheck.json"])


@pytest.mark.parametrize(
    ("solution", "options", "right", "wrong"),
    [
        (
            TABLE,
            {},
            [
                TABLE.iloc[::-1, ::-1].astype({"n": float, "city": "category"}),
                TABLE.assign(x=TABLE.x * (1 + RNG.uniform(-1e-6, 1e-6, ROWS))),
            ],
            [
                *(edited("x", lambda x: x * (1 + 4e-6)), edited("x", lambda x: np.nan)),
                *(edited("n", lambda n: n + 1), edited("city", str.upper), TABLE[1:], TABLE.x),
                TABLE.assign(city=TABLE.city.to_numpy()[::-1]),
                TABLE.rename(columns={"x": "z"}),
            ],
        ),
        (TABLE[["x", "y"]], {}, [RANKED[["x", "y"]]], [TABLE[["x"]].assign(y=RANKED.y.values)]),
        (RANKED, {"ordered": "y"}, [TABLE[::-1].sort_values("y")], [TABLE]),
        (RANKED, {"ordered": True}, [RANKED], [TABLE[::-1].sort_values("y")]),
        (TABLE.x, {"atol": 0.0051}, [TABLE.x.round(2).tolist()], [TABLE.x[::-1], TABLE.x.round(1)]),
        ((GRID, 2.5), {}, [(GRID.astype("f4"), 2.5)], [(GRID.T, 2.5), (GRID, 2), (GRID[1:], 2.5)]),
        (WORDS, {}, [dict(reversed(WORDS.items()))], [WORDS | {"word9": 0}, list(WORDS)]),
    ],
)
def test_a_students_own_check_agrees_with_the_grader(solution, options, right, wrong):
    def check(answer):
        return lambda: refcheck.same_as_solution(lambda: answer, **options)

    recorded = record(check(solution))
    public = released(recorded)
    assert size(public) < size(recorded) / 8
    for records in stored(recorded), stored(public):
        assert [replay(records, check(answer)) for answer in right] == [None] * len(right)
        assert all(replay(records, check(answer)) for answer in wrong)


def test_a_large_argument_is_stored_once_and_left_out_of_the_release():
    def check(table, times=3):
        def mean(table, column):
            return table[column].mean()

        return lambda: [refcheck.same_as_solution(mean, table, column="x") for _ in range(times)]

    recorded = record(check(TABLE))
    public = stored(released(recorded))
    assert size(recorded) < 1.1 * size(record(check(TABLE, 1)))
    assert size(public) < size(recorded) / 8
    assert replay(public, check(TABLE)) is None
    assert "was recorded" in replay(public, check(edited("x", lambda x: x + 1)))
    assert replay(stored(recorded), check(TABLE[:5])) is None


def test_a_rebuild_keeps_large_records_that_differ_only_by_rounding():
    old, near, far = (plain.encode(GRID * factor) for factor in (1, 1 + 1e-14, 1.001))
    assert recording._prefer_old({"test": [near]}, {"test": [old]}) == {"test": [old]}
    assert recording._prefer_old({"test": [far]}, {"test": [old]}) == {"test": [far]}


class Colliding(dict):
    def items(self):
        return [(n * (2**61 - 1), 0) for n in range(20_000)]


HOSTILE = {
    "one long text": lambda: ["x" * 10**6] + ["x"] * 600,
    "one long text in a column": lambda: pd.Series(["x" * 10**6] * 600, dtype=object),
    "a vast integer": lambda: [{10**5000}, {10**5000: 1}, frozenset({(10**5000,)})],
    "a vast integer in a table": lambda: pd.DataFrame({"x": [10**5000]}, dtype=object),
    "a vast fraction": lambda: Fraction(10**5000 + 1, 3),
    "colliding keys": Colliding,
    "narrow numbers beside a wide one": lambda: [np.zeros(10**7, bool), np.zeros(1, complex)],
    "many narrow numbers": lambda: np.zeros(10**7, np.int8),
    "a vast range": lambda: range(10**18),
    "a vast view": lambda: np.broadcast_to(1.0, (10**6, 10**6)),
    "rows without columns": lambda: pd.DataFrame(index=range(10**12)),
    "a vast sparse matrix": lambda: sparse.coo_array((10**12, 10**12)),
    "many intervals": lambda: pd.DataFrame({"x": pd.interval_range(0, 300_000)}),
    "an endless generator": lambda: (10**n for n in iter(int, 1)),
    "a date past the calendar": lambda: pd.PeriodIndex.from_ordinals([2**62], freq="D"),
    "an odd unit": lambda: np.array([1], "M8[as]"),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_answer_fails_at_once(name):
    sent, started = as_plain(HOSTILE[name]()), time.process_time()
    tracemalloc.start()
    try:
        value = plain.decode(sent)
    except plain.NotPlain:
        value = None
    for expected in 2.5, [1.5] * 601, ["x"] * 601, {1}, {1: 2}, pd.DataFrame({"x": [1.5]}):
        assert difference(value, expected, Tolerance())
        assert not Output(value).matches(Output(expected).record())
    assert not Output(value).matches(Output(GRID).record())
    assert len(show(value)) < 10_000 and len(rounded(value)) < 100_000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6 and time.process_time() - started < 3
