"""Tests that use the student's objects, functions and errors as plain Python would."""

import pytest

from refcheck.records import CheckError

MODEL = """
class LinearModel:
    def __init__(self):
        self.coef_ = None
    def fit(self, X, y):
        self.coef_ = np.linalg.lstsq(X, y)[0]
        return self
    def reset(self):
        self.coef_ = None
    def predict(self, X):
        return X @ self.coef_
def score(model, X, y):
    return np.abs(model.predict(X) - y).sum()
"""
DATA = "X, y = np.array([[1.0, 2], [3, 5], [4, 4]]), np.array([1.0, 4, 2])\n"
ALWAYS_EQUAL = """
class Anything:
    __eq__ = __le__ = __lt__ = __contains__ = lambda self, other: True
    __sub__ = __rsub__ = lambda self, other: 0
"""


def test_a_model(make_check):
    body = """
m = LinearModel()
same_as_solution(m.fit(X, y).predict(X))
same_as_solution(m.predict, 2 * X)
same_as_solution(m.coef_)
same_as_solution(score, m, X, y=y)
expect(isinstance(m, LinearModel) and type(m) is LinearModel and m.fit(X, y) is m, "Return self.")
other = call(LinearModel)
other.coef_ = np.array([1.0, 1])
same_as_solution(other.predict, X)
call(m.reset)
expect(m.coef_ is None and not hasattr(m, "other"), "Reset it.")
"""
    check = make_check("LinearModel, score", DATA + body, MODEL)
    assert not check(MODEL.replace("np.linalg.lstsq(X, y)[0]", "np.linalg.pinv(X) @ y"))
    for old, new, said in [
        ("X @ self.coef_", "X @ self.coef_ + 1", "Checked:  m.fit(X, y).predict(X)"),
        ("        return self\n", "", "`m.fit(X, y)` is None. Is a `return` missing"),
        ("X @ self.coef_", "X @ self.beta", "no attribute 'beta'\n  at line 10 of its cell"),
        ("coef_", "weights", "has no attribute 'coef_'\nAfter:    m = LinearModel()"),
        (".sum()", ".mean()", "Checked:  score(m, X, y=y) with"),
        ("def reset(self):\n        self.coef_ = None", "def reset(self): pass", "Reset it."),
    ]:
        assert said in check(MODEL.replace(old, new))


def test_operators_and_containers(make_check):
    solution = """
from dataclasses import dataclass
@dataclass(frozen=True)
class Vector:
    x: float
    y: float
    DIMENSIONS = 2
    def __add__(self, other): return Vector(self.x + other.x, self.y + other.y)
    def __rmul__(self, k): return Vector(k * self.x, k * self.y)
    def __lt__(self, other): return self.norm < other.norm
    def __iter__(self): yield from (self.x, self.y)
    def __len__(self): return 2
    def __getitem__(self, i): return [self.x, self.y][i]
    def __str__(self): return f"({self.x}, {self.y})"
    @property
    def norm(self): return (self.x**2 + self.y**2) ** 0.5
    @classmethod
    def zero(cls): return cls(0, 0)
class Stack(list):
    def peek(self): return self[-1]
"""
    body = """
v, w = Vector(3, 4), Vector(y=1, x=2)
same_as_solution((v + w).norm)
same_as_solution([str(v), repr(2 * w), f"{v}", len(v), v[-1], v[:1], 3 in v, list(v)])
expect(v + Vector.zero() == v != w and sorted([v, w])[0] is w, "Order.")
expect(len({v, Vector(3, 4)}) == 1 and Vector.DIMENSIONS == 2 and not callable(v), "Hash.")
s = Stack([v])
s.append(w)
expect(s.peek() is w and isinstance(s, list) and issubclass(Stack, Stack), "Peek.")
try:
    v.x = 1
except AttributeError:
    pass
else:
    expect(False, "Frozen.")
"""
    check = make_check("Vector, Stack", body, solution)
    assert not check(solution)
    assert "Checked:  (v + w).norm" in check(solution.replace("+ other.y", "- other.y"))
    assert "Peek." in check(solution.replace("self[-1]", "self[0]"))
    assert "unsupported operand" in check(solution.replace("__add__", "add"))


def test_a_fitted_model_in_a_variable(make_check):
    solution = f"""
from sklearn.linear_model import LinearRegression
{DATA}model = LinearRegression(fit_intercept=False).fit(X, y)"""
    body = """
from sklearn.linear_model import LinearRegression
expect(isinstance(model, LinearRegression), "Use LinearRegression.")
same_as_solution(model.predict, np.array([[2.0, 7]]))
same_as_solution(model.coef_)
"""
    check = make_check("model", body, solution)
    assert "Checked:  model.predict(arg1)" in check(solution.replace("False", "True"))


