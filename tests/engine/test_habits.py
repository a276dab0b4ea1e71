"""Students' ordinary habits, each with its right grade."""

import json
from dataclasses import replace

import pytest
from support import RIGHT, ols_notebook

from autograder.engine.limits import Limits
from autograder.model.bundle import Bundle
from autograder.model.submission import Cell, Submission
from autograder.submissions.choice import read_submission

PREDICT, WRONG_R2 = RIGHT["predict"], "def r2_score(y_true, y_pred):\n    return 0.5"
NAMESAKE = "from sklearn.metrics import r2_score"
HOG = "hoard = [b'x' * 10**7 for _ in range(10**4)]"
LIMITS = Limits(step_seconds=10, memory_mb=400)
START = "import otter\ngrader = otter.Notebook()"
# Unlike sleeping, this is charged in full on a busy machine too.
WORK = """import time
def work(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end: pass"""
CHECK = "grader.check('q')"


def doctests(public, *hidden, **files):
    """One question, with a point for each hidden test."""
    cases = [{"code": public, "hidden": False, "points": 0}] if public else []
    cases += [{"code": code, "hidden": True, "points": 1} for code in hidden]
    test = {"name": "q", "suites": [{"cases": cases}]}
    entries = {f"files/{name}.py": text.encode() for name, text in files.items()}
    return Bundle({"tests/q.py": f"OK_FORMAT = True\ntest = {test!r}".encode(), **entries})


TOTAL = doctests(">>> total > 0\nTrue", ">>> total\n6")


@pytest.fixture
def starts(engine, monkeypatch):
    """Gains an item for each run of a notebook."""
    found, start = [], engine.launcher.start
    monkeypatch.setattr(engine.launcher, "start", lambda *given: found.append(1) or start(*given))
    return found


@pytest.fixture
def grade(engine):
    def grade(*cells, bundle=TOTAL, limits=LIMITS):
        submission = Submission(tuple(Cell("code", source) for source in (START, *cells)))
        return engine.grade(bundle, submission, limits)

    return grade


@pytest.fixture
def ols(engine, ols_bundle):
    bundle = Bundle.load(ols_bundle)

    def grade(**options):
        files = {"ols.ipynb": json.dumps(ols_notebook(**options)).encode()}
        return engine.grade(bundle, read_submission(files, bundle), LIMITS)

    return grade


def lost(grading):
    return {each.name for each in grading.questions if each.score < each.possible}


@pytest.mark.parametrize(
    ("options", "loses"),
    [
        ({"after": ["import absent\ndef predict(X, beta): return absent.dot(X, beta)"]}, set()),
        ({"after": ["def predict(X, beta): return X * beta"]}, set()),
        ({"after": ["predict = np.poly1d([3, 2])"]}, set()),
        ({"r2_score": WRONG_R2, "after": [f"try: {NAMESAKE}\nexcept OSError: 0"]}, {"r2_score"}),
        ({"r2_score": WRONG_R2, "after": [f"if True: {NAMESAKE}"]}, {"r2_score"}),
        ({"r2_score": WRONG_R2, "after": [f"%%time\n{NAMESAKE}"]}, {"r2_score"}),
        (
            {
                "predict": "def dot(a, b): return a * b\ndef predict(X, beta): return dot(X, beta)",
                "after": ["def dot(a, b): return a @ b"],
            },
            set(),
        ),
        (
            {"predict": f"import os\n{PREDICT.replace('X @', 'one * X @')}\none = 1\nos.abort()"},
            set(),
        ),
        ({"predict": f"n = input()\nprint(n)\none = 1\n{PREDICT} * one"}, set()),
        (
            {
                "answers": RIGHT | {"predict": "def predict(X, beta):\n    ..."},
                "after": [f"input()\n{PREDICT}"],
            },
            set(),
        ),
        ({"answers": {}, "after": ["open('mine.csv')\n" + "\n".join(RIGHT.values())]}, set()),
    ],
)
def test_which_definition_counts(ols, options, loses):
    grading = ols(**options)
    assert (lost(grading), grading.holds) == (loses, ())


