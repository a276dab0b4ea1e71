"""Figure questions from source to grade: in our engine, and under stock otter."""

import json

from authoring_support import FUNCTION_TESTS, question, write_source
from otter_support import KERNEL, otter_run, scores
from support import autograder, read_grades, write_class

GIVEN = """import matplotlib.pyplot as plt
import pandas as pd
sales = pd.Series([3, 8, 5], ["tea", "jam", "oil"])"""
DRAW = "def draw(values):\n    plt.hist(values, 3)  # SOLUTION"


def check(name, arguments=""):
    body = f"    import refcheck\n    refcheck.same_figure_as_solution({name}{arguments})"
    return f"def test_{name}({name}):\n{body}\ntest_{name}({name})"


def test_functions_and_variables_are_graded_alike_by_both(tmp_path):
    cells = [
        GIVEN,
        *question("chart = sales.plot.bar()  # SOLUTION", check("chart"), "chart"),
        *question(DRAW, check("draw", ", [1, 2, 2, 7]"), "draw"),
    ]
    write_source(tmp_path, cells, FUNCTION_TESTS, metadata=KERNEL)
    autograder("build", cwd=tmp_path)
    release = (tmp_path / "student_release/hw/hw.ipynb").read_text()

    def filled(chart, draw):
        notebook = json.loads(release)
        for cell in notebook["cells"]:
            text = "".join(cell["source"])
            if text.startswith("chart ="):
                cell["source"] = chart
            elif text.startswith("def draw"):
                cell["source"] = f"def draw(values):\n    {draw}"
        return notebook

    answers = {
        "one": filled(
            "chart, axes = plt.subplots()\naxes.barh(sales.index, sales)", "plt.hist(values)"
        ),
        "two": filled(
            "chart = (2 * sales).plot.bar(subplots=True)", "pd.Series(values).hist(bins=3)"
        ),
        "returned": filled("chart = sales.plot.bar(subplots=True)\nplt.show()", "return 1"),
    }
    work, bundle = write_class(tmp_path / "class", answers), tmp_path / "bundles/hw.zip"
    autograder("grade", bundle, work, "--out", tmp_path / "out")
    grades = read_grades(tmp_path / "out")
    found = {name: (float(row["chart"]), float(row["draw"])) for name, row in grades.items()}
    assert found == {"one": (1, 0), "two": (0, 1), "returned": (1, 0)}
    by_otter = scores(otter_run(bundle, work / "one.ipynb", tmp_path / "otter"))
    assert by_otter == {"chart": 1, "draw": 0}


def test_build_refuses_a_figure_that_it_cannot_compare(tmp_path):
    solution = "def draw():\n    plt.contour([[1, 2], [3, 5]])  # SOLUTION"
    cells = ["import matplotlib.pyplot as plt", *question(solution, check("draw"))]
    write_source(tmp_path, cells, FUNCTION_TESTS)
    refusal = " ".join(autograder("build", cwd=tmp_path, status=1).stderr.split())
    assert "cannot be compared" in refusal and "same_as_solution" in refusal
