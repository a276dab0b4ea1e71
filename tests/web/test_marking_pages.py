"""The marking pages and their server, through the real command and a real browser."""

import csv
import json
import socket
from urllib.parse import urlsplit

import pytest
import requests
from marking_support import at, load, marking, press
from playwright.sync_api import expect
from report_support import (
    CLASS,
    MODEL_ANSWER,
    PLOT,
    RIGHT,
    SCRIPT,
    feedback,
    grade,
    hand_in,
    section,
)
from support import autograder, read_grades


def turn_to(page, text, key):
    for _ in CLASS:
        if text in page.inner_text("#answer"):
            return
        press(page, key)
    pytest.fail(f"no answer holds {text!r}")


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
        assert json.loads((results / "marks.json").read_bytes())["version"] == 3
        assert read_grades(results)["4"]["why"] == "5"
        load(target).submit("why", clear="")
        assert read_grades(results)["4"]["why"] == ""


def test_a_port_in_use_is_explained(results):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refusal = autograder("mark", results, "--port", port, "--no-browser", status=2)
    assert f"port {port}" in refusal.stderr
