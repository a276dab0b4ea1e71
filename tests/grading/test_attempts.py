"""Which attempt counts and whose it is, through `grade` and `attempts`."""

import json
import shutil
import subprocess
import time

import pytest
from handins import HALF_DONE, STOCK, UNTOUCHED, WORKED, saved, write_files, zipped
from support import COMMAND, ROOT, autograder, read_grades


class Course:
    """WORKED earns 4, HALF_DONE 2 and UNTOUCHED 0."""

    def __init__(self, path):
        self.path = write_files(path, {"sums.zip": STOCK.to_zip()})

    def write(self, files):
        write_files(self.path, files)

    def run(self, *args, status=0):
        done = autograder(*args, cwd=self.path, status=status)
        return done.stdout + done.stderr

    def grade(self, *args, **options):
        return self.run("grade", "sums.zip", *args, **options)

    def attempts(self, *args, **options):
        return self.run("attempts", "results/sums", *args, **options)

    @property
    def rows(self):
        return read_grades(self.path / "results" / "sums")

    @property
    def totals(self):
        return {student: row["total"] for student, row in self.rows.items()}


@pytest.fixture
def sums(tmp_path):
    return Course(tmp_path / "course")


def blackboard(day, user="zsample"):
    return f"HW 1_{user}_attempt_2026-{day}-20-30-10_sums.ipynb"


@pytest.mark.parametrize(
    ("student", "older", "newer"),
    [
        ("zsample", blackboard("01-30"), blackboard("02-02")),
        ("1001", "samplezoe_1001_9999_sums.ipynb", "samplezoe_LATE_1001_10001_sums-1.ipynb"),
    ],
)
def test_an_older_download_never_replaces_a_newer(sums, student, older, newer):
    sums.write({"jan.zip": zipped({older: HALF_DONE}), "feb.zip": zipped({newer: WORKED})})
    sums.grade("jan.zip")
    assert "attempt 2 counts" in sums.grade("feb.zip")
    before = sums.rows
    assert "Attempt 1 is older and is passed over" in sums.grade("jan.zip")
    assert sums.rows == before and sums.totals == {student: "4"}
    shutil.rmtree(sums.path / "results")
    sums.grade("feb.zip")
    assert "Attempt 2 is older and is passed over" in sums.grade("jan.zip")
    assert sums.rows == before


def test_an_older_file_put_back_does_not_count_unless_told(sums):
    for work, total in (HALF_DONE, "2"), (WORKED, "4"), (HALF_DONE, "4"):
        sums.write({"class/sam.ipynb": work})
        shown = sums.grade("class")
        assert sums.totals == {"sam": total}
    assert "Attempt 1 was seen earlier" in shown
    sums.grade("class", "--replace")
    assert sums.totals == {"sam": "2"}


def test_the_same_work_handed_in_again_later_counts(sums):
    days = {"01-28": WORKED, "01-29": HALF_DONE, "01-30": WORKED}
    sums.write({f"download/{blackboard(day)}": work for day, work in days.items()})
    sums.write({"part.zip": zipped({blackboard("01-29", "other"): HALF_DONE})})
    sums.grade("download", "part.zip")
    assert sums.totals == {"other": "2", "zsample": "4"}
    assert sums.rows["zsample"]["submitted_at"] == "2026-01-30T20:30:10"


def test_the_instructor_chooses_from_copies_of_every_attempt(sums):
    days = {"01-28": HALF_DONE, "01-29": UNTOUCHED}
    sums.write({f"download/{blackboard(day)}": work for day, work in days.items()})
    sums.grade("download")
    (sums.path / "download").rename(sums.path / "elsewhere")
    assert "zsample: 0 -> 2" in sums.attempts("zsample", "--use", 1, "--save", "copies")
    assert (sums.path / "copies" / "2" / "sums.ipynb").read_bytes() == UNTOUCHED
    assert "Attempt 2 is set aside" in sums.grade("elsewhere")
    assert sums.rows["zsample"]["submitted_at"] == "2026-01-28T20:30:10"
    sums.attempts("zsample", "--use", "none")
    assert "no attempt counts" in sums.grade("elsewhere") and sums.totals == {}
    sums.attempts("zsample", "--use", 1)
    sums.write({"between/" + blackboard("01-28").replace("-20-", "-21-"): WORKED})
    assert "Attempt 3 is set aside" in sums.grade("between") and sums.totals == {"zsample": "2"}
    sums.write({f"elsewhere/{blackboard('01-30')}": WORKED})
    assert "This ends your choice of attempt 1" in sums.grade("elsewhere")
    assert sums.totals == {"zsample": "4"}
    assert "one of 1, 2, 3, 4, latest, none" in sums.attempts("zsample", "--use", 5, status=2)
    assert "Did you mean zsample?" in sums.attempts("sample", status=2)
    assert "in use" in sums.attempts("zsample", "--save", "copies", status=2)


