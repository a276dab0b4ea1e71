"""Right and wrong drawings, by matplotlib, pandas and seaborn, judged against each other."""

import functools
import time
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import seaborn as sns

import refcheck
from refcheck import records
from refcheck.figures import finding
from refcheck.values import plain

plt.switch_backend("agg")
_rng = np.random.default_rng(0)
D = pd.DataFrame(
    {
        "x": np.append(_rng.normal(size=35), 9),
        "y": _rng.normal(5, 2, 36),
        "z": _rng.uniform(1, 9, 36),
        "g": list("bca") * 12,
        "h": list("uv") * 18,
        "k": [3, 9, 5] * 12,
    }
)
MONTHLY = pd.Series(D.y.to_numpy()[:8], pd.date_range("2024-01-31", periods=8, freq="ME"))
NAMES = {"np": np, "pd": pd, "plt": plt, "sns": sns, "d": D, "t": MONTHLY} | {
    "s": D.groupby("g").y.mean(),
    "n": D.groupby("k").y.mean(),
    "m": D.pivot_table(index="g", columns="h", values="y"),
    "by_g": [part.x for _, part in D.groupby("g")],
    "by_h": [part.y for _, part in D.groupby("h")],
    "i": np.arange(3),
    "e": np.linspace(-1, 11, 7),
    "w": np.linspace(0, 6, 13),
}


def drawing(code):
    def draw():
        with warnings.catch_warnings(action="ignore"):
            exec(code, dict(NAMES))

    return draw


def record(answer):
    trial = records.Trial(recording=True)
    with records.running(records.Case(trial, "test", False)):
        refcheck.same_figure_as_solution(answer)
    return trial.records


@functools.cache
def recorded(code):
    return record(drawing(code))


def message(known, answer, hidden=False):
    """With which the answer fails; "" for a pass."""
    try:
        with records.running(records.Case(records.Trial(known), "test", hidden)):
            refcheck.same_figure_as_solution(answer)
    except refcheck.CheckFailed as failure:
        return str(failure)
    return ""


