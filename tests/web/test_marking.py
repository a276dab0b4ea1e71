"""No mark is lost, misplaced or overwritten unseen. Each test starts from a marked class."""

import json
import os
import shutil
import stat
import subprocess
import time
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest
from marking_support import (
    answer_page,
    at,
    give_mark,
    list_answers,
    load,
    marking,
    override,
    press,
    student_page,
)
from playwright.sync_api import expect
from report_support import written
from support import COMMAND, ROOT, autograder, read_grades

BLANK = "_Type your answer here, replacing this text._"
DONE = "Everything is marked"


class Course:
    def __init__(self, path):
        self.path = shutil.copytree(ROOT / "tests" / "fixtures" / "v1", path)
        self.results = self.path / "results" / "hw"
        self.source = self.path / "assignments" / "hw" / "hw.ipynb"

    def release(self):
        return (self.path / "student_release" / "hw" / "hw.ipynb").read_text()

    def hand_in(self, student, *answers, release=None, files=None, double="..."):
        """`answers` fill the prose answers in order."""
        text = (release or self.release()).replace('"    ..."', json.dumps(f"    {double}"), 1)
        for answer in answers:
            text = text.replace(BLANK, json.dumps(answer)[1:-1], 1)
        for name, content in {"hw.ipynb": text, **(files or {})}.items():
            path = self.path / "late" / student / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content)

    def grade(self, path="late"):
        autograder("grade", "hw", path, "--jobs", 1, cwd=self.path)

    def edit(self, old, new):
        assert old in self.source.read_text()
        self.source.write_text(self.source.read_text().replace(old, new))

    def build_in_a_fresh_clone(self):
        shutil.rmtree(self.path / "bundles")
        (self.results / "bundle.zip").unlink(missing_ok=True)
        autograder("build", cwd=self.path)

    def column(self, name, *students):
        grades = read_grades(self.results)
        return [grades[student][name] for student in students]

    def flagged(self):
        rows = read_grades(self.results).items()
        return {student: row["review"].split(": ")[1] for student, row in rows if row["review"]}


@pytest.fixture
def hw(tmp_path):
    return Course(tmp_path / "course")


@pytest.fixture(scope="module")
def with_unmarked(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("unmarked") / "course")
    for number in range(5):
        course.hand_in(f"s{number}", f"Answer number {number}.")
    course.grade()
    return course.results


@pytest.fixture
def results(with_unmarked, tmp_path):
    """Six answers to `why` are unmarked."""
    return shutil.copytree(with_unmarked, tmp_path / "results")


def test_a_mark_belongs_to_the_picture_that_was_shown(hw):
    released = json.loads((hw.path / "download" / "samplethree_1003_5003_hw.ipynb").read_text())
    [marked] = [text for c in released["cells"] if "why.png" in (text := "".join(c["source"]))]
    tag = '<IMG SRC="./plots/../my%20plot.png">'
    hw.hand_in("ann", marked, files={"why.png": "first"})
    hw.hand_in("bo", marked, files={"why.png": "second"})
    hw.hand_in("cy", marked)
    hw.hand_in("di", tag, files={"my plot.png": "first"})
    hw.hand_in("ed", tag, files={"my plot.png": "first", "other.png": ""})
    hw.grade()
    with marking(hw.results) as address:
        give_mark(address, "ann", "why", 5)
        give_mark(address, "di", "why", 3)
        marks = hw.column("why", "1003", "ann", "bo", "cy", "di", "ed")
        assert marks == ["4", "5", "", "", "3", "3"]
        hw.hand_in("ann", marked, files={"why.png": "replaced"})
        hw.hand_in("di", tag, files={"my plot.png": "replaced"})
        hw.hand_in("ed", tag, files={"other.png": "replaced"})
        hw.grade()
        assert hw.column("why", "ann", "di", "ed") == ["", "", "3"]
        assert hw.flagged() == {"1004": "why", "ann": "why", "di": "why"}
        assert "had 5 / 5" in answer_page(address, "ann", "why").text()


def test_two_markers_and_two_tabs_get_different_answers(results):
    with marking(results) as first, marking(results) as second:
        tabs = [load(first), load(second), load(second)]
        seen = [tab.text("#answer") for tab in tabs]
        tabs = [tab.submit("why", points=1) for tab in tabs]
        seen += [tab.text("#answer") for tab in tabs]
        assert len(set(seen) - {""}) == 6
        assert [DONE in tab.submit("why", points=2).text() for tab in tabs] == [False, False, True]
    grades = read_grades(results)
    marks = [grades[student]["why"] for student in ("1004", "s0", "s1", "s2", "s3", "s4")]
    assert sorted(marks) == ["1", "1", "1", "2", "2", "2"]


