"""`autograder build` as instructors use it: what it writes, and what it leaves alone."""

import json
import shutil
import subprocess
import sys

import pytest
from authoring_support import FUNCTION_TESTS, question, reference, snapshot, write_source
from support import autograder

from autograder.authoring.build.builder import build
from autograder.errors import UsageError
from autograder.model.bundle import RECORDS, Bundle

ANSWERS = """
from autograder.answers import mistake

@mistake("third", hint="Divide, do not subtract.")
def subtracts(x):
    return x - 3.0625

@mistake("third", hint="Keep the sign.")
def unsigned(x):
    return abs(x) / 3

@mistake("third")
def unhinted(x):
    return 0
"""
CELLS = [
    "import matplotlib.pyplot as plt\nfrom numpy import linalg, pi\nimport csv, helper",
    *question(
        "def third(x):\n    return x / 3  # SOLUTION",
        [reference("shown", "third", 10.0), reference("secret", "third", -7654.0, hidden=True)],
    ),
    *question("half = 0.5  # SOLUTION", reference("only", "half", "", hidden=True), "q2"),
    "import decimal",
]
CONFIG = f"{FUNCTION_TESTS}\nfiles: [helper.py, data/raw]\ngenerate: {{show_stdout: false}}"
FILES = {"answers.py": ANSWERS, "helper.py": "", "data/raw/a.csv": "1", "data/raw/.DS_Store": ""}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    course = tmp_path_factory.mktemp("built")
    write_source(course, CELLS, CONFIG, files=FILES)
    defaults = {"show_stdout": True, "points_possible": 10, "gradescope_minutes": 20}
    (course / "otter_config.json").write_text(json.dumps(defaults), "utf-8-sig")
    assert "hw: wrote student_release/hw/" in autograder("build", cwd=course).stdout
    return course


@pytest.fixture
def copy(built, tmp_path):
    return shutil.copytree(built, tmp_path / "course")


def test_the_release_holds_only_what_is_public(built):
    release = built / "student_release" / "hw"
    files = {str(p.relative_to(release)): p.read_text() for p in release.rglob("*") if p.is_file()}
    ours = {name for name in files if name.startswith(("refcheck/", "notebook_export/"))}
    assert files.keys() - ours == {
        *("hw.ipynb", "tests/q1.py", "tests/q2.py", "refcheck.json", "helper.py", "data/raw/a.csv")
    }
    recorded = json.loads(files["refcheck.json"])["questions"]["q1"]
    assert (
        list(recorded["cases"]) == list(recorded["mistakes"]["subtracts"]["failures"]) == ["shown"]
    )
    assert list(recorded["mistakes"]) == ["subtracts"]
    for secret in ("7654", "x / 3", "3.0625", "Keep the sign", "def secret"):
        assert not any(secret in text for text in files.values())


def test_the_bundle_holds_everything(built):
    bundle = Bundle.load(built / "bundles" / "hw.zip")
    recorded = json.loads(bundle.entries[RECORDS])["questions"]["q1"]
    assert recorded["cases"].keys() == {"shown", "secret"}
    assert recorded["mistakes"].keys() == {"subtracts", "unsigned"}
    assert not any(b"3.0625" in data for data in bundle.entries.values())
    assert bundle.manifest.imports == (*("csv", "matplotlib.pyplot", "numpy", "numpy.linalg"),)
    assert bundle.config.items() >= {
        *(("show_stdout", False), ("points_possible", 10), ("gradescope_minutes", 20))
    }
    assert "Hidden tests remain" not in bundle.tests["q1"]


def test_stock_otter_gives_students_hints_and_says_that_hidden_tests_remain(copy):
    script = """
import otter
grader = otter.Notebook("hw.ipynb")
print(grader.check("q1", {"third": lambda x: x - 3.0625}))
print(grader.check("q1", {"third": lambda x: x / 3}))
print(grader.check("q2", {"half": 0}))
"""
    folder = copy / "student_release" / "hw"
    shown = subprocess.check_output([sys.executable, "-c", script], cwd=folder, text=True)
    wrong, right = shown.split("q1 results: All test cases passed!")
    assert "Hint: Divide, do not subtract." in wrong
    assert right.count("Hidden tests remain") == 2


