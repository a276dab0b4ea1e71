"""A hint is true or absent: what recognises a mistake, and what the build says when nothing can."""

import json
import random

import numpy as np
import pandas as pd
import pytest
from authoring_support import FUNCTION_TESTS, question, reference, write_source
from otter.test_files import ExceptionTestFile
from support import autograder, read_results, write_class

from autograder.authoring.build.builder import build
from autograder.authoring.build.mistakes import SECOND_SEED
from autograder.model.bundle import RECORDS
from autograder.samples import fill_in, sample_cells
from refcheck import records
from refcheck.comparing.differences import Tolerance
from refcheck.hints.evidence import Output


def checking(name, parameter, *lines, config=""):
    body = "".join(f"    {line}\n" for line in lines)
    return f"{config}def {name}({parameter}):\n{body}{name}({parameter})"


FREE = '""" # BEGIN TEST CONFIG\npoints: 0\n""" # END TEST CONFIG\n'
HIDDEN, IMPORT = "# HIDDEN\n", "import refcheck"
ACCOUNT = """class Account:
    def __init__(self, balance):
        self.balance = balance  # SOLUTION

    def withdraw(self, amount):
        # BEGIN SOLUTION
        self.balance -= amount
        return self.balance
        # END SOLUTION"""
CELLS = [
    "import random\nprices = [3.5, 0.0, 8.25, 1.75]",
    *question(
        "def spread(xs):\n    return max(xs) - min(xs)  # SOLUTION",
        [
            reference("rising", "spread", "[2, 5, 9]"),
            reference("falling", "spread", "[8, 3.5]"),
            reference("from_zero", "spread", "[0, 4]"),
            reference("secret", "spread", "[-6, 7.25, 1]", hidden=True),
        ],
        "spread",
    ),
    *question(
        "def evens(xs):\n    return [x for x in xs if x % 2 == 0]  # SOLUTION",
        checking(
            "kept", "evens", IMPORT, "refcheck.expect(refcheck.call(evens, [7, 4]) == [4], 'No.')"
        ),
        "evens",
    ),
    *question(
        "paid = [p for p in prices if p]  # SOLUTION\nmean = sum(paid) / len(paid)  # SOLUTION",
        [
            checking(
                "form",
                "mean",
                IMPORT,
                "refcheck.expect(refcheck.call(mean) < 99, 'Less.')",
                config=FREE,
            ),
            reference("value", "mean", "", hidden=True),
        ],
        "mean",
    ),
    *question("choice = 'c'  # SOLUTION", reference("shown", "choice", ""), "choice"),
    *question(
        "def roll(n):\n    return [random.randint(1, 6) for _ in range(n)]  # SOLUTION",
        checking(
            *("faces", "roll", IMPORT, "faces = set(refcheck.call(roll, 500))"),
            "refcheck.measure(sorted(faces)) if len(faces) > 3 else None",
            "refcheck.expect(faces == set(range(1, 7)), 'A die has six faces.')",
        ),
        "roll",
    ),
]
ANSWERS = """
@mistake("spread", hint="Subtract the smallest.")
def largest(xs):
    return max(xs)

@mistake("spread", hint="Index by number.")
def raises(xs):
    return xs["first"]

@mistake("evens", hint="You keep the odd ones.")
def odds(xs):
    return [x for x in xs if x % 2]

@mistake("evens", hint="Append to your list.")
def empty(xs):
    return []

@mistake("evens", hint="Filter the list.")
def unchanged(xs):
    return xs

@mistake("evens", hint="Return your list.")
def nothing(xs):
    pass

@mistake("evens", hint="Return a list, not True.", any_cause=True)
def truth(xs):
    return True

@mistake("evens", hint="Count from zero.")
def positions(xs):
    return [2]

@mistake("evens")
def halves(xs):
    return [x // 2 for x in xs if x % 2 == 0]

mistake("mean", "sum(prices) / len(prices)", hint="Leave out what was free.")
mistake("mean", "100 * sum(paid) / len(paid)", hint="Not in cents.", name="cents")
right("mean", "sum(prices) / 3")
mistake("choice", "'a'", hint="That is the mode.")

@mistake("roll", hint="Your die stops at five.")
def five(n):
    return [random.randrange(1, 6) for _ in range(n)]

@mistake("roll", hint="That is a coin.")
def coin(n):
    return [random.randint(1, 2) for _ in range(n)]
"""
STUDENTS = {
    "known": {
        "def spread": "def spread(xs):\n    return sorted(xs)[-1]",
        "def evens": "def evens(xs):\n    return [x for x in xs if x % 2 == 1]",
        "mean =": "mean = 13.5 / 4",
        "choice =": "choice = 'a'",
        "def roll": "def roll(n):\n    return random.choices(range(1, 6), k=n)",
    },
    "alike": {
        "def spread": "def spread(xs):\n    return max(xs) if min(xs) >= 0 else 0",
        "def evens": "def evens(xs):\n    return xs[::-1]",
        "mean =": "mean = 1350.0",
        "choice =": "choice = 'b'",
        "def roll": "def roll(n):\n    return random.choices(range(6), k=n)",
    },
    "common": {
        "def spread": "def spread(xs):\n    return xs['last']",
        "def evens": "def evens(xs):\n    return [x for x in xs if x > 9]",
        "mean =": "mean = 450",
    },
    "vouched": {"def evens": "def evens(xs):\n    return bool(xs)"},
}


