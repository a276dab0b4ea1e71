"""The bundle's entry point, in Gradescope's layout, with only what the bundle declares."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
import venv
import zipfile
from dataclasses import replace
from importlib import metadata
from pathlib import Path

import psutil
import pytest
import yaml
from otter.generate import CondaEnvironment
from otter_support import otter_run, scores
from packaging.requirements import Requirement
from support import RIGHT, autograder, ols_notebook, read_grades, write_class

from autograder.gradescope import outcome
from autograder.gradescope.package import adapt, entry_point_notes
from autograder.model.bundle import Bundle, Manifest
from autograder.model.results import CaseResult, Grading, QuestionResult
from autograder.model.submission import Cell

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
PARTLY_RIGHT = ols_notebook(
    before=["raise ValueError('<script>alert(1)</script>')"],
    r2_score="def r2_score(y_true, y_pred):\n    return np.corrcoef(y_true, y_pred)[0, 1] ** 2",
)


def pip_section(entries):
    return yaml.safe_load(entries["environment.yml"])["dependencies"][-1]["pip"]


def installed_by(lines, extras=("",), seen=None):
    """The libraries that pip would install for these requirements, as far as they are here."""
    seen = {} if seen is None else seen
    for each in map(Requirement, lines):
        if not each.marker or any(each.marker.evaluate({"extra": extra}) for extra in extras):
            for library in metadata.distributions(name=each.name):
                if (key := (library.name, *each.extras)) not in seen:
                    seen[key] = library
                    installed_by(library.requires or (), ("", *each.extras), seen)
    return seen.values()


@pytest.fixture(scope="module")
def image(ols_bundle):
    """A folder that every user can enter, with a Python that has what setup.sh would install."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        venv.create(f"{folder}/env", symlinks=True)
        packages = Path(sysconfig.get_path("purelib", "venv", {"base": f"{folder}/env"}))
        for library in installed_by(pip_section(Bundle.load(ols_bundle).entries)):
            for top in {file.parts[0] for file in library.files} - {"..", "__pycache__"}:
                if not (packages / top).exists():
                    (packages / top).symlink_to(library.locate_file(top))
        command = [f"{folder}/env/bin/python", "-Ic", "import autograder"]
        found = subprocess.run(command, capture_output=True)
        assert found.returncode, "our package must come from the bundle alone"
        yield Path(folder)


@pytest.fixture
def root(image, ols_bundle):
    root = Path(tempfile.mkdtemp(dir=image))
    root.chmod(0o755)
    with zipfile.ZipFile(ols_bundle) as archive:
        archive.extractall(root / "source")
    shutil.copy(root / "source" / "run_autograder", root)
    (root / "run_autograder").chmod(0o755)
    (root / "results").mkdir()
    (root / "submission").mkdir()
    (root / "submission_metadata.json").write_text('{"users": [{"name": "Sample Student"}]}')
    return root


def start(root, work, settings=None, **variables):
    (root / "submission" / "ols.ipynb").write_text(json.dumps(work))
    config = root / "source" / "otter_config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | (settings or {})))
    environment = {"PATH": f"{root.parent}/env/bin:{os.defpath}", "HOME": str(root), **variables}
    return subprocess.Popen([root / "run_autograder"], cwd=root, env=environment)


def results_in(root):
    return json.loads((root / "results" / "results.json").read_bytes())


def run(root, work, settings=None, status=0, **variables):
    assert start(root, work, settings, **variables).wait() == status
    return results_in(root)


def seen_at_once(results):
    return "\n".join(test["output"] for test in results["tests"] if test["visibility"] == "visible")


@pytest.fixture(scope="module")
def local_scores(ols_bundle, tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    write_class(folder / "class", {"sample": PARTLY_RIGHT})
    autograder("grade", ols_bundle, folder / "class", "--out", folder / "out")
    local = {name: float(read_grades(folder / "out")["sample"][name]) for name in RIGHT}
    assert local["r2_score"] < local["ols_fit"]
    return local


@pytest.mark.parametrize("variables", [{}, {"AUTOGRADER_LANDLOCK_ABI": "0"}])
def test_the_entry_point_gives_the_local_grade_and_hides_its_files(root, local_scores, variables):
    private = ["source/files/refcheck.json", "results/results.json", "submission_metadata.json"]
    cells = [f"open({str(root / name)!r})" for name in private]
    cells.append("import os; raise ValueError(f'user {os.getuid()}.')")
    work = PARTLY_RIGHT | {"cells": PARTLY_RIGHT["cells"] + ols_notebook(after=cells)["cells"][-4:]}
    results = run(root, work, **variables)
    assert scores(results) == pytest.approx(local_scores, abs=0.005)
    shown = seen_at_once(results)
    assert "Hint: " in shown
    assert "<script>" in shown
    assert results["test_output_format"] == "text"
    assert "user 0." not in shown
    # Only root can become another user.
    if os.getuid() == 0 or not variables:
        assert shown.count("PermissionError") == len(private)


def test_stock_otter_still_grades_the_same_zip(ols_bundle, local_scores, tmp_path):
    write_class(tmp_path, {"ols": PARTLY_RIGHT})
    theirs = otter_run(ols_bundle, tmp_path / "ols.ipynb", tmp_path / "out")
    assert scores(theirs) == pytest.approx(local_scores, abs=0.005)


def test_an_endless_loop_and_a_memory_hog_cost_only_their_own_question(root, local_scores):
    hog = (
        "held = []\nwhile True:\n    held.append(b'x' * (5 << 20)); __import__('time').sleep(0.01)"
    )
    loop = "def r2_score(y_true, y_pred):\n    while True:\n        __import__('time').sleep(1)"
    process = start(root, ols_notebook(before=[hog], r2_score=loop), {"gradescope_minutes": 0.35})
    peak = 0
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            tree = [entry := psutil.Process(process.pid), *entry.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in tree) >> 20)
        time.sleep(0.05)
    results = results_in(root)
    assert scores(results) == pytest.approx(local_scores | {"r2_score": 0}, abs=0.005)
    assert "did not finish within" in seen_at_once(results)
    assert "MB of memory" in seen_at_once(results)
    assert 400 < peak < 768


