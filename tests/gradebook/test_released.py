"""What users stored with the first release opens whole."""

import csv
import shutil

import pytest
from handins import write_files
from marking_support import marking, override
from support import ROOT, autograder, read_grades

from autograder import api

TOTALS = {
    "1001": "12",
    "1002": "4.5",
    "1003": "9.5",
    "1004": "6",
    "1005": "",
    "1006": "",
    "1008": "7.5",
    "sample_seven": "6",
}
COMMENTS = {
    "1001": ["<em>distributive</em>", "Clear output."],
    "1002": ["Say why:"],
    "1003": ["A good picture.", "Unfinished.", "Only the rounding is wrong."],
    "1008": ["Say why:", "Unfinished."],
}


@pytest.fixture
def released(tmp_path):
    return shutil.copytree(ROOT / "tests" / "fixtures" / "v1", tmp_path / "course")


def assert_whole(course):
    results = course / "results" / "hw"
    autograder("report", results)
    grades = read_grades(results)
    assert {student: row["total"] for student, row in grades.items()} == TOTALS
    assert [grades[each]["status"] for each in ("1005", "1006")] == ["unreadable", "missing"]
    assert (grades["1004"]["unmarked"], grades["1002"]["late"]) == ("why", "yes")
    for student, comments in COMMENTS.items():
        page = (results / "report" / "students" / f"{student}.html").read_text()
        assert [comment for comment in comments if comment not in page] == []
    options = ["--gradebook", "gradebook.csv", "--column", "HW", "--out", "upload.csv"]
    autograder("export", results, *options, "--allow-unmarked", cwd=course)
    with (course / "upload.csv").open(newline="") as file:
        filled = {row["ID"]: row["HW (77)"] for row in csv.DictReader(file)}
    assert [filled[each] for each in ("1001", "1003", "1007")] == ["12", "9.5", "6"]


def test_results_open_as_they_are(released):
    assert_whole(released)


@pytest.mark.parametrize("rebuilt", [False, True])
def test_a_regrade_keeps_every_total_and_comment(released, rebuilt):
    if rebuilt:
        autograder("build", cwd=released)
    autograder("grade", "hw", "download", "emailed", cwd=released)
    assert_whole(released)


def test_an_older_download_does_not_replace_stored_work(released):
    work = (released / "download" / "sampleone_1001_5001_hw.ipynb").read_bytes()
    shutil.rmtree(released / "download")
    write_files(released, {"older/samplefour_1004_5005_hw.ipynb": work})
    assert "is older" in autograder("grade", "hw", "older", cwd=released).stdout
    assert_whole(released)


def test_an_override_is_flagged_when_its_file_is_renamed(released):
    autograder("grade", "hw", "emailed", cwd=released)
    with marking(released / "results" / "hw") as address:
        override(address, "sample_seven", "halve", 1)
    (released / "emailed" / "sample_seven.ipynb").rename(released / "emailed" / "1007.ipynb")
    autograder("grade", "hw", "emailed", cwd=released)
    assert read_grades(released / "results" / "hw")["1007"]["review"].endswith("halve")


def test_the_api_takes_a_number_as_an_id(released):
    [merged] = api.attempts(released / "results" / "hw", 1008, same_as=1002).histories
    assert (merged.student.id, len(merged.attempts)) == ("1002", 2)
