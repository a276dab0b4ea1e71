"""Objects, effects, rules and held-out files, built once and run wherever a test can run."""

import json
import subprocess
import sys
import textwrap

import pytest
from authoring_support import FUNCTION_TESTS, question, reference, write_source
from otter_support import notebook, otter_run, scores

from autograder.authoring.build.pipeline import assemble
from autograder.authoring.sources import BuildError, find_sources
from autograder.engine.settings import EngineSettings
from autograder.engine.supervisor.engine import Engine
from autograder.model.submission import Cell, Submission

CONFIG = f"{FUNCTION_TESTS}\nfiles: [data]\nheld_out_files: [data/later.txt]"
FILES = {"data/now.txt": "1 2 6", "data/later.txt": "40 50"}
RIGHT = {
    "model": """
class NotFitted(Exception): pass
class Mean:
    def fit(self, values):
        self.mean_ = sum(values) / len(values)
        return self
    def errors(self, values, loss):
        if not hasattr(self, "mean_"):
            raise NotFitted("Call fit first.")
        return [loss(value - self.mean_) for value in values]""",
    "greet": "def greet(path):\n    print('Hello', input('Name: '), open(path).read())",
    "total": "def total(n):\n    return n + total(n - 1) if n else 0",
}
WRONG = {
    "model": RIGHT["model"].replace("return self\n", "values.clear()\n        return self\n"),
    "greet": RIGHT["greet"].replace("greet", "greets"),
    "total": "def total(n):\n    return sum(range(n + 1))",
}


def as_test(name, names, body, hidden=False):
    body = textwrap.indent(f"import refcheck\n{body.strip()}", "    ")
    return ("# HIDDEN\n" if hidden else "") + f"def {name}({names}):\n{body}\n{name}({names})"


FIT = """
values = [float(word) for word in open("data/now.txt").read().split()]
refcheck.raises(NotFitted, Mean().errors, values, abs)
m = Mean().fit(values)
refcheck.expect(len(values) == 3, "Leave the values alone.")
refcheck.same_as_solution(m.errors, values, lambda error: error**2)
"""
LATER = """
values = [float(word) for word in open("data/later.txt").read().split()]
refcheck.same_as_solution(Mean().fit([1, 4]).errors, values, abs)
"""
GREET = """
with refcheck.given_file("mark.txt", "!") as path:
    refcheck.same_output_as_solution(greet, path, inputs=["Ada"])
"""
TESTS = {
    "model": [as_test("test_fit", "Mean, NotFitted", FIT), as_test("later", "Mean", LATER, True)],
    "greet": [as_test("test_greet", "greet", GREET)],
    "total": [as_test("rule", "total", "refcheck.avoids(total, 'sum', 'loops')")],
}
LOST = {"model": 1, "greet": 0, "total": 0}


@pytest.fixture(scope="module")
def engine():
    with Engine(EngineSettings(imports=("numpy",))) as engine:
        yield engine


@pytest.fixture(scope="module")
def built(engine, tmp_path_factory):
    course, cells = tmp_path_factory.mktemp("course"), []
    for name, answer in RIGHT.items():
        solution = f"# BEGIN SOLUTION\n{answer.strip()}\n# END SOLUTION"
        cells += question(solution, TESTS[name], name, "points: 2\ntimeout: 45")
    write_source(course, cells, CONFIG, files=FILES)
    return assemble(engine, *find_sources(course))


def run_in_jupyter_shell(folder, cells):
    path = folder / "cells.ipynb"
    path.write_text(json.dumps(notebook(*cells)))
    command = [
        sys.executable,
        "-m",
        "IPython",
        "--HistoryManager.enabled=False",
        "-c",
        f"%run {path}",
    ]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_our_engine_holds_files_out(engine, built):
    def grade(*answers):
        work = Submission(tuple(Cell("code", each) for each in answers))
        return {each.name: each.score for each in engine.grade(built.bundle, work).questions}

    only_if_held_out = "import os\nif os.listdir('data') != ['now.txt']: del Mean"
    assert grade(*RIGHT.values(), only_if_held_out) == dict.fromkeys(RIGHT, 2)
    assert grade(*WRONG.values()) == LOST
    assert [name for name in built.release if name.startswith("data/")] == ["data/now.txt"]
    assert not any(b"test_fit', 'later" in data for data in built.release.values())
    assert built.bundle.manifest.timeouts == dict.fromkeys(RIGHT, 45)
    assert not any(each.score or each.attempted for each in built.untouched)
    assert not built.notes


