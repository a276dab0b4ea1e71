"""A homework on tables, graded by our engine, by stock otter and by the student's own check."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from authoring_support import FUNCTION_TESTS, question, write_source
from otter_support import otter_run, scores
from support import autograder, read_grades

READ = 'import pandas as pd\ntrips = pd.read_csv("trips.csv", parse_dates=["day"])'
MEANS = 'def means(trips):\n    return trips.groupby("city").price.mean()'
ANSWERS = {
    # Each question's solution, then what the student wrote.
    "grouped": (MEANS, MEANS.replace('"city"', '"city", sort=False, as_index=False')),
    "swapped": (MEANS, MEANS + '.set_axis(["Oslo", "Lima", "Rome"])'),
    "ranked": ('t = trips.sort_values("day")', 't = trips.iloc[::-1, ::-1].sort_values("day")'),
    "one_cell": ("t = trips.dropna()", 't = trips.dropna()\nt.loc[777, "price"] += 0.1'),
}
POINTS = {"grouped": 1, "swapped": 0, "ranked": 1, "one_cell": 0}
CHECK_ALL = f"""
import otter
grader = otter.Notebook("hw.ipynb")
for name, (_, code) in {ANSWERS!r}.items():
    exec({READ!r} + "\\n" + code)
    print(name, int(grader.check(name).passed_all))
"""


def source(course, options='ordered="day"', answers=ANSWERS):
    cells = [READ]
    for name, (solution, _) in answers.items():
        answer, rest = ("means", "trips") if "def" in solution else ("t", "")
        rest = options if name == "ranked" else rest
        test = f"""def test_it({answer}):
    import pandas as pd, refcheck
    trips = pd.read_csv("trips.csv", parse_dates=["day"])
    refcheck.same_as_solution({answer}, {rest})
test_it({answer})"""
        cells += question(f"{solution}  # SOLUTION", test, name)
    rng, rows = np.random.default_rng(0), 40_000
    trips = {
        "city": rng.choice(["Rome", "Oslo", "Lima"], rows),
        "day": np.datetime64("2021-01-01") + rng.integers(0, 365, rows),
        "price": rng.uniform(1, 99, rows),
    }
    files = {"trips.csv": pd.DataFrame(trips).to_csv(index=False)}
    write_source(course, cells, f"{FUNCTION_TESTS}\nfiles: [trips.csv]", files=files)


def test_all_three_graders_agree_and_the_release_stays_small(tmp_path):
    source(tmp_path)
    autograder("build", cwd=tmp_path)
    release = tmp_path / "student_release" / "hw"
    assert (release / "refcheck.json").stat().st_size < 50_000
    notebook, written = json.loads((release / "hw.ipynb").read_text()), iter(ANSWERS.values())
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code" and "..." in "".join(cell["source"]):
            cell["source"] = next(written)[1]
    (submission := tmp_path / "sample.ipynb").write_text(json.dumps(notebook))

    autograder("grade", "hw", submission, cwd=tmp_path)
    row = read_grades(tmp_path / "results" / "hw")["sample"]
    assert {name: float(row[name]) for name in POINTS} == POINTS
    assert scores(otter_run(tmp_path / "bundles" / "hw.zip", submission, tmp_path / "o")) == POINTS
    own = subprocess.check_output([sys.executable, "-c", CHECK_ALL], cwd=release, text=True)
    assert own.splitlines() == [f"{name} {points}" for name, points in POINTS.items()]


def test_the_build_asks_whether_order_counts_where_the_solution_sorts(tmp_path):
    source(tmp_path, "", {"ranked": ANSWERS["ranked"]})
    done = autograder("build", cwd=tmp_path, status=1)
    assert "sorts with `sort_values`" in done.stdout + done.stderr
    assert not (tmp_path / "student_release" / "hw").exists()


def test_a_test_gets_a_real_table_and_sees_what_a_call_did_to_its_own(make_check):
    body = """
        import pandas as pd
        table = pd.DataFrame({"x": [1.0, 3.0]}, pd.Index(["a", "b"], name="key"))
        found = call(centre, table)
        expect(isinstance(found, pd.DataFrame) and found.loc["b", "x"] == 1, "Wrong table.")
        expect(table.x.tolist() == [1, 3], "The argument was changed.")
    """
    check = make_check("centre", body, "def centre(t): return t - t.mean()")
    assert not check("def centre(t): return t.assign(x=t.x - 2)")
    assert "was changed" in check("def centre(t):\n    t -= t.mean()\n    return t")


@pytest.fixture(scope="module")
def numbers(make_check):
    return make_check("f", "same_as_solution(f)", "def f(): return [0.5] * 601")


@pytest.mark.parametrize(
    "answer",
    [
        "['x' * 10**6] + ['x'] * 600",
        "{10**5000}",
        "{10**5000: 10**5000}",
        "[10**5000] * 601",
        "{n * (2**61 - 1) for n in range(6000)}",
        "iter(int, 1)",
        "np.zeros((10**4, 10**4))",
    ],
)
def test_a_hostile_answer_fails_its_test_and_is_graded(numbers, answer):
    result = numbers.result(f"def f(): return {answer}")
    assert result.score == 0 and result.fingerprint
    assert result.cases[0].message and result.cases[0].trouble is None


def test_large_wrong_answers_are_not_kept_until_the_end(numbers):
    trial = numbers.sealed("def f(): return np.arange(1e6)").trials["q"]
    kept = [output.value for output in trial.outputs["test_it"].values()]
    assert kept and not any(isinstance(each, np.ndarray) for each in kept)
    assert not isinstance(trial.failures["test_it"].seen["value"], np.ndarray)
