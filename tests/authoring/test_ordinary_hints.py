"""Hints, audit and samples for variables, choices and classes under ordinary otter tests."""

import json
import shutil
import subprocess
import sys

import pytest
from authoring_support import FUNCTION_TESTS, question, write_source
from support import autograder, read_results, write_class

from autograder.authoring.audit.auditor import audit
from autograder.authoring.audit.mutants import mutate
from autograder.authoring.build.builder import build
from autograder.errors import AutograderError
from autograder.samples import fill_in, sample_cells

DATA = """import pandas as pd
trips = pd.DataFrame({"station": [1, 2, 2, 9], "minutes": [5.5, 30.0, 12.0, 8.0]})
stations = pd.DataFrame({"station": [1, 2], "name": ["Pier", "Park"]})"""
ACCOUNT = """class Account:
    def __init__(self, balance):
        self.balance = balance  # SOLUTION

    def withdraw(self, amount):
        self.balance -= amount  # SOLUTION"""
# Each question's solution, what its tests take, and each test's lines. Only a first one is public.
QUESTIONS = {
    "joined": (
        'joined = trips.merge(stations, how="left")  # SOLUTION',
        "joined",
        ["len(joined) == 4"],
    ),
    "long": ("long = len(joined[joined.minutes > 7])  # SOLUTION", "long", ["", "long == 3"]),
    "choice": ("answer = 3  # SOLUTION", "answer", ["", "answer == 3"]),
    "letter": ("answer = 'b'  # SOLUTION", "answer", ["", "answer == 'b'"]),
    "double": (
        "def double(xs):\n    return [2 * x for x in xs]  # SOLUTION",
        "double",
        ["xs = [3, 5]\ndouble(xs) == [6, 10]", "double([-7.5]) == [-15]"],
    ),
    "account": (ACCOUNT, "Account", ["a = Account(50)\n_ = a.withdraw(8)\na.balance == 42"]),
}
ANSWERS = """
STEP = 1
right("joined", "stations.merge(trips, how='right')")
mistake("joined", "trips.merge(stations)", hint="Keep every trip.")
mistake("answer", 2, hint="That is the median.", question="choice")
mistake("answer", "1", hint="That is the mode.", question="choice")
mistake("answer", "'a'", hint="Read it again.", question="letter")

@mistake("double", hint="Do not square.")
def squares(xs):
    return [x * x for x in xs]

@mistake("double", hint="Return the new list.")
def unchanged(xs):
    return xs

@mistake("Account.withdraw", hint="The balance should go down.")
def adds(self, amount):
    self.balance += amount * STEP

@right("Account")
class Ledger:
    def __init__(self, balance):
        self.entries = [balance]

    def withdraw(self, amount):
        self.entries.append(-amount)

    @property
    def balance(self):
        return sum(self.entries)
"""


def cell_of(lines, parameter, is_hidden, as_doctest):
    if not as_doctest:
        *start, last = lines.split("\n")
        body = "".join(f"    {line}\n" for line in [*start, f"assert {last}"])
        lines = f"def test_{is_hidden}({parameter}):\n{body}test_{is_hidden}({parameter})"
    return f"# HIDDEN\n{lines}" if is_hidden else lines


@pytest.fixture(scope="module", params=["doctests", "functions"])
def built(request, tmp_path_factory):
    course, as_doctest, cells = tmp_path_factory.mktemp("hw"), request.param == "doctests", [DATA]
    for name, (solution, parameter, tests) in QUESTIONS.items():
        written = [cell_of(t, parameter, n > 0, as_doctest) for n, t in enumerate(tests) if t]
        cells += question(solution, written, name)
    write_source(course, cells, "" if as_doctest else FUNCTION_TESTS, files={"answers.py": ANSWERS})
    return course, build(course)[0]