def test_namesakes_are_kept_apart_until_the_instructor_merges_them(sums):
    sums.write({"monday/sam.ipynb": HALF_DONE, "friday/sam.ipynb": WORKED})
    sums.grade("monday")
    assert "kept as different students" in sums.grade("friday")
    sums.grade("monday")
    assert sums.totals == {"sam": "2", "friday/sam.ipynb": "4"}
    sums.grade("friday", "--merge-namesakes")
    sums.grade("monday")
    assert sums.totals == {"sam": "4"}


def test_namesakes_with_equal_files_are_still_two(sums):
    sums.write({"late/alice/sums.ipynb": WORKED, "late/bob/sums.ipynb": WORKED})
    sums.grade("late/alice")
    sums.grade("late/bob")
    assert sums.totals == {"sums": "4", "bob/sums.ipynb": "4"}


def test_one_path_may_hold_one_student_after_another(sums):
    for student, work in ("alice", WORKED), ("bob", HALF_DONE), ("Alice", UNTOUCHED):
        sums.write({"inbox/sums.ipynb": work})
        sums.grade("inbox", "--student", student)
    assert "also count for:\n    alice" in sums.grade("inbox", "--student", "typo")
    sums.attempts("typo", "--use", "none")
    sums.write({"inbox/sums.ipynb": WORKED})
    sums.grade("inbox/sums.ipynb")
    assert sums.totals == {"alice": "0", "bob": "2", "sums": "4"}


def test_a_mistaken_merge_is_undone_with_the_work_that_came_since(sums):
    sums.write({f"first/{blackboard('01-28', user)}": HALF_DONE for user in ("ann", "bo")})
    sums.write({f"second/{blackboard('01-29', 'ann')}": WORKED})
    sums.grade("first")
    sums.attempts("ann", "--same-as", "bo")
    sums.grade("second")
    assert sums.totals == {"bo": "4"}
    assert "--split" in sums.grade("second", "--student", "ann", status=2)
    sums.attempts("bo", "--split")
    assert sums.totals == {"ann": "4", "bo": "2"}
    assert "not replaced:\n    bo\n" in sums.grade("second", "--replace")
    assert sums.totals == {"ann": "4", "bo": "2"}


def test_brightspaces_students_are_known_by_both_numbers(sums):
    def folder(download, user, day):
        return f"{download}/30001-{user} - Sample {user} - Dec {day}, 2026 105 PM/sums.ipynb"

    sums.write({folder("all", 41, 1): UNTOUCHED, folder("all", 42, 1): UNTOUCHED})
    sums.write({folder("one", 41, 3): HALF_DONE, folder("other", 42, 4): WORKED})
    for download in "all", "one", "other":
        sums.grade(download)
    assert sums.totals == {"41": "2", "42": "4"}


def test_a_member_whom_a_group_drops_loses_its_grade(sums):
    for download, member in ("first", "bo"), ("second", "cy"):
        listing = f"submission_1:\n  :submitters:\n  - :sid: ann\n  - :sid: {member}\n".encode()
        files = {"submission_metadata.yml": listing, "submission_1/sums.ipynb": WORKED}
        sums.write({f"{download}.zip": zipped(files)})
        sums.grade(f"{download}.zip")
    assert sums.totals == {"ann": "4", "cy": "4"}


def test_a_changed_name_stays_and_a_nickname_is_nobody_else(sums):
    sums.write({"old/samplezoe_1001_5001_sums.ipynb": HALF_DONE})
    sums.write({"new/marriedzoe_1001_5002_sums.ipynb": WORKED, "r.csv": b"id,name\n1001,Zo Sample"})
    sums.grade("new")
    sums.grade("old", "--roster", "r.csv")
    assert [row["name"] for row in sums.rows.values()] == ["marriedzoe"]


def test_moving_or_converting_files_makes_nobody_new(sums, tmp_path):
    sums.write({"class/ann.ipynb": WORKED, "class/bo.pdf": b"%PDF", "class/cy.ipynb": UNTOUCHED})
    sums.grade("class")
    (sums.path / "class" / "cy.ipynb").unlink()
    sums.write({"class/bo.ipynb": WORKED, "class/cy.zip": zipped({"sums.ipynb": HALF_DONE})})
    sums.grade("class")
    (sums.path / "class").rename(sums.path / "week 1")
    assert "0 graded now" in sums.grade("week 1")
    copy = Course(shutil.copytree(sums.path, tmp_path / "copy"))
    copy.write({"week 1/ann.ipynb": HALF_DONE})
    copy.grade("week 1")
    assert copy.totals == {"ann": "2", "bo": "4", "cy": "2"}


