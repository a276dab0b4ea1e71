"""What tests share: running the command, and making notebooks as students would."""

import csv
import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "autograder"]

RIGHT = {
    "generate_data": """def generate_data(n_samples=100, noise_std=1.0):
    x = np.linspace(0, 10, n_samples)
    return x[:, None], 3 * x + 2 + np.random.normal(0, noise_std, n_samples)""",
    "ols_fit": "def ols_fit(X, y):\n    return np.linalg.inv(X.T @ X) @ X.T @ y",
    "predict": "def predict(X, beta):\n    return X @ beta",
    "r2_score": """def r2_score(y_true, y_pred):
    return 1 - np.sum((y_true - y_pred) ** 2) / np.sum((y_true - np.mean(y_true)) ** 2)""",
}


def autograder(*args, status=0, **options):
    """Run the real command and require this exit status, and no traceback."""
    done = subprocess.run([*COMMAND, *map(str, args)], capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback (most recent call last)" not in done.stderr, done.stderr
    return done


def code_cell(source):
    return {
        "cell_type": "code",
        "source": source,
        "metadata": {},
        "outputs": [],
        "execution_count": None,
    }


def ols_notebook(before=(), after=(), answers=RIGHT, **changed):
    """The committed `ols` release as a dict, with its functions' cells filled in.

    `before` are scratch cells ahead of the first function, and `after` at the very end.
    """
    notebook = json.loads((ROOT / "student_release" / "ols" / "ols.ipynb").read_bytes())
    cells = []
    for cell in notebook["cells"]:
        source = "".join(cell["source"]) if cell["cell_type"] == "code" else ""
        if "def generate_data(" in source:
            cells += map(code_cell, before)
        for name, code in (answers | changed).items():
            if f"def {name}(" in source:
                cell["source"] = code
        cells.append(cell)
    return notebook | {"cells": [*cells, *map(code_cell, after)]}


def write_class(folder, notebooks):
    """One file for each student in `notebooks`, which maps names to notebook dicts."""
    folder.mkdir(parents=True, exist_ok=True)
    for student, notebook in notebooks.items():
        (folder / f"{student}.ipynb").write_text(json.dumps(notebook))
    return folder


def read_grades(folder):
    with (folder / "grades.csv").open(newline="", encoding="utf-8") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def read_results(folder):
    results = (json.loads(path.read_bytes()) for path in folder.glob("students/*.json"))
    return {result["student"]["id"]: result for result in results}
