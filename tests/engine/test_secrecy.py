"""Other hidden inputs change nothing that a student sees, except the hidden tests' verdicts."""

import random
import re
from dataclasses import replace

import mixed_bundle
import pytest
from otter_support import notebook
from support import write_class

from autograder import api
from autograder.gradescope import outcome

# They differ in number, size and parity.
SECRETS = ([7310041], [59207788, 48112906, 66150374])
KINDS = ("doctest", "exception", "reference")
SETUP = """import functools, mmap, os, queue, sys, threading, time, otter
from pathlib import Path
grader = otter.Notebook()"""
# What to set up, how the answer keeps its input `x`, and what gives back all that was kept.
KEEPERS = {
    "default": ("def keep(x=0, out=[]):\n    out.append(x)\n    return out", "keep(x)", "keep()"),
    "list": ("seen = []", "seen.append(x)", "seen"),
    "cache": (
        "cached = functools.cache(abs)",
        "cached(x)",
        "[cached.cache_info().currsize]",
    ),
    "file": (
        "Path('log.txt').touch()",
        "print(x, file=open('log.txt', 'a'), flush=True)",
        "[*map(int, Path('log.txt').read_text().split())]",
    ),
    "open_file": (
        "log = open('log.txt', 'a+')",
        "print(x, file=log, flush=True)",
        "[*map(int, (log.seek(0), log.read())[1].split())]",
    ),
    "file_names": (
        "os.mkdir('cache')",
        "Path(f'cache/{x}').touch()",
        "sorted(map(int, os.listdir('cache')))",
    ),
    "environment": (
        "os.environ['SEEN'] = ''",
        "os.environ['SEEN'] += f' {x}'",
        "[*map(int, os.environ['SEEN'].split())]",
    ),
    "shared_memory": (
        "shared = mmap.mmap(-1, 8)",
        "shared[:] = max(shared[:], x.to_bytes(8))",
        "[int.from_bytes(shared[:])]",
    ),
    "thread": (
        "seen, todo = [], queue.Queue()\ndef work():\n    while True:\n"
        "        seen.append(todo.get())\n        todo.task_done()\n"
        "threading.Thread(target=work, daemon=True).start()",
        "todo.put(x); todo.join()",
        "seen",
    ),
}
# How an answer ends. Public inputs are below 10.
ENDINGS = [
    "return 2 * x",
    "print(x); print(x, file=sys.stderr); return 2 * x",
    "return kept()",
    "assert x != 5, kept(); return 2 * x",
    "raise ValueError(kept())",
    "return 2 * x if x < 10 or x % 2 else x",
    "if x < 10: return 2 * x\n    raise type(f'Error{x}', (Exception,), {})(x)",
    "return 2 * x if x < 10 else open(f'cache_{x}.txt').read()",
    "return 2 * x if x < 10 else __import__(f'module_{x}')",
    "return 2 * x if x < 10 else os._exit(x % 100)",
]
# Cells that follow a check.
TELLERS = [
    "grader.check({key!r})",
    "raise ValueError(kept())",
    "print(kept())",
    "assert not knows_odd()",
    "if knows_odd():\n    os._exit(0)",
    "open(f'{{max(kept())}}.csv')",
    "def {name}(x):\n    raise ValueError(kept())",
    "if knows_odd():\n    def {name}(x):\n        return 2 * x",
    "if not grader.check({key!r}).passed_all:\n    raise ValueError",
    "raise ValueError(grader.check({key!r}).score)",
]
HANGS = "while knows_odd():\n    time.sleep(1)"


def student(rng, keeper, may_hang):
    setup, keep, recall = KEEPERS[keeper]
    helpers = f"kept = lambda: {recall}\nknows_odd = lambda: any(x > 9 and x % 2 for x in kept())"
    cells = [SETUP, setup, helpers]
    if rng.random() < 0.3:
        cells.append("threading.Thread(target=threading.Event().wait, daemon=True).start()")
    for kind in rng.sample(KINDS, len(KINDS)):
        name, key = f"double_{kind}", f"q_{kind}"
        cells.append(f"def {name}(x):\n    {keep}\n    {rng.choice(ENDINGS)}")
        if rng.random() < 0.8:
            cells.append(f"grader.check({key!r})")
        cells += [teller.format(name=name, key=key) for teller in rng.sample(TELLERS, 3)]
        if may_hang:
            cells.append(HANGS)
    return notebook(*cells, "raise ValueError('kept', kept())")


