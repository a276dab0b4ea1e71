"""Fails when otter changes a name that `otter_internals` uses."""

import otter
from otter.test_files.exception_test import ExceptionTestFile

from refcheck.otter_internals import is_grading

SOURCE = """
from otter.test_files import test_case
from refcheck.otter_internals import hint_after_last_test, wrap_test
OK_FORMAT = False
name = "q"

@test_case(hidden=True)
def test_first():
    hint_after_last_test(str)
    assert False

@test_case()
def test_wrapped():
    assert False

@test_case()
def test_last():
    assert False

assert test_first.hidden
def test_wrapped_passes(): pass
wrap_test(test_wrapped, lambda test: test_wrapped_passes)
"""


def test_grading_is_told_from_a_students_check(monkeypatch):
    for name in "_grading_mode", "_tests_dir_override":
        monkeypatch.setattr(otter.Notebook, name, None)
    assert not is_grading()
    otter.Notebook.init_grading_mode("tests")
    assert is_grading()


def test_a_test_can_be_wrapped_and_the_first_public_failure_gets_the_hint(tmp_path):
    (path := tmp_path / "q.py").write_text(SOURCE)
    test_file = ExceptionTestFile.from_file(str(path))
    test_file.run({})
    first, _, last = test_file.test_case_results
    verdicts = {"test_first": False, "test_wrapped_passes": True, "test_last": False}
    assert last.message.endswith(f"Hint: {verdicts}") and "Hint" not in first.message
    assert type(test_file.test_case_results) is list, "otter pickles them"
