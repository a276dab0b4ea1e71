"""`report` and `mark`, through the real commands and a real browser."""

import csv
import json
import os
import shutil
import socket
import zipfile
from urllib.parse import urlsplit

import nbformat
import pytest
import requests
from bs4 import BeautifulSoup
from marking_support import at, load, marking
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_raw_cell
from playwright.sync_api import expect
from support import autograder, read_grades

from autograder.engine.sandbox.requirements import START_VARIABLE

MODEL_ANSWER = "Addition commutes"
HIDDEN_INPUT = "8675309"
SCRIPT = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
RIGHT = "def double(x):\n    return 2 * x"
PLOT = "plt.plot([double(1), double(2)]);"


def question(settings, prompt, solution, *tests):
    cells = [
        new_raw_cell(f"# BEGIN QUESTION\n{settings}"),
        new_markdown_cell(prompt),
        new_raw_cell("# BEGIN SOLUTION"),
        solution,
        new_raw_cell("# END SOLUTION"),
    ]
    if tests:
        cells += [new_raw_cell("# BEGIN TESTS"), *tests, new_raw_cell("# END TESTS")]
    return [*cells, new_raw_cell("# END QUESTION")]


def check(name, argument, first_line=""):
    body = f"    import refcheck\n    refcheck.same_as_solution(double, {argument})"
    return new_code_cell(f"{first_line}def {name}(double):\n{body}\n\n{name}(double)")


SOURCE = [
    new_raw_cell("# ASSIGNMENT CONFIG\nname: hw\ntests:\n  ok_format: false\n  files: true"),
    new_code_cell("import matplotlib.pyplot as plt"),
    *question(
        "name: double\npoints: 4",
        "Write `double`.",
        new_code_cell("def double(x):\n    return x + x  # SOLUTION"),
        check("test_small", 3),
        check("test_large", HIDDEN_INPUT, "# HIDDEN\n"),
    ),
    *question(
        "name: why\nmanual: true\npoints: 5",
        "Why is $2x = x + x$?",
        new_markdown_cell(f"{MODEL_ANSWER}."),
    ),
    *question(
        "name: draw\nmanual: true\npoints: 1",
        "Plot your function.",
        new_code_cell("plt.plot([double(n) for n in range(9)])  # SOLUTION"),
    ),
]
ANSWERS = """from autograder.answers import mistake


@mistake("double", "Doubling is not squaring.")
def squares(x):
    return x * x
"""
# Moodle's participant number -> name, function, written answer, plot.
CLASS = {
    1: ("Zoë Sämple", RIGHT, "By the *distributive* law, $(1 + 1)x$.", PLOT),
    2: ("Sample Two", "def double(x):\n    return x ** 2", "It just is.", PLOT),
    3: ("Sample Three", "def double(x):\n    return 3 * x", " It just\nis. ", None),
    4: ("Sample Four", "def double(x):\n    return x + x + x", None, "while True: pass"),
    5: ("Sample Five", "def double(x):\n    print(x)\n    raise ValueError(x)", None, PLOT),
    6: ("<img src=x onerror=ran=1>", RIGHT, f"Trust me. {SCRIPT}", f'print("""{SCRIPT}""")'),
}


def hand_in(course, folder, number, name, function, written, plot):
    notebook = nbformat.read(course / "student_release" / "hw" / "hw.ipynb", 4)
    for cell in notebook.cells:
        if "def double" in cell.source:
            cell.source = function
        elif "Type your answer" in cell.source:
            cell.source = written or cell.source
        elif cell.source.strip() == "...":
            cell.source = plot or cell.source
    place = folder / "download" / f"{name}_{number}_assignsubmission_file"
    place.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, place / "hw.ipynb")


def grade(course, folder):
    arguments = folder / "download", "--out", folder / "results", "--timeout", 1, "--jobs", 1
    autograder("grade", "hw", *arguments, cwd=course)


@pytest.fixture(scope="module")
def reported(tmp_path_factory):
    """A course with the class in download/, graded and reported into results/."""
    course = tmp_path_factory.mktemp("pages")
    source = course / "assignments" / "hw"
    source.mkdir(parents=True)
    nbformat.write(new_notebook(cells=SOURCE), source / "hw.ipynb")
    (source / "answers.py").write_text(ANSWERS)
    autograder("build", cwd=course)
    for number, student in CLASS.items():
        hand_in(course, course, number, *student)
    broken = course / "download" / "Sample Seven_7_assignsubmission_file"
    broken.mkdir()
    (broken / "hw.ipynb").write_text('{"cells": [')
    grade(course, course)
    autograder("report", course / "results")
    return course


@pytest.fixture
def results(reported, tmp_path):
    return shutil.copytree(reported / "results", tmp_path / "results")


def read(path):
    return BeautifulSoup(path.read_bytes(), "html.parser")


def feedback(results, student):
    return read(results / "report" / "students" / f"{student}.html")


def section(page, title):
    return " ".join(page.find("h2", string=title).find_parent("section").get_text(" ").split())


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)
    # Autofocus takes effect when the page is first drawn, which can be after it has loaded.
    expect(page.locator("[autofocus]:not(:focus)")).to_have_count(0)


def turn_to(page, text, key):
    for _ in CLASS:
        if text in page.inner_text("#answer"):
            return
        press(page, key)
    pytest.fail(f"no answer holds {text!r}")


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


