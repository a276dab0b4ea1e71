"""The supervisor's decisions that need no process."""

import pytest

from autograder.engine.limits import Limits
from autograder.engine.supervisor.budget import TimeBudget
from autograder.engine.supervisor.purity import Purity
from autograder.engine.supervisor.retry_policy import RetryPolicy, RunStep, StoppedStep
from autograder.engine.supervisor.schedule import Schedule
from autograder.engine.supervisor.state_choice import AtCheck, second_try
from autograder.model.dataflow import Dependencies, contributors
from autograder.model.results import FailureKind
from autograder.model.submission import Cell

CHECK, DEMO = "grader.check('f')", "shown = f(3)"
STEP, SUSPECT = RunStep(5, "0"), RunStep(2, "1")


def test_endless_cells_do_not_shorten_the_next_one():
    budget = TimeBudget(Limits(step_seconds=20, submission_seconds=300))
    budget.spend(60)
    assert budget.allowance(20).seconds == 20
    assert budget.allowance(20, after_timeout=True).seconds == 3


def test_cells_cannot_take_the_hidden_tests_time():
    now = [0.0]
    budget = TimeBudget(Limits(submission_seconds=100, wall_seconds=50), lambda: now[0])
    while not budget.is_used_up:
        seconds, deadline = budget.allowance(30)
        budget.spend(spent := min(seconds, deadline - now[0]))
        now[0] += spent
    budget.release_reserve()
    assert budget.allowance(30).deadline - now[0] == pytest.approx(5, abs=0.1)


@pytest.mark.parametrize(
    ("closing", "skipped"),
    [
        ([DEMO, "print(1)"], {3}),
        ([DEMO, "def unrelated(): pass"], {3}),
        ([DEMO, "print(shown)"], set()),
        ([DEMO, "def f(x): return x"], set()),
        ([DEMO, "%%time\nif True:\n    def helper(x): return x"], set()),
        ([DEMO, CHECK, DEMO], {5}),
        ([DEMO, "for name in names: grader.check(name)"], set()),
        (["def again(): grader.check('f')", DEMO, "again()"], set()),
        ([DEMO, "exec(text)"], set()),
    ],
)
def test_only_given_cells_that_cannot_move_a_grade_are_skipped(closing, skipped):
    cells = [Cell("code", s) for s in ["def f(x): return helper(x)", CHECK, *closing]]
    assert Schedule(cells, {CHECK, DEMO}, ["f"]).unneeded() == skipped


def test_a_longer_limit_covers_the_cells_that_the_answer_needs():
    cells = [Cell("code", source) for source in ("data = load()", "other = 1", "fit = slow(data)")]
    schedule, limits = Schedule(cells, (), ()), {frozenset({"fit"}): 90, frozenset({"other"}): 1}
    assert [schedule.seconds_for(cell, 20, limits) for cell in cells] == [90, 20, 90]


@pytest.mark.parametrize(
    ("check", "later", "own", "counts_on_a_tie"),
    [
        (AtCheck(), {"f"}, ("f",), True),
        (AtCheck(), {"helper"}, (), True),
        (AtCheck(overwritten=frozenset("f")), {"helper"}, (), True),
        (AtCheck(overwritten=frozenset("f"), failures=1), set(), ("f",), False),
        (AtCheck(values=frozenset("f"), failures=1), {"f"}, ("f",), False),
        (AtCheck(failures=1, lacks_a_name=True), set(), (), False),
    ],
)
def test_a_second_try(check, later, own, counts_on_a_tie):
    uses = Dependencies.of_cells(["def f(): return helper()"]).of
    again = second_try({0: ["f"]}, check, later, uses)
    assert (again.own, again.counts({0}, {0})) == (own, counts_on_a_tie)
    assert again.counts({2}, {0, 1})
    assert not again.counts({0, 1}, {0}) and not again.counts({1}, {0})


