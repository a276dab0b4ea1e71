"""What a build refuses, what it only reports, and the honest notebooks that it must let by."""

import json

import pytest
from authoring_support import (
    DOUBLE,
    FUNCTION_TESTS,
    code,
    markdown,
    question,
    raw,
    reference,
    write_source,
)

from autograder.authoring.build.pipeline import assemble
from autograder.authoring.sources import BuildError, find_sources
from autograder.engine.settings import EngineSettings
from autograder.engine.supervisor.engine import Engine
from autograder.otter_compat.loading import TEST_FILES

TEST = "def test_a(double):\n    assert double(2) == 4\ntest_a(double)"
LONG = "total = sum(range(10))\nmean = total / len(range(10))\nspread = max(range(10)) - mean"
LINE = "y = sum(n * n for n in range(100) if n % 3)"
LONG_SOLUTION = f"# BEGIN SOLUTION\n{LONG}\n# END SOLUTION"


@pytest.fixture(scope="module")
def engine():
    with Engine(EngineSettings(imports=(TEST_FILES,), confined=False)) as engine:
        yield engine


@pytest.fixture
def make(engine, tmp_path):
    def make(cells, config="", timeout=None, **options):
        write_source(tmp_path, cells, config, **options)
        return assemble(engine, *find_sources(tmp_path), timeout)

    return make


def configured(settings, test=TEST):
    return f'""" # BEGIN TEST CONFIG\n{settings}\n""" # END TEST CONFIG\n{test}'


def with_line(line):
    return question(f"{DOUBLE}\n{line}")


