"""The `regression_table` lesson: its data, its model answers, and work that answers.py lacks."""

import json
import runpy
import shutil
import subprocess
import sys
import textwrap

import matplotlib
import matplotlib.pyplot as plt
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from otter_support import otter_run, scores
from support import ROOT, autograder, read_results, write_class

NAME = "regression_table"
SOURCE = ROOT / "assignments" / NAME
POINTS = {"clean": 14, "add_distance": 12, "encode": 10, "why_a_baseline": 4}
POINTS |= {"linear_model": 20, "held_out_rmse": 10, "plot_residuals": 10}
# What each question's blank cell starts with.
STARTS = {name: f"def {name}(" for name in POINTS}
STARTS |= {"why_a_baseline": "third_indicator =", "linear_model": "class LinearModel"}

RIGHT = {
    "clean": """
        def clean(t):
            t = t[t.rent.notnull() & (t.area >= 0)].iloc[::-1, ::-1].copy()
            t["district"] = pd.Categorical([d.strip().lower() for d in t.district])
            return t[~t.flat.duplicated()].astype({"rent": int}).set_index("flat")""",
    "add_distance": """
        def add_distance(flats, districts):
            km = dict(districts.values)
            return flats.assign(distance=[km.get(d) for d in flats.district])""",
    "encode": """
        def encode(t):
            t = t.join(t.condition.str.get_dummies().add_prefix("condition_"))
            for name in ["condition_renovated", "condition_good"]:
                if name not in t:
                    t[name] = 0
            return t.drop(columns=["condition", "condition_basic"], errors="ignore")""",
    "why_a_baseline": 'third_indicator = "C."',
    "linear_model": """
        class LinearModel:
            def fit(self, X, y):
                A = X.copy()
                A.insert(0, "one", 1)
                q, r = np.linalg.qr(A)
                self.b = pd.Series(np.linalg.solve(r, q.T @ y), A.columns)
                return self
            intercept_ = property(lambda self: self.b.iloc[0])
            coef_ = property(lambda self: self.b.iloc[1:])
            def predict(self, X):
                return ((X * self.coef_).sum(axis=1) + self.intercept_).rename("rent")""",
    "held_out_rmse": """
        def held_out_rmse(model, X, y, X_new, y_new):
            return y_new.sub(model.fit(X, y).predict(X_new)).pow(2).mean() ** 0.5""",
    "plot_residuals": """
        import seaborn as sns
        def plot_residuals(actual, predicted):
            table = pd.DataFrame({"fit": predicted, "miss": actual - predicted})
            sns.relplot(table, x="fit", y="miss").ax.plot([0, 3000], [0, 0])""",
}
# Each is one edit of the right answer, the points that are left, and a part of its hint or "".
SLIPS = {
    "clean": ("t.area >= 0", "t.area.notnull()", 6, "area of -1"),
    "add_distance": ("km.get(d)", "km.get(d, 0)", 6, "should stay missing"),
    "encode": ("t[name] = 0", "pass", 6, "which conditions occur"),
    "why_a_baseline": ("C.", "a", 0, "from the other two"),
    "linear_model": ("return self", "pass", 17, ""),
    "held_out_rmse": (" ** 0.5", "", 0, "root is missing"),
    "plot_residuals": ("actual - predicted", "predicted - actual", 0, "upside down"),
}
LIBRARY = """
    from sklearn.linear_model import LinearRegression
    class LinearModel(LinearRegression):
        def predict(self, X):
            return super().predict(X[self.feature_names_in_])"""
WORK = {
    "blank": {},
    "right": RIGHT,
    "wrong": {name: RIGHT[name].replace(old, new) for name, (old, new, _, _) in SLIPS.items()},
    "library": {"linear_model": LIBRARY},
}
EXPECTED = {
    "blank": dict.fromkeys(POINTS, 0),
    "right": POINTS,
    "wrong": {name: left for name, (_, _, left, _) in SLIPS.items()},
    "library": dict.fromkeys(POINTS, 0) | {"linear_model": 6},
}
AS_A_STUDENT = """
import json, sys
from IPython.core.interactiveshell import InteractiveShell
shell, checks = InteractiveShell.instance(), {}
for code in json.load(sys.stdin):
    if code.startswith("grader.check("):
        found = eval(code, shell.user_ns)
        checks[found.name] = "" if found.passed_all else found.summary()
    else:
        shell.run_cell(code, store_history=True).raise_error()
with open("checks.json", "w") as file:
    json.dump(checks, file)
"""


def cells(notebook, kind="code"):
    return ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == kind]


def filled_in(course, answers):
    notebook = json.loads((course / "student_release" / NAME / f"{NAME}.ipynb").read_bytes())
    for name, code in answers.items():
        (cell,) = (c for c in notebook["cells"] if "".join(c["source"]).startswith(STARTS[name]))
        cell["source"] = textwrap.dedent(code).strip()
    return notebook


