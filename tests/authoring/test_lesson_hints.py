"""Wrong answers to the lessons that `answers.py` does not list get a true hint or none."""

import json
import pickle
import re

import numpy as np
import pytest
from otter.test_files import ExceptionTestFile
from support import autograder, ols_notebook, read_results, write_class

from autograder.model.bundle import RECORDS, Bundle
from refcheck import records


def data(*lines, parameters="n=100, s=1.0"):
    start = f"def generate_data({parameters}):\n    x = np.linspace(0, 10, n)"
    return "generate_data", "\n    ".join([start, *lines])


def noisy(noise):
    return data(f"return x[:, None], 3 * x + 2 + {noise}")


def returning(name, parameters, result):
    return name, f"def {name}({parameters}):\n    return {result}"


NORMAL = "np.random.normal(0, s, n)"
RIGHT = f"return x[:, None], 3 * x + 2 + {NORMAL}"
# Its question and code, and words of the hint that is true of it.
OLS = {
    "outer_product": (*returning("ols_fit", "X, y", "np.linalg.inv(X @ X.T) @ X.T @ y"), ""),
    "no_transpose": (*returning("ols_fit", "X, y", "np.linalg.inv(X @ X) @ X @ y"), ""),
    "two_stars": (*returning("ols_fit", "X, y", "np.linalg.inv(X.T * X) @ X.T @ y"), ""),
    "own_ones": (
        *returning("ols_fit", "X, y", "np.linalg.pinv(np.c_[np.ones(len(y)), X]) @ y"),
        "column of ones",
    ),
    "transposed": (*returning("predict", "X, beta", "X.T @ beta"), ""),
    "reversed_product": (*returning("predict", "X, beta", "beta @ X"), ""),
    "weighted": (*returning("predict", "X, beta", "np.multiply(beta, X)"), "element-wise"),
    "square_of_sum": (
        *returning("r2_score", "y, p", "1 - sum(y - p) ** 2 / len(y) / y.var()"),
        "square of a sum",
    ),
    "always_zero": (*returning("r2_score", "y, p", "0"), ""),
    "no_return": (*returning("r2_score", "y, p", "None"), ""),
    "level_added": (*noisy("s"), "exactly noise_std above"),
    "variance_added": (*noisy("s**2"), ""),
    "one_draw": (*noisy("s * np.random.default_rng().normal()"), "One random number"),
    "a_fifth": (*noisy(f"{NORMAL} / 5"), ""),
    "level_as_mean": (*noisy("np.random.normal(s, size=n)"), "whatever noise_std is"),
    "squared": (*noisy("np.random.default_rng(3).normal(0, s * s, n)"), "Variance and standard"),
    "uniform": (*noisy("np.random.default_rng().uniform(-s, s, n)"), "uniform noise"),
    "coin_flips": (*noisy("np.random.choice([-s, s], n)"), ""),
    "sine": (*noisy("s * np.sin(np.arange(n))"), ""),
    "reversed_pair": (*data(f"return 3 * x + 2 + {NORMAL}, x[:, None]"), "y and then x"),
    "whole_noise": (
        *data(
            "e = np.zeros_like(np.arange(n))",
            f"e[:] = {NORMAL}",
            "return x[:, None], 3 * x + 2 + e",
        ),
        "",
    ),
    "aliased": (*data("y = x", "y *= 3", f"y += 2 + {NORMAL}", "return x[:, None], y"), ""),
    "up_to_n": (*data("x = np.arange(n) * 1.0", RIGHT), ""),
    "no_defaults": (*data(RIGHT, parameters="n, s"), ""),
    "default_of_50": (*data(RIGHT, parameters="n=50, s=1.0"), ""),
    "default_level": (*data(RIGHT, parameters="n=100, s=0.5"), ""),
}
VARIANCE = "(e @ e / (len(X) - X.shape[1]))"
MEANS = {
    "reciprocals": (
        *returning("standard_errors", "X, e", f"np.sqrt({VARIANCE} * np.diag((X.T @ X) ** -1))"),
        "reciprocals of the diagonal",
    ),
    "no_inverse": (
        *returning("standard_errors", "X, e", f"np.sqrt({VARIANCE} * np.diag(X.T @ X))"),
        "",
    ),
    "with_ddof": (
        *returning(
            "standard_errors",
            "X, e",
            "np.sqrt(e.var(ddof=X.shape[1]) * np.diag(np.linalg.inv(X.T @ X)))",
        ),
        "subtracts the residuals' mean",
    ),
    "added": (
        *returning(
            "indicator_model",
            "a, b",
            "np.c_[np.ones(len(a) + len(b)), [0] * len(a) + [1] * len(b)], a + b",
        ),
        "end to end",
    ),
    "zeros": (*returning("constant_model", "y", "np.zeros(len(y))"), ""),
    "the_sample": (*returning("constant_model", "y", "y"), ""),
}


def assert_hint(found, words):
    assert words in found if words else not found


