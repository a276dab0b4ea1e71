import os
import shutil
import tempfile
from pathlib import Path

import pytest
from handins import HALF_DONE, WORKED, write_files, zipped

from autograder.errors import Unreadable, UsageError
from autograder.gradebook.attempts import Attempts
from autograder.gradebook.folder import ResultsFolder
from autograder.grading.intake.new_attempts import Instructions, record
from autograder.grading.intake.search import find_handins
from autograder.model.results import Student


def found(*paths, **options):
    """(id -> student, id -> the files that count, notes)"""
    with find_handins(paths, **options) as intake, tempfile.TemporaryDirectory() as results:
        attempts, folder = Attempts(), ResultsFolder(Path(results))
        _, notes = record(intake.handins, attempts, folder, Instructions())
        counted = sorted(attempts.counted().items())
        students = {key: student for key, (student, _) in counted}
        files = {key: folder.work_of(attempt) for key, (_, attempt) in counted}
        return students, files, intake.notes + notes


@pytest.fixture(params=["zipped", "unpacked", "wrapped", "zip in a folder"])
def download(request, tmp_path):
    def read(files):
        files = files | {".DS_Store": b"", "__MACOSX/._x": b""}
        if request.param == "unpacked":
            return found(write_files(tmp_path, files))
        if request.param == "wrapped":
            files = {f"week 1/{name}": data for name, data in files.items()}
        write_files(tmp_path, {"d.zip": zipped(files)})
        return found(tmp_path if request.param == "zip in a folder" else tmp_path / "d.zip")

    return read


def test_canvas(download):
    students, files, skipped = download(
        {
            "sämplezoë_1001_5001_hw_1_2_a.ipynb": WORKED,
            "sämplezoë_1001_5002_data-1.csv": b"1",
            "sampletwo_LATE_1002_999_hw.ipynb": HALF_DONE,
            "sampletwo_LATE_1002_5004_hw-1.ipynb": WORKED,
            "sample3_1003_text.html": b"<p>",
            "LATE_anon_aB3xZ_5005_hw.ipynb": WORKED,
            "notes.txt": b"",
            "by email.ipynb": WORKED,
        }
    )
    assert files == {
        "1001": {"hw_1_2_a.ipynb": WORKED, "data-1.csv": b"1"},
        "1002": {"hw.ipynb": WORKED},
        "1003": {"text.html": b"<p>"},
        "anon_aB3xZ": {"hw.ipynb": WORKED},
        "by email": {"by email.ipynb": WORKED},
    }
    assert students["1001"] == Student(
        "1001", "sämplezoë", "canvas", False, feedback_path="sämplezoë_1001_5001_feedback.html"
    )
    assert (students["1002"].name, students["1002"].late) == ("sampletwo", True)
    assert students["anon_aB3xZ"].late
    assert skipped[0].startswith("notes.txt is not graded")
    assert "hw-1.ipynb). Attempt 1 is older and is passed over." in skipped[1]


def test_moodle(download):
    students, files, skipped = download(
        {
            "Zoë Sämple_2001_assignsubmission_file/work/hw.ipynb": WORKED,
            "Zoë Sämple_2001_assignsubmission_onlinetext/onlinetext.html": b"<p>",
            "Sample 2_2002_assignsubmission_file_/hw.ipynb": WORKED,
            "Participant_2003_assignsubmission_file_hw_1.ipynb": WORKED,
            "Participant_2003_assignsubmission_file_data.csv": b"1",
            "Default group_assignsubmission_file/hw.ipynb": WORKED,
        }
    )
    assert files == {
        "2001": {"work/hw.ipynb": WORKED, "onlinetext.html": b"<p>"},
        "2002": {"hw.ipynb": WORKED},
        "2003": {"hw_1.ipynb": WORKED, "data.csv": b"1"},
        "Default group": {"hw.ipynb": WORKED},
    }
    page = "Zoë Sämple_2001_assignsubmission_file_/feedback.html"
    assert students["2001"] == Student("2001", "Zoë Sämple", "moodle", feedback_path=page)
    assert not skipped


def test_blackboard(download):
    first, second, third = (f"HW_1_z_s_attempt_2026-01-{day}-20-30-10" for day in (28, 29, 30))
    receipt = "\ufeffName: Zoë Sämple (z_s)\r\nAssignment: HW_1\r\n\r\nFiles:\r\n"
    listing = f"\tOriginal filename: my data.csv\r\n\tFilename: {second}_my20data.csv\r\n"
    students, files, skipped = download(
        {
            f"{first}.txt": receipt.encode(),
            f"{first}_hw.ipynb": HALF_DONE,
            f"{second}.txt": (receipt + listing).encode(),
            f"{second}_hw.ipynb": WORKED,
            f"{second}_my20data.csv": b"1",
            f"{third}.txt": receipt.encode(),
            "HW_1_no_receipt_attempt_2026-01-30-20-30-10_hw.ipynb": WORKED,
        }
    )
    assert files == {
        "z_s": {"hw.ipynb": WORKED, "my data.csv": b"1"},
        "no_receipt": {"hw.ipynb": WORKED},
    }
    assert students["z_s"] == Student(
        "z_s", "Zoë Sämple", "blackboard", None, "2026-01-29T20:30:10"
    )
    assert "(z_s): attempt 2 counts" in skipped[0]