def test_generators_and_functions_both_ways(make_check):
    solution = """
import functools
def squares(source):
    for n in source:
        yield n * n
def integrate(f, n):
    return sum(f(i / n) for i in range(n)) / n
def memoize(f):
    known = {}
    @functools.wraps(f)
    def wrapper(n):
        if n not in known:
            known[n] = f(n)
        return known[n]
    return wrapper
def retry(f):
    try:
        return f()
    except KeyError:
        return f()
def draw(rng):
    return rng.normal(size=2)
"""
    body = """
import itertools, math
same_as_solution(list(itertools.islice(squares(itertools.count(2)), 4)))
same_as_solution(integrate, lambda x: math.sin(x) + np.pi, 50_000)
same_as_solution(integrate, np.exp, 7)
same_as_solution(integrate, memoize(abs), 7)
same_as_solution(draw, np.random.default_rng(4))
calls = []
@memoize
def fib(n):
    calls.append(n)
    return n if n < 2 else fib(n - 1) + fib(n - 2)
same_as_solution(fib, 20)
expect(len(calls) == 21 and fib.__name__ == "fib", "Compute each once.")
def flaky():
    calls.append(0)
    return {23: "done"}[len(calls)]
same_as_solution(retry, flaky)
"""
    check = make_check("squares, integrate, memoize, retry, draw", body, solution)
    assert not check(solution)
    assert "integrate(lambda, 50000)" in check(solution.replace("range(n)", "range(n + 1)"))
    assert "Compute each once." in check(solution.replace("@functools.wraps(f)", ""))
    assert "KeyError" in check(solution.replace("except KeyError", "except ValueError"))


def test_the_students_own_errors(make_check):
    solution = """
class BankError(ValueError): pass
class Overdrawn(BankError): pass
def withdraw(amount):
    raise Overdrawn(f"{amount} is too much")
def invert(A):
    return np.linalg.inv(A)
"""
    body = """
error = raises(BankError, withdraw, 5)
expect("5" in str(error) and issubclass(BankError, ValueError), "Say how much.")
raises(np.linalg.LinAlgError, invert, np.zeros((2, 2)))
try:
    withdraw(6)
except BankError as caught:
    same_as_solution(caught.args)
"""
    check = make_check("BankError, withdraw, invert", body, solution)
    assert not check(solution.replace("raise Overdrawn", "raise BankError"))
    assert "raised ValueError" in check(solution.replace("raise Overdrawn", "raise ValueError"))
    assert "should raise BankError" in check(solution.replace("raise ", "return "))
    assert "Say how much." in check(solution.replace("(ValueError)", "(Exception)"))
    assert "inherits from Exception" in check(solution.replace("(ValueError)", ""))


@pytest.mark.parametrize(
    ("value", "right", "wrong"),
    [
        ("np.array([[1.0, 2], [4, 8]])", "X = X - X.mean(0)", "X -= X.mean(0)"),
        ("[3, 1, 2]", "sorted(X)", "X.sort()"),
        ("{'a': [1], 'b': {2}}", "X = dict(X, c=1)", "X['b'].add(3)"),
        ("([1], 2)", "X[0] + [1]", "X[0].append(1)"),
        ("pd.DataFrame({'a': [1.5, 2]})", "X.assign(b=1)", "X['b'] = 1"),
    ],
)
@pytest.mark.parametrize("use", ["same_as_solution(f, X)", "call(f, X=X)", "f(X)"])
def test_a_changed_argument_is_seen(make_check, value, right, wrong, use):
    body = f"X = {value}\nbefore = repr(X)\n{use}\nexpect(repr(X) == before, 'Leave it alone.')"
    body = f"import pandas as pd\n{body}" if "pd." in value else body
    check = make_check("f", body, f"def f(X):\n    {right}\n    return 7")
    assert "Leave it alone." in check(f"def f(X):\n    {wrong}\n    return 7")


def test_arguments_keep_their_identity(make_check):
    solution = """
def swap(rows):
    rows[0], rows[1] = rows[1], rows[0]
    rows[0].append(9)
def copied(items): return list(items)
class Bag:
    def __init__(self, items): self.items = list(items)
    def add(self, item): self.items.append(item)
    def size(self): return len(self.items)
"""
    body = """
a, b = [1], [2]
rows = [a, b]
call(swap, rows)
expect(rows[0] is b and b == [2, 9], "Swap in place.")
expect(call(copied, a) is not a, "Return a new list.")
bag = Bag(a)
a.append(5)
expect(bag.size() == 1, "Copy the list.")
bag.add(3)
expect(a == [1, 5], "Leave it alone.")
"""
    check = make_check("swap, copied, Bag", body, solution)
    assert not check(solution)
    assert "Return a new list." in check(solution.replace("return list(items)", "return items"))
    assert "Copy the list." in check(solution.replace("= list(items)", "= items"))
    late = solution.replace("= list(items)", "= items").replace("len(self.items)", "1")
    assert "Leave it alone." in check(late)


def test_a_comparison_starts_from_the_recorded_inputs(make_check):
    body = """
X = np.random.default_rng().normal(size=3)
before = X.copy()
same_as_solution(f, X)
expect((X == before).all(), "Leave it alone.")
"""
    check = make_check("f", body, "def f(X): return X - X.mean()")
    assert not check("def f(X): return X - sum(X) / 3")
    assert "Leave it alone." in check("def f(X):\n    X -= X.mean()\n    return X")