def test_a_file_named_by_an_lms_id_is_that_students(sums):
    download = {"samplezoe_1097_5001_sums.ipynb": HALF_DONE, "samplebo_1098_5002_a.ipynb": WORKED}
    sums.write({"canvas.zip": zipped(download), "late/1097.ipynb": WORKED})
    sums.write({"late/Untitled.ipynb": HALF_DONE})
    for path in "canvas.zip", "late", "canvas.zip":
        sums.grade(path)
    sums.attempts("Untitled", "--same-as", 1098)
    sums.grade("late")
    assert sums.totals == {"1097": "4", "1098": "2"}
    sums.write({"late/Untitled.ipynb": UNTOUCHED})
    sums.grade("late")
    assert sums.totals == {"1097": "4", "1098": "2", "late/Untitled.ipynb": "0"}
    assert sums.rows["1097"]["name"] == "samplezoe"
    assert "late/Untitled.ipynb is not in it" in sums.run("report", "results/sums")
    packed = (sums.path / "results" / "sums" / "report" / "feedback.zip").read_bytes()
    assert b"samplezoe_1097_5001_feedback.html" in packed


def test_a_student_stays_when_a_later_download_lacks_them(sums):
    for user in "ann", "bo":
        sums.write({"download.zip": zipped({blackboard("01-30", user): WORKED})})
        sums.grade("download.zip")
    assert sums.totals == {"ann": "4", "bo": "4"}


def test_work_under_another_name_fills_a_missing_row(sums):
    roster = b"id,name\nann,Ann Sample\nbo,Bo Sample\n"
    sums.write({"roster.csv": roster, "class/ann.ipynb": WORKED, "class/Untitled.ipynb": WORKED})
    sums.grade("class", "--roster", "roster.csv")
    sums.attempts("Untitled", "--same-as", "bo")
    sums.grade("class", "--roster", "roster.csv")
    assert sums.totals == {"ann": "4", "bo": "4"}


def test_a_file_that_canvas_renumbered_has_its_own_name_too(sums):
    reads = saved("factor = int(open('data.csv').read())\ndef double(x):\n    return factor * x")
    files = {"samplezoe_1001_5003_sums-1.ipynb": reads, "samplezoe_1001_5004_data-1.csv": b"2"}
    sums.write({"canvas.zip": zipped(files)})
    sums.grade("canvas.zip")
    assert sums.totals == {"1001": "4"}


def test_the_instructor_can_say_whose_names_these_are(sums):
    sums.write({"class/samplezoe_1001_5001_sums.ipynb": WORKED})
    assert "one that Moodle gives" in sums.grade("class", "--lms", "moodle", status=2)
    sums.grade("class", "--lms", "Canvas")
    assert sums.totals == {"1001": "4"}
    sums.grade("class", "--lms", "none")
    assert sums.totals == {"samplezoe_1001_5001_sums": "4"}


def test_a_file_that_could_not_be_opened_does_not_outrank_its_mended_self(sums):
    sums.write({"class/sam.ipynb": WORKED})
    sums.grade("class")
    with (sums.path / "class" / "sam.ipynb").open("ab") as file:
        file.truncate(1 << 30)
    assert "limit of 100 MB" in sums.grade("class") and sums.totals == {"sam": ""}
    sums.write({"class/sam.ipynb": WORKED})
    sums.grade("class")
    assert sums.totals == {"sam": "4"}


def test_a_lost_copy_is_our_fault_and_a_damaged_list_is_left_alone(sums):
    sums.write({"a/ann.ipynb": WORKED, "b/bo.ipynb": HALF_DONE})
    sums.grade("a")
    for copy in (sums.path / "results" / "sums" / "work" / "files").iterdir():
        copy.write_bytes(b"")
    sums.grade("b", "--timeout", 20, status=1)
    assert sums.rows["ann"]["status"] == "grader_error"
    sums.grade("a", "--timeout", 20)
    assert sums.totals == {"ann": "4", "bo": "2"}
    listing = sums.path / "results" / "sums" / "attempts.json"
    listing.write_text("{")
    assert "restore a backup" in sums.grade("a", status=1) and listing.read_text() == "{"


def test_a_killed_regrade_leaves_no_old_score(sums):
    sums.write({"class/sam.ipynb": HALF_DONE})
    sums.grade("class")
    sums.write({"class/sam.ipynb": saved(extra=["import time; time.sleep(60)"])})
    results = sums.path / "results" / "sums"
    with subprocess.Popen([*COMMAND, "grade", "sums.zip", "class"], cwd=sums.path) as run:
        while run.poll() is None:
            listed = json.loads((results / "attempts.json").read_bytes())["students"]
            if len(listed["sam"]["attempts"]) == 2 and (results / "grades.csv").exists():
                run.kill()
            time.sleep(0.01)
    assert (sums.rows["sam"]["status"], sums.totals) == ("grader_error", {"sam": ""})
    sums.run("report", "results/sums")
    assert "not graded yet" in (results / "report" / "index.html").read_text()


def test_trying_the_release_adds_nobody_to_the_class(tmp_path, ols_bundle):
    shutil.copytree(ROOT / "student_release" / "ols", tmp_path / "student_release" / "ols")
    shown = autograder("grade", ols_bundle, "student_release/ols/ols.ipynb", cwd=tmp_path).stdout
    assert "ols: 0 / 100" in shown and not (tmp_path / "results" / "ols").exists()
