"""The export in an editor that does not save by itself, as VS Code. The test does the saving."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from authoring_support import code, markdown, question, raw, write_source
from jupyter_client.manager import run_kernel
from support import autograder

OWN_START = "from otter import Notebook\nchecker = Notebook(\n    'old name.ipynb', './tests'\n)"
OWN_END = "if True:\n    checker.export(\n  'hw.ipynb', pdf=False, files=['out', 'absent.csv'])"
PROMPTED = [
    raw("# BEGIN QUESTION\nname: prompted\nmanual: true\npoints: 1"),
    *(raw("# BEGIN PROMPT"), markdown("Because ___."), raw("# END PROMPT")),
    *(raw("# BEGIN SOLUTION"), markdown("Because it is."), raw("# END SOLUTION")),
    raw("# END QUESTION"),
]


@pytest.fixture(scope="module")
def releases(tmp_path_factory):
    """`hw` has the instructor's own first and last cells, and `plain` has otter's."""
    course = tmp_path_factory.mktemp("course")
    cells = [OWN_START, *question(["given = 1", "x = 2  # SOLUTION"], "x == 2"), *PROMPTED, OWN_END]
    write_source(course, cells, "init_cell: false\nexport_cell: false\nsave_environment: true")
    write_source(course, question("x = 2  # SOLUTION", "x == len('é€')"), name="plain")
    autograder("build", cwd=course)
    return course / "student_release"


@pytest.fixture(scope="module")
def kernel():
    with run_kernel(stderr=subprocess.DEVNULL) as client:
        yield client


class Editor:
    def __init__(self, kernel, folder):
        self.kernel, self.folder = kernel, folder
        self.notebook = json.loads((folder / "hw.ipynb").read_bytes())
        self.run(code(f"import os; os.chdir({str(folder)!r})"))
        self.run(code("import notebook_export; notebook_export.SAVE_SECONDS = 30"))

    def cell(self, text):
        (cell,) = (cell for cell in self.notebook["cells"] if text in "".join(cell["source"]))
        return cell

    def run(self, cell, save_as=None):
        """What the cell shows. The notebook is saved when the cell asks for it."""
        cell["outputs"], shown = [], []

        def receive(message):
            content = message["content"]
            shown.append(content.get("text") or content.get("data", {}).get("text/plain", ""))
            if message["msg_type"] == "display_data":
                output = {"output_type": "display_data", "data": content["data"], "metadata": {}}
                cell["outputs"].append(output)
            if save_as and "Ctrl+S" in shown[-1]:
                (self.folder / save_as).write_text(json.dumps(self.notebook))

        reply = self.kernel.execute_interactive("".join(cell["source"]), output_hook=receive)
        assert reply["content"]["status"] == "ok", reply["content"]
        return "".join(shown)

    def export(self, save_as=None):
        return self.run(self.cell(".export("), save_as)


@pytest.fixture
def editor(kernel, releases, tmp_path):
    return Editor(kernel, shutil.copytree(releases / "hw", tmp_path / "hw"))


def test_the_zip_holds_the_open_notebook_and_the_listed_files(editor):
    (editor.folder / "out").mkdir()
    (editor.folder / "out" / "result").write_text("7")
    (editor.folder / "damaged.ipynb").write_text("{")
    shutil.copy(editor.folder / "hw.ipynb", editor.folder / "newer.ipynb")
    os.utime(editor.folder / "newer.ipynb", (2**32, 2**32))
    assert "Missing, so not in the zip: absent.csv." in editor.export("mine.ipynb")
    (path,) = editor.folder.glob("mine_*.zip")
    with zipfile.ZipFile(path) as archive:
        assert set(archive.namelist()) == {"mine.ipynb", "out/result", "__zip_filename__"}
        assert archive.read("mine.ipynb") == (editor.folder / "mine.ipynb").read_bytes()


@pytest.mark.parametrize("save_as", [None, "../elsewhere.ipynb"])
def test_an_earlier_save_is_never_zipped(editor, save_as):
    editor.export("hw.ipynb")
    before = list(editor.folder.glob("*.zip"))
    editor.run(code("notebook_export.SAVE_SECONDS = 0.5"))
    assert "No zip was made: this notebook was not saved in" in editor.export(save_as)
    assert list(editor.folder.glob("*.zip")) == before != []


def test_what_is_unanswered(editor):
    assert "Unanswered: q1, prompted." in editor.export("hw.ipynb")
    written, variable = editor.cell("Because"), editor.cell("x = ...")
    variable["source"], written["source"] = "x = 2", " \n"
    assert "Unanswered: prompted." in editor.export("hw.ipynb")
    written["source"] = "Because of this."
    assert "Unanswered" not in editor.export("hw.ipynb")
    editor.notebook["cells"].remove(variable)
    assert "Unanswered: q1." in editor.export("hw.ipynb")


def test_ipythons_parent_header_tells_whether_a_person_ran_the_cell(editor, kernel):
    for allowed in (True, False):
        check = f"assert notebook_export._is_interactive() is {allowed}"
        assert kernel.execute_interactive(check, allow_stdin=allowed)["content"]["status"] == "ok"


def test_otters_validate_export_runs_the_public_tests_on_the_zip(editor):
    editor.cell("x = ...")["source"] = "x = 2"
    editor.cell(".export(")["source"] = "notebook_export.export(pdf=False, run_tests=True)"
    assert "q1 results: All test cases passed!" in editor.export("hw.ipynb")


def test_an_instructors_own_first_cell_needs_no_file_name(editor):
    (editor.folder / "hw.ipynb").rename(editor.folder / "mine.ipynb")
    (editor.folder / "damaged.ipynb").write_text("{")
    editor.run(editor.cell("Notebook("))
    assert "All test cases passed" in editor.run(code("x = 2\nchecker.check('q1')"))


def test_a_notebook_that_is_handed_out_alone_still_checks(releases, tmp_path):
    cells = json.loads((releases / "plain" / "plain.ipynb").read_bytes())["cells"]
    first, *_, last = ("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    for name in ("plain.ipynb", "other.ipynb"):
        shutil.copy(releases / "plain" / "plain.ipynb", tmp_path / name)
    script = f"{first}\nx = 2\nprint(grader.check('q1'))\n{last}"
    shown = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert "All test cases passed" in shown and "hand in its .ipynb" in shown


def test_checks_work_in_any_locale(releases, tmp_path):
    shutil.copytree(releases / "plain" / "tests", tmp_path / "tests")
    command = [sys.executable, "-c", "import otter; x = 2; print(otter.Notebook().check('q1'))"]
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0"}
    assert b"cases passed" in subprocess.check_output(command, cwd=tmp_path, env=ascii_only)


def test_on_colab_the_student_is_sent_to_its_download(releases):
    script = "import sys, notebook_export as e; sys.modules['google.colab'] = sys; e.export()"
    shown = subprocess.check_output([sys.executable, "-c", script], cwd=releases / "hw", text=True)
    assert "File > Download" in shown
