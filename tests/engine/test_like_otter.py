"""Bundles from stock `otter assign` get stock `otter run`'s scores."""

import copy
import json
import shutil
import subprocess
import zipfile

import pytest
from otter_support import OTTER, notebook, otter_run, scores
from support import autograder, code_cell, read_grades, write_class


def raw(source):
    return {"cell_type": "raw", "source": source, "metadata": {}}


def doctest(source, shows="True"):
    output = {"output_type": "execute_result", "data": {"text/plain": shows}, "metadata": {}}
    return code_cell(source) | {"outputs": [output | {"execution_count": 1}]}


def question(name, solution, *tests, settings="points: 2"):
    return [
        raw(f"# BEGIN QUESTION\nname: {name}\n{settings}"),
        {"cell_type": "markdown", "source": f"Question {name}", "metadata": {}},
        *(raw("# BEGIN SOLUTION"), solution, raw("# END SOLUTION")),
        *(raw("# BEGIN TESTS"), *tests, raw("# END TESTS"), raw("# END QUESTION")),
    ]


def exception_test(name, parameters, check, hidden=False):
    signature = f"test_{name}({parameters})"
    call = signature.replace("env", "globals()")
    source = f"def {signature}:\n    assert {check}\n\n{call}"
    return f"# HIDDEN\n{source}" if hidden else source


DOCTESTS = notebook(
    raw(
        "# ASSIGNMENT CONFIG\nname: first\nexport_cell: false\nfiles: [data]\n"
        "generate:\n  seed: 7\n  points_possible: 50"
    ),
    "import random\nimport numpy as np\nimport pandas as pd\nfrom data import units",
    *question(
        "table",
        "table = pd.read_csv('data/lengths.csv') # SOLUTION",
        doctest("table.shape", "(2, 1)"),
        doctest("# HIDDEN\nunits.in_cm(int(table.metres.sum()))", "500"),
    ),
    *question("early", "x = 3 # SOLUTION", doctest("x", "3"), doctest("x > 0")),
    *question("hidden_only", "y = x + 1 # SOLUTION", doctest("# HIDDEN\ny", "4")),
    "x = y = -1",
    *question(
        "whole",
        "pair = (1, 2) # SOLUTION",
        doctest("pair[0]", "1"),
        doctest("pair[1]", "2"),
        settings="points: 3\nall_or_nothing: true",
    ),
    *question(
        "seeded",
        "draws = np.random.rand(), random.random() # SOLUTION",
        doctest("draws[0] == np.random.RandomState(7).rand()"),
        doctest("draws[1] == random.Random(7).random()"),
    ),
)

EXCEPTION_TESTS = notebook(
    raw(
        "# ASSIGNMENT CONFIG\nexport_cell: false\ntests:\n  ok_format: false\n"
        "seed:\n  variable: rng_seed\n  autograder_value: 11\n  student_value: 5\n"
        "generate:\n  zips: true\n  score_threshold: 0.7"
    ),
    "import numpy as np\nrng_seed = 11",
    *question(
        "double",
        "def double(n):\n    return 2 * n # SOLUTION",
        exception_test("two", "double", "double(2) == 4"),
        exception_test("three", "env", "env['double'](3) == 6", hidden=True),
    ),
    *question(
        "seeded",
        "draw = np.random.default_rng(rng_seed).random() # SOLUTION",
        exception_test("draw", "np, draw", "draw == np.random.default_rng(11).random()"),
    ),
)


def assign(folder, source):
    """The bundle, the solution and the release."""
    (folder / "lab.ipynb").write_text(json.dumps(source))
    command = [*OTTER, "assign", "--no-run-tests", "lab.ipynb", "dist"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    built = (folder / "dist" / side / "lab.ipynb" for side in ("autograder", "student"))
    return next(folder.glob("dist/autograder/*.zip")), *(json.loads(p.read_bytes()) for p in built)


def edited(original, changes):
    """`changes` maps a piece of a cell to the cell's new source and any cells to put after it."""
    result, cells = copy.deepcopy(original), []
    for cell in result["cells"]:
        cells.append(cell)
        for piece, (source, *after) in changes.items():
            if cell["cell_type"] == "code" and piece in "".join(cell["source"]):
                cell["source"] = source
                cells += after
    return result | {"cells": cells}


def assert_graded_alike(bundle, folder, out, totals):
    """`totals` are worked out by hand, so that agreeing on nothing but zeros cannot pass."""
    autograder("grade", bundle, folder, "--out", out / "ours")
    ours = read_grades(out / "ours")
    assert ours.keys() == totals.keys()
    for path in folder.iterdir():
        # Otter checks in mid-notebook only if the file still has the name it was given.
        (out / path.stem).mkdir()
        named = shutil.copy(path, out / path.stem / f"lab{path.suffix}")
        theirs, row = otter_run(bundle, named, out / path.stem), ours[path.stem]
        if totals[path.stem] is None:
            assert (theirs, row["status"]) == (None, "unreadable")
            continue
        assert {name: float(row[name]) for name in scores(theirs)} == scores(theirs), path.stem
        assert float(row["total"]) == pytest.approx(theirs["score"], abs=0.005)
        assert theirs["score"] == pytest.approx(totals[path.stem])


def test_doctests_checks_cell_seeds_ignored_cells_files_names_and_scripts(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "lengths.csv").write_text("metres\n2\n3\n")
    (tmp_path / "data" / "units.py").write_text("def in_cm(metres):\n    return 100 * metres\n")
    bundle, solution, release = assign(tmp_path, DOCTESTS)
    tagged = code_cell("x = 3") | {"metadata": {"tags": ["otter_ignore"]}}
    marked = code_cell("table = None") | {"metadata": {"otter": {"ignore": True}}}
    partly = {
        "x = 3": ["x = 5", tagged],
        "read_csv": ["table = pd.read_csv('data/lengths.csv')", marked],
        "pair = ": ["pair = (1, 9)"],
        "draws = ": ["draws = np.random.rand(2)[1], random.random()"],
    }
    foreign = copy.deepcopy(solution)
    foreign["metadata"]["otter"]["assignment_name"] = "second"
    notebooks = {"right": solution, "blank": release, "partly": edited(solution, partly)}
    folder = write_class(tmp_path / "class", notebooks | {"foreign": foreign})
    (folder / "script.py").write_text("x = 3\ny = 4\npair = (1, 2)\n")
    points = {"right": 11, "blank": 0, "partly": 4, "script": 7}
    totals = {student: 50 * each / 11 for student, each in points.items()} | {"foreign": None}
    assert_graded_alike(bundle, folder, tmp_path, totals)


def test_exception_tests_a_seed_variable_zips_and_a_threshold(tmp_path):
    bundle, _, release = assign(tmp_path, EXCEPTION_TESTS)
    squares = {"def double": ["def double(n):\n    return n * n"]}
    draws = {"draw = ": ["draw = np.random.default_rng(rng_seed).random()"]}
    (folder := tmp_path / "class").mkdir()
    for student, changes in {"passes": squares | draws, "fails": squares}.items():
        # `otter run` unpacks what it is given, and with `zips` expects a zip inside.
        with zipfile.ZipFile(tmp_path / "export.zip", "w") as export:
            export.writestr("lab.ipynb", json.dumps(edited(release, changes)))
        with zipfile.ZipFile(folder / f"{student}.zip", "w") as upload:
            upload.write(tmp_path / "export.zip", "export.zip")
    assert_graded_alike(bundle, folder, tmp_path, {"passes": 4, "fails": 0})