def test_no_mark_or_override_is_replaced_or_removed_unseen(hw):
    with marking(hw.results) as first, marking(hw.results) as second:
        for question, text, opened in [
            ("why", "comment", lambda address: answer_page(address, "1003", "why")),
            ("halve", "reason", lambda address: student_page(address, "1003")),
            ("double", "reason", lambda address: student_page(address, "1003")),
        ]:
            stale, theirs = opened(first), opened(second)
            for _ in range(2):
                assert theirs.submit(question, points=1, **{text: "Theirs."}).status == 200
            assert stale.submit(question, clear="").status == 409
            invalid = stale.submit(question, points="1e0", **{text: "Mine."})
            assert invalid.status == 400
            refused = invalid.submit(question, points=2)
            assert refused.status == 409
            assert "gave 1 points. Theirs." in refused.text("[role=alert]")
            assert hw.column(question, "1003") == ["1"]
            assert refused.submit(question).status == 200
            assert hw.column(question, "1003") == ["2"]
    assert (hw.results / "marks.json").read_text().count("Mine.") == 3


def test_marking_goes_on_during_a_regrade_and_after_it_is_killed(hw):
    with marking(hw.results) as address:
        answer, scores = answer_page(address, "1004", "why"), student_page(address, "1008")
        replaced = answer_page(address, "1001", "why")
        hw.hand_in("0slow", double="...\nimport time; time.sleep(60)")
        again = (hw.path / "download" / "sampleone_1001_5001_hw.ipynb").read_text()
        (hw.path / "again").mkdir()
        (hw.path / "again" / "sampleone_1001_5009_hw.ipynb").write_text(
            again.replace("Because", "Since")
        )
        command = [*COMMAND, "grade", "hw", "late", "again", "--jobs", "1", "--timeout", "90"]
        with subprocess.Popen(command, cwd=hw.path) as regrade:
            try:
                while "still to be graded" not in load(at(address, "/questions")).text():
                    assert regrade.poll() is None
                    time.sleep(0.1)
                assert answer.submit("why", points=3).status == 200
                assert replaced.submit("why", points=0.5).status == 200
                saved = scores.submit("double", points=1, reason="Copied.")
                assert "The override is saved" in saved.text()
            finally:
                regrade.kill()
        give_mark(address, "1003", "why", 4.5)
        overview = load(at(address, "/questions")).text()
        assert DONE not in overview and "4 of 4 distinct answers marked" in overview
    hw.hand_in("0slow")
    hw.grade()
    assert hw.column("why", "1001", "1003", "1004") == ["", "4.5", "3"]
    assert hw.column("double", "1008") == ["1"]
    assert hw.flagged() == {"1001": "why"}
    with marking(hw.results) as address:
        assert "had 0.5 / 5" in load(address).text()


def test_work_on_every_earlier_release_is_read_rightly_and_keeps_its_marks(hw):
    first, notebook = hw.release(), json.loads(hw.source.read_text())
    code, why, table = notebook["cells"][:-12], notebook["cells"][-12:-6], notebook["cells"][-6:]

    def rebuild(prompt, *questions):
        why[1]["source"] = prompt
        cells = code + [cell for question in questions for cell in question]
        hw.source.write_text(json.dumps(notebook | {"cells": cells}))
        hw.build_in_a_fresh_clone()
        return hw.release()

    def marks():
        rows = read_grades(hw.results).items()
        return {id: (row["why"], row["table"]) for id, row in rows if id[0] in "1s"}

    before, when, gone = marks(), written("when", "When?"), written("gone", "Who?")
    second = rebuild("Give the law behind this.", why, when, gone, table)
    rebuild(
        "Justify it.",
        table,
        written("when", "At what time?"),
        written("new", "How?"),
        why,
    )
    hw.hand_in("ann", "Ann on why.", release=first)
    hw.hand_in("bo", "Bo on why.", "Bo on when.", "Bo on gone.", release=second)
    hw.hand_in("cy", "Cy on when.", "Cy on new.", "Cy on why.")
    hw.hand_in("di", release=first)
    hw.hand_in("ed", "", "Ed on when.", release=second)
    hw.grade()
    assert marks() == before
    assert hw.column("why", "di") == ["0"]
    assert hw.flagged() == {"1004": "why"}
    with marking(hw.results) as address:

        def answers(question):
            return {each.text("#answer") for each in list_answers(address, question)}

        assert answers("when") == {
            "No answer was written.",
            "Bo on when.",
            "Cy on when.",
            "Ed on when.",
        }
        assert answers("new") == {"No answer was written.", "Cy on new."}
        assert {"Ann on why.", "Bo on why.", "Cy on why."} < answers("why")
        assert not [text for text in answers("why") | answers("table") if "evrey" in text]
        assert "did not have this question" in answer_page(address, "ann", "when").text()


