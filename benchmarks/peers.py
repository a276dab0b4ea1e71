"""Grading with otter and nbgrader, each spread over the cores as well as it can be.

Each function returns the seconds taken and every student's points by question.
"""

import inspect
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell

from autograder.engine.supervisor.suite import TestSuite
from autograder.model.bundle import RECORDS, Bundle

BIN = Path(sys.executable).parent
REFERENCE_CELL = """from refcheck import records as _records
{source}
_trial = _records.Trial(_records.parse(_records.PATH.read_bytes())[{question!r}])
with _records.running(_records.Case(_trial, {name!r}, {hidden})):
    {name}({arguments})"""
DOCTEST_CELL = """import doctest as _doctest
_test = _doctest.DocTestParser().get_doctest({body!r}, globals(), "test", None, 0)
assert not _doctest.DocTestRunner().run(_test).failed"""


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def timed(work):
    started = time.perf_counter()
    outcome = work()
    return time.perf_counter() - started, outcome


def in_parallel(work, items, cores, pool=ThreadPoolExecutor):
    with pool(cores) as workers:
        return list(workers.map(work, items))


def otter_run(bundle, notebooks, cores, scratch):
    def grade(notebook):
        out = scratch / notebook.stem
        out.mkdir(parents=True, exist_ok=True)
        run(BIN / "otter", "run", "-a", bundle, "-o", out, notebook)
        tests = json.loads((out / "results.json").read_bytes())["tests"]
        return notebook.stem, {test["name"]: test["score"] for test in tests if "score" in test}

    return timed(lambda: dict(in_parallel(grade, notebooks, cores)))


def _grade_by_api(paths):
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # Each kernel warns about its transport.
    from otter.api import grade_submission

    results = grade_submission(*map(str, paths), quiet=True).results
    return paths[0].stem, {name: question.score for name, question in results.items()}


def otter_api(bundle, notebooks, cores, scratch):
    items = [(notebook, bundle) for notebook in notebooks]
    return timed(lambda: dict(in_parallel(_grade_by_api, items, cores, ProcessPoolExecutor)))


def source_for_otter(assignment, folder):
    """A copy of the source with what `otter assign` cannot make itself: outputs and records."""
    shutil.copytree(assignment.source.folder, folder)
    path = folder / assignment.source.notebook.name
    notebook = nbformat.read(path, 4)
    if RECORDS in assignment.bundle.entries:
        _unpack_files(assignment.bundle, folder)
        notebook.cells[0].source += "\nfiles: [refcheck, refcheck.json]"
    else:
        NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    nbformat.write(notebook, path)
    return path


def _unpack_files(bundle, folder):
    for name, data in bundle.entries.items():
        if name.startswith("files/"):
            path = folder / name.removeprefix("files/")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)


def nbgrader(bundle_path, notebooks, cores, scratch):
    """The same cells and tests in nbgrader's format, with one course folder for each core."""
    bundle = Bundle.load(bundle_path)
    suite = TestSuite(bundle, scratch)

    def write(folder, notebook):
        _unpack_files(bundle, folder)
        nbformat.write(_for_nbgrader(notebook, suite), folder / "work.ipynb")

    courses = [scratch / f"course{core}" for core in range(cores)]
    for core, course in enumerate(courses):
        write(course / "source" / "work", notebooks[0])
        run(BIN / "nbgrader", "generate_assignment", "work", cwd=course)
        for notebook in notebooks[core::cores]:
            write(course / "submitted" / notebook.stem / "work", notebook)

    def autograde(course):
        run(BIN / "nbgrader", "autograde", "work", cwd=course)

    seconds, _ = timed(lambda: in_parallel(autograde, courses, cores))
    scores = {notebook.stem: dict.fromkeys(suite.questions, 0.0) for notebook in notebooks}
    for course in courses:
        rows = sqlite3.connect(course / "gradebook.db").execute(
            """select a.student_id, c.name, g.auto_score from grade g
            join base_cell c on c.id = g.cell_id join submitted_notebook n on n.id = g.notebook_id
            join submitted_assignment a on a.id = n.assignment_id"""
        )
        for student, cell, points in rows:
            scores[student][cell.rpartition("-")[0]] += points
    return seconds, scores


def _for_nbgrader(path, suite):
    notebook = nbformat.read(path, 4)
    cells = []
    for cell in notebook.cells:
        if cell.cell_type == "code" and (check := re.match(r'grader.check\("(\w+)"', cell.source)):
            question = suite.questions[check[1]]
            cells += [_test_cell(question, index) for index in range(len(question.tests))]
        elif cell.cell_type != "code" or not re.search(r"import otter|grader\.", cell.source):
            cells.append(cell)
    notebook.cells, notebook.nbformat_minor = cells, 4
    for cell in cells:
        cell.pop("id", None)
    return notebook


def _test_cell(question, index):
    test = question.tests[index]
    if test.is_reference_check:
        lines = question.test_file.source.splitlines(keepends=True)
        definition = inspect.getblock(lines[test.body.__code__.co_firstlineno - 1 :])
        source = REFERENCE_CELL.format(
            source=re.sub(r"(?s)^@.*?\n(?=def )", "", "".join(definition)),
            question=question.name,
            name=test.name,
            hidden=test.hidden,
            arguments=", ".join(test.parameters),
        )
    else:
        source = DOCTEST_CELL.format(body=test.body)
    marks = {"grade": True, "solution": False, "locked": True, "task": False, "schema_version": 3}
    marks |= {"grade_id": f"{question.key}-{index}", "points": test.points}
    return new_code_cell(source, metadata={"nbgrader": marks})
