"""A bundle with doctests, exception tests and reference checks. A build makes only one format."""

import zipfile

from authoring_support import FUNCTION_TESTS, question, write_source

from autograder import api


def doctests(key, cases):
    """Each case is its text, and whether it is hidden."""
    suite = {"cases": [{"code": code, "hidden": hidden} for code, hidden in cases]}
    return f"OK_FORMAT = True\ntest = { {'name': key, 'suites': [suite]} }"


def build(course, questions, entries):
    """Builds questions, each a key, a solution and cases, and adds `entries` to their bundle."""
    cells = ["import numpy as np"]
    for key, solution, cases in questions:
        tests = [f"# HIDDEN\n{code}" if hidden else code for code, hidden in cases]
        cells += question(f"{solution}  # SOLUTION", tests, key)
    write_source(course, cells, FUNCTION_TESTS)
    api.build(course=course)
    with zipfile.ZipFile(bundle := course / "bundles" / "hw.zip", "a") as archive:
        for name, text in entries.items():
            archive.writestr(name, text)
    return bundle
