"""The release as a student uses it: in a real Jupyter kernel, with stock otter alone."""

import json
import shutil

import nbformat
import pytest
from jupyter_support import install_kernel
from nbclient import NotebookClient
from support import RIGHT, ROOT, ols_notebook

WHAT_IS_INSTALLED = """
import os, refcheck
try:
    import autograder.errors
except ImportError:
    print("no autograder;", os.path.relpath(refcheck.__file__))
"""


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
        NotebookClient(notebook, resources=resources).execute()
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


def test_the_summary_covers_every_question(session):
    text = shown(session, "grader.check_all()")
    assert text.count("All test cases passed") == 2
    assert "element-wise product" in text
    assert "not attempted yet" in text


def test_a_run_as_by_nbconvert_zips_nothing_and_says_what_to_do(session):
    assert "hand in its .ipynb" in shown(session, ".export(")
    assert not list(session[0].glob("*.zip"))
