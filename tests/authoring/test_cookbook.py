"""The examples of the authoring guide, read from its Markdown, built and graded."""

import json
import re

import pytest
from authoring_support import code, markdown, question, raw, write_source
from support import ROOT, autograder, code_cell, read_results, write_class

import refcheck

GUIDE = (ROOT / "docs" / "writing-assignments.md").read_text()
BLOCKS = {
    title: re.findall(r"(?ms)^```(\w+)\n(.*?)\n```$", text)
    for title, text in re.findall(r"(?ms)^###? (.*?)$(.*?)(?=^###? |\Z)", GUIDE)
}
RECIPES = re.findall(r"(?m)^### (.*)", GUIDE.partition("\n## Hints\n")[0])
DOCTEST = "Hint for an ordinary doctest"
FILES = {
    "data/train.csv": "km,fare\n1,5.1\n2,6.9\n4,11.2\n7,16.8\n",
    "data/test.csv": "km,fare\n3,9.2\n10,22.7\n",
}
# Edits of each solution: the text to replace, another right answer's, and a wrong answer's.
EDITS = {
    "Function": (
        "np.std(values, ddof=ddof)",
        "np.var(values, ddof=ddof) ** 0.5",
        "np.var(values, ddof=ddof)",
    ),
    "Variable": ("median()", "quantile(0.5)", "mean()"),
    "Money": (
        "round(amount * (1 + rate) ** years, 2)",
        "float(f'{amount * (1 + rate) ** years:.2f}')",
        "amount * (1 + rate) ** years",
    ),
    "Chart drawn in a cell": (
        'trips.groupby("city")[["km"]].sum().plot.bar()',
        "plt.figure(); plt.bar(['Oslo', 'Rome', 'Lima'], [11, 12.5, 30]); ax = plt.gca()",
        'trips.groupby("city")[["km"]].mean().plot.bar()',
    ),
    "Multiple choice": ('"b"', "'b'", '"a"'),
    "Table": (".sum()", ".sum().reset_index()[::-1]", ".sum().set_axis(['Pune', 'Kobe'])"),
    "Sorted table": ('"km", ascending=False', '["km", "city"], ascending=[False, True]', '"km"'),
    "Train and test split": ("(X, y, ", "(X.to_numpy(), y.to_numpy(), ", "(X[::-1], y, "),
    "Dates": ("pd.Timestamp(borrowed)", "borrowed", "borrowed.replace(year=2023)"),
    "Sparse matrix": ("shape=(n, n))", "shape=(n, n)).tocoo()", "shape=(n, n)).toarray()"),
    "Generator": ("value = 1", "value = 1.0", "value = base"),
    "Random function": ("randint(1, 7, n)", "choice(6, n) + 1", "randint(1, 6, n)"),
    "Class": ("-= amount", "+= -amount", "+= amount"),
    "Fitted model": ("alpha=2.0", "alpha=2, solver='svd'", "alpha=1.0"),
    "Function as argument": ("(2 * h)", "h / 2", "h"),
    "The student's exception": ("Overdrawn(f", "Overdrawn('No. ' + f", "ValueError(f"),
    "Arguments left unchanged": ("sorted(values)", "np.sort(values)", "(values.sort() or values)"),
    "Arguments changed": ("stock.get(item, 0)", "stock.setdefault(item, 0)", "0"),
    "Printed output and typed input": ('int(input("First: "))', "int(input())", "3"),
    "Files read and written": (
        "enumerate(lines, 1)",
        "zip(range(1, 9), lines)",
        "enumerate(lines)",
    ),
    "Figure": (
        "ax.bar(cities, totals)",
        "pd.Series(totals, cities).plot.bar(ax=ax)",
        "ax.bar(cities, totals[::-1])",
    ),
    "Rules on the code and recursion": (
        "values[0] + total(values[1:])",
        "total(values[:-1]) + values[-1]",
        "sum(values) + total([])",
    ),
    "Time limits": (
        "a, b = 0, 1",
        "b, a = 1, 0",
        "return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)",
    ),
    "Held-out data": ('train["fare"], 1)', 'train["fare"], 1).round(2)', 'train["fare"], 0)'),
    DOCTEST: ("9 / 5 + 32", "1.8 + 32", "9 / 5"),
}
# Each hint's heading, and the recipe whose wrong answer should get it.
HINTS = {
    "Hint for a function": "Function",
    "Hint for a variable": "Variable",
    "Hint for a choice": "Multiple choice",
    "Hint for a method": "Class",
    DOCTEST: DOCTEST,
}