def test_each_change_under_a_mark_is_flagged_until_it_is_confirmed(hw):
    hw.hand_in("ann", "A shared answer.", double="return 100 // x if x > 2 else 4")
    hw.grade()
    with marking(hw.results) as address:
        give_mark(address, "1004", "why", 2)
        give_mark(address, "ann", "why", 4.5, "Well put.")
        override(address, "ann", "double", 3)
        for student in ("bo", "cy", "di"):
            hw.hand_in(student, "A shared answer.")
        hw.grade()
        override(address, "bo", "double", 1)
        assert (hw.column("why", "bo", "cy", "di"), hw.flagged()) == (["4.5"] * 3, {})

        stale = answer_page(address, "sample_seven", "why")
        hw.hand_in("bo")
        hw.hand_in("cy", "Another answer.")
        hw.edit("same_as_solution(double, 50)", "same_as_solution(double, 2.0)")
        hw.edit("evrey", "every")
        autograder("build", cwd=hw.path)
        hw.grade()
        shown = stale.submit("why")
        flagged = hw.flagged()
        assert [flagged.pop(each) for each in ("ann", "bo", "cy")] == [
            "double",
            "double why",
            "why",
        ]
        assert (flagged, hw.column("why", "ann", "bo", "cy", "di")) == ({}, ["4.5", "0", "", "4.5"])
        options = "--gradebook", "gradebook.csv", "--column", "HW", "--out", "upload.csv"
        autograder("export", hw.results, *options, cwd=hw.path, status=1)

        for typed in ({}, {"points": 1}):
            assert "had 4.5 / 5. Well put." in shown.text(".answer")
            shown = shown.submit("why", **typed)
        assert DONE not in shown.text()
        ann, bo = map(shown.follow, shown.html.select("#overrides a"))
        assert "moved from 2 to 4 under this override of 3" in ann.text()
        ann.submit("double")
        bo.submit("double", clear="")
        assert DONE in load(address).text()
    assert (hw.column("double", "ann", "bo"), hw.flagged()) == (["3", "0"], {})
    autograder("attempts", hw.results, "bo", "--use", 1)
    assert (hw.column("why", "bo"), hw.column("double", "bo"), hw.flagged()) == (["4.5"], ["1"], {})


def test_the_first_regrade_of_released_results_flags_what_it_changes(hw):
    (hw.path / "download" / "sampleeight_1008_5018_hw-1.ipynb").write_text(hw.release())
    (hw.path / "download" / "sampleeight_1008_5008_hw.ipynb").unlink()
    hw.edit("same_as_solution(halve, 3)", "same_as_solution(halve, 4)")
    autograder("build", cwd=hw.path)
    hw.grade("download")
    assert hw.flagged() == {"1003": "halve", "1004": "why", "1008": "why"}
    assert hw.column("halve", "1003") == ["1.5"]


def test_what_was_typed_outlasts_other_pages_other_forms_and_a_restart(results, page):
    comment, reason = page.locator("#comment"), page.get_by_label("Reason")
    with marking(results) as address:
        page.goto(address)
        answer = page.inner_text("#answer")
        comment.fill("A long comment.")
        page.keyboard.press("Escape")
        press(page, "w")
        expect(page.locator(".draft")).to_contain_text("why: A long comment.")
        reason.nth(0).fill("Half typed")
        reason.nth(1).fill("Kind.")
        page.get_by_placeholder("Points").nth(1).fill("1")
        press(page, "Enter")
        expect(reason.nth(0)).to_have_value("Half typed")
        expect(page.locator("form .draft")).to_have_count(1)
        page.locator("form .draft button").click()
        expect(reason.nth(0)).to_have_value("")
        page.go_back()
        page.go_back()
        expect(comment).to_have_value("A long comment.")
    page.keyboard.type("3")

    with marking(results) as address:
        press(page, "Enter")
        expect(page.locator("pre")).to_have_text("3 A long comment.")
        assert load(address).submit("why", points=1, comment="Theirs.").status == 200
        page.goto(address)
        page.locator(".draft a").click()
        expect(page.locator("#answer")).to_have_text(answer)
        expect(page.locator("#points")).to_be_focused()
        press(page, "Enter")
        expect(page.get_by_role("alert")).to_contain_text("Theirs.")
        press(page, "Enter")
        expect(page.locator(".draft")).to_have_count(0)
    marks = json.loads((results / "marks.json").read_text())["answers"]["why"].values()
    assert [each["points"] for each in marks if each["comment"] == "A long comment."] == [3]


def test_kept_comments_each_take_their_points_off(results, page):
    with marking(results) as address:
        page.goto(address)
        answer = page.inner_text("#answer")
        page.get_by_role("link", name="Questions").click()
        page.get_by_role("link", name="Mark", exact=True).click()
        expect(page.locator("#answer")).to_have_text(answer)
        page.keyboard.type("aba")
        expect(page.locator("#points")).to_have_value("0.5")


def test_the_token_reaches_the_browser_in_a_private_file(results, tmp_path, page):
    opener, opened = tmp_path / "browser", tmp_path / "opened"
    opener.write_text(f'#!/bin/sh\necho "$@" > {opened}.tmp\nmv {opened}.tmp {opened}\n')
    opener.chmod(0o700)
    environment = os.environ | {"BROWSER": str(opener), "TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        [*COMMAND, "mark", results], stdout=subprocess.PIPE, text=True, env=environment
    ) as server:
        try:
            token = server.stdout.readline().strip().partition("token=")[2]
            while not opened.exists():
                assert server.poll() is None
                time.sleep(0.05)
            argument = opened.read_text().strip()
            assert token not in argument
            assert stat.S_IMODE(Path(url2pathname(urlsplit(argument).path)).stat().st_mode) == 0o600
            page.goto(argument)
            expect(page.locator("#answer")).to_be_visible()
        finally:
            server.kill()
