"""The release as a student uses it: in a real Jupyter kernel, with stock otter alone."""

import json
import shutil
import sysconfig
import venv
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from support import RIGHT, ROOT, autograder, ols_notebook, read_grades

WHAT_IS_INSTALLED = """
import os, refcheck
try:
    import autograder.errors
except ImportError:
    print("no autograder;", os.path.relpath(refcheck.__file__))
"""


def install_kernel(home):
    """A Python that sees our libraries, but not the editable install of this project."""
    venv.create(home / "python", symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": home / "python"}))
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    python = str(home / "python" / "bin" / "python")
    argv = [python, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec = home / "kernels" / "student" / "kernel.json"
    spec.parent.mkdir(parents=True)
    spec.write_text(json.dumps({"argv": argv, "display_name": "Student", "language": "python"}))


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    """A renamed notebook with two right answers, a known mistake and a blank, after Run All."""
    home = tmp_path_factory.mktemp("student")
    folder = shutil.copytree(ROOT / "student_release" / "ols", home / "ols")
    answers = {name: RIGHT[name] for name in ("generate_data", "ols_fit")}
    answers["predict"] = "def predict(X, beta):\n    return beta * X"
    path = (folder / "ols.ipynb").rename(folder / "my ols (1).ipynb")
    path.write_text(json.dumps(ols_notebook(answers=answers)))
    nbformat.write(nbformat.v4.new_notebook(), folder / "Untitled.ipynb")
    notebook = nbformat.read(path, 4)
    notebook.cells.append(nbformat.v4.new_code_cell(WHAT_IS_INSTALLED))
    install_kernel(home)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JUPYTER_PATH", str(home))
        patch.delenv("PYTHONPATH", raising=False)
        resources = {"metadata": {"path": folder}}
        NotebookClient(notebook, kernel_name="student", resources=resources).execute()
    return folder, notebook


def shown(session, code):
    (cell,) = (c for c in session[1].cells if c.cell_type == "code" and code in c.source)
    return "".join(out.get("text") or out.data["text/plain"] for out in cell.outputs)


def test_the_kernel_has_nothing_of_ours_but_the_release(session):
    assert shown(session, "import autograder") == "no autograder; refcheck/__init__.py\n"


@pytest.mark.parametrize("question", ["generate_data", "ols_fit"])
def test_passing_says_that_hidden_tests_remain(session, question):
    text = shown(session, f'check("{question}")')
    assert "All test cases passed" in text
    assert "hidden test" in text.lower()


def test_a_known_mistake_shows_input_values_and_one_hint(session):
    text = shown(session, 'check("predict")')
    assert all(part in text for part in ("predict(X, beta)", "beta = [2.5", "Expected:", "Got:"))
    assert text.count("Hint: This is an element-wise product") == 1


def test_a_blank_is_not_attempted_yet(session):
    assert "`r2_score` is not attempted yet" in shown(session, 'check("r2_score")')


@pytest.mark.parametrize("code", ["grader.check_all()", "grader.export("])
def test_summaries_cover_every_question(session, code):
    text = shown(session, code)
    assert text.count("All test cases passed") == 2
    assert "element-wise product" in text
    assert "not attempted yet" in text


def test_the_export_is_graded(session, ols_bundle, tmp_path):
    (export,) = session[0].glob("*.zip")
    autograder("grade", ols_bundle, export, "--out", tmp_path)
    (row,) = read_grades(tmp_path).values()
    assert [float(row[question]) for question in RIGHT] == [20, 25, 0, 0]