@pytest.mark.parametrize("joint", ["/", " - "])
def test_brightspace(download, joint):
    students, files, skipped = download(
        {
            f"31-40 - Zoë Sämple - Jan 30, 2026 105 PM{joint}hw.ipynb": HALF_DONE,
            f"31-40 - Zoë Sämple - Jan 30, 2026 1205 AM{joint}hw.ipynb": HALF_DONE,
            f"31-40 - Zoë Sämple - Jan 30, 2026 900 PM{joint}hw - 2026 - b.ipynb": WORKED,
            f"31-40 - Zoë Sämple - Feb 1, 2026 900 AM{joint}data.csv": b"1",
            f"32-40 - s2 Sample Two - Sept. 3, 2026 1205 PM{joint}hw.ipynb": WORKED,
            "index.html": b"",
        }
    )
    assert files == {
        "31": {"hw - 2026 - b.ipynb": WORKED, "data.csv": b"1"},
        "32": {"hw.ipynb": WORKED},
    }
    assert [each.submitted_at for each in students.values()] == [
        "2026-01-30T21:00",
        "2026-09-03T12:05",
    ]
    assert (students["31"].name, students["32"].aliases) == ("Zoë Sämple", ("s2",))
    assert "(31): attempt 3 counts" in skipped[1]


@pytest.mark.parametrize("joint", ["/", " - "])
def test_brightspace_dates_that_cannot_be_ordered_keep_every_attempt(tmp_path, joint):
    attempts = {
        f"31-40 - Zoë Sämple - 30 janv 2026 13 h 05{joint}hw.ipynb": HALF_DONE,
        f"31-40 - Zoë Sämple - 1 févr 2026 9 h 00{joint}hw.ipynb": WORKED,
    }
    _, files, _ = found(write_files(tmp_path, attempts))
    assert set(files["31"].values()) == {HALF_DONE, WORKED}


GRADESCOPE = """---
submission_9001:
  :submitters:
  - :name: Zoë Sämple
    :sid: 00000001
    :email: zoe@example.edu
  - :name: Sample Two
    :sid:
    :email: two@example.edu
  :created_at: 2026-01-30 20:30:10.123456000 Z
  :history:
  - :submitters: []
    :created_at: 2026-02-02 20:30:10.123456000 Z
...
submission_9002:
  :submitters:
  - :name: Sample Three
    :sid: '3'
"""


def test_gradescope(download):
    students, files, _ = download(
        {
            "submission_metadata.yml": GRADESCOPE.encode(),
            "submission_9001/hw.ipynb": WORKED,
            "submission_9002/hw.ipynb": HALF_DONE,
            "submission_9003/hw.ipynb": HALF_DONE,
        }
    )
    assert {student: each["hw.ipynb"] for student, each in files.items()} == {
        "00000001": WORKED,
        "two@example.edu": WORKED,
        "3": HALF_DONE,
        "submission_9003": HALF_DONE,
    }
    assert students["00000001"] == Student(
        "00000001", "Zoë Sämple", "gradescope", None, "2026-01-30T20:30:10Z", ("zoe@example.edu",)
    )


def test_damaged_gradescope_metadata_is_named(tmp_path):
    files = {"submission_metadata.yml": b"a: [", "submission_1/hw.ipynb": WORKED}
    with pytest.raises(UsageError, match=r"submission_metadata\.yml cannot be read"):
        found(write_files(tmp_path, files))


def test_a_plain_folder_names_students_without_extensions(tmp_path):
    names = {
        "ols (1).ipynb.json": "ols (1)",
        "jane.doe.ipynb": "jane.doe",
        "A.IPYNB": "A",
        "b.tar.gz": "b",
        "c.docx": "c",
        "d.e/x.ipynb": "d.e",
        os.fsdecode(b"f\xff.py"): "f\ufffd",
    }
    write_files(tmp_path, dict.fromkeys([*names, ".gitignore", "Thumbs.db"], WORKED))
    students, _, skipped = found(tmp_path)
    assert set(students) == set(names.values())
    assert skipped == [".gitignore is not graded: it is hidden."]


@pytest.mark.parametrize(
    "names",
    [
        ["ols_2026_01_30T20_30_10_123456", "ols_2026_10_30T20_30_10_654321"],
        ["hw_1_2_ann", "hw_1_2_bo"],
        ["ann_20260130_2030_hw", "bo_20260130_2031_hw"],
        ["cs_101_1_ann", "cs_101_2_bo"],
        ["hw_1_101_sums", "hw_1_102_sums"],
        ["student_1_2", "submission_1"],
    ],
)
def test_plain_names_are_not_taken_for_an_lms(tmp_path, names):
    folder = write_files(tmp_path / "cs_101_2_hw", {f"{name}.ipynb": WORKED for name in names})
    assert list(found(folder)[0]) == names


