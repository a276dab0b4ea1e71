"""`autograder grade` as an instructor uses it, and that no run loses or changes a grade."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
import zipfile

import psutil
import pytest
from support import (
    COMMAND,
    ROOT,
    autograder,
    ols_notebook,
    read_grades,
    read_results,
    write_class,
)

from autograder.gradebook.folder import ResultsFolder
from autograder.model.bundle import Bundle

QUESTIONS = ["generate_data", "ols_fit", "predict", "r2_score"]
WRONG_FIT = "def ols_fit(X, y):\n    return np.linalg.lstsq(X, y)[0][::-1]"


def scores(row):
    return [float(row[question]) for question in QUESTIONS]


@pytest.fixture
def small_class(tmp_path):
    notebooks = {"right": ols_notebook(), "wrong": ols_notebook(ols_fit=WRONG_FIT)}
    return write_class(tmp_path / "class", notebooks)


@pytest.fixture
def grade(ols_bundle, tmp_path):
    def run(*args, bundle=ols_bundle, out=tmp_path / "out", **options):
        return autograder("grade", bundle, *args, "--out", out, **options).stdout

    return run


def test_a_class(course, small_class, tmp_path):
    write_class(small_class, {"untouched": ols_notebook(answers={})})
    (small_class / "broken.ipynb").write_text('{"cells": [')
    shown = autograder("grade", "ols", small_class, "--out", tmp_path / "out", cwd=course).stdout
    grades = read_grades(tmp_path / "out")
    assert list(grades["right"])[:6] == ["student", "status", *QUESTIONS]
    full = scores(grades["right"])
    assert all(q["score"] == q["possible"] for q in questions(tmp_path / "out", "right"))
    assert (float(grades["right"]["total"]), grades["right"]["possible"]) == (sum(full), "100")
    lost = [a > b for a, b in zip(full, scores(grades["wrong"]), strict=True)]
    assert lost == [False, True, False, False]
    assert scores(grades["untouched"]) == [0, 0, 0, 0]
    assert not any(q["attempted"] for q in questions(tmp_path / "out", "untouched"))
    assert (grades["broken"]["status"], grades["broken"]["total"]) == ("unreadable", "")
    assert "3 graded, 1 unreadable" in shown
    assert {result["version"] for result in read_results(tmp_path / "out").values()} == {2}


def questions(out, student):
    return read_results(out)[student]["grading"]["questions"]


def test_one_submission_gets_its_feedback(grade, tmp_path):
    notebook = ols_notebook(ols_fit=WRONG_FIT, after=["raise ValueError('\\x1b[2J[red]x')"])
    shown = grade(write_class(tmp_path, {"sample": notebook}) / "sample.ipynb")
    assert all(part in shown for part in ("Hint:", "Expected:", "Got:", "ValueError: ?[2J[red]x"))


def test_a_second_run_grades_only_what_changed(grade, small_class, tmp_path):
    grade(small_class)
    assert "0 graded now, 2 unchanged" in grade(small_class)
    write_class(small_class, {"wrong": ols_notebook()})
    before = read_grades(tmp_path / "out")
    shown = grade(small_class)
    assert "1 graded now, 1 unchanged" in shown
    assert f"wrong: {before['wrong']['total']} -> {before['right']['total']}" in shown
    (small_class / "wrong.ipynb").unlink()
    assert "wrong's work is gone" in grade(small_class)
    assert list(read_grades(tmp_path / "out")) == ["right"]
    assert (tmp_path / "out" / "removed" / "wrong.json").is_file()


def changed_bundle(bundle_path, path, old, new):
    entries = Bundle.load(bundle_path).entries
    test = entries["tests/predict.py"].decode()
    assert old in test
    changed = entries | {"tests/predict.py": test.replace(old, new).encode()}
    path.write_bytes(Bundle(changed).to_zip())
    return path


def test_a_late_submission_joins_the_class_on_equal_terms(grade, ols_bundle, small_class, tmp_path):
    grade(small_class)
    late = write_class(tmp_path / "late", {"late": ols_notebook()})
    cheaper = changed_bundle(ols_bundle, tmp_path / "b.zip", "points=4,", "points=1,")
    grade(late, bundle=cheaper)
    grades = read_grades(tmp_path / "out")
    assert list(grades) == ["late", "right", "wrong"]
    assert float(grades["right"]["predict"]) == float(grades["late"]["predict"]) == 12


def test_our_fault_is_no_zero_and_is_tried_again(grade, ols_bundle, small_class, tmp_path):
    needed = tmp_path / "needed"
    reads = f"import refcheck; open({str(needed)!r}).close()"
    fragile = changed_bundle(ols_bundle, tmp_path / "b.zip", "import refcheck", reads)
    grade(small_class, bundle=fragile, status=1)
    rows = read_grades(tmp_path / "out").values()
    assert {(row["status"], row["total"]) for row in rows} == {("grader_error", "")}
    needed.touch()
    assert "2 graded" in grade(small_class, bundle=fragile)


def test_a_damaged_result_is_made_again_and_a_newer_one_is_not(grade, small_class, tmp_path):
    grade(small_class)
    result = tmp_path / "out" / "students" / "right.json"
    result.write_text("")
    (tmp_path / "out" / "work" / "wrong.json").write_text("")
    (tmp_path / "out" / "bundle.zip").unlink()
    assert "grade` again" in autograder("report", tmp_path / "out", status=1).stderr
    assert "unchanged" not in grade(small_class)
    folder = ResultsFolder(tmp_path / "out")
    assert folder.bundle().name == "ols" and folder.submission("wrong").cells
    assert folder.owns(folder.path / "marks.json") and not folder.owns(folder.path / "upload.csv")
    result.write_text('{"version": 999}')
    grade(small_class, status=1)
    assert result.read_text() == '{"version": 999}'


@pytest.mark.skipif(sys.platform != "linux", reason="uses POSIX signals and limits")
def test_however_a_run_is_cut_short_or_split_the_grades_agree(grade, ols_bundle, tmp_path):
    # Right about every other time, so a difference in seeding would show.
    lucky = "def predict(X, beta):\n    return X @ beta + (np.random.default_rng().random() < .5)"
    kinds = [{}, {"ols_fit": WRONG_FIT}, {"predict": lucky}]
    notebooks = {f"s{n}": ols_notebook([f"n = {n}"], **kinds[n % 3]) for n in range(48)}
    students = write_class(tmp_path / "class", notebooks)
    grade(students, "--jobs", 1, out=tmp_path / "clean")
    grade(students, "--jobs", 8, out=tmp_path / "eight")

    def start(out, **options):
        command = [*COMMAND, "grade", ols_bundle, students, "--jobs=2", "--out", tmp_path / out]
        return subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, **options
        )

    def limit_file_size():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    full_disk = start("cut", preexec_fn=limit_file_size)
    assert b"Traceback" not in full_disk.communicate()[1] and full_disk.returncode == 1
    chance = random.Random(1)
    for way in signal.SIGKILL, signal.SIGINT, signal.SIGKILL:
        goal = len(read_results(tmp_path / "cut")) + chance.randint(1, 6)
        run = start("cut")
        while run.poll() is None and len(read_results(tmp_path / "cut")) < goal:
            time.sleep(0.005)
        run.send_signal(way)
        assert b"Traceback" not in run.communicate(timeout=60)[1]
    run, goal = start("cut"), len(read_results(tmp_path / "cut")) + 1
    while run.poll() is None and len(read_results(tmp_path / "cut")) < goal:
        time.sleep(0.005)
    psutil.Process(run.pid).children()[0].kill()
    assert b"A worker process was killed" in run.communicate(timeout=60)[1]
    together = [start("cut"), start("cut")]
    assert [(run.communicate()[1], run.returncode) for run in together] == [(b"", 0)] * 2
    for other in "eight", "cut":
        assert read_results(tmp_path / other) == read_results(tmp_path / "clean")
        assert read_grades(tmp_path / other) == read_grades(tmp_path / "clean")


def test_a_library_that_submissions_cannot_read_stops_the_run(tmp_path):
    (tmp_path / "editable").mkdir()
    (tmp_path / "editable" / "course_library.py").write_text("answer = 42")
    case = {"code": ">>> import course_library\n>>> answer\n42"}
    spec = {"name": "q", "suites": [{"cases": [case]}]}
    bundle = Bundle({"tests/q.py": f"OK_FORMAT = True\ntest = {spec}".encode()})
    (tmp_path / "b.zip").write_bytes(bundle.to_zip())
    (tmp_path / "sample.py").write_text("from course_library import answer")
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "editable")}}
    refusal = autograder("grade", "b.zip", "sample.py", status=2, **options).stderr
    assert "uses course_library" in refusal
    assert "1 / 1" in autograder("grade", "b.zip", "sample.py", "--unconfined", **options).stdout


def test_two_bundles_of_one_name_keep_their_own_results(tmp_path):
    def grade_lab(work, answer, status=0):
        spec = {"name": "q1", "suites": [{"cases": [{"code": f">>> answer\n{answer}"}]}]}
        bundle = Bundle({"tests/q1.py": f"OK_FORMAT = True\ntest = {spec}".encode()})
        (tmp_path / "autograder.zip").write_bytes(bundle.to_zip())
        (tmp_path / work).write_text("answer = 1")
        return autograder("grade", "autograder.zip", work, cwd=tmp_path, status=status)

    grade_lab("first.py", 0)
    assert "first: 0 -> 1" in grade_lab("first.py", 1).stdout
    assert "another assignment" in grade_lab("second.py", 2, status=2).stderr
    assert read_grades(tmp_path / "results" / "autograder")["first"]["total"] == "1"


def test_wrong_usage(course, ols_bundle, small_class, tmp_path):
    def refusal(*args):
        return autograder("grade", *args, "--out", tmp_path / "out", cwd=course, status=2).stderr

    assert "This course has: line_fit, means, ols, regression_table" in refusal("olss", small_class)
    assert "above zero" in refusal("ols", small_class, "--timeout", "nan")
    (tmp_path / "out" / "students").mkdir(parents=True)
    assert "has its own students" in refusal("ols", small_class)
    (tmp_path / "out" / "students").rmdir()
    assert "does not exist" in refusal("ols", tmp_path / "nowhere")
    assert "cannot be read as a bundle" in refusal(ROOT / "README.md", small_class)
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as other:
        other.writestr("notes.txt", "")
    assert "not an otter bundle" in refusal(tmp_path / "other.zip", small_class)
    broken = changed_bundle(ols_bundle, tmp_path / "b.zip", "OK_FORMAT", "(")
    assert "tests/predict.py" in refusal(broken, small_class)
    (tmp_path / "out" / "run.json").write_text(
        json.dumps({"version": 1, "assignment": "means", "columns": []})
    )
    assert "holds results of means" in refusal("ols", small_class)
    assert "is a notebook" in refusal(small_class / "right.ipynb", "ols")
    assert f"Did you mean {tmp_path / 'out'}?" in autograder("report", tmp_path, status=2).stderr
    blocked = autograder("init", small_class / "right.ipynb" / "course", status=2)
    assert "a file stands where a folder is needed" in blocked.stderr
    inside = autograder("grade", "ols", small_class, cwd=course / "assignments", status=2)
    assert f"Run this in {course}." in inside.stderr


def test_help_and_version():
    shown = autograder("--help").stdout
    commands = ["demo", "init", "build", "audit", "grade", "report", "mark", "export"]
    assert all(f"  {command} " in shown for command in commands)
    assert autograder("--version").stdout.startswith("autograder, version 0.")


def test_changed_code_regrades_although_the_version_stays(grade, small_class, tmp_path):
    for package in "autograder", "refcheck":
        shutil.copytree(ROOT / package, tmp_path / "copy" / package)
    options = {"cwd": tmp_path / "copy"}
    grade(small_class, "--unconfined", **options)
    assert "2 unchanged" in grade(small_class, "--unconfined", **options)
    with (tmp_path / "copy" / "autograder" / "errors.py").open("a") as source:
        source.write("# Upgraded.\n")
    assert "unchanged" not in grade(small_class, "--unconfined", **options)