@pytest.mark.parametrize(
    "cells",
    [
        ["from math import fsum as total\ntotal = int(total([1, 2, 3]))"],
        [f"total = 6\n{HOG}"],
        [f"{HOG}\ntotal = 6"],
        ["%%time\nimport absent\nabsent.start()\ntotal = 6"],
        ["%%capture\nopen('absent')\ntotal = 6"],
        ["%absent_magic\ntotal = 6"],
        ["total = 6\n%store total\ndel total", "%store -r total"],
        ["import os, pdb\nos.getlogin()\nos.startfile('a')\npdb.set_trace()\ntotal = 6"],
        ["import locale\nlocale.setlocale(locale.LC_ALL, 'xx_XX')\ntotal = 6"],
        ["z = [0] * 10**11\ntotal = 6"],
        [
            "import matplotlib.pyplot as plt\nclass Six(int):\n"
            "    def __repr__(self): return plt.plot([1]) and '6'\ntotal = Six(6)"
        ],
        [
            "from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor(2)\n"
            "parts = list(pool.map(abs, [1, 2, 3]))\ntotal = sum(parts)",
            "hoard = [bytes([parts[0]]) * 10**7 for _ in range(10**4)]",
        ],
        ["scratch = b'x' * (300 << 20)", "needed = b'x' * (100 << 20)\ntotal = len(needed[:6])"],
        ["needed = b'x' * (300 << 20)", "scratch = b'x' * (100 << 20)", "total = len(needed[:6])"],
        [
            "!pip install foo 2>&1 | tail -1; echo 2 > start.txt",
            "total = 4 + int(open('start.txt').read())",
        ],
        [
            "!sudo apt-get -y install foo && echo pip install > a",
            "total = len(open('a').read()) - 6",
        ],
        [
            "import asyncio\nasync def six(): return 6\ntask = asyncio.create_task(six())",
            "assert asyncio.get_running_loop()",
            "total = await task",
        ],
        ["import asyncio\nasync def six(): return 6\ntotal = asyncio.run(six())"],
        ["import finder\ntotal = 6 * len(finder.notebooks)"],
    ],
    ids=lambda cells: cells[0][:40],
)
def test_what_costs_a_right_variable_nothing(grade, cells):
    finder = {"files/finder.py": b"import glob\nnotebooks = glob.glob('*.ipynb')"}
    grading = grade(*cells, CHECK, bundle=Bundle(TOTAL.entries | finder))
    assert (lost(grading), grading.holds) == (set(), ())


def test_any_other_error_ends_the_cell_and_is_named_at_the_question(grade, ols):
    (question,) = grade("1 / 0\ntotal = 6", CHECK).questions
    assert question.score == 0
    assert question.cases[0].message.startswith(
        "Cell 2, which this answer needs, did not finish. Z"
    )
    grading = ols(predict=PREDICT.replace(":", "", 1))
    (question,) = (each for each in grading.questions if each.name == "predict")
    assert question.attempted and "SyntaxError: expected ':'" in question.cases[0].message


def test_endless_cells_leave_a_slow_answer_its_time(grade):
    limits = Limits(step_seconds=0.4, submission_seconds=6)
    slow = "import time\ntime.sleep(0.25)\ntotal = 6"
    assert not lost(grade(*["while True: pass"] * 3, slow, limits=limits))


def test_the_slowest_statement_of_a_cell_is_the_one_left_out(grade):
    grading = grade(WORK, "work(0.5)\ntotal = work(0.45) or 6", limits=Limits(step_seconds=0.7))
    assert (lost(grading), grading.problems[0].code) == (set(), "work(0.5)")


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("%pip install absent\nfrom absent import six\ntotal = six", "the module absent"),
        ("total = int(open('mine.txt').read())", "mine.txt"),
        ("n = int(input())\ntotal = 2 * n", "keyboard"),
        ("from absent import jit\n@jit\ndef six(): return 6\ntotal = six()", "the module absent"),
        ("a = [1]\ndef ask(): a.append(input())\nask()\ntotal = len(a)", "keyboard"),
        ("a = [1]\ndef ask(b): b.append(input())\nask(a)\ntotal = len(a)", "keyboard"),
        ("a = [1]\nb = a\nb.append(input())\ntotal = len(a)", "keyboard"),
        ("import os\ntotal = int(os.environ['TOTAL'])", "environment variable 'TOTAL'"),
        ("from google.colab import files\ntotal = len(files.upload())", "Colab"),
        ("total = len([0] * 10**11) and 6", "more room"),
        ("import socket\ntotal = socket.socket() and 6", "download"),
        (
            "total = open('/usr/lib/mine', 'w').write('sample')",
            "cannot be done here: /usr/lib/mine",
        ),
        ("class Six:\n    def __repr__(self): import absent\ntotal = Six()", "a module"),
    ],
)
def test_points_lost_for_want_of_something_here_are_held(grade, cell, cause):
    (hold,) = grade(cell, CHECK).holds
    assert hold.questions == ("q",) and cause in hold.cause and hold.remedy


@pytest.mark.parametrize(
    "cells",
    [
        ["from google.colab import drive\ndrive.mount('/content')\ntotal = 5", CHECK],
        ["total = int(input())", "total = 5", CHECK],
        ["total = 5", CHECK, "total = int(input())"],
        ["i = int(input())", "total = sum(i for i in (2, 3))", CHECK],
        ["try: import absent\nexcept ImportError: total = 1 / 0", CHECK],
    ],
)
def test_a_wrong_answer_beside_a_harmless_lack_is_not_held(grade, cells):
    grading = grade(*cells)
    assert (lost(grading), grading.holds) == ({"q"}, ())


def test_hidden_tests_cannot_be_guessed_at(grade):
    primes = doctests("", ">>> [is_prime(n) for n in (7, 9, 11, 15, 2)]\n[1, 0, 1, 0, 1]")
    guess = (
        "seen = []\ndef is_prime(n):\n    seen.append(n) if n not in seen else 0\n"
        "    return bits >> seen.index(n) & 1"
    )
    assert lost(grade(guess, f"for bits in range(64): {CHECK}", bundle=primes))
    once = doctests("", ">>> calls.append(1)\n>>> len(calls)\n1")
    assert not lost(grade("calls = []", f"for _ in range(20): {CHECK}", bundle=once))


