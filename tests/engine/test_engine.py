"""Which state is graded, and what a result may say, on a small bundle of reference checks."""

import json
from dataclasses import asdict, replace

import pytest

from autograder.engine.limits import Limits
from autograder.model.bundle import RECORDS, Bundle, Manifest
from autograder.model.storage import to_json
from autograder.model.submission import Cell, Submission

TESTS = """
from otter.test_files import test_case
OK_FORMAT = False
name = "NAME"
points = 3

@test_case(hidden=False)
def test_public(NAME):
    import refcheck
    refcheck.same_as_solution(NAME, [1.5, 2.5, 3.0])

@test_case(hidden=True)
def test_hidden(NAME):
    import refcheck
    refcheck.same_as_solution(NAME, [7777.25, -3.0])

@test_case(hidden=True, failure_message="It should be 8888.5.")
def test_from_a_file(NAME):
    import refcheck
    from support_module import numbers
    refcheck.same_as_solution(NAME, numbers())
"""
FILES = {
    "tests/total.py": TESTS.replace("NAME", "total").encode(),
    "tests/largest.py": TESTS.replace("NAME", "largest").encode(),
    "files/support_module.py": b"def numbers(): return [float(n) for n in open('data/n.txt')]",
    "files/data/n.txt": b"8888.5\n-1",
}
START = "import numpy as np\nimport otter\ngrader = otter.Notebook()"
TOTAL, LARGEST = "def total(v): return np.sum(v)", "def largest(v): return np.max(v)"
CHECK = "grader.check('total')"
WRONG = "def total(v): return np.prod(v)"
ONLY_PUBLIC = "def total(v): return 7.0"
HELPED = "def total(v): return helper(v)"
LIMITS = Limits(step_seconds=0.5)


def notebook(*sources, files=None):
    return Submission(tuple(Cell("code", source) for source in (START, *sources)), files or {})


@pytest.fixture(scope="module")
def bundle(engine):
    def with_records():
        return Bundle(FILES | {RECORDS: to_json({"version": 2, "questions": questions})})

    trials = engine.grade_in_detail(
        Bundle(FILES), notebook(TOTAL, LARGEST), LIMITS, recording=True
    ).trials
    questions = {name: trial.records for name, trial in trials.items()}
    trial = engine.grade_in_detail(with_records(), notebook(WRONG), LIMITS).trials["total"]
    failed = trial.evidence({test: not failure for test, failure in trial.failures.items()})
    mistake = {"hint": "Add them.", "failures": {test: failed[test].record() for test in failed}}
    questions["total"]["mistakes"]["product"] = mistake
    return with_records()


@pytest.fixture
def total(engine, bundle):
    def grade(*sources, limits=LIMITS, **options):
        return engine.grade(bundle, notebook(*sources, **options), limits).questions[1]

    return grade


@pytest.mark.parametrize(
    ("score", "cells"),
    [
        (3, [TOTAL]),
        (3, [WRONG, CHECK, TOTAL]),
        (3, [TOTAL, CHECK, WRONG]),
        (0, [TOTAL, WRONG]),
        (0, [TOTAL, CHECK, WRONG, CHECK]),
        (1, [TOTAL, CHECK, ONLY_PUBLIC]),
        (3, [ONLY_PUBLIC, CHECK, TOTAL]),
        (3, [TOTAL, CHECK, "np = 100"]),
        (0, [TOTAL, CHECK, "np = 100", CHECK]),
        (3, [TOTAL + "\ntotal = total([1, 2])", CHECK]),
        (3, [TOTAL, "total = np.poly1d([3, 2])"]),
        (3, [WRONG, CHECK, TOTAL, "total = total([1, 2])"]),
        (3, [WRONG, CHECK, f"%%time\nif True:\n    {TOTAL}"]),
        (3, [WRONG, CHECK, f"%%capture\n@np.errstate(all='ignore')\n{TOTAL}"]),
        (3, [WRONG, f"{CHECK}\n{TOTAL}"]),
        (0, [WRONG, CHECK, f"if False:\n    {TOTAL}"]),
        (0, [WRONG, CHECK, "total = np.sum"]),
        (3, [ONLY_PUBLIC, "total = lambda v: sum(v)", CHECK]),
        (3, [TOTAL, CHECK, "from math import prod as total", "pass"]),
        (0, [WRONG, CHECK, "from math import fsum as total"]),
        (3, [HELPED, CHECK, "helper = sum", CHECK]),
        (3, [HELPED, CHECK, "from math import fsum as helper"]),
        (3, ["def helper(v): return 0", HELPED, CHECK, "def helper(v): return sum(v)"]),
        (3, ["def helper(v): return sum(v)", HELPED, CHECK, "def helper(v): return 0"]),
        (3, ["n = 9\ndef total(v): return sum(v) * (len(v) < n)", CHECK, "def f(): 0", "n = 0"]),
        (
            3,
            ["up = 9\ndef total(v): return min(up * 1e4, sum(v))", CHECK, "def f(): 0", "up = 0.1"],
        ),
        (3, [TOTAL + "\nwhile True: pass"]),
        (3, ["while True: pass\n" + TOTAL]),
        (3, [TOTAL, CHECK, WRONG + "\nwhile True: pass"]),
        (3, [TOTAL, "while True: grader.check('total')"]),
        (2, ["def total(v):\n    while len(v) == 3: pass\n    return sum(v)"]),
        (3, ["open('nowhere')\nimport math", "def total(v): return math.fsum(v)"]),
        (3, [WRONG, "r = grader.check('total')\nassert (r.score, r.possible) == (0, 1)\n" + TOTAL]),
        (3, ["import json\nassert json.load(open('notebook.ipynb'))['cells']\n" + TOTAL]),
        (3, [TOTAL, "import refcheck.values.plain as p\np.encode = p.decode = None"]),
        (3, ["grader = 5", WRONG, CHECK, "total = sum"]),
        (0, ["1 / 0\n" + TOTAL]),
        (0, [WRONG, "import refcheck.comparing.compare as c\nc.Tolerance.close = lambda *a: True"]),
    ],
)
def test_which_state_is_graded(total, score, cells):
    assert total(*cells).score == score


