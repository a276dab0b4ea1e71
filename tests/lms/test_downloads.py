"""Whether a download is an LMS's, and whose each of its files is."""

import json
import zipfile
from pathlib import Path

import pytest
from handins import HALF_DONE, STOCK, WORKED, write_files, zipped
from support import autograder, read_grades

from autograder.errors import UsageError
from autograder.lms.downloads import recognise
from autograder.submissions.file_tree import DiskItem

OTTER = "ols_2027_01_02T18_56_{}_213528.zip"
CANVAS = ["samplezoe_1001_5001_ols.ipynb", "sampletwo_1002_5002_ols.ipynb"]
MOODLE = "Zoe Sample_2001_assignsubmission_file_{}"
BLACKBOARD = "{}_2026-01-30-20-30-10{}"
DROPPED = ["ann.ipynb", "1097.ipynb", OTTER.format(50), OTTER.format(31), "hw_1_2_bo.ipynb"]


def uploads(names, lms=""):
    found = recognise([DiskItem(name, Path("download", name)) for name in names], lms)
    return found[1] if found else []


def owners(names, lms=""):
    """Each name's student id, or None where it is a plain name."""
    ids = {upload.item.name: upload.student.id for upload in uploads(names, lms)}
    return [ids.get(name) for name in names]


def notebooks(text):
    return [name if "." in name else f"{name}.ipynb" for name in text.split()]


@pytest.mark.parametrize(
    ("names", "ids"),
    [
        ("zoe_1001_5001_ols", "1001"),
        ("zoe_2027_5001_ols two_1002_5002_ols", "2027 1002"),
        ("sam_1001_5001_ols sam_1002_5002_ols", "1001 1002"),
        ("doe--jane_1001_5001_ols शर्मा_1002_5002_ols", "1001 1002"),
        ("zoe_1001_5001_ols zoe_1001_5002_ols-1 zoe_1001_5003_helpers.py", "1001 1001 1001"),
        (f"zoe_1001_5001_ols zoe_1001_5002_{OTTER.format(50)}", "1001 1001"),
        ("zoe_1001_5001_ols zoe_1001_5002_Untitled zoe_1001_5003_data.csv", "1001 1001 1001"),
        ("zoe_1001_5001_ols zoe_1001_5002_notes two_1002_5003_ols", "1001 1001 1002"),
        ("zoe_LATE_1001_5001_ols zoe_LATE_1001_5002_notes", "1001 1001"),
        ("anon_aB3xZ_5001_ols LATE_anon_12345_5002_ols", "anon_aB3xZ anon_12345"),
        ("team_2_102_9002_ols", "102"),
        ("team_1_101_9001_ols team_2_LATE_102_9002_ols team_3_103_text.html", "101 102 103"),
        ("team_101_102_9001_ols team_102_103_9002_ols 7_104_9003_ols", "102 103 104"),
        ("zoe_1001_5001_31234567_ols two_1002_5002_1_intro", "1001 1002"),
        ("sam_1001_5001_2027_ols sam_1002_5002_2027_ols", "1001 1002"),
        (f"zoe_1001_5001_{MOODLE.format('ols')[4:]} two_1002_5002_ols", "1001 1002"),
    ],
)
@pytest.mark.parametrize("dropped", [[], DROPPED])
def test_canvas_names(names, ids, dropped):
    assert owners(notebooks(names) + dropped) == ids.split() + [None] * len(dropped)


@pytest.mark.parametrize(
    "names",
    [
        f"{OTTER.format(50)} {OTTER.format(31)}",
        "ols_1001_2027_10_30T20_30_10_654321.zip ols_1002_2027_10_30T20_31_10_654321.zip",
        "section_1_1001_ols",
        "section_1_1001_ols section_2_1002_ols",
        "section_1_1001_ols section_1_1002_ols section_2_1003_ols section_2_1004_ols.pdf",
        "section_1_1001_ann section_1_1002_bo section_2_1003_cy",
        "section_101_1001_ols section_101_1002_ols section_102_1003_ols",
        "monday_1_1001_ols monday_1_1002_ols friday_2_1003_ols",
        "ann_31234567_101_ols bo_31234568_101_ols",
        "ann_101_1001_ols bo_101_1002_ols",
        "ann bo_31234567_2027_ols",
        "ann bo_20270130_1159_ols",
        "ann Bo_1234_5678_ols",
        "ols data_100_200_train.csv",
        "hw_final_ann_2026-01-30-20-30-10_ols hw_final_bo_2026-01-30-20-30-11_ols",
    ],
)
def test_plain_names_that_fit_a_pattern(names):
    assert uploads(notebooks(names)) == []