def cases(kind, secrets):
    """A public test comes after the hidden one, too."""
    name = f"double_{kind}"
    line = {
        "doctest": ">>> {name}({x})\n{y}",
        "exception": "    assert {name}({x}) == {y}",
        "reference": "    import refcheck; refcheck.same_as_solution({name}, {x})",
    }[kind]
    for number, inputs in enumerate([[3], secrets, [5]]):
        head = [] if kind == "doctest" else [f"def test_{number}({name}):"]
        lines = [line.format(name=name, x=x, y=2 * x) for x in inputs]
        yield "\n".join(head + lines), inputs is secrets


@pytest.fixture(scope="module")
def bundles(tmp_path_factory):
    def build(secrets):
        built = [
            (f"q_{kind}", f"def double_{kind}(x):\n    return 2 * x", cases(kind, secrets))
            for kind in KINDS[1:]
        ]
        entries = {
            "tests/q_doctest.py": mixed_bundle.doctests("q_doctest", cases("doctest", secrets))
        }
        return mixed_bundle.build(tmp_path_factory.mktemp("secrecy"), built, entries)

    return list(map(build, SECRETS))


def feedback(bundle, folder, out, confined):
    """By student: the grading, the feedback page and Gradescope's results."""
    rows = api.grade(bundle, folder, out=out, jobs=1, timeout=3, confined=confined).rows
    pages = api.report(out, jobs=1).with_name("students")
    found = {}
    for result in (row.result for row in rows):
        assert result.status == "graded", result.reason
        # Only staff see a fingerprint, which groups equal wrong answers.
        questions = tuple(replace(each, fingerprint="") for each in result.grading.questions)
        found[result.student.id] = (
            replace(result.grading, questions=questions),
            (pages / f"{result.student.id}.html").read_text(),
            outcome.graded(result.grading, {}),
        )
    return found


def split(grading):
    cases = [case for question in grading.questions for case in question.cases]
    return [case for case in cases if not case.hidden], [case for case in cases if case.hidden]


def visible(results):
    return [test for test in results["tests"] if test["visibility"] == "visible"]


@pytest.mark.parametrize("method, count", [("fork", 18), ("spawn", 2)])
def test_feedback_does_not_depend_on_hidden_inputs(bundles, tmp_path, monkeypatch, method, count):
    monkeypatch.setenv("AUTOGRADER_START_METHOD", method)
    rng = random.Random(method)
    keepers = (rng.sample(list(KEEPERS), len(KEEPERS)) * count)[:count]
    notebooks = {f"{keeper}-{n}": student(rng, keeper, n < 2) for n, keeper in enumerate(keepers)}
    folder = write_class(tmp_path / "class", notebooks)
    first, second = (
        feedback(each, folder, tmp_path / str(n), confined=method == "fork")
        for n, each in enumerate(bundles)
    )
    numbers = [str(factor * x) for secrets in SECRETS for x in secrets for factor in (1, 2)]
    alike = 0
    for name, work in notebooks.items():
        (one, _, results), (other, _, other_results) = first[name], second[name]
        shown = "\n# %%\n".join([name, *(cell["source"] for cell in work["cells"])])
        assert not re.search("|".join(numbers), repr([first[name], second[name]])), shown
        assert (split(one)[0], one.problems) == (split(other)[0], other.problems), shown
        assert visible(results) == visible(other_results), shown
        # The student's way of keeping inputs works: the last cell tells of the public ones.
        assert re.search(r"'kept', \[", one.problems[-1].message), shown
        if split(one)[1] == split(other)[1]:
            alike += 1
            assert first[name] == second[name], shown
    assert alike >= count / 3
    assert any(case.passed for each, _, _ in first.values() for case in split(each)[1])