def test_the_script_writes_the_committed_tables(tmp_path):
    runpy.run_path(str(SOURCE / "make_data.py"))["write"](tmp_path)
    made, kept = ({p.name: p.read_text() for p in at.glob("*.csv")} for at in (tmp_path, SOURCE))
    assert made == kept and len(made) == 3


def test_the_model_answers_describe_what_students_see(monkeypatch, capsys):
    matplotlib.use("agg")
    monkeypatch.chdir(SOURCE)
    notebook, lesson = json.loads((SOURCE / f"{NAME}.ipynb").read_bytes()), {}
    for code in cells(notebook):
        if "refcheck" not in code and "otter" not in code:
            exec(code, lesson)
    printed, answers = capsys.readouterr().out, " ".join(cells(notebook, "markdown"))
    drawn = pd.DataFrame(plt.gca().collections[0].get_offsets().data, columns=["fit", "miss"])
    plt.close("all")

    flats = lesson["clean"](lesson["listings"]).merge(lesson["districts"], how="left")
    train, test = (rows for _, rows in flats.dropna(subset="distance").groupby(flats.flat % 4 == 0))
    fit = smf.ols("rent ~ area + distance + condition", train).fit()
    rmse = ((test.rent - fit.predict(test)) ** 2).mean() ** 0.5
    assert all(f"{b:.1f}\n" in printed for b in fit.params)
    assert f"RuleOfThumb: 216\nLinearModel: {rmse:.0f}\n" in printed
    rent, area = (flats.groupby("condition")[column].mean() for column in ("rent", "area"))
    assert f"{rent.renovated:.0f} against {rent.basic:.0f}" in answers
    assert f"{area.renovated:.0f} square metres against {area.basic:.0f}" in answers
    assert f"about {fit.params['condition[T.renovated]']:.0f} euros" in answers
    assert f"from 216 euros to {rmse:.0f}" in answers
    low, middle, high = (drawn.miss > 0).groupby(pd.cut(drawn.fit, [0, 500, 1100, 9000])).mean()
    assert low > 0.7 and middle < 0.3 and high > 0.7


@pytest.fixture(scope="module")
def graded(course, tmp_path_factory):
    """The folder of submissions, and each one's questions by name."""
    folder = tmp_path_factory.mktemp(NAME)
    work = write_class(folder / "class", {who: filled_in(course, WORK[who]) for who in WORK})
    autograder("grade", course / "bundles" / f"{NAME}.zip", work, "--out", folder / "out")
    return work, {
        who: {question["name"]: question for question in result["grading"]["questions"]}
        for who, result in read_results(folder / "out").items()
    }


@pytest.mark.parametrize("who", WORK)
def test_our_scores(graded, who):
    assert {name: question["score"] for name, question in graded[1][who].items()} == EXPECTED[who]


def assert_hint(found, part):
    assert part in found if part else not found


@pytest.mark.parametrize("name", SLIPS)
def test_a_slip_in_other_code_gets_its_hint_or_none(graded, name):
    assert_hint(graded[1]["wrong"][name].get("hint", ""), SLIPS[name][-1])


@pytest.mark.parametrize("who", ["right", "wrong"])
def test_stock_otter_gives_the_same_scores(course, graded, tmp_path, who):
    results = otter_run(course / "bundles" / f"{NAME}.zip", graded[0] / f"{who}.ipynb", tmp_path)
    assert scores(results) == EXPECTED[who]


def as_a_student(course, folder, answers):
    """What the notebook prints, and the message of each check that fails."""
    shutil.copytree(course / "student_release" / NAME, folder, dirs_exist_ok=True)
    code = cells(filled_in(course, answers))
    code = json.dumps([each for each in code if "export" not in each and "check_all" not in each])
    command = [sys.executable, "-c", AS_A_STUDENT]
    printed = subprocess.check_output(command, input=code, cwd=folder, text=True)
    checks = json.loads((folder / "checks.json").read_text())
    assert checks.keys() == POINTS.keys()
    return printed, {name: message for name, message in checks.items() if message}


def test_the_untouched_release_runs_and_lacks_the_staffs_files(course, tmp_path):
    printed, failed = as_a_student(course, tmp_path, {})
    assert "Finish Questions 1 to 7" in printed
    assert all("not attempted" in failed[name] for name in POINTS)
    assert not {"next_month.csv", "make_data.py"} & {path.name for path in tmp_path.iterdir()}


def test_other_right_answers_pass_their_checks_and_give_the_same_report(course, tmp_path):
    printed, failed = as_a_student(course, tmp_path, RIGHT)
    assert not failed and "RuleOfThumb: 216\nLinearModel: 80\n" in printed


def test_each_slip_but_the_choice_shows_in_the_students_own_check(course, tmp_path):
    _, failed = as_a_student(course, tmp_path, WORK["wrong"])
    assert failed.keys() == POINTS.keys() - {"why_a_baseline"}
    for name, message in failed.items():
        assert_hint(message.partition("Hint: ")[2], SLIPS[name][-1])