@pytest.mark.parametrize("name", OLS | MEANS)
def test_in_the_students_own_check(course, monkeypatch, name):
    question, code, words = (OLS | MEANS)[name]
    release = course / "student_release" / ("ols" if name in OLS else "means")
    monkeypatch.setattr(records, "PATH", release / "refcheck.json")
    names = {"np": np}
    exec(code, names)
    tests = ExceptionTestFile.from_file(release / "tests" / f"{question}.py")
    tests.run(names)
    assert not tests.passed_all
    assert_hint("".join(r.message.partition("Hint: ")[2] for r in tests.test_case_results), words)


def test_in_grading(ols_bundle, tmp_path):
    notebooks = {name: ols_notebook(**{key: code}) for name, (key, code, _) in OLS.items()}
    handed_in = write_class(tmp_path / "class", notebooks)
    autograder("grade", ols_bundle, handed_in, "--out", tmp_path / "out")
    for name, result in read_results(tmp_path / "out").items():
        hints = (question.get("hint", "") for question in result["grading"]["questions"])
        assert_hint("".join(hints), OLS[name][2])


LINE = "def generate_data(n=100, err=20):\n    x = np.arange(n)\n    return x, "
UNIFORM = "np.random.default_rng().uniform(-err, err, n)"
LAST_PANEL_TITLED = """def plot_fits(x, y, *fits):
    import matplotlib.pyplot as plt
    for panel, fit in zip(plt.subplots(2)[1], fits):
        panel.plot(x, y, "o", x, fit)
        plt.title("A fit")"""
RAW_SUMS = """def simple_regression(x, y):
    x, y = np.array(x), np.array(y)
    b = ((x * y).mean() - x.mean() * y.mean()) / ((x * x).mean() - x.mean() ** 2)
    return """


@pytest.mark.parametrize(
    ("lesson", "code", "said", "hint"),
    [
        ("line_fit", LINE + "x + np.random.choice([-err, err], n)", "two or three values", ""),
        ("line_fit", LINE + "x + err * np.random.randint(-1, 2, n)", "two or three values", ""),
        ("line_fit", LINE + "x + err * x", "does not follow the line", ""),
        ("line_fit", LINE + f"x + {UNIFORM}.round()", "whole values", "no decimals"),
        ("line_fit", LINE + f"x + {UNIFORM}.round(2)", "Is it rounded", ""),
        ("line_fit", LINE + UNIFORM, "does not follow the line", "Is x added"),
        ("line_fit", LAST_PANEL_TITLED, "The top panel has no title", ""),
        ("line_fit", RAW_SUMS + "y.mean() - b * x.mean(), b", "shape", "two coefficients"),
        ("line_fit", RAW_SUMS + "b * x", "same amount", "through the origin"),
        ("ols", noisy(f"3 * {NORMAL}")[1], r"(?s)should be 5.*After:.*\(20000, 5.0\)", ""),
        ("ols", OLS["default_level"][1], r"(?s)Without noise_std.*After:.*\(800\)", ""),
    ],
)
def test_messages_name_the_fault_and_its_call(course, monkeypatch, lesson, code, said, hint):
    release = course / "student_release" / lesson
    monkeypatch.setattr(records, "PATH", release / "refcheck.json")
    names = {"np": np}
    exec(code, names)
    question = code.removeprefix("def ").partition("(")[0]
    tests = ExceptionTestFile.from_file(release / "tests" / f"{question}.py")
    tests.run(names)
    assert re.search(said, tests.summary())
    assert_hint(tests.summary().partition("Hint: ")[2], hint)
    assert "Hidden tests remain" not in tests.summary() + tests._repr_html_()
    assert pickle.loads(pickle.dumps(tests)).summary() == tests.summary()


@pytest.mark.parametrize("lesson", ["ols", "line_fit", "means", "regression_table"])
def test_every_hinted_mistake_fails_in_public(course, lesson):
    bundle = Bundle.load(course / "bundles" / f"{lesson}.zip")
    release = records.parse((course / "student_release" / lesson / "refcheck.json").read_bytes())
    unseen = [
        name
        for question, each in records.parse(bundle.entries[RECORDS]).items()
        for name, mistake in each["mistakes"].items()
        if mistake["failures"].keys().isdisjoint(release[question]["cases"])
        and "public" not in mistake
        and question != "why_a_baseline"
    ]
    assert not unseen


def test_the_contract_states_the_defaults(course):
    assert "defaults, 100 and 1.0" in (course / "student_release/ols/ols.ipynb").read_text()


@pytest.mark.parametrize(
    ("seen", "hint"),
    [
        ({"value": 6.25}, "Not that."),
        ({"value": 0}, ""),
        ({"raised": "ValueError: shapes differ"}, ""),
        ({"unmet": "y has no noise."}, ""),
    ],
)
def test_records_of_the_first_format_give_only_proven_hints(seen, hint):
    failure = {"step": 1, "seen": {"dict": list(seen.items())}}
    question = {"cases": {}, "mistakes": {"old": {"hint": "Not that.", "failures": {"a": failure}}}}
    stored = json.dumps({"version": 1, "questions": {"q": question}}).encode()
    trial = records.Trial(
        records.parse(stored)["q"], failures={"a": records.Failure(1, seen, "", "")}
    )
    assert trial.mistake({"a": False})[1] == hint