@pytest.mark.parametrize("rest", ["hw 2026.ipynb", "Fall 2026 - ols.ipynb", "Jan 30, 2026"])
def test_plain_names_with_dashes(rest):
    assert uploads([f"101-1 - Ann Sample - {rest}", f"101-1 - Bo Sample - {rest}"]) == []


@pytest.mark.parametrize(
    ("names", "lms", "ids"),
    [
        (notebooks("cs_101_1001_ann cs_101_1002_bo"), "canvas", "101 101"),
        (notebooks("cs_101_1001_ann cs_101_1002_bo art_201_1003_cy"), "canvas", "101 101 201"),
        (notebooks("cs_101_1001_ols cs_101_1002_ols art_201_1003_ols"), "canvas", "101 101 201"),
        ([f"cs_101_100{n}_{OTTER.format(n * 2)}" for n in "12"], "canvas", "101 101"),
        (notebooks("zoe_7_70_ols two_8_71_ols"), "canvas", "7 8"),
        (notebooks("zoe_7_70_ols zoe_7_71_data.csv"), "canvas", "7 7"),
        ([*CANVAS, "renamed_1001_5009_ols-1.ipynb"], "canvas", "1001 1002 1001"),
        ([MOODLE.format("ols.ipynb"), CANVAS[0]], "moodle", "2001 None"),
        ([MOODLE.format("a.py"), "Team_2001_assignsubmission_file_a.py"], "moodle", "2001 2001"),
        ([f"1-2 - {name} - Jan 30, 2026 105 PM" for name in "AB"], "brightspace", "1 1"),
    ],
)
def test_names_that_cannot_decide_need_the_instructor(names, lms, ids):
    with pytest.raises(UsageError, match=f"--lms {lms}.*--lms none") as error:
        uploads(names)
    assert names[0] in str(error.value)
    assert list(map(str, owners(names, lms))) == ids.split()
    assert uploads(names, "none") == uploads(names, "gradescope") == []


@pytest.mark.parametrize(
    ("names", "ids"),
    [
        ([MOODLE.format("100_200_ols.ipynb")], ["2001"]),
        ([BLACKBOARD.format("cs_101_31234_attempt", "_ols.ipynb")], ["31234"]),
        (
            [BLACKBOARD.format("HW_zoe_poging", end) for end in (".txt", "_ols.ipynb")],
            ["zoe", "zoe"],
        ),
        (
            [BLACKBOARD.format(f"HW_1_{who}_attempt", "_ols.ipynb") for who in ("ann_s", "bo_s")],
            ["ann_s", "bo_s"],
        ),
        (["31-40 - Zoe Sample - Jan 30, 2026 105 PM - ols.ipynb"], ["31"]),
        ([f"40-3{n} - Sample {n} - Jan 30, 2026 105 PM" for n in "12"], ["31", "32"]),
    ],
)
def test_one_name_with_an_lmss_own_words_decides(names, ids):
    assert owners(names + DROPPED) == ids + [None] * len(DROPPED)


@pytest.mark.parametrize(
    ("name", "person", "time", "file"),
    [
        ("Zoe Sample- Jan 30, 2026 105 PM", "Zoe Sample", "13:05", ""),
        ("Zoe Sample-Two- Jan 30, 2026 105 PM - a- b.py", "Zoe Sample-Two", "13:05", "a- b.py"),
        ("N01 - Zoe Sample- 30 January, 2026 1205 AM - a.py", "N01 - Zoe Sample", "00:05", "a.py"),
        ("Class of 2026 - Jan. 30, 2026 1_05 p.m. - a.py", "Class of 2026", "13:05", "a.py"),
        ("Zoe - 2026-01-30 1305 - May 1, 2026 900 AM", "Zoe", "13:05", "May 1, 2026 900 AM"),
    ],
)
def test_brightspace_names(name, person, time, file):
    (upload,) = uploads([f"31-40 - {name}"])
    assert (upload.student.name, upload.file) == (person, file)
    assert upload.attempt == f"2026-01-30T{time}"


def test_months_that_only_look_english_give_no_order():
    names = [f"31-40 - Zoe Sample - {day} 2026 1305" for day in ("30 nov", "1 dic")]
    assert [upload.attempt for upload in uploads(names)] == ["", ""]


