"""What stops a class before anyone is graded, and what the fork server preloads."""

import pytest
from otter_support import doctest_file, notebook, write_bundle
from support import autograder, read_grades, write_class

from autograder.engine import dependencies
from autograder.errors import UsageError
from autograder.model.bundle import Bundle, Manifest
from autograder.model.storage import to_json
from autograder.model.submission import Cell, Submission

TESTS = {"tests/q1.py": doctest_file("q1", ">>> answer\n42")}
DECLARES = {
    "environment.yml": "dependencies:\n- python=3.13\n- jupyter_server\n- conda-forge::astropy=7\n"
    "- pip:\n  - otter-grader[grading]==7.0.0\n  - Absent-Library==1.2\n"
    "  - opencv-python-headless\n  - git+https://example.invalid/tool\n"
}
RIGHT = "answer = 42"
OUR_BUILD = {"autograder.json": to_json(Manifest(imports=("otter.test_files",))).decode()}


def prepare(entries, *students):
    """Each student is their cells' code, parted by blank lines, or a `Submission`."""
    bundle = Bundle({name: text.encode() for name, text in (TESTS | entries).items()})
    return dependencies.prepare(bundle, map(as_submission, students)).preload


def as_submission(work, **options):
    if isinstance(work, Submission):
        return work
    return Submission(tuple(Cell("code", code) for code in work.split("\n\n")), **options)


def exception_test(body):
    return {"tests/q2.py": f"from otter.test_files import test_case\ndef test_it():\n    {body}\n"}


@pytest.mark.parametrize(
    ("entries", "students", "command_ends"),
    [
        ({"tests/q2.py": doctest_file("q2", ">>> import cv2\n>>> 1\n1")}, [], "opencv-python"),
        ({"tests/q2.py": doctest_file("q2", ">>> from spacy import load")}, [], "spacy"),
        (exception_test("import absent_library as lib"), [RIGHT], "absent_library"),
        (
            {"files/kit/__init__.py": "from . import maps", "files/kit/maps.py": "import xarray"},
            ["import kit"],
            "xarray",
        ),
        ({"autograder.json": to_json(Manifest(imports=("jax.numpy",))).decode()}, [], "jax"),
        (DECLARES, [RIGHT] * 100 + ["import absent_library"], "Absent-Library==1.2"),
        (DECLARES | OUR_BUILD, [RIGHT] * 100 + ["import cv2"], "opencv-python-headless"),
        (DECLARES, [RIGHT, "import astropy.units, cv2"], "astropy opencv-python-headless"),
        ({"files/maps.py": "import xarray"}, [RIGHT] * 100 + ["import maps"], "xarray"),
        ({"files/maps.py": "import xarray"} | exception_test("import maps"), [], "xarray"),
    ],
)
def test_a_missing_library_is_named_with_its_install_command(entries, students, command_ends):
    with pytest.raises(UsageError) as refusal:
        prepare(entries, *students)
    assert str(refusal.value).endswith(f"-m pip install {command_ends}")


@pytest.mark.parametrize(
    ("entries", "students"),
    [
        ({}, ["import geopandas"]),
        ({}, ["import geopandas"] * 40),
        (OUR_BUILD, ["import geopandas"] * 3),
        ({}, ["import absent as a\n\nb = a.f()\n\nanswer = b + 1"] * 2),
        (DECLARES, [RIGHT] * 100),
        ({"files/drive.py": "from google.colab import drive"}, ["import drive"]),
        (exception_test("import mine"), ["%%writefile mine.py\nanswer = 42"]),
        (exception_test("import mine"), [RIGHT] * 40 + [as_submission("", files={"mine.py": b""})]),
        (DECLARES, [Submission((Cell("code", "import astropy", ignored=True),))]),
        ({"files/make_data.py": "import geopandas"}, [RIGHT] * 3),
        ({"files/helper.py": ""} | exception_test("import helper, refcheck"), [RIGHT]),
        (exception_test("import homework"), [as_submission(RIGHT, name="homework.py")]),
        (exception_test("import given"), ["grader.export(files=['given.py'])"]),
        ({"environment.yml": "{"}, ["import geopandas"]),
    ],
)
def test_an_import_that_the_bundle_does_not_need_stops_nothing(entries, students):
    assert prepare(entries, *students) == ("otter.test_files",)


def test_only_known_libraries_that_tests_or_most_students_import_are_preloaded():
    common = "import pandas as pd, antigravity\nfrom scipy import stats\nimport numpy.f2py.__main__"
    found = prepare(exception_test("import matplotlib.pyplot"), common, common, "import requests")
    expected = {"matplotlib.pyplot", "numpy", "pandas", "scipy", "scipy.stats"}
    assert set(found) == {"otter.test_files", *expected}


def test_matplotlib_is_preloaded_for_a_class_that_plots_through_pandas():
    assert "matplotlib.pyplot" in prepare({}, "import pandas\n\ntable.plot.bar()")


def test_a_course_file_named_like_a_library_is_not_displaced():
    assert "requests" not in prepare({"files/requests.py": ""}, "import requests")


def test_what_the_assignment_uses_leaves_out_the_students_own_choices():
    entries = TESTS | {"files/kit.py": "import numpy"}
    bundle = Bundle({name: text.encode() for name, text in entries.items()})
    assert dependencies.prepare(bundle, [as_submission("import kit, rich")]).used == {"numpy"}


@pytest.mark.parametrize(
    ("entries", "named"),
    [
        ({"otter_config.json": '{"lang": "r"}'}, "uses R"),
        ({"otter_config.json": '{"plugins": ["course.Late"]}'}, "uses plugins"),
        ({"otter_config.json": '{"grade_from_log": true}'}, "uses grade_from_log"),
        (exception_test("import geopandas"), "pip install geopandas"),
    ],
)
def test_grade_says_so_before_grading_anyone(tmp_path, entries, named):
    bundle = write_bundle(tmp_path / "lab.zip", TESTS | entries)
    folder = write_class(tmp_path / "class", {"sample": notebook(RIGHT)})
    done = autograder("grade", bundle, folder, "--out", tmp_path / "out", status=2)
    assert named in done.stderr
    assert not (tmp_path / "out" / "grades.csv").exists()


def test_a_preloaded_library_carries_nothing_from_one_student_to_the_next(tmp_path):
    work = notebook(
        "import sys\nwas_loaded = 'scipy.stats' in sys.modules",
        "import pandas as pd\nfrom scipy import stats",
        "fresh = pd.options.display.precision == 6 and not hasattr(stats, 'left_behind')",
        "answer = 42 * (was_loaded and fresh)",
        "pd.options.display.precision = stats.left_behind = 2",
    )
    bundle = write_bundle(tmp_path / "lab.zip", TESTS)
    folder = write_class(tmp_path / "class", dict.fromkeys("abc", work))
    autograder("grade", bundle, folder, "--out", tmp_path / "out", "--jobs", 1)
    assert [row["total"] for row in read_grades(tmp_path / "out").values()] == ["1"] * 3
