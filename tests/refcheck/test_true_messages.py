"""A message names a cause only on evidence, and shows what differs."""

import itertools

import numpy as np
import pandas as pd
import pytest
from value_support import refusal, verdict

from refcheck.values.showing import show


@pytest.mark.parametrize(
    ("answer", "solution", "said", "unsaid"),
    [
        (-1, 20, "wrong value", "factor"),
        (0.5, 0.25, "wrong value", "factor"),
        ([0, 6, 6], [0, 3, 3], "wrong value", "factor"),
        (-0.873, 0.873, "-1 times", "wrong value"),
        ((2, 1), (1, 2), "wrong order", "factor"),
        (("a", np.ones(2)), (np.ones(2), "a"), "wrong order", "kind"),
        ([1, -1], [-1, 1], "wrong order", "factor"),
        ((2, 2), (1, 2), "first of the 2 values", "order"),
        ([10**9, 10**9 + 2], [10**9, 10**9 + 1], "close", "order"),
        (np.nan, 1.5, "negative number", "infinity"),
        (np.inf, 1.5, "division by zero", "NaN"),
        (None, [1], "`inplace=True`", "missing?"),
        ({1, 2, 3}, (1, 2, 3), "not a set", "commas"),
        ([1, 2, 3], (1, 2), "2 items, not 3", "commas"),
        ([2, 4, 3], [2, 4], "2 items, not 3", "array"),
        (iter([2, 4, 3]), iter([2, 4]), "2 items, not 3", "array"),
        ([0, 1], range(3), "3 items, not 2", "array"),
        (["a"], ["a", "b"], "2 items, not 1", "kind"),
        ([[1], [2]], [[1, 0], [2, 0]], "index 0 of the result should have 2 items", "array"),
        (3, [3], "a list of 1 item, not a number", "array"),
        ([3], 3, "a number, not a list", "array"),
        (float(3**50), 3**50, "Use integers", "kind"),
    ],
)
def test_what_is_said(answer, solution, said, unsaid):
    message = verdict(answer, solution)
    assert said in message and unsaid not in message


def test_a_hidden_test_tells_a_wrong_length_from_a_wrong_kind():
    assert "number of items" in verdict([1, [2, 3]], [1, 2, 3], hidden=True)


def test_a_float_passes_for_the_large_integer_that_it_equals():
    for wrap in (lambda n: n), (lambda n: [n, 1]), (lambda n: {n}), (lambda n: pd.Series({"a": n})):
        assert verdict(wrap(2.0**70), wrap(2**70)) is None
        assert verdict(wrap(2.0**70), wrap(2**70 + 1))


def test_distinct_numbers_are_shown_distinct():
    close = 1e9 + np.array([0.25, 0.5])
    assert "1.00000000025e+09" in show(close)
    assert "1000000000.25" in show(pd.DataFrame({"x": close}))
    assert show(np.array([1 / 3, 2 / 3])) == "[0.33333333, 0.66666667]"
    for make in np.array, lambda cells: pd.DataFrame({"x": cells}):
        assert "1.00000000001" in verdict(make([1.00000000001]), make([1.0]), rtol=0, atol=0)


def test_small_arrays_show_their_numbers_at_any_depth():
    assert show([(np.array([1, 2]), np.eye(2, dtype=int))]) == "[([1, 2], [[1, 0], [0, 1]])]"
    assert show([[np.zeros(99)]]) == "[[an array of shape (99,)]]"


@pytest.mark.parametrize(
    ("make", "ending"),
    [
        (object, "an object."),
        (lambda: [Exception()], "an Exception object."),
        (itertools.count, "an iterator that is endless or too long to check."),
        (
            lambda: pd.DataFrame({"x": np.zeros(3_000_001, bool)}),
            "a table of more than 3,000,000 rows, which is too large to check.",
        ),
    ],
)
def test_a_refusal_is_a_sentence(make, ending):
    assert f"It is or holds {ending} Get" in refusal(make())