# A solution, then right answers, then wrong ones with a part of their message.
CASES = {
    "plt.bar(s.index, s)": [
        "s.plot.bar()",
        "s.sort_values().plot.barh()",
        "sns.barplot(d, x='g', y='y', n_boot=20)",
        "sns.barplot(d, y='g', x='y', hue='g', capsize=.2, n_boot=20)",
        "plt.bar(i, s, yerr=1); plt.xticks(i, ['A', 'B', 'C']); plt.axhline(0)",
        "for g in 'cab': plt.bar(g, s[g])",
        ("plt.bar(d.g.unique(), s)", "At 'a' a bar should measure"),
        ("d.groupby('g').y.median().plot.bar()", "right bars"),
        ("s[:2].plot.bar()", "one at 'c'"),
        ("plt.bar(i, s)", "label its categories"),
        ("plt.bar([*s.index, 'all'], [*s, 4])", "do not belong"),
        ("s.plot()", "no bars"),
    ],
    "sns.barplot(d, x='g', y='y', hue='g', errorbar=None)": ["s.plot.bar()"],
    "sns.countplot(d[:8], x='g')": [
        "d[:8].g.value_counts().plot.bar()",
        "sns.histplot(d[:8], x='g')",
    ],
    "n.plot.bar()": [
        "plt.bar(n.index, n)",
        "sns.barplot(d, x='k', y='y', errorbar=None)",
        ("plt.bar(i, n)", "one at '3'"),
    ],
    "plt.bar(n.index, n)": ["n[::-1].plot.barh()", ("plt.bar(['9', '5', '3'], n)", "right bars")],
    "m.plot.bar()": [
        "sns.barplot(d, x='g', y='y', hue='h', errorbar=None)",
        "plt.bar(i, m.u, .3); plt.bar(i + .3, m.v, .3); plt.xticks(i + .15, m.index)",
        ("m.plot.bar(color='red')", "2 groups by colour, not 1"),
        ("m.T.plot.bar()", "label its categories"),
        ("m.plot.bar(stacked=True)", "start from 0"),
    ],
    "m.plot.bar(stacked=True)": [
        "plt.barh(m.index, m.v); plt.barh(m.index, m.u, left=m.v)",
        ("plt.bar(m.index, m.v); plt.bar(m.index, m.u)", "stacked"),
    ],
    "s.plot.bar(yerr=i + 1)": [
        "plt.barh(s.index, s, xerr=i + 1, capsize=3)",
        ("s.plot.bar(yerr=i + 1.2)", "right error bars"),
        ("s.plot.bar()", "no error bars"),
    ],
    "plt.bar(s.index, s, yerr=d.groupby('g').y.std())": [
        "sns.barplot(d, x='g', y='y', errorbar='sd', capsize=.1)"
    ],
    "plt.hist(d.y, 6)": [
        "d.y.plot.hist(bins=6)",
        "d.hist('y', bins=6, rwidth=.8)",
        "plt.hist(d.y, 6, histtype='step')",
        "plt.hist(d.y, 6, histtype='stepfilled', orientation='horizontal')",
        "plt.stairs(*np.histogram(d.y, 6))",
        "sns.histplot(d, x='y', bins=6, kde=True); plt.axvline(5)",
        "sns.histplot(d, x='y', bins=6, element='step')",
        "sns.histplot(d, y='y', bins=6, element='step', fill=False)",
        "sns.displot(d, x='y', bins=6, element='step', fill=False)",
        "c, b, _ = plt.hist(d.y, 6); at = (b[1:] + b[:-1]) / 2; plt.xticks(at, at.round(1))",
        ("plt.hist(d.z, 6)", "The data or the bins differ"),
        ("plt.hist(d.y, 7)", "The data or the bins differ"),
        ("plt.hist(d.y, 6, density=True)", "should measure"),
        ("sns.histplot(d, x='y', bins=6, element='step', cumulative=True)", "should measure"),
    ],
    "sns.histplot(d, x='y', hue='h', bins=e)": [
        "plt.hist(by_h, e)",
        "for part in by_h: plt.hist(part, e, histtype='step')",
        ("plt.hist(d.y, e)", "right bars"),
    ],
    "plt.hist(by_h, e, stacked=True)": [
        "sns.histplot(d, x='y', hue='h', bins=e, multiple='stack', element='step')",
        "plt.hist(by_h, e, stacked=True, histtype='stepfilled')",
    ],
    "sns.boxplot(d, x='g', y='x')": [
        "d.boxplot('x', by='g')",
        "plt.boxplot(by_g, True, showmeans=True, patch_artist=True); plt.xticks(i + 1, s.index)",
        "sns.boxplot(d, y='g', x='x', hue='g', fill=False, showcaps=False)",
        "sns.boxplot(d, x='g', y='x'); sns.stripplot(d, x='g', y='x')",
        ("sns.boxplot(d, x='g', y='y')", "should have the median"),
        ("sns.boxplot(d, x='g', y='x', showfliers=False)", "no outliers"),
        ("plt.boxplot(by_g); plt.xticks(i + 1, list('bca'))", "right boxes"),
        ("sns.violinplot(d, x='g', y='x')", "no boxes"),
    ],
    "d[['y']].plot.box()": ["plt.boxplot(d.y)", "sns.boxplot(x=d.y)"],
    "plt.boxplot(by_g)": ["sns.boxplot(d, x='g', y='x', order=list('abc'))"],
    "sns.boxplot(d, x='g', y='y', hue='h')": [
        "sns.boxplot(d, y='g', x='y', hue='h', hue_order=['v', 'u'], gap=.1)",
        ("sns.boxplot(d, x='g', y='y')", "right boxes"),
    ],
    "sns.heatmap(m, annot=True)": [
        "plt.imshow(m); plt.xticks([0, 1], m.columns); plt.yticks(i, m.index); plt.colorbar()",
        "sns.heatmap(m[::-1], cmap='Blues')",
        ("plt.imshow(m)", "label its rows"),
        ("sns.heatmap(m.T)", "3 by 2 cells, not 2 by 3"),
        ("sns.heatmap(m.round())", "Row 1, column 1 should hold"),
    ],
    "plt.imshow(m)": ["plt.pcolormesh(m)", "plt.matshow(m)", "sns.heatmap(m)"],
    "plt.pie(s, labels=s.index)": [
        "s[::-1].plot.pie(autopct='%d', startangle=90, shadow=True)",
        "plt.pie(s); plt.legend(s.index)",
        ("plt.pie(s, labels=list('cba'))", "The slice 'a' should be"),
        ("plt.pie(s)", "label its slices"),
    ],
    "sns.scatterplot(d, x='x', y='y', hue='g')": [
        "for _, part in d.groupby('g'): plt.plot(part.x, part.y, 'o')",
        "d.plot.scatter('x', 'y', c='k', cmap='viridis')",
        "sns.lmplot(d, x='x', y='y', hue='g', n_boot=20)",
        ("sns.scatterplot(d, x='x', y='y')", "3 groups by colour, not 1"),
        ("plt.scatter(d.x, d.y, c=np.arange(36) // 12)", "by the right groups"),
    ],
    "d[d.x < 1].plot.scatter('x', 'y')": [
        "sns.regplot(d[d.x < 1], x='x', y='y', n_boot=20)",
        "sns.scatterplot(d[d.x < 1], x='x', y='y', hue='g')",
        ("plt.scatter(d.x, d.y)", "do not belong"),
    ],
    "plt.scatter(d.x, d.y, d.k, d.z)": [
        "sns.scatterplot(d, x='x', y='y', hue='z', size='k')",
        ("plt.scatter(d.x, d.y, d.k, d.y)", "colour its points by the right values"),
        ("plt.scatter(d.x, d.y, c=d.z)", "size its points"),
    ],
    "sns.scatterplot(d, x='x', y='y', hue='z')": [
        "plt.scatter(d.x, d.y, c=d.z)",
        ("sns.scatterplot(d, x='x', y='y', hue='y')", "by the right values"),
    ],
    "sns.stripplot(d, x='g', y='y')": [
        "sns.stripplot(d, x='g', y='y', order=list('abc'), hue='h', dodge=True)",
        "plt.scatter(d.g, d.y)",
        ("sns.stripplot(d, x='h', y='y')", "label its categories"),
    ],
    "plt.plot(t.index, t)": [
        "t.plot()",
        "sns.lineplot(t, marker='o')",
        ("t.shift(1, 'ME').plot()", "right line"),
        ("t[:6].plot()", "right line"),
        ("plt.plot(t.to_numpy())", "right line"),
    ],
    "t.plot(marker='o')": ["plt.plot(t.index, t)", ("(t + 1).plot()", "right line")],
    "plt.bar(t.index, t, 20)": ["t.plot.bar()", "sns.barplot(x=t.index, y=t.to_numpy())"],
    "plt.plot(pd.date_range('2024', periods=3, freq='min'), s)": [
        "s.set_axis(pd.date_range('2024', periods=3, freq='min')).plot()",
        ("plt.plot(pd.date_range('2024-01-01 00:05', periods=3, freq='min'), s)", "right line"),
    ],
    "plt.plot(t.tz_localize('Asia/Tokyo').asfreq('5D', 'pad'))": [
        "t.tz_localize('Asia/Tokyo').asfreq('5D', 'pad').plot()"
    ],
    "plt.plot([f'c{k}' for k in d.index], d.y)": ["d.y.add_prefix('c').plot()"],
    "d.groupby(d.x > 0).y.sum().plot.bar()": ["plt.bar([0, 1], d.groupby(d.x > 0).y.sum())"],
    "sns.ecdfplot(d.y)": ["plt.ecdf(d.y)", ("plt.ecdf(d.z)", "right line")],
    "sns.stripplot(x=d.y)": ["sns.stripplot(x=d.y)"],
    "plt.plot(m.index, m)": [
        "m.plot()",
        "sns.lineplot(d.sort_values('g'), x='g', y='y', hue='h', n_boot=20)",
        ("m.u.plot()", "right line"),
        ("m.plot(); s.plot()", "a line that does not belong"),
    ],
    "plt.plot(w, np.sin(w)); plt.xticks([0, 3, 6], ['start', 'half', 'end'])": [
        "plt.plot(w[::-1], np.sin(w[::-1])); plt.plot([0, 6], [0, 0]); plt.fill_between(w, 1)",
        ("z = np.roll(w, 4); plt.plot(z, np.sin(z))", "right line"),
        ("z = np.arange(0, 9, .5); plt.plot(z, np.sin(z))", "right line"),
    ],
    "plt.plot(np.cos(w), np.sin(w))": [
        "plt.plot(np.cos(w[::-1]), np.sin(w[::-1]))",
        ("sns.lineplot(x=np.cos(w), y=np.sin(w))", "right line"),
    ],
    "for k in 1, 2: plt.subplot(2, 1, k); plt.plot(d.x, d.y, '.', d.x, k * d.x)": [
        "for k in 1, 2: plt.subplot(2, 1, k); plt.plot(d.x, d.y, 'o-', d.x, k * d.x, '.-')",
        "for k in 1, 2:\n a = plt.subplot(2, 1, k); a.scatter(d.x, d.y); a.axline((0, 0), slope=k)"
        "\n a.axhline(0); a.vlines(d.x, d.y, k * d.x)",
        (
            "for k in 1, 2: plt.subplot(2, 1, k).plot(d.x, d.y, '.', d.x, k * d.x); plt.show()",
            "several figures",
        ),
        (
            "for k, a in enumerate(plt.subplots(2)[1], 1):"
            "\n a.plot(d.x, d.y, '.', d.x, k * d.x); plt.show()",
            "2 panel(s) with data, not 1",
        ),
        (
            "for a in plt.subplots(2)[1]: a.plot(d.x, d.y, '.', d.x, d.x, d.x, 2 * d.x)",
            "Panel 1 (row 1, column 1) shows a line that does not belong",
        ),
    ],
}
ROWS = [
    (solution, *(answer if isinstance(answer, tuple) else (answer, "")))
    for solution, answers in CASES.items()
    for answer in answers
]


