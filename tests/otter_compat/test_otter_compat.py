"""Each undocumented part of otter that we use, so that a new otter fails here first."""

import ast
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from otter_support import doctest_file
from support import ROOT

from autograder.authoring import notebook_export
from autograder.model.results import CaseResult, QuestionResult
from autograder.otter_compat import assign, loading, results
from autograder.otter_compat.test_files import ParsedTestFile, run_doctest

EXCEPTION_TESTS = """
from otter.test_files import test_case
OK_FORMAT, name, points = False, "q1", 4

@test_case(hidden=True, failure_message="Look again.")
def test_small(x):
    assert x < 2, "too large"

@test_case()
def test_large(x):
    assert x > 2
"""


def test_no_other_module_imports_otter():
    package = ROOT / "autograder"
    paths = {*package.rglob("*.py"), *ROOT.glob("refcheck/**/*.py")}
    # Students run a copy of this file, without our package.
    paths.remove(Path(notebook_export.__file__))
    for path in paths - set(package.glob("otter_compat/*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            match node:
                case ast.alias(name) | ast.ImportFrom(str(name)):
                    assert name.partition(".")[0] != "otter", path
                case ast.Call(function, [ast.Constant(str(name)), *_]):
                    assert not ("import" in ast.unparse(function) and name == "otter"), path
                case ast.Constant(str(text)) if re.fullmatch(r"otter(\.[a-z_]+)+", text):
                    # Refcheck runs without our package, and may look for a module of otter's.
                    assert path.name == "otter_internals.py" and pkgutil.resolve_name(text), path


def test_test_files_load_without_otters_slow_parts():
    code = (
        "import sys\nfrom autograder.otter_compat import loading\n"
        "loading.replace_notebook_class(int)\nloading.import_module(loading.TEST_FILES)\n"
        "assert not {'pandas', 'nbformat', 'nbconvert'} & sys.modules.keys()\n"
        "import otter\nassert otter.__version__ and otter.Notebook is int"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_what_is_imported_lazily_or_copied_still_exists():
    for module, functions in (assign._UNUSED | loading._UNUSED_BY_TEST_FILES).items():
        assert set(functions) <= set(dir(pkgutil.resolve_name(module)))
    config = assign.settings_class("generate")({})
    for key, default in results._OTTERS_DEFAULTS.items():
        assert getattr(config, key) == default


def test_what_the_students_export_imports_still_exists():
    assert callable(pkgutil.resolve_name("otter.api:export_notebook"))


def test_exception_tests():
    tests = ParsedTestFile(EXCEPTION_TESTS, "tests/q1.py")
    case = tests.test_cases[0]
    assert (tests.name, tests.possible, tests.score([True, False])) == ("q1", 4, 2)
    assert (case.name, case.body.__name__) == ("q1 - 1", "test_small")
    assert (case.hidden, case.points) == (True, 2)
    assert (case.success_message, case.failure_message) == (None, "Look again.")
    passed, message = tests.run(0, {"x": 3})
    assert not passed and "too large" in message
    assert tests.run(1, {"x": 3})[0]


def test_doctests():
    (case,) = ParsedTestFile(doctest_file("q1", ">>> x\n1"), "tests/q1.py").test_cases
    assert [run_doctest("q1", case.body, {"x": x})[0] for x in (1, 2)] == [True, False]
    with loading.hide_outputs():
        assert run_doctest("q1", case.body, {"x": 1}) == (True, "")


def test_unexpected_exceptions_are_handed_over():
    errors = []
    text = ">>> 1 / 0\nTraceback (most recent call last):\nZeroDivisionError: division by zero\n"
    assert run_doctest("q1", text, {}, errors.append) == (True, "")
    assert not run_doctest("q1", ">>> import absent\n>>> x", {}, errors.append)[0]
    assert not ParsedTestFile(EXCEPTION_TESTS, "tests/q1.py").run(0, {}, errors.append)[0]
    assert [type(error) for error in errors] == [ModuleNotFoundError, NameError, TypeError]


def test_results_for_gradescope():
    case = CaseResult("first", False, 2, False, "Wrong.", None)
    question = QuestionResult("q1", 0.5, 2, (case,), True, "", "Add one.", "")
    entry = results.for_gradescope([question], {})["tests"][-1]
    assert (entry["name"], entry["score"], entry["max_score"]) == ("q1", 0.5, 2)
    assert "Hint: Add one." in entry["output"]


def test_reading_a_source_notebook():
    fenced = nbformat.v4.new_markdown_cell("```otter\n# ASSIGNMENT CONFIG\nname: a\n```\nText")
    config, text = assign.unfenced(fenced)
    assert (assign.is_config_cell(config), assign.is_config_cell(text)) == (True, False)
    assert assign.cell_settings(config) == {"name": "a"}
    with pytest.raises(ValueError, match="not closed"):
        assign.unfenced(nbformat.v4.new_markdown_cell("```otter\n# END QUESTION"))
    test = '""" # BEGIN TEST CONFIG\npoints: 2\n""" # END TEST CONFIG\nx'
    assert assign.split_test(test) == ({"points": 2}, "x")
    keys = {"assignment": "files", "tests": "ok_format", "seed": "variable", "export_cell": "pdf"}
    for section, key in (keys | {"generate": "seed", "question": "manual"}).items():
        assert key in vars(assign.settings_class(section))


def test_an_error_of_assign_tells_its_cell(tmp_path):
    cell = nbformat.v4.new_raw_cell("# END SOLUTION")
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python", "language": "python"}}
    nbformat.write(nbformat.v4.new_notebook(cells=[cell], metadata=metadata), tmp_path / "a.ipynb")
    with pytest.raises(Exception, match="cell number") as raised:
        assign.assign(tmp_path / "a.ipynb", tmp_path / "out")
    assert (cell.id, "") in assign.places_in(raised.value)
    assert "cell number" not in assign.message_of(raised.value)
