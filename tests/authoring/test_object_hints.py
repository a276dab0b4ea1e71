"""Mistakes are recognised in objects, printed text, changed arguments, rules and tables."""

import json

import pytest
from authoring_support import FUNCTION_TESTS, question, write_source
from otter.test_files import ExceptionTestFile

from autograder.authoring.audit.auditor import audit
from autograder.authoring.build.builder import build
from refcheck import records


def asking(name, solution, *lines):
    body = "".join(f"    {line}\n" for line in ("import refcheck", *lines))
    return question(solution, f"def test({name}):\n{body}test({name})", name)


ACCOUNT = """class Account:
    def __init__(self, balance):
        self.balance = balance

    def withdraw(self, amount):
        self.balance -= amount  # SOLUTION"""
CELLS = [
    "import pandas as pd\nsales = pd.DataFrame({'day': range(900), 'sum': [1.5, 4, 2] * 300})",
    *asking(
        *("Account", ACCOUNT, "a = Account(50)", "a.withdraw(8)"),
        "refcheck.expect(a.balance == 42, 'The balance is wrong.')",
    ),
    *asking(
        *("greet", "def greet(name):\n    print('Hi', name)  # SOLUTION"),
        "refcheck.same_output_as_solution(greet, 'Ada')",
    ),
    *asking(
        *("order", "def order(xs):\n    xs.sort()  # SOLUTION", "xs = [5, 2, 9]"),
        *("order(xs)", "refcheck.expect(xs == [2, 5, 9], 'Sort it in place.')"),
    ),
    *asking(
        *("total", "def total(xs):\n    return sum(xs)  # SOLUTION"),
        *("refcheck.same_as_solution(total, [4, 7])", "refcheck.avoids(total, 'loops')"),
    ),
    *asking(
        *("top", "top = sales[sales['sum'] >= 2].sort_values('day', ascending=False)  # SOLUTION"),
        "refcheck.same_as_solution(top, ordered=True)",
    ),
]
ANSWERS = """
@mistake("Account.withdraw", hint="It should go down.")
def adds(self, amount):
    self.balance += amount

@mistake("Account.withdraw", hint="Write `self.balance`.")
def local(self, amount):
    balance = self.balance - amount

@mistake("greet", hint="Put a space between them.")
def joined(name):
    print("Hi" + name)

@mistake("order", hint="Smallest first.")
def falling(xs):
    xs.sort(reverse=True)

@mistake("total", hint="One built-in function does it.")
def loop(xs):
    return sum(x for x in xs)

mistake("top", "top[::-1]", hint="Latest first.")
mistake("top", "sales[sales['sum'] > 2][::-1]", hint="Two counts too.")
"""
LOOP = "def total(xs):\n    t = 0\n    for x in xs:\n        t += x\n    return t"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = tmp_path_factory.mktemp("objects")
    write_source(course, CELLS, FUNCTION_TESTS, files={"answers.py": ANSWERS})
    (assignment,) = build(course)
    in_release, unrecognised = assignment.notes
    assert "(question top): this public test puts the answer" in in_release
    assert "the hint of local. Many mistakes give its results" in unrecognised
    return course


def test_the_audit_faults_only_the_hint_that_nobody_gets(course):
    (found,) = audit(course, seeds=1, jobs=1)
    (fault,) = found.faults
    assert "local gets no hint. Many mistakes give its results" in fault
    assert not found.survivors
    assert [row.hints.good for row in found.rows.values()] == [1, 1, 1, 1, 2]


@pytest.mark.parametrize(
    ("name", "code", "hint"),
    [
        ("Account", ACCOUNT.replace("-= amount", "= amount + self.balance"), "It should go down."),
        ("Account", ACCOUNT.replace("-=", "*="), ""),
        ("greet", "def greet(name): print(f'Hi{name}')", "Put a space between them."),
        ("greet", "def greet(name): print(name)", ""),
        ("order", "def order(xs): xs[:] = sorted(xs)[::-1]", "Smallest first."),
        ("order", "def order(xs): xs.reverse()", ""),
        ("total", LOOP, "One built-in function does it."),
        ("top", "top = sales[sales['sum'] != 1.5].iloc[:, ::-1]", "Latest first."),
        ("top", "top = sales[sales['sum'] != 1.5].sort_values('sum')", ""),
    ],
)
def test_in_the_students_own_check(course, monkeypatch, tmp_path, name, code, hint):
    release, cell = course / "student_release" / "hw", tmp_path / "cell.py"
    monkeypatch.setattr(records, "PATH", release / "refcheck.json")
    cell.write_text(f"{CELLS[0]}\n{code}")
    names = {"__name__": "__main__"}
    exec(compile(cell.read_text(), cell, "exec"), names)
    tests = ExceptionTestFile.from_file(release / "tests" / f"{name}.py")
    tests.run(names)
    (result,) = tests.test_case_results
    assert (result.passed, result.message.partition("Hint: ")[2]) == (False, hint)


def test_the_records_of_mistakes_stay_small(course):
    stored = records.parse((course / "student_release" / "hw" / "refcheck.json").read_bytes())
    assert len(json.dumps(stored["top"]["mistakes"])) < 600
