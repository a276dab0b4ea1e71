"""Held scores through the real commands and pages, with a stock bundle."""

import os
import shutil
import socket

import pytest
from marking_support import at, load, marking, override, student_page
from otter_support import doctest_file, notebook, write_bundle
from playwright.sync_api import expect
from report_support import feedback, read
from support import autograder, read_grades, write_class

from autograder import api

TESTS = {f"tests/{name}.py": doctest_file(name, f">>> {name}\n42") for name in ("q1", "q2")}
USES_LIBRARY = "%pip install sample_bars\nimport sample_bars\nq1 = sample_bars.ANSWER"
FILE = "<img src=x onerror=ran=1>.txt"
CLASS = {
    "ada": notebook(USES_LIBRARY, "q2 = 42"),
    "bo": notebook("q2 = 42", USES_LIBRARY),
    "cy": notebook(f"q1 = int(open({FILE!r}).read())", "q2 = 42"),
    "di": notebook("from google.colab import drive", "q1 = q2 = 42"),
    "ed": notebook("q1, q2 = 41, 42"),
}


def grade(folder, *paths, **options):
    done = autograder("grade", "lab.zip", *paths or ["class"], "--jobs", 1, cwd=folder, **options)
    return done.stdout


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("held")
    write_bundle(folder / "lab.zip", TESTS)
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/answer.txt"
        download = f"import urllib.request\nq1 = int(urllib.request.urlopen({address!r}).read())"
        write_class(folder / "class", CLASS | {"fay": notebook(download, "q2 = 42")})
        return folder, grade(folder)


@pytest.fixture
def results(graded, tmp_path):
    return shutil.copytree(graded[0] / "results" / "lab", tmp_path / "results" / "lab")


def held(results):
    return [student for student, row in read_grades(results).items() if row["review"]]


def test_the_report_and_feedback_show_a_hold_until_it_is_settled(results):
    card = read(api.report(results, jobs=1)).select_one("#held")
    library, *others = card.select(".entry")
    [file] = [each for each in others if each.a.text == "cy"]
    assert [link.text for link in library.select("a")] == ["ada", "bo"]
    assert "grade again" in library.text and FILE in file.text and not card.img
    note = feedback(results, "cy").select_one("#held")
    assert "staff will look" in note.text and FILE in note.text and not note.img

    assert "ada, bo: " in autograder("accept", results, "--cause", "sample_bars").stdout
    assert "cy: " in autograder("accept", results, "cy").stdout
    assert "fay: " in autograder("accept", results, "cy", status=2).stderr
    api.accept(results, "fay")
    assert not read(api.report(results, jobs=1)).select("#held")
    assert not feedback(results, "cy").select("#held")


def test_accepting_and_undoing_in_the_browser(results, page):
    with marking(results) as address:
        page.goto(address)
        expect(page.locator("#held")).to_contain_text(FILE)
        assert not page.locator("main img").count() and "ada" not in page.inner_text("main")
        page.get_by_role("button", name="Accept these 2 scores").click()
        expect(page.locator("#accepted")).to_contain_text("sample_bars")
        assert held(results) == ["cy", "fay"]

        page.get_by_role("link", name="Show names").click()
        page.get_by_role("link", name="bo", exact=True).click()
        page.get_by_role("button", name="Hold this score again").click()
        expect(page.locator(".hold")).to_contain_text("sample_bars")
        expect(page.get_by_role("button", name="Accept this score")).to_be_visible()
        override(address, "cy", "q1", 1)
    assert held(results) == ["bo", "fay"]


def test_a_page_cannot_accept_work_that_it_did_not_show(results, tmp_path):
    with marking(results) as address:
        form = student_page(address, "ada").html.select_one(".hold form")
        path = results / "students" / "ada.json"
        path.write_text(path.read_text().replace('"score": 1', '"score": 0'))
        reply = load(at(address, "/held"), {"scores": form.input["value"]})
    assert reply.status == 409 and "Not saved" in reply.text()
    assert held(results) == ["ada", "bo", "cy", "fay"]


def test_grade_holds_only_points_lost_to_this_machine_and_tells_each_cause_once(graded):
    folder, said = graded
    rows = read_grades(folder / "results" / "lab")
    assert held(folder / "results" / "lab") == ["ada", "bo", "cy", "fay"]
    assert [(row["status"], row["total"]) for row in rows.values()] == [
        ("graded", total) for total in "111211"
    ]
    [line] = [line for line in said.splitlines() if "sample_bars" in line]
    assert line.startswith("  ada, bo: ") and "grade again" in line
    assert "4 held for review" in said and "grade again" in rows["ada"]["review"]


def test_adding_a_file_to_the_work_or_the_bundle_ends_a_hold(results, tmp_path):
    write_bundle(tmp_path / "lab.zip", TESTS)
    (write_class(tmp_path / "mended", {"cy": CLASS["cy"]}) / FILE).write_text("42")
    api.accept(results, "fay")
    grades = api.grade(tmp_path / "lab.zip", tmp_path / "mended", out=results, student="cy", jobs=1)
    assert (held(results), grades.graded_now) == (["ada", "bo"], ["ada", "bo", "cy"])

    write_bundle(tmp_path / "lab.zip", TESTS | {"files/sample_bars.py": "ANSWER = 42"})
    grades = api.grade(tmp_path / "lab.zip", tmp_path / "mended", out=results, student="cy", jobs=1)
    assert [row.total for row in grades.rows[:3]] == [2, 2, 2]
    assert held(results) == [] and grades.rows[-1].accepted


def test_a_library_that_no_installer_recorded_ends_a_hold(tmp_path):
    write_bundle(tmp_path / "lab.zip", TESTS)
    write_class(tmp_path / "class", {"ada": notebook("from sample_bars import q1, q2")})
    (libraries := tmp_path / "libraries").mkdir()
    environment = os.environ | {"PYTHONPATH": str(libraries)}
    said = grade(tmp_path, "class", "--unconfined", env=environment)
    assert "Held for review\n  q1, q2: The notebook needs" in said
    (libraries / "sample_bars.py").write_text("q1 = q2 = 42")
    said = grade(tmp_path, "class", "--unconfined", env=environment)
    assert "ada: 2 / 2" in said and "review" not in said