def blocks(title, language="python"):
    return [text for kind, text in BLOCKS[title] if kind == language]


def name_of(title):
    opening = re.search(r"name: (\w+)", "".join(blocks(title, "yaml")))
    return opening[1] if opening else re.sub(r"\W+", "_", title.lower())


def recipe(title):
    solution, *tests = blocks(title)
    cells = question(solution, tests, name_of(title), "points: 1")
    openings = [text for text in blocks(title, "yaml") if text.startswith("# BEGIN QUESTION")]
    return [*map(raw, openings), *cells[len(openings) :]]


def write_sources(course):
    """The four steps' notebook, one with all the recipes, and one with the doctest."""
    kinds = {"yaml": raw, "markdown": markdown, "python": code}
    config, *cells = (kinds[kind](text) for kind, text in BLOCKS["2. Write the notebook"])
    config = config["source"].partition("\n")[2]
    (answers,) = blocks("3. Add the answers that you expect")
    write_source(course, cells, config, "smoothing", {"answers.py": answers})

    imports = answers.partition("\n@")[0]
    hints = [blocks(title)[0] for title in HINTS if title != DOCTEST]
    cells = [*blocks("Recipes"), *(cell for title in RECIPES for cell in recipe(title))]
    config = "\n".join([config.replace("smoothing", "recipes"), *blocks("Held-out data", "yaml")])
    files = FILES | {"answers.py": "\n".join([imports, *hints])}
    write_source(course, cells, config, "recipes", files)

    solution, test, hint = blocks(DOCTEST)
    cells = question(solution, test, name_of(DOCTEST), "points: 1")
    write_source(course, cells, "", "doctests", {"answers.py": imports + hint})


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    course = tmp_path_factory.mktemp("cookbook")
    write_sources(course)
    autograder("build", cwd=course)
    return course


def answered(course, assignment, titles, student):
    """The release, with each answer in the cell that was blanked for it."""
    path = course / "student_release" / assignment / f"{assignment}.ipynb"
    notebook, answers = json.loads(path.read_bytes()), {}
    for title in titles:
        old, right, wrong = EDITS[title]
        solution = blocks(title)[0]
        assert solution.count(old) == 1, title
        answers[name_of(title)] = solution.replace(old, right if student == "right" else wrong)
    for cell in notebook["cells"]:
        if name := cell["metadata"].get("autograder", {}).get("question"):
            cell.update(code_cell(answers.pop(name)))
    assert not answers
    return notebook


@pytest.fixture(scope="module")
def graded(built):
    """Each question's result, by student and name."""
    found = {"right": {}, "wrong": {}}
    for assignment, titles in ("recipes", RECIPES), ("doctests", [DOCTEST]):
        notebooks = {student: answered(built, assignment, titles, student) for student in found}
        autograder("grade", assignment, write_class(built / assignment, notebooks), cwd=built)
        for student, result in read_results(built / "results" / assignment).items():
            assert not result["grading"]["problems"]
            found[student] |= {each["name"]: each for each in result["grading"]["questions"]}
    return found


def test_the_four_steps_end_in_a_passed_audit_and_a_blank_that_earns_nothing(built):
    shown = autograder("audit", "smoothing", "--strict", "--seeds", 1, cwd=built).stdout
    assert "smoothing: passed\n" in shown
    release = "student_release/smoothing/smoothing.ipynb"
    assert "smoothing: 0 / 10" in autograder("grade", "smoothing", release, cwd=built).stdout


@pytest.mark.parametrize("title", [*RECIPES, DOCTEST])
def test_a_recipe_tells_right_from_wrong(graded, title):
    right, wrong = (graded[student][name_of(title)] for student in ("right", "wrong"))
    assert (right["score"], wrong["score"]) == (1, 0), (right, wrong)
    assert wrong["attempted"]
    assert bool(wrong["hint"]) == (title in HINTS.values())


@pytest.mark.parametrize("title", re.findall(r"(?m)^### (Hint .*)", GUIDE))
def test_a_hint_reaches_its_mistake(graded, title):
    hint = re.search(r'hint="(.*?)"', blocks(title)[-1])[1]
    assert graded["wrong"][name_of(HINTS[title])]["hint"] == hint


def test_the_reference_has_every_public_name():
    page = (ROOT / "docs" / "checks.md").read_text()
    assert sorted(re.findall(r"(?m)^\| `(\w+)[(`]", page.split("\n## ")[1])) == refcheck.__all__