@pytest.mark.parametrize(
    ("check", "later"),
    [
        (AtCheck(failures=1), {"unrelated"}),
        (AtCheck(overwritten=frozenset("f")), set()),
        (AtCheck(values=frozenset("f")), {"f"}),
    ],
)
def test_no_second_try(check, later):
    assert second_try({0: ["f"]}, check, later, set) is None


@pytest.mark.parametrize(("finished", "left_out"), [(True, SUSPECT), (False, STEP)])
def test_a_suspect_stays_out_only_if_the_step_then_finishes(finished, left_out):
    retries = RetryPolicy()
    retries.record_stop(STEP, StoppedStep(FailureKind.MEMORY, 1), [SUSPECT])
    assert retries.left_out_of(2) == ("1",)
    retries.end_trial(finished=finished)
    assert list(retries.stops) == [left_out]


def test_a_crash_must_happen_twice():
    retries, stops = RetryPolicy(), []
    for _ in range(2):
        retries.record_stop(STEP, StoppedStep(FailureKind.CRASH, 1), [])
        stops.append(list(retries.stops))
    assert stops == [[], [STEP]]


@pytest.mark.parametrize(
    ("statements", "matters"),
    [
        (["!t = read(1)", "answer = t.sum()"], True),
        (["!t = read(1)", "t = read(2)", "answer = t.sum()"], False),
        (["!t = read(1)", "t = t.dropna()", "answer = t.sum()"], True),
        (["t = read(1)", "!t.to_csv(path)", "answer = t.sum()"], False),
        (["t = []", "!for line in open(p): t.append(line)", "answer = len(t)"], True),
        (["def answer(): return tqdm(x)", "!from tqdm import tqdm"], True),
        (["!from google.colab import drive", "!drive.mount(p)", "answer = 1"], False),
        (["import os", "!os.chdir(p)", "answer = os.sep"], False),
        (["!from mine import *", "answer = helper(1)"], True),
        (["!from mine import *", "answer = len([1])"], False),
        (["def load():\n  global t\n  t = read(1)", "!load()", "answer = t"], True),
    ],
)
def test_whether_a_failed_statement_shaped_an_answer(statements, matters):
    failed = {index for index, each in enumerate(statements) if each.startswith("!")}
    found = contributors(["answer"], [each.lstrip("!") for each in statements], failed)
    assert bool(failed.intersection(found)) == matters


@pytest.mark.parametrize(
    ("cells", "is_pure"),
    [
        (
            ["def f(x, n=-1):\n  out = []\n  out.append(np.sum(x))\n  print(out)\n  return out"],
            True,
        ),
        (["def g(): return 1", "def f(): return g()"], True),
        (["from math import sqrt\nn = 1", "import math\ndef f(): return sqrt(math.pi)"], True),
        (["def g(out=[]): return out", "def f(): return g()"], False),
        (["rng = np.random.default_rng()", "def f(): return rng.random()"], False),
        (["def f(): np.seterr(all='raise')"], False),
        (["def f():\n  f.calls = 1"], False),
        (["def f(): return open('a').read()"], False),
        (["import mine", "def f(): return mine.count()"], False),
        (["def f(): return 1", "from mine import *"], False),
        (["def f(): return 1", "f = cache(f)"], False),
        (["sum = Tally()", "def f(x): return sum(x)"], False),
    ],
)
def test_which_functions_only_compute(cells, is_pure):
    purity = Purity()
    for source in ["import numpy as np", *cells]:
        purity.note_cell(source)
    assert bool(purity.uses(["f"])) == is_pure


def test_only_the_same_import_rebinds_nothing():
    purity = Purity()
    purity.note_cell("import numpy as np")
    cells = (
        "import numpy as np\ndef f(): pass",
        "import scipy as np",
        "import numpy as np\nnp.x = 1",
    )
    assert list(map(purity.rebound_by, cells)) == [{"f"}, {"np"}, None]
