"""The export, as a student uses it in JupyterLab."""

import json
import shutil
import zipfile

import pytest
from authoring_support import markdown, question, write_source
from jupyter_support import OpenNotebook, jupyterlab
from otter_support import otter_run, scores
from playwright.sync_api import expect
from support import ROOT, autograder, ols_notebook, read_grades

EXPORT = "notebook_export.export("
PLACEHOLDER = "Type your answer here"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with jupyterlab(tmp_path_factory.mktemp("jupyter")) as described:
        yield described


def notebook_in(path):
    with zipfile.ZipFile(path) as archive:
        (name,) = (name for name in archive.namelist() if name.endswith(".ipynb"))
        return name, archive.read(name).decode()


def test_save_as_then_unsaved_work_and_restart_and_run_all(server, page, ols_bundle, tmp_path):
    folder = shutil.copytree(ROOT / "student_release/ols", f"{server['root_dir']}/week 1/ols")
    with open(f"{folder}/ols.ipynb", "w") as file:
        json.dump(ols_notebook(answers={}), file)
    notebook = OpenNotebook(page, server, "week 1/ols/ols.ipynb")
    notebook.name_file("docmanager:save-as", "week 1/ols/jane_hw1.ipynb")
    notebook.type_over("def predict(", "def predict(X, beta): return X @ beta")
    notebook.type_over(PLACEHOLDER, "Residuals are squared.")
    notebook.command("notebook:restart-run-all")
    page.locator(".jp-Dialog .jp-mod-accept").click()
    page.wait_for_function("jupyterapp.shell.currentWidget.model.toString().includes('Hand in <a')")
    output = notebook.select(EXPORT).locator(".jp-OutputArea")
    notebook.download(output).save_as(tmp_path / "jane.zip")
    name, text = notebook_in(tmp_path / "jane.zip")
    assert name == "jane_hw1.ipynb" and "Residuals are squared." in text
    expect(output).to_contain_text("Unanswered: generate_data, ols_fit, r2_score.")
    expect(output).to_contain_text("predict results: All test cases passed!")
    expect(output.locator("[data-mime-type$=stderr]")).to_have_count(0)
    autograder("grade", ols_bundle, tmp_path / "jane.zip", "--out", tmp_path / "results")
    assert read_grades(tmp_path / "results")["jane"]["predict"] == "15"


def test_otters_defaults_with_a_rename_copies_and_an_endless_cell(server, page, tmp_path):
    essay = question([markdown("Because.")], None, "why", "manual: true\npoints: 1")
    write_source(tmp_path, [*question(), *essay, "# scratch"])
    autograder("build", cwd=tmp_path)
    folder = shutil.copytree(tmp_path / "student_release/hw", f"{server['root_dir']}/hw")
    shutil.copy(f"{folder}/hw.ipynb", f"{folder}/hw-Copy1.ipynb")
    notebook = OpenNotebook(page, server, "hw/hw.ipynb")
    notebook.type_over("# scratch", "import notebook_export as e; e.TEST_SECONDS = 1  # scratch")
    notebook.run("# scratch")
    notebook.run("otter.Notebook(")
    notebook.type_over("def double", "def double(x): return x + x")
    notebook.run("def double")
    expect(notebook.run("grader.check(")).to_contain_text("passed")
    notebook.name_file("docmanager:rename", odd := "-Zoë's #1 [50%] & <b>.ipynb")
    expect(notebook.run("grader.check(")).to_contain_text("passed")

    output = notebook.run(EXPORT)
    notebook.download(output).save_as(tmp_path / "first.zip")
    expect(output).to_contain_text(f"It holds {odd} as saved")
    expect(output).to_contain_text("Unanswered: why.")
    assert notebook_in(tmp_path / "first.zip")[0] == odd
    results = otter_run(tmp_path / "bundles/hw.zip", tmp_path / "first.zip", tmp_path / "otter")
    assert scores(results) == {"q1": 1}

    notebook.type_over(PLACEHOLDER, "It doubles.")
    notebook.type_over("# scratch", "while True: pass")
    output = notebook.run(EXPORT)
    expect(output).not_to_contain_text("Unanswered")
    expect(output).to_contain_text("a cell was still running. The zip is complete.")
    assert "It doubles." in notebook_in(notebook.download(output).path())[1]
    expect(output.locator("[data-mime-type$=stderr]")).to_have_count(0)
