"""Small stock otter assignments, and stock otter's verdict on them."""

import json
import subprocess
import sys
import zipfile

from support import code_cell

OTTER = [sys.executable, "-m", "otter"]
KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}


def notebook(*cells):
    """Strings become code cells."""
    cells = [code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    return {"cells": cells, "metadata": KERNEL, "nbformat": 4, "nbformat_minor": 4}


def doctest_file(name, *cases):
    suite = {"type": "doctest", "cases": [{"code": code, "hidden": False} for code in cases]}
    return f"OK_FORMAT = True\ntest = { {'name': name, 'points': 1, 'suites': [suite]}!r}\n"


def write_bundle(path, entries):
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in entries.items():
            archive.writestr(name, text)
    return path


def otter_run(bundle, submission, out):
    """Stock otter's results.json, or None if it refuses the submission."""
    out.mkdir(parents=True, exist_ok=True)
    subprocess.run([*OTTER, "run", "-a", bundle, "-o", out, submission], capture_output=True)
    path = out / "results.json"
    return json.loads(path.read_bytes()) if path.exists() else None


def scores(results):
    return {test["name"]: test["score"] for test in results["tests"] if "score" in test}
