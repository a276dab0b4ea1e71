"""Rules on how a function is written."""

import sys

import pytest

from refcheck.records import CheckError

SOLUTION = "def f(x):\n    return np.sum(x) * 2"
RULES = '"loops", "statistics", "np.linalg", "np.polyfit", "sorted", "list.sort"'


@pytest.fixture(scope="module")
def avoids(make_check):
    stub = "def f(x):\n    total = np.sum(x)\n    ..."
    return make_check("f", f"refcheck.avoids(f, {RULES})", SOLUTION, stub)


@pytest.mark.parametrize(
    ("answer", "what"),
    [
        ("def f(x):\n    for a in x: print(a)", "a loop or a comprehension. `f` uses it at line 2"),
        ("def f(x): return sum(a for a in x)", "a loop"),
        ("def g(x):\n    while x: x.pop()\ndef f(x): return g(x)", "`g` uses it at line 2"),
        ("f = lambda x: [a for a in x]", "a loop"),
        ("import numpy as n\ndef f(x): return n.polyfit(x, x, 1)", "np.polyfit"),
        ("from numpy import polyfit as p\ndef f(x): return p(x, x, 1)", "np.polyfit"),
        ("g = np.polyfit\ndef f(x): return g(x, x, 1)", "np.polyfit"),
        ("def f(x):\n    n = np\n    return n.polyfit(x, x, 1)", "np.polyfit"),
        ("def f(x):\n    from numpy import polyfit as p\n    return p(x, x, 1)", "np.polyfit"),
        ("def f(x, g=np.polyfit): return g(x, x, 1)", "np.polyfit"),
        ("f = np.polyfit", "np.polyfit"),
        ("import functools\nf = functools.partial(np.polyfit, deg=1)", "np.polyfit"),
        ("def f(x):\n    import statistics as s\n    return s.mean(x)", "statistics"),
        ("from statistics import *\nd = NormalDist()\ndef f(x): return d.cdf(x)", "statistics"),
        ("from numpy.linalg import inv\ndef f(x): return inv(x)", "np.linalg"),
        ("def f(x): return list(map(sorted, x))", "sorted"),
        ("def f(x): return x.sort()", "list.sort"),
        ("def f(x):\n    def g(): return sorted(x)\n    return g()", "sorted"),
        ("import functools\n@functools.cache\ndef f(x): return sorted(x)", "sorted"),
        ("def d(g): return lambda x: g(x)\n@d\ndef f(x): return sorted(x)", "sorted"),
        ("class A:\n    def g(s, x): return sorted(x)\ndef f(x): return A().g(x)", "sorted"),
        (
            "class A:\n    def g(s): return sorted(s)\n    def h(s): return s.g()\nf = A().h",
            "sorted",
        ),
        ("class A:\n    def g(s): return sorted(s)\n    def h(s): return s.g()\nf = A.h", "sorted"),
        ("class f:\n    @property\n    def g(s): return sorted(s)", "sorted"),
        ("ways = {'a': sorted}\ndef f(x): return ways['a'](x)", "sorted"),
    ],
)
def test_a_broken_rule(avoids, answer, what):
    message = avoids(answer)
    assert "to be answered without" in message
    assert what in message


@pytest.mark.parametrize(
    "answer",
    [
        'def f(x):\n    "No for, no sorted(x)."\n    return x * 2  # np.polyfit(x), while',
        "def sorted(x): return x[::-1]\ndef f(x): return sorted(x)",
        "def polyfit(x): return x * 2\ndef f(x): return polyfit(x)",
        "def f(x):\n    sorted = np.sort(x)\n    return sorted",
        "def f(x): return (lambda sorted: sorted)(x)",
        "import statistics\ndef unused(x): return sorted(x)\ndef f(x): return x * 2",
        "class A:\n    def sort(s): return 1\n    def g(s): sorted(s)\nf = lambda: A().sort()",
        "from dataclasses import *\n@dataclass\nclass f:\n    x: int\n    def g(s): return s.x",
        "def f(x):\n    ...\n    return x * 2",
    ],
)
def test_a_kept_rule(avoids, answer):
    assert not avoids(answer)


def test_a_timed_cell_is_read(avoids):
    assert avoids.result("%%time\ndef f(x):\n    return x * 2").score == 1
    assert "sorted" in avoids.result("%%time\ndef f(x):\n    return sorted(x)").cases[0].message


@pytest.mark.parametrize(
    ("answer", "attempted"),
    [
        ("def f(x):\n    total = np.sum(x)  # later\n    ...", False),
        ("def f(x): ...", False),
        ("f = ...", True),
        ("def f(x): pass", True),
        ("def f(x): return 0", True),
        ("def f(x):\n    y = ...\n    return x + y", True),
        ("exec('def f(x): return sorted(x)')", True),
    ],
)
def test_an_unfinished_answer_keeps_no_rule(avoids, answer, attempted):
    result = avoids.result(answer)
    assert (result.score, result.attempted) == (0, attempted)


def test_kinds_of_loop(make_check):
    check = make_check("f", 'refcheck.avoids(f, "for", "while")', "f = lambda x: [a for a in x]")
    assert "`for` loop" in check("def f(x):\n    for a in x: print(a)")


def test_recursion(make_check):
    check = make_check("f", "refcheck.uses_recursion(f)", "def f(n): return n and n + f(n - 1)")
    for answer in [
        "def g(n): return n and f(n - 1)\ndef f(n): return g(n)",
        "def g(n): return n and g(n - 1)\ndef f(n): return g(n)",
        "def f(n):\n    def g(n): return n and g(n - 1)\n    return g(n)",
        "import functools\n@functools.cache\ndef f(n): return n and f(n - 1)",
        "class A:\n    def depth(s): return 1 + s.left.depth()\nf = A.depth",
    ]:
        assert not check(answer)
    for answer in [
        "def f(n): return sum(range(n))  # f(n - 1)",
        "def f(n):\n    f = n\n    return f",
        "def g(n): return n + 1\ndef f(n): return g(g(n))",
        "class A:\n    def __add__(s, o): return A()\n    def g(s): return super().g()\nf = A",
    ]:
        assert "with recursion" in check(answer)


@pytest.mark.parametrize("rules", ["", "'loop'", "'np.polyfitt'", "'polyfit'", "sorted", "'np.pi'"])
def test_a_rule_that_names_nothing_is_refused(make_check, rules):
    with pytest.raises(CheckError, match="names nothing"):
        make_check("f", f"refcheck.avoids(f, {rules})", SOLUTION)


def test_a_rule_that_the_solution_breaks_is_refused(make_check):
    with pytest.raises(AssertionError, match=r"without `np\.sum`"):
        make_check("f", "refcheck.avoids(f, 'np.sum')", SOLUTION)


def test_a_library_can_be_forbidden_without_being_installed(make_check, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "sklearn", None)
        check = make_check("f", "refcheck.avoids(f, 'sklearn')", SOLUTION)
    assert "without `sklearn`" in check("def f(x):\n    from sklearn import svm\n    return svm")