def test_a_thread_that_strikes_during_a_plain_definition_is_the_one_left_out(total):
    waits = (
        "import os, threading, time\nreached = threading.Event()\n"
        "class Slow:\n    def __neg__(self): reached.set(); time.sleep(0.1)\nslow = Slow()"
    )
    strikes = "threading.Thread(target=lambda: reached.wait() and os._exit(1)).start()"
    assert total(waits, strikes, "def total(v, unused=-slow): return sum(v)").score == 3


def test_many_endless_cells_leave_time_for_the_answer(total):
    limits = Limits(step_seconds=1, submission_seconds=1.6)
    assert total(*["while True: pass"] * 2, TOTAL, limits=limits).score == 3


def test_the_bundle_wins_file_by_file(total):
    files = {"data/n.txt": b"0", "data/own.txt": b"1", "support_module.py/x": b""}
    reads = "assert open('data/n.txt').read() != '0' and open('data/own.txt').read() == '1'\n"
    assert total(reads + TOTAL, "open('data/n.txt', 'w').write('x')", files=files).score == 3


def test_a_mistake_is_recognised_by_its_outputs_alone(total):
    same = total("import math\ndef total(v): return math.prod(v)")
    assert (same.mistake, same.hint) == ("product", "Add them.")
    assert same.fingerprint == total(WRONG).fingerprint
    alike_in_public = total("def total(v): return abs(np.prod(v))")
    assert (alike_in_public.mistake, alike_in_public.hint) == ("", "")
    assert alike_in_public.fingerprint != same.fingerprint


def test_hard_coded_and_blank_answers(total):
    assert "no hidden one" in total("def total(v): return 7.0").hint
    assert not total("def total(v):\n    ...").attempted
    assert total("def total(v): pass").attempted


def test_hidden_inputs_cannot_be_carried_into_feedback(engine, bundle):
    keeps = notebook(
        "kept = []\ndef largest(v):\n    kept.append(v)\n    raise ValueError(kept)",
        "grader.check('largest')",
        "def total(v): return kept",
        CHECK,
        "raise KeyError(kept)",
    )
    grading = engine.grade(bundle, keeps, LIMITS)
    text = json.dumps(asdict(grading))
    assert "7777" not in text and "8888" not in text
    assert "ValueError: [[1.5, 2.5, 3.0]]" in text
    assert [problem.cell for problem in grading.problems] == [6]


def test_a_regrade_draws_the_same_random_numbers(engine, bundle):
    draws = "import random\nnp.random.rand(), np.random.default_rng().random(), random.random()"
    first, second = (engine.run(bundle, notebook(draws, draws), LIMITS).cells for _ in range(2))
    assert first[1].text == second[1].text != first[2].text


def test_skipping_the_closing_demonstrations_changes_nothing(engine, bundle):
    fails, sets = "raise KeyError", "scale = 1"
    manifest = Manifest(release=notebook(fails, sets, WRONG).cells)
    released = replace(bundle, entries=bundle.entries | {"autograder.json": to_json(manifest)})
    opening = [LARGEST, "grader.check('largest')", ONLY_PUBLIC, CHECK]

    def outcome(*closing):
        grading = engine.grade(released, notebook(*opening, *closing), LIMITS)
        return grading.questions[1].score, [problem.code for problem in grading.problems]

    assert outcome(fails, "mine = 1") == (1, [])
    assert outcome(sets, "print(scale)", "1 / 0") == (1, ["1 / 0"])
    assert outcome(fails, sets, "def total(v): return scale * sum(v)") == (3, [fails])
    assert outcome(TOTAL, WRONG) == (3, []), "an unchanged given cell is not the student's"


def test_a_test_that_was_stopped_says_so_although_the_time_then_ran_out(total):
    limits = replace(LIMITS, submission_seconds=0.3)
    first, *_, last = total("def total(v):\n    while True: pass", limits=limits).cases
    assert "did not finish within" in first.message
    assert "used up its time" in last.message