def test_hints_follow_the_values_that_tests_read(built):
    course, assignment = built
    right = sample_cells(assignment)
    place = dict(zip(QUESTIONS, right, strict=True))
    students = {
        "known": {
            "joined": "joined = pd.merge(trips, stations, on='station')",
            "choice": "answer = 1",
            "double": "def double(xs):\n    return [x**2 for x in xs]",
        },
        "other": {
            "joined": "joined = trips.head(3)",
            "choice": "answer = 4",
            "letter": "answer = 'c'",
            "double": "def double(xs):\n    return [x * abs(x) for x in xs]",
            "account": ACCOUNT.replace("-=", "*="),
        },
        "lazy": {"double": "def double(xs):\n    return list(xs)", "choice": "answer = iter([2])"},
    }
    cells = {k: right | {place[q]: code for q, code in v.items()} for k, v in students.items()}
    cells |= {"right": right, "sample": sample_cells(assignment, ["choice", "letter", "account"])}
    notebooks = {name: json.loads(fill_in(assignment, code)) for name, code in cells.items()}
    handed_in = write_class(course / "class", notebooks)
    autograder("grade", "hw", handed_in, "--out", course / "out", "--jobs", 1, cwd=course)
    lost = {
        name: {q["name"]: q.get("hint", "") for q in questions if q["score"] < q["possible"]}
        for name, result in read_results(course / "out").items()
        for questions in [result["grading"]["questions"]]
    }
    assert lost == {
        "known": {
            "joined": "Keep every trip.",
            "long": "",
            "choice": "That is the mode.",
            "double": "Do not square.",
        },
        "other": dict.fromkeys([*students["other"], "long"], ""),
        "lazy": {"double": "", "choice": ""},
        "right": {},
        "sample": {
            "choice": "That is the median.",
            "letter": "Read it again.",
            "account": "The balance should go down.",
        },
    }


def test_the_release_holds_no_hint(built):
    assert not any(b"That is the" in data for data in built[1].release.values())
    assert [note.split(". ")[0][-9:] for note in built[1].notes if "hint" in note] == ["unchanged"]


def test_the_audit_raises_only_real_alarms(tmp_path):
    cells = [
        DATA,
        *question("long = trips[trips.minutes > 7].dropna()  # SOLUTION", "len(long) > 2", "long"),
        *question("total = float(long.minutes.sum())  # SOLUTION", "total", "total"),
        *question("c = 'median'  # SOLUTION", ["c in ['mean', 'median', 'mode']", "'ea' not in c"]),
    ]
    answers = 'mistake("long", "trips.head(2)", hint="Filter by minutes.")'
    write_source(tmp_path, cells, files={"answers.py": answers})
    (found,) = audit(tmp_path, seeds=1, jobs=1)
    assert [mutant.new for mutant in found.survivors] == ["c = 'mode'"]
    assert (found.rows["long"].hints.good, found.rows["long"].equivalent) == (1, 2)
    assert not found.faults


@pytest.mark.parametrize(
    ("line", "some"),
    [
        ("t = a.merge(b, how='left')", {"t = a.merge(b, how='inner')", "t = a.merge(b)"}),
        ("t = a.dropna().agg('mean')", {"t = a.agg('mean')", "t = a.dropna().agg('sum')"}),
        ("t = a[a.x > b].s.str.strip()", {"t = a.s.str.strip()", "t = a[a.x > b].s"}),
        ("t = 'b'", {"t = 'a'", "t = 'c'"}),
        ("t = [1, 3]", {"t = [1]", "t = [1, 3, 4]"}),
        ("self.n = n", {""}),
        ("raise ValueError('no')", {""}),
    ],
)
def test_mutants_of_tables_choices_and_classes(line, some):
    assert some <= {new for _, new, _ in mutate(f"{line}  # SOLUTION")}


@pytest.mark.parametrize(
    ("mark", "words"),
    [
        ('mistake("x", "b")', "write \"'b'\""),
        ('mistake("x", "two words")', "not valid Python"),
        ('mistake("x", hint="No.")', 'write mistake("variable", "code")'),
        ('mistake("y", 1)', "q1 and q2 each assign y"),
        ('for n in 1, 2:\n    mistake("x", n)', "at the top level"),
        ('@mistake("x")\ndef f(): pass', "It is a variable"),
    ],
)
def test_a_faulty_mark_is_explained(tmp_path, mark, words):
    cells = question("x = 1  # SOLUTION\ny = 2  # SOLUTION", "x")
    cells += question("y = 3  # SOLUTION", "y", "q2")
    write_source(tmp_path, cells, files={"answers.py": mark})
    with pytest.raises(AutograderError) as refusal:
        build(tmp_path)
    assert words in str(refusal.value)


def test_on_gradescope_a_hint_is_as_hidden_as_its_test(built, tmp_path):
    course, assignment = built
    shutil.unpack_archive(course / "bundles" / "hw.zip", tmp_path / "source")
    (tmp_path / "submission").mkdir()
    notebook = fill_in(assignment, sample_cells(assignment, ["joined", "choice"]))
    (tmp_path / "submission" / "hw.ipynb").write_bytes(notebook)
    subprocess.run([sys.executable, "-m", "autograder.gradescope.entry", tmp_path], check=True)
    entries = json.loads((tmp_path / "results" / "results.json").read_bytes())["tests"]
    visible = "".join(each["output"] for each in entries if each["visibility"] == "visible")
    assert "Hint: Keep every trip." in visible
    assert "That is the median." not in visible
    assert "Hint: That is the median." in json.dumps(entries)