def hints_of(assignment, students, folder):
    notebooks = {name: json.loads(fill_in(assignment, code)) for name, code in students.items()}
    handed_in = write_class(folder / "class", notebooks)
    autograder("grade", "hw", handed_in, "--out", folder / "out", "--jobs", 1, cwd=folder)
    found = {
        name: each["grading"]["questions"] for name, each in read_results(folder / "out").items()
    }
    hints = {name: {q["name"]: q["hint"] for q in found[name] if q.get("hint")} for name in found}
    lost = {name: {q["name"] for q in found[name] if q["score"] < q["possible"]} for name in found}
    return hints, lost


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    course = tmp_path_factory.mktemp("hints")
    write_source(course, CELLS, FUNCTION_TESTS, files={"answers.py": ANSWERS})
    return course, build(course)[0]


def test_only_a_mistakes_own_results_get_its_hint(built):
    course, assignment = built
    samples = {"right": sample_cells(assignment), "sample": sample_cells(assignment, ["mean"])}
    hints, lost = hints_of(assignment, STUDENTS | samples, course)
    assert hints == {
        "known": {
            "spread": "Subtract the smallest.",
            "evens": "You keep the odd ones.",
            "mean": "Leave out what was free.",
            "choice": "That is the mode.",
            "roll": "Your die stops at five.",
        },
        "alike": {},
        "common": {"mean": "Not in cents."},
        "vouched": {"evens": "Return a list, not True."},
        "right": {},
        "sample": {"mean": "Leave out what was free."},
    }
    assert (lost["right"], lost["sample"]) == (set(), {"mean"})


def test_the_build_says_what_each_other_mistake_needs(built):
    notes = [note.partition("the hint of ")[2] for note in built[1].notes if "the hint of" in note]
    advice = dict(note.split(". ", 1) for note in notes)
    assert advice.keys() == {"raises", "coin", "empty", "unchanged", "nothing", "positions"}
    assert all("refcheck.measure" in advice[name] for name in ("raises", "coin"))
    assert all("any_cause" in advice[name] for name in ("empty", "unchanged", "nothing"))
    assert "same results as halves" in advice["positions"]


def test_a_result_that_two_seeds_share_by_chance_is_no_mark_of_a_mistake(tmp_path):
    assert len({0.25 < random.Random(seed).random() < 0.75 for seed in (0, SECOND_SEED)}) == 1
    lines = IMPORT, "refcheck.expect(refcheck.call(roll) <= 6, 'Too high.')"
    solution = "def roll():\n    return random.randint(1, 6)  # SOLUTION"
    cells = ["import random", *question(solution, checking("low", "roll", *lines), "roll")]
    answers = """
@mistake("roll", hint="You add six.")
def high():
    return 7 if 0.25 < random.random() < 0.75 else 8
"""
    write_source(tmp_path, cells, FUNCTION_TESTS, files={"answers.py": answers})
    assert [note for note in build(tmp_path)[0].notes if "change from run to run" in note]


def test_the_release_holds_nothing_near_a_hidden_answer(built):
    stored = built[1].release["refcheck.json"]
    released = records.parse(stored)
    assert released["mean"]["cases"] == released["mean"]["mistakes"] == {}
    assert list(released["evens"]["mistakes"]) == ["odds", "truth"]
    assert b"7.25" not in stored
    assert b"7.25" in built[1].bundle.entries[RECORDS]


def test_the_build_reports_an_answer_in_the_release(built):
    (note,) = (note for note in built[1].notes if "puts the answer into the release" in note)
    assert "(question choice)" in note


@pytest.mark.parametrize(
    ("spread", "hinted"),
    [(max, [True, False, False]), (lambda xs: xs[-1], [False] * 3), (lambda xs: 9, [False] * 3)],
)
def test_under_otter_a_hint_waits_for_the_last_public_test(built, monkeypatch, spread, hinted):
    release = built[0] / "student_release" / "hw"
    monkeypatch.setattr(records, "PATH", release / "refcheck.json")
    tests = ExceptionTestFile.from_file(release / "tests" / "spread.py")
    tests.run({"spread": spread})
    assert type(tests.test_case_results) is list
    assert ["Hint: Subtract" in each.message for each in tests.test_case_results] == hinted


def test_a_large_table_is_recognised_by_a_short_record():
    table = pd.DataFrame({"id": range(5000), "name": list("ab") * 2500, "x": np.arange(5000) / 7})
    record = Output(table).record()
    assert len(json.dumps(record)) < 200
    same = table.iloc[::-1, ::-1].assign(x=lambda t: t.x * (1 + 1e-15), id=lambda t: t.id * 1.0)
    assert Output(same).matches(record)
    assert not Output(same, tolerance=Tolerance(ordered=True)).matches(record)
    others = table.assign(name=table.name.values[::-1]), table.rename(columns={"x": "y"}), table[1:]
    assert not any(Output(other).matches(record) for other in others)
    assert Output(same, (table,)).is_distinctive
    assert not Output(table.copy(), (table,)).is_distinctive
