"""Paths, guides, captions and legends, and what a wrong figure is told."""

import matplotlib.pyplot as plt
import pytest
from test_figures import drawing, message, recorded

import refcheck
from refcheck import records

ROC = "f, r = [0, 0, 0, .5, .5, 1], [0, .3, .6, .6, 1, 1]; "
CURVE = ROC + "plt.plot(f, r)"
RESIDUALS = "plt.scatter(w + 100, w - 2); "
DISPLAY = "from sklearn.metrics import *; u = d.h == 'u'; "
GROUPS = "for _, p in d.groupby('h'): plt.scatter(p.x, p.y)\n"

# A solution, then right answers, then wrong ones with a part of their message.
CASES = {
    CURVE: [
        "plt.plot([0, 0, .5, .5, 1], [0, .6, .6, 1, 1])",
        "plt.plot([1, .8, .5, .5, .5, 0, 0], [1, 1, 1, 1, .6, .6, 0], '.-')",
        "plt.step([0, 0, .5, 1], [0, .6, 1, 1], where='post')",
        "plt.step([0, .5, 1], [0, .6, 1])",
        ROC + "plt.plot(f[:4], r[:4], f[3:], r[3:])",
        CURVE + "; plt.plot([0, 1], [0, 1], 'k--')",
        CURVE + "; plt.axline((0, 0), slope=1)",
        CURVE + "; plt.axline((.2, .2), (.7, .7)); plt.plot(w, w)",
        (CURVE + "; plt.plot([0, 1], [1, 0])", "belong there. It runs straight from (0, 1) to"),
        (CURVE + "; plt.plot([0, 1], [0, .9])", "does not belong"),
        ("plt.plot([0, 1], [0, 1])", "right line"),
        ("plt.plot([0, 0, .5, 1], [0, .6, 1, 1])", "through (0.5, 0.6)"),
        ("plt.plot([0, .5, 1], [.6, 1, 1])", "right line"),
        ("plt.step([0, .5, 1], [0, .6, 1], where='post')", "right line"),
        (ROC + "plt.plot(f[2:], r[2:])", "right line"),
        (ROC + "plt.plot(r, f)", "right line"),
    ],
    DISPLAY + "plt.plot(*roc_curve(u, d.y)[:2])": [
        DISPLAY + "plt.plot(*roc_curve(u, d.y, drop_intermediate=False)[:2])",
        DISPLAY + "RocCurveDisplay.from_predictions(u, d.y, plot_chance_level=True)",
        (DISPLAY + "RocCurveDisplay.from_predictions(u, d.y > 5)", "right line"),
    ],
    "plt.step(i, [1, 4, 2], where='post')": [
        "plt.plot([0, 1, 1, 2, 2], [1, 1, 4, 4, 2])",
        "plt.step(i[::-1], [2, 4, 1])",
        ("plt.step(i, [1, 4, 2])", "right line"),
        ("plt.plot(i, [1, 4, 2])", "right line"),
    ],
    "plt.plot(i, [1, 4, 2])": ["plt.step(i, [1, 4, 2])", "plt.plot([0, .5, 1, 2], [1, 2.5, 4, 2])"],
    "sns.ecdfplot(d.y)": ["plt.step(np.sort(d.y), np.arange(1, 37) / 36, where='post')"],
    "plt.plot([0, 2e9, 2e9, 0, 0], [0, 0, 1e-3, 1e-3, 0])": [
        "plt.plot([0, 0, 7e8, 2e9, 2e9, 0], [0, 1e-3, 1e-3, 1e-3, 0, 0])",
        ("plt.plot([0, 2e9, 2e9, 0, 0], [0, 0, 1e-3, 2e-3, 0])", "right line"),
    ],
    RESIDUALS + "plt.axhline(0)": [
        (RESIDUALS + "plt.axvline(0)", "One should be level at y = 0"),
        (RESIDUALS + "plt.axvline(0)", "Your nearest is upright at x = 0"),
        (RESIDUALS + "plt.plot(0 * w)", "Your nearest is level at y = 0, from x = 0 to 12."),
        (
            "plt.scatter(w + 100, 2 - w); plt.axhline(0)",
            "One should be at (100, -2). You have one at (100, 2).",
        ),
        (RESIDUALS + "plt.scatter(7, 8); plt.axhline(0)", "1 of them. One is at (7, 8)."),
    ],
    "plt.plot(w + 10, 2 * w)": [
        (
            "plt.plot(2 * w)",
            "One should run straight from (10, 0) to (16, 12). "
            "Your nearest runs straight from (0, 0) to (12, 12).",
        )
    ],
    "plt.plot(t.index, np.arange(8) ** 2)": [("(t * 0).plot()", "from (2024-01-31, 0)")],
    "plt.scatter(['p', 'q'], [1, 2])": [("plt.scatter(['q', 'p'], [2, 3])", "one at ('p', 3)")],
    "plt.boxplot(d.y)": [("plt.hist(d.y)", "no boxes")],
    "plt.plot(np.sin(np.outer(w, range(200))))": [
        ("plt.plot(np.cos(np.outer(w, range(200))))", "right line")
    ],
    "m.plot()": [
        "m[['v', 'u']].plot()",
        "m.plot(legend=False)",
        "m.plot(); plt.plot([], color='none', label='n = 36'); plt.legend()",
        "m.plot(); plt.legend(['first', 'second'])",
        "m[['v', 'u']].plot(color='k', style=['-', ':'])",
        ("m.plot(); plt.legend(['V', 'U'])", "calls 'V' what should be 'u'"),
    ],
    "m.plot.bar()": [
        "sns.barplot(d, y='g', x='y', hue='h', hue_order=['v', 'u'], errorbar=None)",
        ("m.plot.barh(); plt.legend(['v', 'u'])", "legend"),
    ],
    "sns.scatterplot(d, x='x', y='y', hue='h')": [
        GROUPS + "plt.legend(['u', 'v'])",
        "p = plt.scatter(d.x, d.y, c=d.h == 'v', cmap='binary')"
        "; plt.legend(p.legend_elements()[0], ['u', 'v'])",
        (GROUPS + "plt.legend(['v', 'u'])", "legend"),
        (GROUPS + "plt.figlegend(['v', 'u'])", "legend"),
    ],
    GROUPS + "plt.legend(['Cluster 0', 'Cluster 1'])": [
        GROUPS + "plt.legend(['Cluster 1', 'Cluster 0'])"
    ],
}
ROWS = [
    (solution, *(answer if isinstance(answer, tuple) else (answer, "")))
    for solution, answers in CASES.items()
    for answer in answers
]