def test_stock_otter_agrees(built, tmp_path):
    (tmp_path / "hw.zip").write_bytes(built.bundle.to_zip())
    (tmp_path / "hw.ipynb").write_text(
        json.dumps(notebook(*(WRONG | {"greet": RIGHT["greet"]}).values()))
    )
    found = scores(otter_run(tmp_path / "hw.zip", tmp_path / "hw.ipynb", tmp_path / "out"))
    assert found == LOST | {"greet": 2}


def test_stock_otter_survives_any_exception(built, tmp_path):
    answers = RIGHT | {
        "model": "class Own(BaseException): pass\ndef Mean(): raise Own",
        "greet": "import signal\ndef greet(path): signal.default_int_handler(2, None)",
    }
    (tmp_path / "hw.zip").write_bytes(built.bundle.to_zip())
    (tmp_path / "hw.ipynb").write_text(json.dumps(notebook(*answers.values())))
    found = scores(otter_run(tmp_path / "hw.zip", tmp_path / "hw.ipynb", tmp_path / "out"))
    assert found == {"model": 0, "greet": 0, "total": 2}


def test_a_students_own_check_and_tests_run_by_hand(built, tmp_path):
    for name, data in (built.release | {"data/later.txt": b"40 50"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    checks = "for name in 'model', 'greet', 'total': print(grader.check(name))"
    by_hand = [test for tests in TESTS.values() for test in tests]
    start = "import otter\ngrader = otter.Notebook('hw.ipynb')"
    cells = [start, *RIGHT.values(), *by_hand, checks, "del greet", *WRONG.values(), checks]
    shown = run_in_jupyter_shell(tmp_path, cells)
    assert shown.count("All test cases passed") == 3
    assert "refcheck.expect(len(values) == 3, 'Leave the values alone.')" in shown
    assert "  Mean().fit(values)\n" in shown
    assert "values = [1.0, 2.0, 6.0]" in shown
    assert "You defined `greets`" in shown
    assert "`total` uses it at line 2" in shown


READS = as_test(
    "test_a", "double", "refcheck.same_as_solution(double, open('data/later.txt').read())"
)
PLAIN = reference("test_a", "double", "2")


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        (question(tests=READS), "Cell 8 .* held-out file, make it `# HIDDEN`"),
        (["open('data/later.txt')", *question(tests=PLAIN)], "Cell 2 reads data/later.txt"),
        (question(tests=PLAIN, settings="timeout: 0"), "number of seconds above 0"),
        (question(tests=PLAIN, settings="timeout: 30s"), "not '30s'"),
        (question(tests=PLAIN, settings="timeout: true"), "not True"),
        (question(tests=None, settings="timeout: 5"), "this one has none"),
        (question(tests=as_test("test_a", "double", "double(2) == 4")), "Cell 8 .* checks nothing"),
        (question(tests=as_test("test_a", "double", "refcheck.expect(1, 'a')")), "uses nothing"),
    ],
)
def test_refusals(engine, tmp_path, cells, said):
    write_source(tmp_path, cells, CONFIG, files=FILES)
    with pytest.raises(BuildError, match=said):
        assemble(engine, *find_sources(tmp_path))


def test_a_submission_cannot_read_the_graders_copy_of_a_held_out_file(engine, built):
    engine.suite(built.bundle)
    (copy,) = engine.launcher.home.glob(f"*{built.bundle.digest[:16]}*/data/later.txt")
    run = engine.run(built.bundle, Submission((Cell("code", f"print(open('{copy}').read())"),)))
    assert run.cells[0].problem
    assert "40 50" not in run.cells[0].text