def test_gradescope_times_sort_across_zones(tmp_path):
    times = "2026-11-01 01:10:00.5 -08:00", "2026-11-01 01:50:00.5 -07:00"
    records = {f"submission_{at}": {":created_at": time} for at, time in enumerate(times)}
    files = {f"{folder}/ols.ipynb": WORKED for folder in records}
    write_files(tmp_path, files | {"submission_metadata.yml": json.dumps(records).encode()})
    later, earlier = recognise(DiskItem("", tmp_path).children())[1]
    assert later.attempt > earlier.attempt


@pytest.fixture
def grade(tmp_path):
    """Runs `grade` on a folder of these files, and gives each student's total."""
    (tmp_path / "sums.zip").write_bytes(STOCK.to_zip())

    def run(files, *options):
        write_files(tmp_path / "in", files)
        autograder("grade", "sums.zip", "in", "--jobs", 1, *options, cwd=tmp_path)
        return {key: row["total"] for key, row in read_grades(tmp_path / "results/sums").items()}

    return run


def feedback_names(tmp_path):
    autograder("report", "results/sums", "--jobs", 1, cwd=tmp_path)
    with zipfile.ZipFile(next(tmp_path.rglob("feedback.zip"))) as archive:
        return archive.namelist()


def test_otters_exports_and_numbered_sections_are_one_student_each(grade):
    work = {
        "ols_2027_01_02T18_56_50_213528.zip": zipped({"sums.ipynb": WORKED}),
        "ols_2027_01_02T18_56_31_100200.zip": zipped({"sums.ipynb": HALF_DONE}),
        "section_1_1001_ols.ipynb": WORKED,
        "section_1_1002_ols.ipynb": HALF_DONE,
        "section_2_1003_ols.ipynb": WORKED,
    }
    assert grade(work) == dict(zip((name.split(".")[0] for name in work), "42424", strict=True))


def test_a_canvas_group_among_added_files(grade, tmp_path):
    work = {"team_2_102_9002_ols.ipynb": WORKED, "ann.ipynb": HALF_DONE, "bo.ipynb": WORKED}
    assert grade(work) == {"102": "4", "ann": "2", "bo": "4"}
    # Canvas would read team_2_102_9002_feedback.html as user 2's.
    assert feedback_names(tmp_path) == ["team2_102_9002_feedback.html"]


def test_moodles_feedback_zip_suits_every_version(grade, tmp_path):
    assert grade({"Zoe Sample_2001_assignsubmission_file/hw.ipynb": WORKED}) == {"2001": "4"}
    assert feedback_names(tmp_path) == ["Zoe Sample_2001_assignsubmission_file_/feedback.html"]


def test_an_older_moodle_zip_does_not_replace_a_newer_one(tmp_path):
    (tmp_path / "sums.zip").write_bytes(STOCK.to_zip())
    for day, work in ((10, WORKED), (9, HALF_DONE)):
        with zipfile.ZipFile(tmp_path / f"{day}.zip", "w") as archive:
            for at, (name, data) in enumerate([("file/hw.ipynb", work), ("onlinetext/a", b"")]):
                time = (2026, 1, day, 9, 0, 2 * at)
                archive.writestr(zipfile.ZipInfo(f"Zoe_2001_assignsubmission_{name}", time), data)
        autograder("grade", "sums.zip", f"{day}.zip", "--jobs", 1, cwd=tmp_path)
        assert read_grades(tmp_path / "results/sums")["2001"]["total"] == "4"


def test_brightspace_without_a_space_before_the_dash(grade):
    work = {
        "31-40 - Zoe Sample- Jan 30, 2026 105 PM/hw.ipynb": WORKED,
        "31-40 - Zoe Sample- Jan 30, 2026 1105 AM/hw.ipynb": HALF_DONE,
        "32-40 - Sample Two- Jan 30, 2026 105 PM - hw.ipynb": WORKED,
        "32-40 - Sample Two- Feb 2, 2026 900 AM - hw.ipynb": HALF_DONE,
    }
    assert grade(work) == {"31": "4", "32": "2"}


@pytest.mark.parametrize(
    ("lms", "totals"),
    [("canvas", {"7": "4", "8": "2"}), ("none", {"zoe_7_70_hw": "4", "two_8_71_hw": "2"})],
)
def test_the_instructor_says_whose_download_it_is(grade, tmp_path, lms, totals):
    write_files(tmp_path / "in", {"zoe_7_70_hw.ipynb": WORKED, "two_8_71_hw.ipynb": HALF_DONE})
    said = autograder("grade", "sums.zip", "in", cwd=tmp_path, status=2).stderr
    assert "zoe_7_70_hw.ipynb" in said and "--lms canvas" in said
    assert grade({}, "--lms", lms) == totals