@pytest.mark.parametrize(("solution", "answer", "part"), ROWS, ids=[row[1] for row in ROWS])
def test_figures_are_judged_by_their_data(solution, answer, part):
    found = message(recorded(solution), drawing(answer))
    assert part in found if part else not found
    assert not plt.get_fignums()


def test_a_hidden_test_tells_nothing_of_the_data():
    found = message(recorded("plt.bar(s.index, s)"), drawing("(s + 1).plot.bar()"), hidden=True)
    assert found == "The figure does not show the right data."


@pytest.mark.parametrize(
    ("solution", "advice"),
    [
        ("plt.contour(m)", "same_as_solution"),
        ("plt.subplot(projection='3d').plot(i, i, i)", "3d axes"),
        ("plt.plot(i); plt.violinplot(by_g)", "violin"),
        ("plt.hexbin(d.x, d.y, gridsize=3)", "cannot be compared"),
        ("plt.quiver(i, i, i + 1, i)", "cannot be compared"),
        ("plt.plot(i); plt.gca().inset_axes([0, 0, .3, .3]).plot(i)", "inset"),
        ("sns.scatterplot(d, x='x', y='y', style='g')", "shape of their markers"),
        ("sns.barplot(d, x='g', y='y', n_boot=20)", "errorbar=None"),
        ("sns.pointplot(d, x='g', y='y', n_boot=20)", "errorbar=None"),
        ("sns.regplot(d, x='x', y='y', n_boot=20)", "ci=None"),
        ("sns.regplot(d, x='k', y='y', x_jitter=.1, ci=None)", "jitter"),
        ("plt.subplots(); plt.title('Nothing')", "no figure with data"),
    ],
)
def test_what_cannot_be_compared_in_full_is_refused(solution, advice):
    with pytest.raises(records.CheckError, match=advice):
        recorded(solution)


