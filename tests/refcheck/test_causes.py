"""A failure names its real cause, and no answer can make it the grader's."""

import contextlib
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.engine.supervisor import own_limits
from autograder.model.results import FailureKind
from refcheck import CheckFailed, call, expect, records
from refcheck.calls.messages import CallResult, ClassInfo, Raised
from refcheck.running import run_test
from refcheck.student_side.host import Host

SOLUTION = "def make_data(n):\n    x = np.arange(n)\n    return x, 2 * x"
STUB = "def make_data(n):\n    x = np.arange(n)\n    ...\n    return x, y"


@pytest.fixture(scope="module")
def pair(make_check):
    return make_check("make_data", "x, y = call(make_data, 5)\nsame_as_solution(y)", SOLUTION, STUB)


@pytest.mark.parametrize(
    ("answer", "said", "attempted"),
    [
        (STUB, "`make_data` is not attempted yet", False),
        (STUB.replace("...", "...  # later"), "is not attempted yet", False),
        (SOLUTION.replace("x, 2 * x", "2 * x"), "needs 2 values here, as `return a, b`", True),
        (SOLUTION.replace("x, 2 * x", "7"), "needs 2 values", True),
        (SOLUTION.replace("make_data", "makeData"), "not defined. You defined `makeData`", True),
        (SOLUTION.replace("make_data", "other"), "not defined. Check its spelling", True),
        ("def make_data(n):\n    ...\n    x = np.arange(n)", "`return` missing", True),
        ("def make_data(n):\n    ...\n    return xs, 2 * xs", "NameError", True),
        ("def make_data(n):\n    return ...\n    return n, n", "has a `...` at line 2", True),
        ("make_data = 3", "not a function", True),
    ],
)
def test_the_cause_is_named(pair, answer, said, attempted):
    message = pair(answer)
    assert said in message
    assert "unpack" not in message
    assert pair.result(answer).attempted == attempted


def test_a_name_is_blank_only_while_its_cell_is_untouched(make_check):
    stub = "q2 = 5\n..."
    check = make_check("q1", "same_as_solution(q1)", "q1 = 7", stub)
    assert "You defined" not in check(stub)
    assert (check.result(stub).attempted, check.result("total = 7").attempted) == (False, True)
    check = make_check("q1", "same_as_solution(q1)", "q1 = 7", "q1 = ...")
    assert "not attempted yet" in check("q1 = ...")
    assert "is still `...`" in check("q1 = 7\nq1 = ...")


def test_a_blank_class(make_check):
    stub = "class Counter:\n    def __init__(self):\n        ...\n    def add(self):\n        ..."
    solution = "class Counter:\n    n = 0\n    def add(self): self.n += 1"
    check = make_check("Counter", "c = Counter()\nc.add()\nsame_as_solution(c.n)", solution, stub)
    assert "`c.add` is not attempted yet" in check(stub)
    assert not check(f"{solution}\n    def __init__(self): ...")


def test_a_hidden_test_says_nothing_of_its_case_or_in_the_students_words(make_check):
    solution = "class Box:\n    def __init__(s, n): s.n = n\n    def get(s): return s.n, 1"
    body = "a, b = Box(4711).get()\nassert a == 4711, a\nsame_as_solution(Box(4711).get)"
    check = make_check("Box", body, solution, hidden=True)
    for answer in [
        solution.replace("return s.n, 1", "raise type('E4711', (Exception,), {})(s.n)"),
        solution.replace("return s.n, 1", "..."),
        solution.replace("return s.n, 1", "return s.n, ..."),
        solution.replace("return s.n, 1", "return s.n"),
        solution.replace("return s.n, 1", "return s.n * 10, 1"),
        solution.replace("def get(s): return s.n, 1", "get = 3"),
        solution.replace("Box", "Box4711"),
    ]:
        assert "4711" not in (check(answer) or "4711")


@pytest.mark.parametrize(
    ("body", "right", "wrong"),
    [
        ("expect(f(), 'No.')", "return 1", "raise ImportError('scipy')"),
        ("expect(f(), 'No.')", "return 1", "open('/absent')"),
        ("expect(f(), 'No.')", "return 1", "raise SystemExit"),
        ("expect(f(), 'No.')", "return 1", "import refcheck.records as r; raise r.CheckError"),
        ("expect(f(), 'No.')", "return 1", "import refcheck; raise refcheck.CheckFailed"),
        ("expect(f(), 'No.')", "return 1", "raise ExceptionGroup('all', [OSError()])"),
        ("expect(open(f()).read(), 'No.')", "return np.__file__", "return 'absent'"),
        ("expect(__import__(f()), 'No.')", "return 'math'", "return 'absent'"),
        ("for _ in range(f()): same_as_solution(abs, -3)", "return 1", "return 2"),
    ],
)
def test_no_answer_causes_an_error_of_the_graders(make_check, body, right, wrong):
    check = make_check("f", body, f"def f(): {right}")
    assert check.result(f"def f(): {wrong}").score == 0


