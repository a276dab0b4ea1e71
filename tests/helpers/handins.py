"""A tiny assignment, and the files that students and LMSs make of it."""

import io
import json
import zipfile

from support import code_cell

from autograder.model.bundle import MANIFEST, Bundle, Manifest
from autograder.model.storage import to_json
from autograder.submissions.notebooks import read_notebook

DOUBLE = "def double(x):\n    y = 2 * x\n\n    return y"
HALVE = "def halve(x):\n    return x / 2"


def markdown_cell(source):
    return {"cell_type": "markdown", "source": source, "metadata": {}}


def notebook(double=DOUBLE, halve=HALVE, *, extra=(), name="sums"):
    cells = [
        code_cell('# Initialize Otter\nimport otter\ngrader = otter.Notebook("sums.ipynb")'),
        markdown_cell("# Sums\n\nWrite `double`, which Zoë needs."),
        code_cell(double),
        code_cell('grader.check("q1")'),
        markdown_cell("Now write `halve`."),
        *map(code_cell, extra),
        code_cell(halve),
        code_cell('grader.check("q2")'),
        markdown_cell("Hand in this notebook."),
    ]
    metadata = {"otter": {"assignment_name": name}} if name else {}
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}


def saved(*args, **options):
    return json.dumps(notebook(*args, **options), indent=1, ensure_ascii=False).encode()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def write_files(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def _test_file(name, function, expected):
    cases = [{"code": f">>> {function}(4) == {expected}\nTrue", "hidden": False}]
    spec = {"name": name, "points": 2, "suites": [{"cases": cases, "type": "doctest"}]}
    return f"OK_FORMAT = True\ntest = {spec!r}\n".encode()


WORKED = saved()
HALF_DONE = saved(halve="def halve(x):\n    ...")
UNTOUCHED = saved("def double(x):\n    ...", "def halve(x):\n    ...")
STOCK = Bundle(
    {
        "tests/q1.py": _test_file("q1", "double", 8),
        "tests/q2.py": _test_file("q2", "halve", 2),
        "otter_config.json": b'{"assignment_name": "sums"}',
    }
)
OURS = Bundle(
    STOCK.entries | {MANIFEST: to_json(Manifest(name="sums", release=read_notebook(UNTOUCHED)))}
)