def test_what_figure_returns():
    def panel(code):
        (only,) = refcheck.figure(drawing(code))
        return only

    bars = panel("pd.DataFrame({'u': [1, 2], 'v': [3, 4]}, ['p', 'q']).plot.barh(stacked=True)")
    found = [(bar["category"], bar["value"], bar["base"], bar["group"]) for bar in bars["bars"]]
    assert bars["horizontal"]
    assert found == [("p", 1, 0, 0), ("p", 3, 1, 1), ("q", 2, 0, 0), ("q", 4, 2, 1)]
    assert panel("plt.hist([0, 1, 4], 2)")["bars"][1]["edges"] == (2, 4)
    (box,) = panel("plt.boxplot([1, 2, 3, 4, 50])")["boxes"]
    assert (box["median"], box["quartiles"], box["outliers"]) == (3, (2, 4), [50])
    assert panel("plt.pie([1, 3], labels=['p', 'q'])")["slices"] == [("p", 0.25), ("q", 0.75)]
    assert panel("plt.scatter(i, i, c=['r', 'b', 'r'])")["groups"].tolist() == [0, 1, 0]
    assert panel("plt.imshow([[1, 2]])")["images"][0].tolist() == [[1, 2]]


def test_nothing_is_rendered(monkeypatch):
    known = recorded("m.plot.bar()")
    monkeypatch.setattr(plt.Figure, "draw", None)
    assert not message(known, drawing("m.plot.barh(); plt.show()"))