PARTLY_WRITTEN = question(
    tests=configured("points: 1", "double(2)"), settings="manual: true\npoints: 5"
)
REFUSED = {
    "lower case": (with_line("y = 7 * 6  # solution"), 5, "otter leaves"),
    "two spaces": (with_line("y = 7 * 6  #  SOLUTION"), 5, "otter leaves"),
    "lower block": (with_line("# begin solution\ny = 7\n# end solution"), 5, "otter leaves"),
    "no space": (with_line("#BEGIN SOLUTION\ny = 7\n#END SOLUTION"), 5, "otter leaves"),
    "nbgrader's": (with_line("### BEGIN SOLUTION\ny = 7\n### END SOLUTION"), 5, "END SOLUTION"),
    "heading only": (question("# solution\ndef double(x):\n    return 2 * x"), 5, "otter leaves"),
    "marker above": (with_line("# SOLUTION\ny = 7 * 6"), 5, "blanks only that line"),
    "outside": ([*question(), "y = 7 * 6  # SOLUTION"], 11, "Put the cell between"),
    "block outside": ([*question(), LONG_SOLUTION], 11, "Put the cell between"),
    "two lines": (with_line("y = max(7 * 6,\n    1)  # SOLUTION"), 5, "lines 3-4"),
    "first of two": (with_line("y = max(1,  # SOLUTION\n    7 * 6)"), 5, "lines 3-4"),
    "backslash": (with_line("y = 7 * \\\n    6  # SOLUTION"), 5, "lines 3-4"),
    "greedy": (with_line("d = [1, 2]\nd[0] = d[1] == 2  # SOLUTION"), 5, "d[0] = d[1] = ..."),
    "unended": (with_line("# BEGIN SOLUTION\ny = 7"), 5, "without END SOLUTION"),
    "raw answer": (question([DOUBLE, raw("It is 4.")]), 6, "raw cells"),
    "prose answer": ([*question(), markdown("**SOLUTION:** Four.")], 11, "outside a solution"),
    "markdown boundary": ([*question(), markdown("# BEGIN SOLUTION")], 11, "raw cell"),
    "copied function": ([*question(), "def double(x):\n    return 2*x"], 11, "in cell 5"),
    "copied lines": ([*question(LONG_SOLUTION, "total"), markdown(f"```\n{LONG}\n```")], 11, "5"),
    "commented out": (question(f"# {LINE}\n{LINE}  # SOLUTION", "y"), 5, "copy of the solution"),
    "given away": (
        [markdown(f"Don't use `{LINE}`"), *question(f"{LINE}  # SOLUTION", "y")],
        2,
        "6",
    ),
    "marked in text": ([*question(), markdown("A\n<!-- BEGIN SOLUTION -->\nB")], 11, "in text"),
    "copied test": ([*question(tests=f"# HIDDEN\n{LONG}"), LONG], 11, "hidden test in cell 8"),
    "hidden line 2": (question(tests="# Large.\n# HIDDEN\ndouble(9)"), 8, "on line 2"),
    "hidden after blank": (question(tests="\n# hidden\ndouble(9)"), 8, "on line 2"),
    "hidden at end": (question(tests="double(9)  # HIDDEN"), 8, "on line 1"),
    "hidden misspelt": (question(tests=configured("Hidden: true", "double(9)")), 8, "line 2"),
    "config on line 2": (question(tests="\n" + configured("hidden: true", "1")), 8, "line 3"),
    "test outside": ([*question(), "# HIDDEN\nassert double(9) == 18"], 11, "outside a tests"),
    "test raises": (question(tests="triple(2)"), 8, "NameError"),
    "true is false": (question(tests=code("double(2) == 5", "True")), 8, "saved as True"),
    "early output": (question(tests="double(1)\ndouble(2)"), 8, "only the last"),
    "address": (question(tests="double"), 8, "address"),
    "unseeded": (question(tests="import random\ndouble(random.random())"), 8, "random numbers"),
    "empty test": (question(tests=[""]), 8, "empty"),
    "magic in test": (question(tests="%time double(2)"), 8, "not plain Python"),
    "solution raises": (with_line("1 / 0"), 5, "ZeroDivisionError"),
    "solution crashes": (with_line("import os\nos._exit(1)"), 5, "ended the Python process"),
    "too many points": (
        question(tests=configured("points: 5", "1"), settings="points: 2"),
        2,
        "More",
    ),
    "stray end": ([*question(), raw("# END TESTS")], 11, "no begin block"),
    "no end": (question()[:-1], 2, "END QUESTION"),
    "no name": (question(name=""), 2, "name"),
    "name taken": ([*PARTLY_WRITTEN, *question("y = 1", "y", "q1_written")], 2, "named q1_written"),
    "bad yaml": (question(settings="points: [1"), 2, "YAML"),
    "refcheck doctest": (question(tests=reference("a", "double", 2)), 8, "ok_format"),
}
REFUSED_FUNCTION_TESTS = {
    "one name": ([TEST, f"# HIDDEN\n{TEST}"], 9, "cell 8 also defines"),
    "fails": ([TEST, TEST.replace("test_a", "test_b").replace("4", "5")], 9, "solution fails"),
    "import outside": (f"import math\n{TEST}", 8, "one function"),
    "reserved": (TEST.replace("test_a", "points"), 8, "Rename"),
    "does not load": (TEST.replace("(double):", "(double=np):"), 8, "crashes the grader"),
    "not plain": (reference("a", "double", "2").replace("2)", "object())"), 8, "arguments"),
}


@pytest.mark.parametrize("case", [*REFUSED, *REFUSED_FUNCTION_TESTS])
def test_refuses_and_names_the_cell(make, case):
    cells, number, words = (REFUSED | REFUSED_FUNCTION_TESTS)[case]
    source = (cells, "") if case in REFUSED else (question(tests=cells), FUNCTION_TESTS)
    with pytest.raises(BuildError, match=rf"^Cell {number}\b") as refusal:
        make(*source)
    assert words in refusal.value.reasons[0]


