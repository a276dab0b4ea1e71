"""`report`, through the real command and a real browser."""

import os
import shutil
import zipfile

import pytest
from playwright.sync_api import expect
from report_support import HIDDEN_INPUT, MODEL_ANSWER, feedback, read, section
from support import autograder

from autograder.engine.sandbox.requirements import START_VARIABLE


def test_feedback_has_points_hints_errors_plots_and_formulas(reported):
    results = reported / "results"
    assert "4 / 4" in section(feedback(results, 1), "double")
    assert feedback(results, 1).select("#question-2 math")
    assert "Doubling is not squaring." in section(feedback(results, 2), "double")
    errors = section(feedback(results, 5), "Cells that did not finish")
    assert "line 3" in errors and "raiseValueError(x)" in errors.replace(" ", "")
    assert "timed out" in section(feedback(results, 4), "Cells that did not finish")
    assert "ValueError: 1" in section(feedback(results, 5), "draw")
    assert "could not be read" in feedback(results, 7).text
    plots = {feedback(results, student).select_one("img.plot")["src"] for student in (1, 2)}
    assert len(plots) == 2
    assert all(plot.startswith("data:image/png;base64,") for plot in plots)


def test_the_report_holds_nothing_hidden(reported):
    pages = list((reported / "results" / "report").rglob("*.html"))
    assert len(pages) == 8
    for path in pages:
        for secret in (MODEL_ANSWER, HIDDEN_INPUT, str(2 * int(HIDDEN_INPUT)), "range(9)"):
            assert secret not in read(path).text


def test_the_class_report(reported):
    index = read(reported / "results" / "report" / "index.html")
    assert [bar.text for bar in index.select(".histogram b")] == ["4", "", "", "", "2", *[""] * 5]
    assert "double 33% 1.3 / 4" in section(index, "Questions")
    assert "large hidden 33%" in section(index, "Pass rate by test")
    assert "1 double squares Doubling is not squaring." in section(index, "Most common mistakes")
    largest = index.select_one("details.entry")
    assert [link.text for link in largest("a")] == ["Sample Three", "Sample Four"]
    assert "return 3 * x" in largest.text
    attention = section(index, "Needs attention")
    assert "Sample Four timed out" in attention and "Sample Seven unreadable" in attention


def test_the_feedback_zip_uses_the_downloads_folders(reported):
    with zipfile.ZipFile(reported / "results" / "report" / "feedback.zip") as archive:
        assert len(archive.namelist()) == 7
        page = archive.read("Zoë Sämple_1_assignsubmission_file_/feedback.html")
    assert page == (reported / "results" / "report" / "students" / "1.html").read_bytes()


def test_a_second_report_runs_nothing_and_drops_who_left(results):
    autograder("attempts", results, 2, "--use", "none")
    before = {path: path.stat().st_mtime_ns for path in results.glob("outputs/*")}
    autograder("report", results)
    after = {path: path.stat().st_mtime_ns for path in results.glob("outputs/*")}
    assert len(after) == 5 and after.items() < before.items()
    assert not (results / "report" / "students" / "2.html").exists()


def test_confined_work_is_never_run_unconfined(results):
    shutil.rmtree(results / "outputs")
    autograder("report", results, env=os.environ | {START_VARIABLE: "spawn"})
    assert "cannot be run safely" in feedback(results, 1).text
    assert "missing from 6 feedback pages" in read(results / "report" / "index.html").text


@pytest.mark.parametrize("command", ["report", "mark"])
def test_a_folder_without_results_is_wrong_usage(command, tmp_path):
    assert "autograder grade" in autograder(command, tmp_path, status=2).stderr


def test_the_table_sorts_and_links_to_each_student(reported, page):
    page.goto((reported / "results" / "report" / "index.html").as_uri())
    for expected in (["0"] * 4 + ["4"] * 2, ["4"] * 2 + ["0"] * 4):
        page.get_by_role("button", name="Total").click()
        assert page.locator("td.total").all_inner_texts() == [*expected, ""]
    page.locator(".sortable a").first.click()
    expect(page.locator("h1")).to_have_text("Zoë Sämple")