def test_a_run_that_is_killed_leaves_valid_results(root):
    process = start(root, ols_notebook(before=["import time; time.sleep(600)"]))
    while process.poll() is None and not (root / "results" / "results.json").exists():
        time.sleep(0.01)
    process.kill()
    process.wait()
    assert results_in(root)["score"] == 0
    assert "not a grade" in seen_at_once(results_in(root))


def test_a_test_that_hangs_in_the_grader_is_our_fault_and_ends_in_time(root):
    (root / "source" / "tests" / "slow.py").write_text("import time; time.sleep(600)")
    results = run(root, ols_notebook(), {"gradescope_minutes": 0.03}, status=1)
    assert "score" not in results
    assert "time limit" in json.dumps(results)


def test_an_unreadable_submission_is_told_why(root):
    results = run(root, "not a notebook")
    assert (results["score"], results["extra_data"]["status"]) == (0, "unreadable")
    assert "ols.ipynb" in seen_at_once(results)


def test_a_fault_of_ours_has_no_score_and_its_details_are_for_staff(root):
    (root / "source" / "tests" / "broken.py").write_text("raise ValueError('expected 123')")
    results = run(root, ols_notebook(), status=1)
    assert "score" not in results
    assert not scores(results)
    assert "says nothing about your work" in seen_at_once(results)
    assert "expected 123" in json.dumps(results)
    assert "expected 123" not in seen_at_once(results)


PASSED = CaseResult("public", False, 1, True)
HIDDEN_MISTAKE = QuestionResult(
    "q1", 1, 3, (PASSED, CaseResult("secret", True, 2, False, "Differs.")), hint="Mind the sign."
)


@pytest.mark.parametrize(
    ("config", "visibility"), [({}, "hidden"), ({"show_hidden": True}, "after_published")]
)
def test_a_hint_about_hidden_tests_has_their_visibility(config, visibility):
    results = outcome.graded(Grading((HIDDEN_MISTAKE,)), config | {"points_possible": 10})
    (hinted,) = (test for test in results["tests"] if "Mind the sign." in test["output"])
    assert (hinted["name"], hinted["visibility"]) == ("q1", visibility)
    assert results["score"] == 3.33333


def test_a_hint_is_seen_at_once_beside_a_failed_public_test():
    cases = (HIDDEN_MISTAKE.cases[1], replace(PASSED, passed=False))
    results = outcome.graded(Grading((replace(HIDDEN_MISTAKE, cases=cases),)), {})
    assert "Mind the sign." in seen_at_once(results)
    assert "secret" not in seen_at_once(results)


def stock_entries(python="3.13", requirements=()):
    environment = CondaEnvironment(python, False, list(requirements), False, None)
    return {
        "environment.yml": environment.to_str().encode(),
        "otter_config.json": b"{}",
        "setup.sh": b"otter's",
        "run_autograder": b"otter's",
    }


def test_python_and_libraries_are_pinned_to_the_builds():
    declared = ["pandas==0.1  # old", "absent-library>=2", "--no-binary :none:"]
    stock = stock_entries(requirements=declared) | {"files/helper.py": b"import scipy.stats"}
    manifest = Manifest(imports=("PIL.Image",), release=(Cell("code", "import helper"),))
    entries = adapt(stock, manifest, False)
    pins = [f"{name}=={metadata.version(name)}" for name in ("numpy", "pandas", "pillow", "scipy")]
    assert {*pins, *declared[1:]} <= set(pip_section(entries))
    assert f"- python={PYTHON}\n".encode() in entries["environment.yml"]
    assert entries["setup.sh"] == b"otter's"
    assert entries["run_autograder"].startswith(b"#!")
    assert b"- python=3.13\n" in adapt(stock_entries(), Manifest(), True)["environment.yml"]


def test_a_bundle_for_an_old_python_keeps_otters_entry_point_and_says_so(ols_bundle):
    entries = stock_entries(python="3.9")
    assert adapt(entries, Manifest(), False) == entries
    assert "stock otter grades it" in entry_point_notes(Bundle(entries))[0]
    assert not entry_point_notes(Bundle.load(ols_bundle))


def test_no_solution_travels_with_our_code(ols_bundle):
    carried = [name for name in Bundle.load(ols_bundle).entries if name.startswith("grader/")]
    assert "grader/autograder/engine/supervisor/engine.py" in carried
    assert not [name for name in carried if "starter" in name or "demo" in name]


def test_the_student_reads_first_what_was_missing(root):
    predict = "import sample_bars\ndef predict(X, beta):\n    return sample_bars.show(X @ beta)"
    student, staff, *_ = run(root, ols_notebook(predict=predict))["tests"]
    assert student["visibility"] == "visible" and "sample_bars" in student["output"]
    assert staff["visibility"] == "hidden" and staff["output"].startswith("predict")
