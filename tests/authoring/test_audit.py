"""`autograder audit` on small assignments whose faults are known, and the mutants that it makes."""

import pytest
from authoring_support import FUNCTION_TESTS, question, reference, snapshot, write_source
from support import autograder

from autograder.authoring.audit.auditor import audit
from autograder.authoring.audit.mutants import mutate

AREA = "def area(w, h):\n    return abs(w) * h  # SOLUTION"
FLAWED_ANSWERS = """
@right("area")
def by_loop(w, h):
    return sum(abs(w) for _ in range(int(h)))

@mistake("area")
def signed(w, h):
    return w * h

@mistake("area", hint="Multiply.")
def adds(w, h):
    return w + h

@mistake("area", hint="Also multiply.")
def adds_too(w, h):
    return h + w
"""
SOUND_ANSWERS = """
@right("area")
def swapped(w, h):
    return h * abs(w)

@mistake("area", hint="A width has no sign.")
def signed(w, h):
    return w * h

@mistake("area")
def adds(w, h):
    return w + h
"""
COIN = """def test_coin(coin):
    assert coin() < 0.9
test_coin(coin)"""


@pytest.fixture(scope="module")
def flawed(tmp_path_factory):
    course = tmp_path_factory.mktemp("flawed")
    cells = [
        *question(AREA, reference("a", "area", "3, 2.5")),
        *question(
            "def cube(s):\n    return area(s, s) * s  # SOLUTION", reference("a", "cube", 3), "q2"
        ),
        *question("from random import random as coin", COIN, "q3"),
    ]
    write_source(course, cells, FUNCTION_TESTS, files={"answers.py": FLAWED_ANSWERS})
    return audit(course, seeds=4, jobs=1)[0]


@pytest.mark.parametrize(
    "words",
    [
        "q1: the right answer by_loop gets 0 of 1 points in q1.",
        "q1: the mistake signed gets full marks.",
        "q1: the mistake adds gets 0 of 1 points in q2.",
        "q1: the mistake adds gets no hint.",
        "q3: the untouched release earns 1 of 1 points.",
        "Cell 26 (question q3): this test is flaky. The solution fails it under 1 of the seeds",
    ],
)
def test_finds_each_fault(flawed, words):
    assert not flawed.passed
    assert any(fault.startswith(words) for fault in flawed.faults)


def test_counts_by_question(flawed):
    row = flawed.rows["q1"]
    counts = [(tally.good, tally.total) for tally in (row.right, row.mistakes, row.hints)]
    assert counts == [(0, 1), (0, 3), (0, 2)]
    assert (flawed.rows["q3"].seeds.good, flawed.rows["q3"].seeds.total) == (3, 4)
    assert [mutant.new for mutant in flawed.survivors] == ["return w * h"]


def test_a_sound_course_passes_without_a_build(tmp_path):
    tests = [reference("a", "area", "3, 2.5"), reference("b", "area", "-2, 7", hidden=True)]
    files = {"answers.py": SOUND_ANSWERS}
    write_source(tmp_path, question(AREA, tests), FUNCTION_TESTS, files=files)
    count = """def count(n):
    # EQUIVALENT: i=1  # no case counts to 0
    # EQUIVALENT: return 0
    # BEGIN SOLUTION
    i = 0
    while i < n:
        i += 1
    return max(i, 0)
    # END SOLUTION"""
    write_source(tmp_path, question(count, "count(3)"), name="loop")
    shown = autograder("audit", "--seeds", 2, "--strict", cwd=tmp_path, status=1)
    rows = [line.split()[1:] for line in shown.stdout.splitlines() if line.startswith(" q1")]
    assert rows == [
        ["1", "0", "1/1", "2/2", "1/1", "4/4", "0", "2/2"],
        ["1", "0", "-", "-", "-", "6/7", "1", "2/2"],
    ]
    assert "hw: passed\n" in shown.stdout
    assert "  - return max(i, 0)\n  + return max(i, 1)\n" in shown.stdout
    assert "`# EQUIVALENT: return 0` names no surviving mutant" in shown.stdout
    assert "failed for loop." in shown.stderr
    assert not snapshot(tmp_path)


def test_what_cannot_be_built_fails(tmp_path):
    write_source(tmp_path, question("y = 7  # solution", "y"))
    (found,) = audit(tmp_path)
    assert found.faults[0].startswith("Cell 5")


@pytest.mark.parametrize(
    ("line", "mutants"),
    [
        ("y = a - 2", {"y = a + 2", "y = a", "y = 2", "y = a - 3"}),
        ("y = -X.T @ b", {"y = -X.T * b", "y = -X.T", "y = X.T @ b", "y = -X @ b"}),
        ("y = f(a, b, axis=k)", {"y = f(b, a, axis=k)", "y = f(a, b)"}),
        ("y = np.sqrt(x.sum())", {"y = x.sum()", "y = np.sqrt(x.mean())"}),
        ("y = é <= b", {"y = é >= b", "y = é < b"}),
        ("y = [1, 2, 3, -4]", {"y = [2, 2, 3, -4]"}),
        ("y += a", {"y -= a", ""}),
        ("plt.plot(x, y, alpha=0.5)", {"plt.plot(y, x, alpha=0.5)", ""}),
        ("plt.title(a + 1)", set()),
    ],
)
def test_mutates_only_the_solution(line, mutants):
    cell = "%matplotlib inline\nif given > 1:\n    {}  # SOLUTION\nshown = 1 + 2"
    found = list(mutate(cell.format(line)))
    assert {new for _, new, _ in found} == mutants
    assert all(text == cell.format(new or "pass") for _, new, text in found)


def test_what_is_formatted_or_printed_is_mutated():
    def edits(line, reads_output):
        cell = f"def bill(a, b):\n    {line}  # SOLUTION"
        return {new for _, new, _ in mutate(cell, reads_output=reads_output)}

    expected = {f"f'sum{{{code}:.2f}}'" for code in ("a - b", "a", "b")}
    assert edits("return f'sum{a + b:.2f}'", False) == {f"return {each}" for each in expected}
    assert edits("print(f'sum{a + b:.2f}')", True) == {f"print({each})" for each in expected}
    assert not edits("print(f'sum{a + b:.2f}')", False)


def test_a_question_that_only_prints_is_audited(tmp_path):
    test = """def test_bill(bill):
    import refcheck
    refcheck.same_output_as_solution(bill, 3, 1)
test_bill(bill)"""
    solution = "def bill(a, b):\n    print(f'Total: {a * b}')  # SOLUTION"
    write_source(tmp_path, question(solution, test), FUNCTION_TESTS)
    survivors = {mutant.new for mutant in audit(tmp_path, seeds=0, jobs=1)[0].survivors}
    assert survivors == {"print(f'Total: {a}')"}
    assert "(1 point autograded)" in autograder("build", cwd=tmp_path).stdout