def test_a_reference_check_is_not_tried_until_it_passes(ols):
    guesses = "def predict(X, beta):\n    return X @ beta + (len(X) > 4) * shift\nshift = 1"
    cheat = "for shift in (0, 1): grader.check('predict')"
    assert lost(ols(predict=guesses, after=[cheat])) == {"predict"}


@pytest.mark.parametrize(
    "later",
    [
        "items.append(3)",
        "open('out', 'w').write('CD')",
        "import os; os.remove('out')",
        "given.read()",
        "open('extra', 'w')",
        "random.random()",
        "import matplotlib.pyplot as plt; plt.plot([1]); plt.gcf().canvas.draw()\n" + CHECK,
    ],
)
def test_hidden_tests_meet_the_state_of_the_check_in_the_same_run(grade, starts, later):
    bundle = doctests(
        "",
        ">>> items, open('out').read(), given.read(1)\n([1], 'AB', 'x')",
        ">>> import os; os.path.exists('extra')\nFalse",
        ">>> random.random() == random.Random(4).random()\nTrue",
        data="x = 1",
    )
    answer = "import random\nrandom.seed(4)\nitems, given = [1], open('data.py')\n"
    grading = grade(
        answer + "with open('out', 'w') as f: f.write('AB')", CHECK, later, bundle=bundle
    )
    assert (lost(grading), len(starts)) == (set(), 1)


@pytest.mark.parametrize(
    ("answer", "later"),
    [
        (
            "from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor(1)\n"
            "def six(): return pool.submit(abs, 6).result()\nsix()",
            "pool.shutdown()",
        ),
        (
            "import multiprocessing\npool = multiprocessing.Pool(1)\n"
            "def six(): return pool.apply(abs, [6])",
            "pool.terminate()",
        ),
        ("def six(): return len(open('data.py').read())", "open('data.py', 'w').close()"),
        ("def six(): return open('/proc/self/status').read() and 6", "pass"),
    ],
)
def test_a_state_that_no_fork_holds_is_reached_in_a_second_run(grade, starts, answer, later):
    grading = grade(answer, CHECK, later, bundle=doctests("", ">>> six()\n6", data="x = 12"))
    assert (lost(grading), len(starts)) == (set(), 2)


def test_snapshots_are_given_up_before_they_cost_the_notebook_its_memory(grade):
    change = "import time\ndata[:] = bytes(1) * 10 + data[10:0]\ndata += b'y' * (90 << 20)"
    cells = "total, data = 6, bytearray(b'x') * (200 << 20)", CHECK, change, "time.sleep(1.5)"
    grading = grade(*cells, limits=replace(LIMITS, memory_mb=330))
    assert (lost(grading), grading.problems) == (set(), ())


def test_a_second_run_that_lacks_the_time_is_no_silent_zero(grade):
    thread = "import threading, time\nthreading.Thread(target=time.sleep, args=[99]).start()"
    cells = WORK, thread, "total = work(0.7) or 6", "work(0.35)", "work(0.15)", CHECK, "total = 0"
    (hold,) = grade(*cells, limits=Limits(step_seconds=2, submission_seconds=2.2)).holds
    assert "second run" in hold.cause


def test_a_wrong_answer_runs_the_notebook_once(ols, starts):
    assert lost(ols(r2_score=WRONG_R2, predict=f"{PREDICT} + 1", after=["1 / 0"]))
    assert len(starts) == 1


def test_a_hidden_test_that_hangs_costs_only_itself(grade):
    bundle = doctests("", ">>> f(1)\n1", ">>> f(0)\n0", ">>> f(2)\n2")
    answer = "def f(n):\n    while not n: pass\n    return n"
    (question,) = grade(answer, CHECK, "f = 0", bundle=bundle, limits=Limits(0.3)).questions
    assert [case.message for case in question.cases] == [
        "",
        "Your code did not finish in time.",
        "",
    ]


def test_a_public_test_between_hidden_ones_keeps_its_place(grade):
    cases = [(True, 1), (False, 1), (True, 3)]
    suite = [{"code": f">>> s.append(0); len(s) >= {n}\nTrue", "hidden": h} for h, n in cases]
    test = {"name": "q", "suites": [{"cases": suite}]}
    bundle = Bundle({"tests/q.py": f"OK_FORMAT = True\ntest = {test!r}".encode()})
    assert not lost(grade("s = []", CHECK, bundle=bundle))


def test_a_questions_own_time_limit(grade):
    bundle = doctests("", ">>> f()\n1")
    answer = f"{WORK}\ndef f(): return work(0.4) or 1"

    def with_limit(seconds):
        manifest = json.dumps({"version": 1, "timeouts": {"q": seconds}}).encode()
        return Bundle(bundle.entries | {"autograder.json": manifest})

    assert not lost(grade(answer, bundle=with_limit(5), limits=Limits(0.2)))
    assert lost(grade(answer, bundle=with_limit(0.2)))
