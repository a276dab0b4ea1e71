"""How differences and figures are judged and explained."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

import refcheck
from refcheck import records
from refcheck.comparing.compare import difference
from refcheck.comparing.differences import Tolerance

plt.switch_backend("agg")
VECTOR = np.array([1.25, -2.5, 4.0])
X, Y, FIT = [0, 1, 2, 3], [1.0, 2.5, 5.5, 7.0], [1.0, 3.0, 5.0, 7.0]


@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        (VECTOR.tolist(), VECTOR),
        (tuple(VECTOR), VECTOR),
        (VECTOR * (1 + 1e-8), VECTOR),
        (np.array(0.5), 0.5),
        (3.0, 3),
        ([VECTOR, 2.0], (VECTOR, 2.0)),
        (np.array([1.0, 2.0]), (1.0, 2.0)),
        ({"b": 1, "a": float("nan")}, {"a": float("nan"), "b": 1}),
    ],
)
def test_equal_answers(actual, expected):
    assert difference(actual, expected, Tolerance()) is None


@pytest.mark.parametrize(
    ("actual", "expected", "explanation"),
    [
        (None, VECTOR, "`return` missing"),
        (VECTOR[:, None], VECTOR, "shape (3,), not an array of shape (3, 1)"),
        (np.array([]), 0.5, "a number, not an array of shape (0,)"),
        (VECTOR * np.nan, VECTOR, "NaN"),
        (VECTOR * 0.37, VECTOR, "0.37 times"),
        (87.3, 0.873, "100 times"),
        (0.5, 0.873, "wrong value"),
        (VECTOR + 2, VECTOR, "same amount, +2"),
        (VECTOR * (1 + 1e-4), VECTOR, "constant factor"),
        (10_000_001, 10_000_000, "not close enough"),
        (0.873, 0.87312, "rounded"),
        ("0.5", 0.5, "a number, not text"),
        ((VECTOR, [], 2, VECTOR), VECTOR, "not a tuple of 4 items"),
        ((VECTOR, 1.0), (VECTOR, 2.7), "The second of the 2 values in the result should be 2.7"),
        ({"a": 1}, {"b": 1}, "lacks the key 'b'"),
    ],
)
def test_differences_are_explained(actual, expected, explanation):
    found = difference(actual, expected, Tolerance())
    assert explanation in (found.detail or found.general)
    assert not any(character.isdigit() for character in found.general)


def judge(check, solution, answer, *args, hidden=False):
    """The message with which `answer` fails `check`, recorded from `solution`; None for a pass."""
    recorded = records.Trial(recording=True)
    with records.running(records.Case(recorded, "test", hidden)):
        check(solution, *args)
    try:
        with records.running(records.Case(records.Trial(recorded.records), "test", hidden)):
            check(answer, *args)
    except refcheck.CheckFailed as failure:
        return str(failure)
    return None


class AlwaysEqual(float):
    def __eq__(self, other):
        return True

    def __sub__(self, other):
        return 0.0


def test_an_always_equal_result_fails():
    assert "wrong value" in judge(refcheck.same_as_solution, sum, lambda v: AlwaysEqual(), VECTOR)


def test_a_function_may_change_its_arguments():
    def in_place(values):
        values *= 2
        return values

    assert judge(refcheck.same_as_solution, lambda v: 2 * v, in_place, VECTOR.copy()) is None


def test_only_a_public_case_shows_values():
    def leaky(values):
        raise ValueError(values)

    public = judge(refcheck.same_as_solution, np.sum, np.prod, VECTOR)
    assert all(value in public for value in ("1.25", "Expected: 2.75", "Got:      -12.5"))
    hidden = judge(refcheck.same_as_solution, np.sum, leaky, VECTOR, hidden=True)
    assert hidden == "Your code raised ValueError."


def test_blank_functions_are_told_from_wrong_ones():
    def blank(values): ...

    def half_blank(values):
        total = ...
        return total / len(values)

    def within_a_formula(values):
        return 1 - ... / len(values)

    def no_return(values):
        values[..., 0].mean()

    def leftover(values):
        ...
        return values.mean()

    def message(answer):
        return judge(refcheck.same_as_solution, np.mean, answer, VECTOR)

    assert "not attempted yet" in message(blank)
    assert "still has a `...`" in message(half_blank)
    assert "still has a `...`" in message(within_a_formula)
    assert "`return` missing" in message(no_return)
    assert message(leftover) is None


def test_a_pair_may_come_from_zip():
    pair, unzipped = lambda: (X, Y), lambda: zip(*zip(X, Y, strict=True), strict=True)
    assert judge(refcheck.same_as_solution, pair, unzipped) is None


def test_raises():
    def check(function):
        refcheck.raises(ValueError, function, "x")

    assert judge(check, int, float) is None
    assert "should raise ValueError" in judge(check, int, str)
    assert "raised TypeError" in judge(check, int, abs)


def draw(points=None, line=None, grid=(2, 1)):
    def drawing(x, y, fit):
        for axes in plt.subplots(*grid, squeeze=False)[1].flat:
            points(axes, x, y) if points else axes.scatter(x, y)
            line(axes, x, fit) if line else axes.plot(x, fit)
        plt.show()

    return drawing


def bottom_first(x, y, fit):
    plt.figure()
    for place in 2, 1:
        plt.subplot(2, 1, place)
        plt.plot(x[::-1], y[::-1], "o", x, fit, "r.-")
    plt.close()


def in_subfigures(x, y, fit):
    for part in plt.figure().subfigures(2):
        part.subplots().plot(x, y, "o", x, fit)


def in_pieces(axes, x, fit):
    for i in range(len(x) - 1):
        axes.plot(x[i : i + 2], fit[i : i + 2])


@pytest.mark.parametrize(
    ("answer", "lack"),
    [
        (bottom_first, None),
        (in_subfigures, None),
        (draw(line=in_pieces), None),
        (draw(line=lambda axes, x, fit: axes.twinx().plot(x, fit)), None),
        (lambda *data: [draw()(*data), plt.clf()], None),
        (draw(line=lambda axes, x, fit: axes.plot([0, 3], [1, 7])), None),
        (draw(line=lambda axes, x, fit: axes.axline((0, 1), slope=2)), None),
        (draw(grid=(1, 2)), "2 row(s) and 1 column(s)"),
        (draw(grid=(1, 1)), "2 panel(s) with data, not 1"),
        (draw(points=lambda axes, x, y: axes.scatter(y, x)), "right points"),
        (draw(points=lambda axes, x, y: axes.plot(x, y)), "no points"),
        (draw(line=lambda axes, x, fit: axes.plot(x, Y)), "right line"),
        (draw(line=lambda axes, x, fit: axes.plot(x[:2], fit[:2])), "right line"),
        (lambda *data: [draw()(*data), draw()(*data)], "several figures"),
    ],
)
def test_figures_are_judged_by_their_data(answer, lack):
    message = judge(refcheck.same_figure_as_solution, draw(), answer, X, Y, FIT)
    assert message is None if lack is None else lack in message
    assert not plt.get_fignums()


@pytest.mark.parametrize("vertical", [False, True])
def test_a_missing_value_in_a_line_changes_no_verdict(vertical):
    def line(x, y):
        return lambda: plt.plot(y, x) if vertical else plt.plot(x, y)

    gapped, whole = line([0, 1, np.nan, 2, 3], [2, 2, np.nan, 2, 2]), line([3, 0], [2, 2])
    assert judge(refcheck.same_figure_as_solution, gapped, whole) is None
    assert judge(refcheck.same_figure_as_solution, whole, gapped) is None
    for wrong in line([0, 3], [9, -4]), line([0, 1], [2, 2]), line([np.nan] * 2, [2, 2]):
        assert judge(refcheck.same_figure_as_solution, gapped, wrong)