@pytest.mark.parametrize(("solution", "answer", "part"), ROWS, ids=[row[1] for row in ROWS])
def test_verdicts_and_messages(solution, answer, part):
    found = message(recorded(solution), drawing(answer))
    assert part in found if part else not found


@pytest.mark.parametrize("answer", [RESIDUALS + "plt.axvline(3)", "plt.scatter(w, w)"])
def test_a_hidden_test_gives_no_example(answer):
    found = message(recorded(RESIDUALS + "plt.axhline(0)"), drawing(answer), hidden=True)
    assert found == "The figure does not show the right data."


def test_a_figure_lends_its_captions():
    def captions(answer):
        keys = "title", "figure_title", "xlabel", "ylabel"
        return ["|".join(panel[key] for key in keys) for panel in refcheck.figure(answer)]

    named = "; f = plt.gcf(); f.suptitle('T'); f.supxlabel('X'); f.supylabel('Y')"
    assert captions(drawing("plt.imshow(m); plt.colorbar()" + named)) == ["T|T|X|Y"]
    assert captions(drawing("plt.plot(i); plt.twinx().plot(w)" + named)) == ["T|T|X|Y"]
    assert captions(drawing("s.plot(title='t', xlabel='x')" + named)) == ["t|T|x|Y"]
    figure, both = plt.subplots(2)
    for axes in both:
        axes.plot([1, 2])
    figure.suptitle("T")
    figure.supxlabel("X")
    plt.close(figure)
    assert captions(figure) == ["|T|X|"] * 2
    assert captions(both[0]) == ["|T|X|"]


def evidence(solution, answer):
    trial = records.Trial(recorded(solution))
    with records.running(records.Case(trial, "test", False)), pytest.raises(refcheck.CheckFailed):
        refcheck.same_figure_as_solution(drawing(answer))
    return trial.evidence({"test": False})["test"]


TOTALS = "d.groupby('g').y.sum().plot.bar()"
FLIPPED = "plt.scatter(w + 100, 2 - w); plt.axhline(0)"


@pytest.mark.parametrize(
    ("solution", "mistake", "alike", "others"),
    [
        (
            TOTALS,
            "s.plot.bar()",
            [
                "sns.barplot(d, x='g', y='y', n_boot=20)",
                "sns.barplot(d, y='g', x='y', hue='g', errorbar=None)",
                "plt.bar(s.index.str.upper(), s); plt.axhline(3); plt.plot(i, i * i, 'o-')",
            ],
            ["d.groupby('g').y.median().plot.bar()", "plt.bar(list('cab'), s)"],
        ),
        (TOTALS, "s.plot()", ["plt.plot(s); plt.axhline(0)"], ["plt.scatter(s.index, s)"]),
        (
            RESIDUALS + "plt.axhline(0)",
            FLIPPED,
            [
                FLIPPED + "; plt.axhline(2); plt.axvline(101)",
                "plt.plot(w + 100, 2 - w, 'o', w + 100, 0 * w)",
            ],
            ["plt.scatter(w, 2 - w); plt.axhline(0)"],
        ),
        (
            RESIDUALS + "plt.axhline(0)",
            RESIDUALS + "plt.axvline(0)",
            [RESIDUALS + "plt.vlines(0, -1, 1)"],
            [RESIDUALS + "plt.axhline(1)", RESIDUALS + "plt.axvline(1)"],
        ),
        (
            CURVE,
            ROC + "plt.plot(r, f)",
            ["plt.plot([0, .6, .6, 1, 1], [0, 0, .5, .5, 1], '.-'); plt.axline((0, 0), slope=1)"],
            ["plt.plot([0, .5, 1], [0, .6, 1])"],
        ),
        (
            "plt.plot(w, 2 * w)",
            "plt.plot(w, 3 * w)",
            ["plt.plot(i, 3 * i)"],
            ["plt.plot(i, 4 * i)"],
        ),
        ("plt.plot(w, 2 * w)", "plt.plot(w, w)", ["plt.plot(i, i)"], ["plt.plot(w, 0 * w)"]),
    ],
)
def test_a_mistake_is_recognised_by_what_is_compared(solution, mistake, alike, others):
    known = evidence(solution, mistake).record()
    assert [each for each in alike + others if evidence(solution, each).matches(known)] == alike