def test_marks_by_keyboard_survive_a_kill_and_reach_grades_feedback_and_export(results, page):
    with marking(results) as address:
        page.goto(address)
        expect(page.locator("#answer")).to_have_text("No answer was written.")
        assert MODEL_ANSWER in page.content() and "Sample" not in page.content()
        page.keyboard.type("6")
        press(page, "Enter")
        expect(page.get_by_role("alert")).to_have_text("Give a number of points from 0 to 5.")
        page.keyboard.type("0")
        press(page, "Enter")

        turn_to(page, "just", "n")
        page.keyboard.type("2,5r")
        page.keyboard.press("Tab")
        page.keyboard.type("Say why: $x(1 + 1)$.")
        press(page, "Enter")
        turn_to(page, "distributive", "p")
        page.keyboard.type("a")
        expect(page.locator("#points")).to_have_value("2.5")
        page.keyboard.type("4")
        press(page, "Enter")
    marks = {student: row["why"] for student, row in read_grades(results).items()}
    assert marks == {"1": "4", "2": "2.5", "3": "2.5", "4": "0", "5": "0", "6": "", "7": ""}

    with marking(results) as address:
        page.goto(address)
        expect(page.locator(".progress")).to_have_text("3 of 4 marked")
        page.keyboard.type("1")
        press(page, "Enter")
        press(page, "Enter")
        plots = 0
        for _ in range(6):
            plots += page.locator("#answer img.plot").count()
            page.keyboard.type("1")
            press(page, "Enter")
        assert plots == 2
        assert "Everything is marked" in page.content()
    assert read_grades(results)["1"]["total"] == "9"

    autograder("report", results)
    for student in (1, 3):
        comment = feedback(results, student).select_one("#question-2 .note")
        assert "Say why" in comment.text and comment.math
    sheet, filled = results / "sheet.csv", results / "filled.csv"
    rows = [f"Participant {number},{name},,10.00," for number, (name, *_) in CLASS.items()]
    sheet.write_text(
        "\n".join(["Identifier,Full name,Grade,Maximum Grade,Last modified (grade)", *rows])
    )
    autograder("export", results, "--gradebook", sheet, "--column", "Grade", "--out", filled)
    grades = [float(row["Grade"]) for row in csv.DictReader(filled.read_text().splitlines())]
    assert grades == [9, 3.5, 3.5, 1, 1, 6]


def test_a_script_in_an_answer_output_or_name_does_not_run(results, browser):
    # With the security policy off, so that the escaping alone is tested.
    with browser.new_context(bypass_csp=True) as context, marking(results) as address:
        page, loaded = context.new_page(), []
        page.on("request", lambda request: loaded.append(request.resource_type))

        def is_inert(sign):
            return sign in page.inner_text("body") and page.evaluate("window.ran") is None

        page.goto(f"{address}&names=shown")
        turn_to(page, "Trust me", "n")
        assert is_inert(CLASS[6][0])
        press(page, "w")
        assert is_inert(SCRIPT)
        page.goto((results / "report" / "students" / "6.html").as_uri())
        assert is_inert(SCRIPT)
        page.goto((results / "report" / "index.html").as_uri())
        assert is_inert(CLASS[6][0])
        assert set(loaded) == {"document"}
        page.evaluate("html => document.body.insertAdjacentHTML('beforeend', html)", SCRIPT)
        page.wait_for_function("window.ran")


def test_a_regrade_keeps_marks_and_overrides_but_flags_changed_work(reported, tmp_path, page):
    results = tmp_path / "results"
    for number in (1, 2):
        hand_in(reported, tmp_path, number, *CLASS[number])
    grade(reported, tmp_path)
    with marking(results) as address:
        page.goto(address)
        for _ in range(2):
            page.keyboard.type("3")
            press(page, "Enter")
        page.get_by_text("Students and overrides").click()
        page.get_by_text("Show names").click()
        page.get_by_text("Sample Two").click()
        page.get_by_placeholder("Points").fill("1.5")
        page.get_by_label("Reason").fill("Nearly right.")
        press(page, "Enter")

        hand_in(reported, tmp_path, 1, "Zoë Sämple", RIGHT, "A better answer.", PLOT)
        grade(reported, tmp_path)
        grades = read_grades(results)
        assert (grades["1"]["why"], grades["2"]["why"], grades["2"]["double"]) == ("", "3", "1.5")
        page.goto(address)
        expect(page.locator(".answer")).to_contain_text("Changed since it was marked")
        expect(page.locator("#answer")).to_have_text("A better answer.")
    autograder("report", results, "--jobs", 1)
    assert "from 0 to 1.5 Nearly right." in section(feedback(results, 2), "double")


def test_the_server_needs_its_token_and_refuses_other_sites(results):
    with marking(results) as address, requests.Session() as session:
        session.trust_env = False
        assert urlsplit(address).hostname == "127.0.0.1"
        target, form = at(address, "/questions/1/untouched"), {"points": "5"}
        for url, headers in [
            (target.partition("?")[0], {}),
            (target + "é", {}),
            (target, {"Origin": "http://127.0.0.1:1"}),
            (target, {"Origin": "null"}),
            (target, {"Sec-Fetch-Site": "cross-site"}),
            (target, {"Host": "other.invalid"}),
        ]:
            for method in ("GET", "POST"):
                refusal = session.request(method, url, data=form, headers=headers)
                assert refusal.status_code == 403
                assert urlsplit(address).query not in refusal.text
        for points in ("nan", "-1", "inf", "", "five"):
            assert session.post(target, {"points": points}).status_code == 400
        assert session.post(at(address, "/questions/1/gone"), form).status_code == 404
        assert not (results / "marks.json").exists()

        assert "default-src 'none'" in session.post(target, form).headers["Content-Security-Policy"]
        assert json.loads((results / "marks.json").read_bytes())["version"] == 2
        assert read_grades(results)["4"]["why"] == "5"
        load(target).submit("why", clear="")
        assert read_grades(results)["4"]["why"] == ""


def test_a_port_in_use_is_explained(results):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refusal = autograder("mark", results, "--port", port, "--no-browser", status=2)
    assert f"port {port}" in refusal.stderr