def test_a_failed_check_inside_a_callback_cannot_be_caught(make_check):
    body = "call(each, lambda n: expect(n == 1, 'Pass one.'))"
    solution = "def each(f):\n    try: f(1)\n    except BaseException: pass\n    return 2"
    assert "Pass one." in make_check("each", body, solution)(solution.replace("f(1)", "f(3)"))


def test_what_an_answer_hands_the_test_is_bounded(make_check, monkeypatch):
    body = "base = [7]\nsame_as_solution(f, lambda n, k=1: (base[0] ** n, base * k))"
    check = make_check("f", body, "def f(g): return g(3)")
    monkeypatch.setattr(own_limits, "MIN_SECONDS", 0.5)
    monkeypatch.setattr(own_limits, "MAX_GROWTH", 50 << 20)
    started = time.process_time()
    assert "MemoryError" in check.result("def f(g): return g(1, 10**8)").cases[0].message
    assert check.result("def f(g): return g(10**8)").cases[0].trouble is FailureKind.TIMEOUT
    endless = make_check("f", "same_as_solution(list(f()))", "def f(): yield 1")
    result = endless.result("def f():\n    while True: yield np.ones(10**5)")
    assert result.cases[0].trouble is FailureKind.MEMORY
    assert time.process_time() - started < 5


@pytest.mark.parametrize(
    "use",
    [
        "import helper\nhelper.check(f)",
        "from kit.checks import check\ncheck(f)",
        "def inner():\n    from refcheck import same_as_solution as s\n    s(f, 2)\ninner()",
    ],
)
def test_refcheck_may_be_reached_in_any_way(make_check, monkeypatch, use):
    monkeypatch.setattr("check_support.IMPORTS", "")
    files = {
        "helper.py": "import refcheck\ndef check(f): refcheck.same_as_solution(f, 2)",
        "kit/checks.py": "from helper import check",
    }
    check = make_check("f", use, "def f(x): return 2 * x", files=files)
    assert "Expected: 4" in check.result("def f(x): return x").cases[0].message


def run(test, channel, known):
    case = records.Case(records.Trial(known), "test", False)
    run_test(test, case, channel, {"stubs": [], "names": []})


def test_records_of_version_1_still_give_a_function_copies():
    def test(f):
        values = [1, 2]
        expect(call(f, values) == 2 and values == [1, 2], "Changed.")

    run(test, Host({"f": list.pop}.get).answer, {"cases": {}})
    with pytest.raises(CheckFailed, match="Changed"):
        run(test, Host({"f": list.pop}.get).answer, {"cases": {}, "results": {"test": []}})


small = st.integers(0, 2)
reference = st.tuples(st.sampled_from(["object", "shared", "given"]), small, small | st.none())
data = st.recursive(
    small | st.none() | reference.map(lambda parts: {"object": {"tuple": list(parts)}}),
    lambda inner: st.lists(inner, max_size=2) | st.lists(inner).map(lambda p: {"tuple": p}),
    max_leaves=4,
)
named = st.sampled_from(["ImportError", "OSError", "KeyboardInterrupt", "BaseException", "list"])
specials = st.just(("call", "iter", "next", "len"))
classes = st.builds(ClassInfo, small, st.just("builtins"), named, st.just(()), specials)
replies = st.builds(
    CallResult,
    data,
    st.none() | st.just(Raised("x", ("ImportError",))),
    classes=st.lists(classes, max_size=3).map(tuple),
    changes=st.none() | st.tuples(st.lists(small, max_size=1), data),
    kept=st.just((0,)),
)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(replies, min_size=1, max_size=4))
def test_a_malformed_reply_is_only_a_failure(forged):
    def test(f):
        first, second = f([[1]], lambda: forged).size
        expect(first == second, "Unequal.")

    honest, pending = Host({"f": len}.get), iter(forged)

    def channel(request, call_back):
        return honest.answer(request, call_back) if request.action == "fetch" else next(pending)

    with contextlib.suppress(CheckFailed):
        run(test, channel, {"cases": {}, "results": {"test": []}})
        pytest.fail("Made-up replies passed.")