def test_students_with_one_name_stay_apart(tmp_path):
    names = ["a/ann.ipynb", "a/ann.py", "a/bo.ipynb", "a/bo.pdf", "a/cy.ipynb", "b/cy.ipynb"]
    write_files(tmp_path, dict.fromkeys(names, WORKED))
    expected = ["a/cy.ipynb", "ann.ipynb", "ann.py", "b/cy.ipynb", "bo", "bo.pdf"]
    assert list(found(tmp_path / "a", tmp_path / "b")[0]) == expected
    assert list(found(tmp_path / "b", tmp_path / "a", tmp_path / "b/cy.ipynb")[0]) == expected


def test_a_download_named_file_by_file_or_in_two_parts(tmp_path):
    files = {
        "a/s_101_211_hw.ipynb": HALF_DONE,
        "a/s_101_212_d.csv": b"",
        "b/s_101_213_hw.ipynb": WORKED,
    }
    write_files(tmp_path, files)
    assert found(*(tmp_path / "a").iterdir())[1] == {"101": {"hw.ipynb": HALF_DONE, "d.csv": b""}}
    _, files, skipped = found(tmp_path / "b", tmp_path / "a")
    assert (files, len(skipped)) == ({"101": {"hw.ipynb": WORKED}}, 2)


@pytest.mark.parametrize(
    ("name", "inside", "students"),
    [
        ("ann", ["hw.ipynb", "hw (1).ipynb", "Untitled.ipynb", "notes.ipynb"], ["ann"]),
        ("ann", ["w/sums.ipynb", "w/lists.ipynb", "w/loops.ipynb", "w/sets.ipynb"], ["ann"]),
        ("ann", ["a.ipynb", "b.ipynb"], ["ann"]),
        ("ann", ["first/sums.ipynb", "second/sums.ipynb", "__zip_filename__"], ["ann"]),
        ("hw", ["w/a.ipynb", "w/b.ipynb", "w/c.ipynb"], ["a", "b", "c"]),
        ("hw", ["a/sums.ipynb", "b.zip"], ["a", "b"]),
        ("submissions", ["a.ipynb", "b.ipynb"], ["a", "b"]),
    ],
)
def test_a_zip_is_one_student_or_a_class(tmp_path, name, inside, students):
    write_files(tmp_path, {f"{name}.zip": zipped(dict.fromkeys(inside, WORKED))})
    assert list(found(tmp_path / f"{name}.zip", assignment="sums")[0]) == students


def test_results_inside_the_folder_are_nobodys_work(tmp_path):
    names = ["a.ipynb", "results/sums/grades.csv", "results/b/run.json", "results/b/bundle.zip"]
    write_files(tmp_path, dict.fromkeys(names, WORKED))
    assert list(found(tmp_path, ignore=tmp_path / "results/sums")[0]) == ["a"]


def test_links_and_pipes_are_not_opened(tmp_path):
    write_files(tmp_path, {"secret": b"1", "in/a/hw.ipynb": WORKED})
    (tmp_path / "in/a/out").symlink_to(tmp_path / "secret")
    (tmp_path / "in/a/up").symlink_to(tmp_path)
    (tmp_path / "in/b.ipynb").symlink_to(tmp_path / "secret")
    os.mkfifo(tmp_path / "in/c.zip")
    with find_handins([tmp_path / "in"]) as intake:
        plain, *special = intake.handins
        assert (plain.load(), len(special)) == ({"hw.ipynb": WORKED}, 2)
        assert intake.notes == [
            "a/out is not graded: it is a link or a special file, like 1 more there."
        ]
        for handin in special:
            with pytest.raises(Unreadable, match="a link or a special file"):
                handin.load()


def test_a_huge_or_vanished_file_is_only_its_students_problem(tmp_path):
    write_files(tmp_path, {"a.ipynb": b"", "b/hw.ipynb": b""})
    os.truncate(tmp_path / "a.ipynb", 1 << 33)
    with find_handins([tmp_path]) as intake:
        shutil.rmtree(tmp_path / "b")
        for handin, cause in zip(intake.handins, ["limit of 100 MB", "b is gone"], strict=True):
            with pytest.raises(Unreadable, match=cause):
                handin.load()


def test_wrong_paths(tmp_path):
    with pytest.raises(UsageError, match="does not exist"):
        found(tmp_path / "none")
    with pytest.raises(UsageError, match="no submissions"):
        found(tmp_path)
    with pytest.raises(UsageError, match="also the results folder"):
        found(tmp_path, ignore=tmp_path)