@pytest.mark.parametrize(
    ("config", "files", "words"),
    [
        ("exclude_conda_defaults: true", {}, "no setting `exclude_conda_defaults`"),
        ("config_file: c.yml", {"c.yml": "variables: {}"}, "c.yml: otter 7 has no setting"),
        ("config_file: c.yml", {}, "cannot be read"),
        ("generate: {seed: x}", {}, "whole number"),
        ("seed: 4", {}, "autograder_value"),
        ("runs_on: colab", {}, "Cell 1: otter cannot build this. notebooks that run on Colab"),
        ("plugins: [some.Plugin]", {}, "plugins"),
        ("files: [data.csv]", {}, "does not exist"),
        ("files: [..]", {}, "into the notebook's folder"),
        ("files: [.]", {}, "hw.ipynb holds the solutions"),
        ("files: [answers.py]", {"answers.py": "x = 1"}, "answers.py holds the solutions"),
        ("files: [lib]", {"lib/a.py": "x = 1  # SOLUTION\n"}, "lib/a.py goes to students"),
        ("files: [a.py]", {"a.py": "def double(x):\n  return 2 * x"}, "solution in cell 5"),
        ("files: [tests]", {"tests/q1.py": ""}, "writes its own"),
        ("", {"answers.py": "@right('double')\ndef f(x): return double(x)"}, "which it replaces"),
        ("", {"answers.py": "def f(:"}, "not valid Python"),
        ("", {"answers.py": "@right('doubel')\ndef f(x): pass"}, "Is it double?"),
        ("", {"answers.py": "@mistake('double', hint=a.b)\ndef f(x): pass"}, "a plain string"),
        ("", {"answers.py": "@right('double')\ndef f(x): pass\n" * 2}, "line 3"),
    ],
)
def test_refuses_settings_and_files(make, config, files, words):
    with pytest.raises(BuildError) as refusal:
        make(question(), config, files=files)
    assert words in str(refusal.value)


def test_a_looping_solution_is_named(make):
    with pytest.raises(BuildError, match=r"^Cell 5 .*did not finish.*--timeout"):
        make(with_line("while True: pass"), timeout=0.3)


def test_cells_keep_their_numbers_past_ignored_and_fenced_cells(make):
    fenced = markdown("Before\n```otter\n# BEGIN QUESTION\nname: q1\n```\nAfter")
    with pytest.raises(BuildError, match=r"^Cell 9 \(question q1\)"):
        make(["## ignore ##\nsecret = 1", fenced, *question(tests="triple(2)")[1:]])


def test_honest_notebooks_pass(make):
    solution = f"""## solution ##
%matplotlib inline
{LINE}  # SOLUTION
steps = list(range(0, 100, 5))  # SOLUTION
total = (
    sum(steps) + 1  # SOLUTION
)
most = max(
    3,
    4,  # SOLUTION
)
label = "a # solution"
{DOUBLE}"""
    assignment = make(
        [
            "# HIDDEN\nimport math",
            "steps = list(range(0, 100, 5))\nroot = math.sqrt(2)  # solution",
            markdown("# Solution\nEnd a line with `# SOLUTION`, or use `# BEGIN SOLUTION`."),
            *question(solution, ["# A check.\ntotal  # not the hidden one", "# HIDDEN\ndouble(1)"]),
            "double(1)",
            LINE,
            code("def double(x):\n    return 2 * x", tags=["shows-solution"]),
        ]
    )
    assert assignment.notes == ()


def test_reports_without_refusing(make):
    unparsed = "if True:  # SOLUTION\n    x = 1  # SOLUTION"
    tests = ["x != 2", "x == 3", code("x", "7")]
    numpy = question("import numpy as np\nz = np.sum([1])  # SOLUTION", "z == 1", "q3")
    cells = [*question(unparsed, tests, settings="point: 3"), "oops", markdown("Fine.")]
    cells += ["x = 1", code("1 / 0", tags=["raises-exception"]), *question("y = 1", "y", "q2")]
    notes = "\n".join(
        make([*cells, *numpy, "if False:\n    open('/srv/a.csv')"], "solutions_pdf: true").notes
    )
    for words in (
        "Cell 2 (question q1): otter 7 has no setting `point`",
        "Cell 5 (question q1): with its solution blanked, this cell is not valid Python",
        "Cell 9 (question q1): this test expects False",
        "Cell 10 (question q1): this test expects the solution's '1', not the saved '7'",
        "Cell 13 raises NameError",
        "Cell 20 (question q2): no line is marked as solution",
        "The untouched release earns points: q2 1/1",
        "No PDF",
        "reads /srv/a.csv, which is out of reach",
    ):
        assert words in notes
    assert "ZeroDivisionError" not in notes and "np.True_" not in notes


