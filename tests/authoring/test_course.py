"""The lessons' solutions against published figures and statsmodels, and their tests' fairness."""

import json
import linecache
import re

import matplotlib
import numpy as np
import pytest
import statsmodels.api as sm
from support import ROOT, autograder, ols_notebook, read_grades, read_results, write_class

from autograder.model.bundle import Bundle
from autograder.otter_compat.test_files import ParsedTestFile

LESSONS = ("ols", "line_fit", "means")


def code_cells(path):
    cells = json.loads(path.read_bytes())["cells"]
    return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]


def solution(name):
    """The source notebook's functions and tests, by name."""
    matplotlib.use("agg")
    names = {}
    for source in code_cells(ROOT / "assignments" / name / f"{name}.ipynb"):
        if "compare(shift=" not in source and re.search(r"^(def |import matplotlib)", source, re.M):
            # As IPython does, so that rules on the code can read it.
            cell = f"<{name} {hash(source)}>"
            linecache.cache[cell] = len(source), None, source.splitlines(True), cell
            exec(compile(source, cell, "exec"), names)
    return names


@pytest.fixture(scope="module")
def means():
    return solution("means")


def table(means, X, y):
    n, p = X.shape
    beta = means["coefficients"](X, y)
    residuals = y - X @ beta
    se = means["standard_errors"](X, residuals)
    t, low, high = means["t_and_interval"](beta, se, n - p)
    found = {"beta": beta, "se": se, "t": t, "low": low, "high": high}
    found["criteria"] = means["information_criteria"](residuals, p)
    if p > 1:
        found["fit"] = means["goodness_of_fit"](y, residuals, p)
    return found


def test_the_published_line_is_what_students_see(means, capsys):
    x = np.arange(1.0, 21)
    y = 0.2 + 0.3 * x + 0.5 * np.random.default_rng(2141).normal(size=20)
    X = sm.add_constant(x)
    found = table(means, X, y)
    assert found["beta"] == pytest.approx([0.2513, 0.3000], abs=5e-5)
    assert found["se"] == pytest.approx([0.250, 0.021], abs=5e-4)
    assert found["t"] == pytest.approx([1.006, 14.388], abs=5e-4)
    assert found["low"] == pytest.approx([-0.273, 0.256], abs=5e-4)
    assert found["high"] == pytest.approx([0.776, 0.344], abs=5e-4)
    means["summary"](X, y, ["intercept", "slope"])
    assert capsys.readouterr().out.splitlines()[-3:] == [
        "R² 0.920   adjusted R² 0.916   F 207.0",
        "log-likelihood -14.916   AIC 33.83   BIC 35.82",
        "Durbin-Watson 1.430",
    ]


def test_the_published_means(means):
    y0 = np.random.default_rng(2141).normal(2, 5, size=20).round(1)
    y1 = np.random.default_rng(2141).normal(8, 5, size=30)
    one = table(means, means["constant_model"](y0), y0)
    assert [*one["beta"], *one["se"]] == pytest.approx([2.515, 1.171465], abs=5e-7)
    assert y0.std(ddof=1) / np.sqrt(20) == pytest.approx(one["se"][0])
    textbook = means["difference_of_means"](y0, y1)
    assert textbook == pytest.approx([5.767634, 1.492224, 1.481843], abs=5e-7)
    two = table(means, *means["indicator_model"](y0, y1))
    assert [two["beta"][1], two["se"][1]] == pytest.approx([5.767634, 1.481843], abs=5e-7)


@pytest.mark.parametrize(("n", "p"), [(3, 2), (12, 2), (40, 6), (900, 3)])
def test_solutions_agree_with_statsmodels(means, n, p):
    rng = np.random.default_rng(n)
    X = sm.add_constant(rng.normal(1, 3, (n, p - 1)))
    y = X @ rng.normal(0, 2, p) + rng.normal(0, 4, n)
    fit, found = sm.OLS(y, X).fit(), table(means, X, y)
    assert found["beta"] == pytest.approx(fit.params)
    assert found["se"] == pytest.approx(fit.bse)
    assert found["t"] == pytest.approx(fit.tvalues)
    assert np.column_stack([found["low"], found["high"]]) == pytest.approx(fit.conf_int(), rel=1e-4)
    assert found["fit"] == pytest.approx([fit.rsquared, fit.rsquared_adj, fit.fvalue])
    assert found["criteria"] == pytest.approx([fit.llf, fit.aic, fit.bic])

    ols = solution("ols")
    beta = ols["ols_fit"](X, y)
    assert beta == pytest.approx(fit.params)
    assert ols["r2_score"](y, ols["predict"](X, beta)) == pytest.approx(fit.rsquared)


