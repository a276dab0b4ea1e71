"""Small source notebooks in otter's format, for the tests of `build` and `audit`."""

import json

from support import code_cell

FUNCTION_TESTS = "tests: {files: true, ok_format: false}"
DOUBLE = "def double(x):\n    return 2 * x  # SOLUTION"


def raw(text):
    return {"cell_type": "raw", "source": text, "metadata": {}}


def markdown(text):
    return {"cell_type": "markdown", "source": text, "metadata": {}}


def code(text, saved=None, tags=()):
    shown = [{"output_type": "stream", "name": "stdout", "text": saved}] if saved else []
    return code_cell(text) | {"outputs": shown, "metadata": {"tags": list(tags)}}


def cells_of(parts):
    parts = parts if isinstance(parts, list) else [parts]
    return [code(part) if isinstance(part, str) else part for part in parts]


def question(solution=DOUBLE, tests="double(2) == 4", name="q1", settings=""):
    """As the first question, its first solution cell is cell 5. With one, its tests start at 8."""
    tested = [raw("# BEGIN TESTS"), *cells_of(tests), raw("# END TESTS")] if tests else []
    return [
        raw(f"# BEGIN QUESTION\nname: {name}\n{settings}"),
        markdown(f"Answer {name}."),
        raw("# BEGIN SOLUTION"),
        *cells_of(solution),
        raw("# END SOLUTION"),
        *tested,
        raw("# END QUESTION"),
    ]


def reference(name, function, arguments, hidden=False):
    body = f"    import refcheck\n    refcheck.same_as_solution({function}, {arguments})"
    test = f"def {name}({function}):\n{body}\n{name}({function})"
    return f"# HIDDEN\n{test}" if hidden else test


def write_source(course, cells, config="", name="hw", files=None, metadata=None):
    folder = course / "assignments" / name
    notebook = {
        "cells": [raw(f"# ASSIGNMENT CONFIG\n{config}"), *cells_of(cells)],
        "metadata": metadata or {},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    for path, text in {f"{name}.ipynb": json.dumps(notebook), **(files or {})}.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder / f"{name}.ipynb"


def snapshot(course):
    """Every file that a build could have written."""
    paths = [*course.glob("student_release/**/*"), *course.glob("bundles/**/*")]
    return {path: path.read_bytes() for path in paths if path.is_file()}