def test_a_fresh_build_gives_the_same_bytes(copy):
    before = snapshot(copy)
    shutil.rmtree(copy / "student_release")
    shutil.rmtree(copy / "bundles")
    build(copy)
    assert snapshot(copy) == before


def test_rounding_is_not_staleness(copy):
    records = copy / "student_release" / "hw" / "refcheck.json"
    rounded = records.read_text().replace("3.3333333333333335", "3.333333333333334")
    assert rounded != records.read_text()
    records.write_text(rounded)
    shutil.rmtree(copy / "bundles")
    build(copy, check=True)
    assert not (copy / "bundles").exists()
    build(copy)
    assert records.read_text() == rounded


def test_a_strict_test_gets_fresh_records(tmp_path):
    for value in ("1e-13", "2e-13"):
        solution = f"def tiny(x):\n    return {value}  # SOLUTION"
        write_source(
            tmp_path, question(solution, reference("a", "tiny", "1, atol=0")), FUNCTION_TESTS
        )
        assert value.encode() in build(tmp_path)[0].release["refcheck.json"]


def test_a_small_edit_to_a_large_input_is_not_rounding(tmp_path):
    for value in ("1000000001.0", "1000000002.0"):
        write_source(tmp_path, question(tests=reference("a", "double", value)), FUNCTION_TESTS)
        assert value.encode() in build(tmp_path)[0].release["refcheck.json"]


def test_check_and_a_failed_build_write_nothing(copy):
    before = snapshot(copy)
    write_source(copy, [cell for cell in CELLS if cell != "import decimal"], CONFIG)
    write_source(copy, question("y = 7  # solution", "y"), name="bad")
    shown = autograder("build", "--check", cwd=copy, status=1).stderr
    assert "student_release/hw is stale: hw.ipynb." in shown
    assert "bad.ipynb cannot be released:\n  - Cell 5 (question q1)" in shown
    write_source(copy, question(tests="oops"), files={"answers.py": ""})
    assert "Cell 8" in autograder("build", "hw", cwd=copy, status=1).stderr
    assert snapshot(copy) == before


def test_files_that_no_build_wrote_are_kept(copy):
    release = copy / "student_release" / "hw"
    (release / "notes.txt").write_text("mine")
    (release / "hw.ipynb").write_text("typed in")
    write_source(copy, question(), files={"answers.py": ""})
    (assignment,) = build(copy, ["hw"])
    assert {path.name for path in release.iterdir()} == {"hw.ipynb", "tests", "notebook_export"}
    kept = {path.name: path.read_text() for path in copy.glob("bundles/replaced/*/*")}
    assert kept == {"notes.txt": "mine", "hw.ipynb": "typed in"}
    assert "bundles/replaced/hw-" in assignment.notes[-1]


def test_a_source_by_path_with_its_config_file_and_no_tests(tmp_path):
    essay = question("x = 1  # SOLUTION", None, settings="manual: true\npoints: 2")
    notebook = write_source(tmp_path / "theirs", essay, "config_file: ../../all.yml", "lab 1")
    (tmp_path / "theirs" / "all.yml").write_text("name: lab\ngenerate: false\ninit_cell: false")
    build(tmp_path, notebook)
    bundle = Bundle.load(tmp_path / "bundles" / "lab 1.zip")
    assert (bundle.config["assignment_name"], bundle.manifest.order) == ("lab", ("q1",))
    assert "import otter" not in (tmp_path / "student_release/lab 1/lab 1.ipynb").read_text()


@pytest.mark.parametrize(
    ("wanted", "words"),
    [
        ("hm", "assignments: hw"),
        ("otter_config.json", "not a Python notebook"),
        ("bundles", "has no bundles.ipynb"),
        ("student_release/hw/hw.ipynb", "is a release"),
    ],
)
def test_wrong_usage(built, wanted, words):
    with pytest.raises(UsageError, match=words):
        build(built, [wanted])