def test_both_lines_agree_with_statsmodels_until_x_is_far_from_zero():
    lesson = solution("line_fit")
    np.random.seed(0)
    x, y = lesson["generate_data"]()
    fitted = sm.OLS(y, sm.add_constant(x)).fit().fittedvalues
    assert lesson["simple_regression"](x, y) == pytest.approx(fitted)
    assert lesson["least_squares_regression"](x, y) == pytest.approx(fitted)
    assert lesson["least_squares_regression"](x + 1e9, y) == pytest.approx(fitted)
    assert abs(lesson["simple_regression"](x + 1e9, y) - fitted).max() > 1


@pytest.mark.parametrize("name", ["ols", "line_fit"])
def test_no_seed_of_a_thousand_fails_a_right_generator(name):
    lesson = solution(name)
    for seed in range(1000):
        np.random.seed(seed)
        lesson["test_noise"](lesson["generate_data"])
        lesson["test_noise_levels"](lesson["generate_data"])


def generator(noise="r.normal(0, s, n)", grid="np.linspace(0, 10, n)", slope=3, defaults=(100, 1)):
    return f"""def generate_data(n={defaults[0]}, s={defaults[1]}):
    r = np.random.default_rng(5)
    x = {grid}
    return x[:, None], {slope} * x + 2 + {noise}"""


WRONG_GENERATORS = {
    "triangular": generator("s * 6**0.5 * r.triangular(-1, 0, 1, n)"),
    "clipped": generator("s * r.normal(size=n).clip(-3, 3)"),
    "laplace": generator("r.laplace(0, s / 2**0.5, n)"),
    "student_t": generator("s * 0.75**0.5 * r.standard_t(8, n)"),
    "skewed": generator("s * (r.gamma(9, 1, n) - 9) / 3"),
    "sorted": generator("np.sort(r.normal(0, s, n))"),
    "recycled": generator("np.resize(r.normal(0, s, 4000), n)"),
    "rounded": generator("r.normal(0, s, n).round(1)"),
    "growing": generator("r.normal(0, s, n) * (0.8 + x / 25)"),
    "biased": generator("r.normal(s / 10, s, n)"),
    "too_wide": generator("r.normal(0, 1.07 * s, n)"),
    "random_x": generator(grid="np.sort(r.uniform(0, 10, n))"),
    "steeper": generator(slope=3.001),
    "other_default_size": generator(defaults=(50, 1)),
}
UNIFORM_STYLES = {
    "matched_spread": generator("s * 3**0.5 * r.uniform(-1, 1, n)"),
    "one_sided": generator("s * r.random(n)"),
}


def test_other_wrong_generators_lose_points_in_their_own_question(ols_bundle, tmp_path):
    wrong = WRONG_GENERATORS | UNIFORM_STYLES
    notebooks = {name: ols_notebook(generate_data=code) for name, code in wrong.items()}
    notebooks["right"] = ols_notebook(generate_data=generator())
    autograder(
        "grade", ols_bundle, write_class(tmp_path / "class", notebooks), "--out", tmp_path / "out"
    )
    grades = read_grades(tmp_path / "out")
    assert [name for name, row in grades.items() if float(row["generate_data"]) == 20] == ["right"]
    assert {float(row["total"]) - float(row["generate_data"]) for row in grades.values()} == {60}
    results = read_results(tmp_path / "out")
    mistakes = {name: results[name]["grading"]["questions"][0].get("mistake") for name in wrong}
    assert {name: found for name, found in mistakes.items() if found} == dict.fromkeys(
        UNIFORM_STYLES, "uniform_noise"
    )


@pytest.mark.parametrize("name", [*LESSONS, "regression_table"])
def test_each_lesson_is_worth_100_points(course, name):
    bundle = Bundle.load(course / "bundles" / f"{name}.zip")
    autograded = sum(ParsedTestFile(text, key).possible for key, text in bundle.tests.items())
    assert autograded + sum(question.points for question in bundle.manifest.written) == 100
    assert "statsmodels" not in str(bundle.manifest.imports)


@pytest.mark.parametrize("name", LESSONS)
def test_given_cells_wait_kindly_for_blank_functions(name, capsys):
    matplotlib.use("agg")
    names = {}
    for source in code_cells(ROOT / "student_release" / name / f"{name}.ipynb"):
        if "grader" not in source:
            exec(source, names)
    assert "Finish Questions 1 to" in capsys.readouterr().out