def test_doctests_expect_what_they_will_see(make):
    tests = [
        code("np.isclose(x, 2)", "True"),
        "print('a\\n\\nb')",
        "list(range(40))",
        "y = np.random.rand()\ny",
        "x",
    ]
    cells = ["import numpy as np", *question("x = 1  # SOLUTION", tests), "x = 2"]
    assignment = make([*cells, "grader.check('q1')"], "generate: {seed: 42}")
    names = {}
    exec(assignment.bundle.tests["q1"], names)
    shown = [case["code"].split("\n")[1:] for case in names["test"]["suites"][0]["cases"]]
    assert shown == [
        ["np.True_"],
        ["a", "<BLANKLINE>", "b"],
        [str(list(range(40)))],
        [">>> y", "0.3745401188473625"],
        ["2"],
    ]


def test_quotes_in_a_message_reach_students_as_written(make):
    message = 'Say "four", not\n"""five""" \\d'
    assignment = make(
        question(tests=configured(f"failure_message: {json.dumps(message)}")), FUNCTION_TESTS
    )
    assert assignment.untouched[0].cases[0].message.startswith(message)


def test_nothing_of_a_run_or_a_login_is_kept(make):
    state = {"widgets": {"state": "SECRET"}, "otter": {"tests": {"old": "SECRET"}}}
    cells = question(code(f"{DOUBLE}\n# EQUIVALENT: return SECRET", "SECRET"))
    login = "generate: {token: SECRET, course_id: 1, assignment_id: 2}\ntests: {files: true}"
    assignment = make(cells, login, metadata=state)
    assert not any(b"SECRET" in data for data in assignment.release.values())
    assert assignment.bundle.config == {"lang": "python"}
    assert "token, course_id, assignment_id" in assignment.notes[0]


def test_written_questions_know_their_place(make):
    prose = question(markdown("Because."), None, "why", "manual: true\npoints: 3")
    plot = question("print(1)  # SOLUTION", None, "plot", "manual: true\npoints: 2")
    manifest = make([*prose, *PARTLY_WRITTEN, *plot], "show_question_points: true").bundle.manifest
    assert manifest.order == ("why", "q1", "q1_written", "plot")
    found = [
        (each.points, each.prompt, each.model_answer, manifest.release[each.start].source)
        for each in manifest.written
        if each.stop == each.start + 1
    ]
    blank = "def double(x):\n    ..."
    assert found == [
        (3, "Answer why.", "Because.", "_Type your answer here, replacing this text._"),
        (4, "Answer q1.", "```python\ndef double(x):\n    return 2 * x\n```", blank),
        (2, "Answer plot.", "```python\nprint(1)\n```", "..."),
    ]


def test_an_answer_brings_what_it_needs(make):
    answers = """
import math
import os
from operator import mul as double
from autograder.answers import mistake as wrong, right
HINT = "Think again."
x = 5

def twice(n):
    return math.prod([2, n])

@right("double")
def by_helper(x):
    return twice(x)

@right("double")
def borrowed(x):
    return double(2, x)

@wrong("double", HINT)
def recursive(x):
    return x and recursive(x - 1) + by_helper(1) + 1
"""
    cells = question(f"%precision 3\n{DOUBLE}\nfour = double(2)", reference("a", "double", 2))
    right, borrowed, wrong = make(cells, FUNCTION_TESTS, files={"answers.py": answers}).answers
    helper = "import math\n\ndef twice(n):\n    return math.prod([2, n])\n\n"
    assert right.source == f"{helper}def double(x):\n    return twice(x)"
    assert right.submission.cells[2].source == f"%precision 3\n{right.source}\nfour = double(2)"
    assert (wrong.question, wrong.is_right, wrong.hint) == ("q1", False, "Think again.")
    assert wrong.source.endswith("return x and double(x - 1) + by_helper(1) + 1")
    assert borrowed.source.startswith("from operator import mul as _double\n")
    assert "def by_helper" in wrong.source