@pytest.mark.parametrize(
    "code",
    [
        "plt.plot(d.x, {}, '.', d.x, 2 * d.x)",
        "plt.boxplot({})",
        "plt.errorbar(d.g, {}, d.z, fmt='o', capsize=2)",
        "pd.Series({}[:8].to_numpy(), t.index).plot()",
        "plt.subplot(211).hist(d.z); plt.subplot(212).plot(d.x, {})",
    ],
)
def test_records_of_the_released_version_still_grade(code, released):
    right, wrong = drawing(code.format("d.y")), drawing(code.format("d.z"))
    step = {
        "arguments": plain.encode(((), {})),
        "expected": plain.encode(released.figures.drawn_by(right)[0]),
    }
    known = {"cases": {"test": [step]}, "mistakes": {}}
    assert not message(known, right)
    assert not message(known, drawing(code.format("d.y") + "; plt.plot([0, 1], [5, 7], 'o-')"))
    assert "does not show the right" in message(known, wrong)


def crowd(count):
    return np.column_stack([np.zeros(count), _rng.random((count, 3)), np.zeros(count)])


@pytest.mark.parametrize(
    "make",
    [
        lambda: "text",
        lambda: [[]],
        lambda: [[None]],
        lambda: [[{"points": np.ones(3)}]],
        lambda: [[{"points": np.full((2, 5), np.nan)}]],
        lambda: [[{"lines": [np.ones((2, 2), complex)]}]],
        lambda: [[{"images": [np.ones((2, 2, 1))]}]],
        lambda: [[{"row": 10**30}]],
        lambda: [[{"traits": ["x categories"]}]],
        lambda: [[{"has_data": 1}]],
        lambda: [[{}] * 100_000],
        lambda: [[{"bars": np.ones((500_000, 6))}]],
        lambda: [[{"points": crowd(300_000)}]],
        lambda: [[{"points": np.zeros((2_000_000, 5))}]],
        lambda: [[{"points": crowd(2)[:0], "lines": [np.array([[0, 0], [9, 9.0]])] * 15_000}]],
    ],
)
def test_malformed_or_huge_panels_fail_the_test_quickly(make, monkeypatch):
    known = recorded("plt.plot(np.outer(i, w)); plt.scatter(0 * w, w)")
    monkeypatch.setattr(finding, "drawn_by", lambda draw: make())
    start = time.process_time()
    assert message(known, drawing("pass"))
    assert time.process_time() - start < 5


def test_a_variable_may_hold_a_figure_or_a_part_of_one():
    figure, (left, right) = plt.subplots(1, 2)
    counted = left.hist(D.y, 6)
    right.hist(D.z, 6)
    grid = sns.displot(D, x="y", bins=6)
    plt.close("all")
    known = record(left)
    assert [message(known, each) for each in (counted, grid, grid.figure, grid.axes)] == [""] * 4
    assert "right bars" in message(known, right)
    assert "1 panel(s) with data, not 2" in message(known, figure)
    assert "no figure with data" in message(known, [1, 2])


def test_a_solution_may_change_its_arguments():
    def doubled(values):
        values *= 2
        plt.plot(values)

    (panel,) = refcheck.same_figure_as_solution(doubled, np.array([1.0, 3.0]))
    assert panel["lines"][0][:, 1].tolist() == [2, 6]