@pytest.mark.parametrize(
    "body",
    [
        "same_as_solution(f, 2)",
        "same_as_solution(f(2))",
        "expect(call(f, 2) == 4, 'No.')",
        "expect([f(2)] == [4], 'No.')",
        "assert abs(f(2) - 4) < 0.1",
        "expect(total == 4, 'No.')",
    ],
)
def test_an_object_that_equals_everything_earns_nothing(make_check, body):
    check = make_check("f, total", body, "def f(x): return 2 * x\ntotal = 4")
    assert check(f"{ALWAYS_EQUAL}\ndef f(x): return Anything()\ntotal = Anything()")


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("same_as_solution(LinearModel)", "an object's attributes"),
        ("LinearModel().reset()", "checks nothing"),
        ("expect(LinearModel().reset, 'No.')", "always true"),
        ("expect(3, 4)", "a condition and then a message"),
        ("class Other(LinearModel): pass", "cannot subclass"),
        ("call(score, object(), 1, 2)", "must be data, functions"),
    ],
)
def test_what_cannot_be_checked_is_refused(make_check, body, advice):
    with pytest.raises(CheckError, match=advice):
        make_check("LinearModel, score", body, MODEL)


def test_a_right_answer_may_return_other_things_than_the_solution(make_check):
    solution = """
class Tree:
    def __init__(self, n): self.n = n
    def grow(self):
        self.n += 1
        return self
    def child(self): return Tree(self.n - 1)
    def __iter__(self): return iter([self.child(), self.child()])
    def bounds(self): return 0, self.n
"""
    body = """
t = Tree(2)
t.grow()
same_as_solution([t.child().n, *[each.child().n for each in t], [t]][:3])
expect(t.bounds() == (0, 3) and all(isinstance(each, Tree) for each in t), "No.")
"""
    answer = solution.replace("        return self\n", "").replace("return iter(", "yield from (")
    answer = answer.replace("0, self.n", "collections.namedtuple('B', 'a b')(0, self.n)")
    assert not make_check("Tree", body, solution)(f"import collections\n{answer}")


def test_with_blocks_and_the_tests_own_errors_and_printing(make_check):
    solution = """
class Quiet:
    def __enter__(self): return self
    def __exit__(self, kind, error, trace):
        self.last = str(error)
        return kind is KeyError
def twice(f):
    print("start")
    f(), f()
"""
    body = """
with Quiet() as quiet:
    raise KeyError(3)
same_as_solution(quiet.last)
class Own(Exception): pass
def fails(): raise Own("no")
raises(Own, twice, fails)
word = "hello"
refcheck.same_output_as_solution(twice, lambda: print(word))
"""
    check = make_check("Quiet, twice", body, solution)
    assert not check(solution)
    assert "KeyError: 3" in check(solution.replace("is KeyError", "is None"))
    assert "Expected: 'hello'" in check(solution.replace("f(), f()", "f()"))


def test_objects_inside_arguments(make_check):
    solution = """
class Card:
    def __init__(self, n): self.n = n
    def __repr__(self): return f"Card({self.n})"
def deal(cards, hands):
    cards.sort(key=lambda card: card.n)
    return [hands[card] for card in cards]
"""
    body = """
cards = [Card(2), Card(1)]
low = cards[1]
same_as_solution(deal, cards, dict(zip(cards, "ab")))
expect(cards[0] is low, "Sort them.")
"""
    check = make_check("Card, deal", body, solution)
    assert not check(solution)
    message = check(solution.replace("card.n)", "-card.n)"))
    assert "Checked:  deal(cards, arg2) with\n  cards = [Card(2), Card(1)]" in message
    assert check(solution.replace("    return [h", "    cards.append(cards)\n    return [h"))


def test_a_callable_that_equals_everything_is_no_number(make_check):
    check = make_check("f, total", "assert total == 4 or f() == 4", "f = lambda: 4\ntotal = 3 * 1")
    assert check(f"{ALWAYS_EQUAL}    __call__ = lambda self: self\nf = total = Anything()")


def test_the_standard_librarys_tools_work_on_the_students_objects(make_check):
    solution = """
import enum
class Suit(enum.Enum):
    RED, BLACK = 1, 2
class Money:
    def __init__(self, parts): self.parts = parts
    def add(self, amount=1): self.parts.append(amount)
    def __rmul__(self, k): return Money([k * each for each in self.parts])
def first(parser, path): return parser.decode(f'["{path.name}"]')[0]
"""
    body = """
import copy, inspect, json, pathlib
m = Money([1])
deep, shallow = copy.deepcopy(m), copy.copy(m)
m.add()
same_as_solution([deep.parts, shallow.parts, (np.float64(2) * m).parts])
same_as_solution(list(inspect.signature(m.add).parameters))
expect(len(Suit) == 2 and Suit["RED"] is Suit(1) is next(iter(Suit)), "Suits.")
expect(first(call(json.JSONDecoder), pathlib.Path("a/b")) == "b", "First.")
"""
    check = make_check("Suit, Money, first", body, solution)
    assert not check(solution)
    assert "'amount'" in check(solution.replace("amount", "n"))
