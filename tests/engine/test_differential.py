"""On notebooks made of students' habits, we differ from stock otter only by our stated rules.

HABITS=500 tries that many notebooks. HABITS_CACHE names a folder that keeps otter's verdicts.
"""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

import habits
import mixed_bundle
import pytest
from habits import CASES, EXPECTED, PUBLIC, QUESTIONS, RIGHT, RULES
from otter_support import notebook

from autograder import api

# 51 is the first seed at which a hidden test's side effect decides one of otter's verdicts.
SEEDS = sorted({*range(int(os.environ.get("HABITS", 12))), 51})
BASE = "class Base:\n    def __init__(self, xs):\n        self.xs = xs\n"


def solution(each):
    return {
        "variable": f"{each.name} = {list(EXPECTED)}",
        "function": f"def {each.name}(xs):\n    return {RIGHT}",
        "class": f"class {each.name}:\n    def __init__(self, xs):\n        self.xs = xs\n"
        f"    def total(self):\n        xs = self.xs\n        return {RIGHT}",
    }[each.subject]


def case_code(each, case):
    value = EXPECTED[case]
    if each.test == "doctest":
        return f">>> {each.use(case)}\n{value}"
    body = f"assert {each.use(case)} == {value}"
    if each.test == "reference":
        body = (
            "import refcheck\n    refcheck."
            + {
                "variable": f"expect(refcheck.call({each.name})[{case}] == {value}, 'No.')",
                "function": f"same_as_solution({each.name}, {CASES[case]})",
                "class": f"same_as_solution({each.use(case)})",
            }[each.subject]
        )
    return f"def test_{case}({each.name}):\n    {body}"


def make_bundle(course):
    def cases(each):
        return [(case_code(each, case), case >= PUBLIC) for case in range(len(CASES))]

    names = [each.name for each in QUESTIONS if each.subject != "variable"]
    toolbox = [f"__all__ = {names}", BASE, *map(solution, QUESTIONS)]
    entries = {"files/toolbox.py": "\n".join(toolbox)}
    built = []
    for each in QUESTIONS:
        if each.test == "doctest":
            entries[f"tests/{each.key}.py"] = mixed_bundle.doctests(each.key, cases(each))
        else:
            built.append((each.key, solution(each), cases(each)))
    return mixed_bundle.build(course, built, entries)


def write_notebooks(folder):
    """Each is named by its text, so a cached verdict is never for another notebook."""
    folder.mkdir(exist_ok=True)
    paths = []
    for seed in SEEDS:
        text = json.dumps(notebook(*map(habits.source, habits.notebook_cells(seed))))
        paths.append(folder / f"{seed}-{hashlib.sha256(text.encode()).hexdigest()[:12]}.ipynb")
        paths[-1].write_text(text)
    return paths


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """For each seed, otter's verdicts and our grading."""
    course = tmp_path_factory.mktemp("habits")
    bundle = make_bundle(course)
    paths = write_notebooks(Path(os.environ.get("HABITS_CACHE", course / "notebooks")))
    if new := [path for path in paths if not path.with_suffix(".json").exists()]:
        command = [sys.executable, Path(habits.__file__).with_name("stock_otter.py"), bundle, *new]
        subprocess.run(command, check=True)
    ours = {
        row.result.student.id: row.result
        for row in api.grade(bundle, paths, out=course / "results", jobs=1).rows
    }
    assert {result.status for result in ours.values()} == {"graded"}
    return {
        seed: (json.loads(path.with_suffix(".json").read_bytes()), ours[path.stem].grading)
        for seed, path in zip(SEEDS, paths, strict=True)
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_we_differ_from_otter_only_by_our_rules(graded, seed):
    (theirs, grading), cells = graded[seed], habits.notebook_cells(seed)
    ours = {each.name: [case.passed for case in each.cases] for each in grading.questions}
    held = {name for hold in grading.holds for name in hold.questions}
    as_otter, by_rules = habits.predict(cells, set()), habits.predict(cells, RULES)
    # We pass every public test that otter passes, unless otter owes that to a statement that it
    # never reached or to a hidden test's effect. On the student's machine it fails as well.
    as_at_home = habits.predict(cells, {habits.GOES_ON, habits.SECRECY})
    for each in QUESTIONS:
        work = [code for code in map(habits.source, cells) if each.key[2:] in code.lower()]
        shown = "\n# %%\n".join([each.key, *work])
        assert theirs[each.key] == as_otter.states[each].verdicts, shown
        expected = by_rules.states[each]
        assert ours[each.key] == expected.verdicts, shown
        for case in range(PUBLIC):
            if theirs[each.key][case] and as_at_home.states[each].verdicts[case]:
                assert ours[each.key][case], shown
        if any(isinstance(error, habits.Lack) for error in expected.errors):
            assert each.key in held, shown
        if all(expected.verdicts) or not by_rules.met_lack:
            assert each.key not in held, shown


def test_each_rule_decides_some_verdict_of_these_notebooks():
    def verdicts(rules):
        models = (habits.predict(habits.notebook_cells(seed), rules) for seed in SEEDS)
        return [state.verdicts for model in models for state in model.states.values()]

    assert [rule for rule in RULES if verdicts(RULES - {rule}) == verdicts(RULES)] == []
