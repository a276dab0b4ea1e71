"""Answers to `line_fit` that its answers.py does not list: their points and their hints."""

import json

import pytest
from support import autograder, read_results, write_class


def generator(body, parameters="n=100, err=20"):
    return "generate_data", f"def generate_data({parameters}):\n x = np.arange(n)\n {body}"


def fit(body):
    return (
        "simple_regression",
        f"def simple_regression(x, y):\n x, y = np.array([x, y], float)\n {body}",
    )


def plot(body):
    return "plot_fits", f"def plot_fits(x, y, p, q):\n for k, f in enumerate([p, q]):\n  {body}"


NOISE = "np.random.default_rng().uniform(-err, err, n)"
PANEL = "a = plt.subplot(2, 1, k + 1); a.set_title('Fit'); a.plot(x, f, 'k--')"
RAW = "((x * y).mean() - x.mean() * y.mean()) / ((x * x).mean() - x.mean() ** 2)"
RIGHT = {
    "raw_means": fit(f"return y.mean() + {RAW} * (x - x.mean())"),
    "zero_line": plot(f"{PANEL}; a.scatter(x, y); a.axhline(0)"),
}
# Each with a part of its hint, or "" for none.
WRONG = {
    "no_defaults": (generator(f"return x, x + {NOISE}", "n, err"), ""),
    "fifty": (generator(f"return x, x + {NOISE}", "n=50, err=20"), ""),
    "level_added": (generator("return x, x + err"), "exactly err above"),
    "other_line": (generator("return x, 3 * x + 2 + err"), ""),
    "reversed": (generator(f"return x + {NOISE}, x"), "Return x first"),
    "whole_y": (generator(f"y = np.zeros_like(x); y[:] = x + {NOISE}; return x, y"), "decimals"),
    "aliased": (generator(f"y = x = list(x); y[:] = x + {NOISE}; return x, y"), "no copy"),
    "polyfit": (fit("return np.polyval(np.polyfit(x, y, 1), x)"), ""),
    "centred": (fit("d = x - x.mean(); return y.mean() + d @ y / (d @ d) * d"), ""),
    "shown": (plot(f"{PANEL}; a.scatter(x, y); plt.show()"), "only at the end"),
    "both_fits": (plot(f"{PANEL}; a.scatter(x, y); a.plot(x, [q, p][k])"), "Both fits"),
    "top_points": (plot(f"{PANEL}; plt.subplot(2, 1, 1).scatter(x, y)"), "in one panel"),
    "swapped_axes": (plot(f"{PANEL}; a.scatter(y, x)"), ""),
}


@pytest.fixture(scope="module")
def graded(course, tmp_path_factory):
    """The result of each answer's own question."""
    folder = tmp_path_factory.mktemp("line_fit")
    answers = RIGHT | {name: answer for name, (answer, _) in WRONG.items()}
    notebooks = {}
    for name, (function, code) in answers.items():
        notebooks[name] = json.loads(
            (course / "student_release/line_fit/line_fit.ipynb").read_bytes()
        )
        for cell in notebooks[name]["cells"]:
            if f"def {function}(" in "".join(cell["source"]):
                cell["source"] = code
    work = write_class(folder / "class", notebooks)
    autograder("grade", course / "bundles/line_fit.zip", work, "--out", folder / "out")
    return {
        name: next(q for q in result["grading"]["questions"] if q["name"] == answers[name][0])
        for name, result in read_results(folder / "out").items()
    }


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_answer_gets_full_marks(graded, name):
    assert graded[name]["score"] == graded[name]["possible"]


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_answer_fails_in_public_with_a_true_hint_or_none(graded, name):
    question, (_, part) = graded[name], WRONG[name]
    assert question["score"] < question["possible"]
    assert not all(case["passed"] for case in question["cases"] if not case["hidden"])
    assert part in question.get("hint", "") if part else not question.get("hint")
