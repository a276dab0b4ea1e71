"""From results and marks to grades.csv."""

import csv
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from support import read_grades

from autograder.errors import AutograderError
from autograder.gradebook.attention import needs_attention
from autograder.gradebook.folder import Column, ResultsFolder, Run
from autograder.gradebook.grades import grade_rows, write_grades
from autograder.gradebook.marks import (
    Mark,
    Override,
    copy_marks,
    editing_marks,
    read_marks,
)
from autograder.model.bundle import Bundle
from autograder.model.results import (
    CaseResult,
    FailureKind,
    Grading,
    QuestionResult,
    Result,
    Status,
    Student,
)

COLUMNS = (Column("q1", 1), Column("q2", 3), Column("why", 5, written=True))


def result(student="a", answer="one", work="first", **scores):
    scores = scores or {"q1": 0.1, "q2": 0.2}
    return Result(
        student=Student(student),
        status=Status.GRADED,
        grading=Grading(tuple(QuestionResult(name, n, 0, ()) for name, n in scores.items())),
        answers={"why": answer},
        submission_digest=work,
    )


def folder_for(path, columns=COLUMNS, **settings):
    folder = ResultsFolder(path)
    folder.save_run(Run(assignment="hw", columns=columns, **settings), Bundle({"tests/q.py": b""}))
    return folder


@pytest.fixture
def marked(tmp_path):
    folder = folder_for(tmp_path)
    with editing_marks(folder) as marks:
        marks.give("why", "one", Mark(4, "Good.", {"a": "first"}, out_of=5))
    return folder


def test_only_graded_rows_hold_numbers_and_unmarked_cells_are_empty(marked):
    missing = Result(student=Student("c"), status=Status.MISSING, reason="Nothing.")
    write_grades(marked, [missing, result("b", answer="two"), result("a")])
    assert marked.grades_path.read_text().splitlines() == [
        "student,status,q1,q2,why,total,possible,name,late,submitted_at,unmarked,reason,review",
        "a,graded,0.1,0.2,4,4.3,9,,,,,,",
        "b,graded,0.1,0.2,,0.3,9,,,,why,,",
        "c,missing,,,,,,,,,,Nothing.,",
    ]


@pytest.mark.parametrize(
    ("now", "points", "changed"),
    [
        (result(work="resubmitted"), 4, ()),
        (result("latecomer", work="other"), 4, ()),
        (result(answer="shifted by a reworded release"), 4, ()),
        (result(answer="two", work="resubmitted"), None, ("why",)),
    ],
)
def test_a_mark_follows_the_answer(marked, now, points, changed):
    [row] = grade_rows(marked, [now])
    assert (row.scores["why"], row.changed) == (points, changed)


def test_a_changed_answer_stays_flagged_when_the_old_one_is_marked_again(marked):
    with editing_marks(marked) as marks:
        marks.give("why", "one", Mark(3, "", {"b": "other"}))
    [row] = grade_rows(marked, [result(answer="two", work="resubmitted")])
    assert row.changed == row.unmarked == ("why",)


def test_a_mark_lapses_when_the_questions_points_change(marked):
    folder = folder_for(marked.path, (*COLUMNS[:2], Column("why", 2, written=True)))
    [row] = grade_rows(folder, [result()])
    assert (row.total, row.changed) == (0.3, ("why",))


def test_an_override_lasts_until_the_submission_changes(marked):
    with editing_marks(marked) as marks:
        marks.overrides["a"] = {"q2": Override(2, "A typo.", "first", out_of=3)}
    assert grade_rows(marked, [result()])[0].total == 6.1
    [row] = grade_rows(marked, [result(work="resubmitted", q1=1, q2=3)])
    assert (row.total, row.changed) == (8, ("q2",))


def score_and_flag(folder, now, question="why"):
    [row] = write_grades(folder, [now])
    return row.scores[question], question in row.changed


def test_returning_to_an_attempt_brings_back_its_mark_and_override(marked):
    first, second = result(), result(answer="two", work="second")
    with editing_marks(marked) as marks:
        marks.set_override("a", "q2", "first", Override(2, "A typo.", "first", 3, 0.2))
        marks.set_override("a", "q1", "first", Override(1, "A typo.", "first", 1, 0.1))
    assert write_grades(marked, [second])[0].changed == ("q1", "q2", "why")
    with editing_marks(marked) as marks:
        marks.give("why", "two", Mark(1, "", {"a": "second"}))
        marks.set_override("a", "q2", "second", Override(3, "Right.", "second", 3, 0.2))
        marks.set_override("a", "q1", "second", None)
    for now, scores in [(second, [0.1, 3, 1]), (first, [1, 2, 4])] * 2:
        [row] = write_grades(marked, [now])
        assert (list(row.scores.values()), row.changed) == (scores, ())


def test_a_new_attempt_that_goes_back_to_a_marked_answer_is_flagged(marked):
    with editing_marks(marked) as marks:
        marks.give("why", "two", Mark(5, "", {"a": "second"}))
    assert score_and_flag(marked, result(answer="two", work="second")) == (5, False)
    assert score_and_flag(marked, result(work="third")) == (4, True)
    assert read_grades(marked.path)["a"]["review"] == "Changed since marking: why"


def test_an_override_that_names_no_score_is_flagged_when_the_score_moves(marked):
    with editing_marks(marked) as marks:
        marks.overrides["a"] = {"q2": Override(2, "A typo.", "first", out_of=3)}
    assert score_and_flag(marked, result(), "q2") == (2, False)
    assert score_and_flag(marked, result(q2=3), "q2") == (2, True)


def test_a_version_1_mark_that_covered_two_pictures_counts_and_is_flagged(marked):
    write_grades(marked, [result(), result("b", work="other")])
    regraded = [
        replace(result(id, f"picture {id}", work), answers_version=2)
        for id, work in [("a", "first"), ("b", "other")]
    ]

    def scores_and_flags():
        return [(row.scores["why"], row.changed) for row in write_grades(marked, regraded)]

    assert scores_and_flags() == [(4, ("why",))] * 2
    with editing_marks(marked) as marks:
        marks.give("why", "picture a", Mark(5, "", {"a": "first"}, 5, answers_version=2))
    assert scores_and_flags() == scores_and_flags() == [(5, ()), (4, ("why",))]


def test_two_ids_become_one_student_with_the_marks_of_both(marked):
    with editing_marks(marked) as marks:
        marks.give("why", "two", Mark(1, "", {"b": "second"}))
        marks.set_override("a", "q2", "first", Override(2, "A typo.", "first"))
        marks.set_override("b", "q2", "second", Override(3, "Right.", "second"))
    for _ in range(2):
        copy_marks(marked, "a", "b")
        for now, total in [(result("b", "two", "second"), 4.1), (result("b"), 6.1)]:
            [row] = write_grades(marked, [now])
            assert (row.total, row.changed) == (total, ())
    # The two may be parted again.
    assert write_grades(marked, [result("a")])[0].total == 6.1


def test_what_needs_attention(marked):
    kinds = FailureKind.ERROR, FailureKind.TIMEOUT, FailureKind.TIMEOUT
    cases = tuple(CaseResult("t", False, 1, False, f"Case {n}.", k) for n, k in enumerate(kinds))
    stopped = replace(result("b"), grading=Grading((QuestionResult("q1", 0, 1, cases, False),)))
    missing = Result(student=Student("0"), status=Status.MISSING, reason="Nothing.")
    rows = grade_rows(marked, [missing, result("a", "two", "second"), stopped, result("c")])
    assert [(c.row.result.student.id, c.label, c.detail) for c in needs_attention(rows)] == [
        ("a", "changed since marking", "Mark why again."),
        ("b", "nothing attempted", "This may be the wrong file."),
        ("b", "timed out", "q1: Case 1."),
        ("0", "missing", "Nothing."),
    ]


@pytest.mark.parametrize(
    ("settings", "total", "possible"),
    [
        ({"points_possible": 10}, 7.5 + 4, 15),
        ({"score_threshold": 0.75}, 4 + 4, 9),
        ({"score_threshold": 0.8}, 0 + 4, 9),
        ({"score_threshold": 0.5, "points_possible": 2}, 2 + 4, 7),
    ],
)
def test_otters_scaling_applies_to_the_autograded_part(marked, settings, total, possible):
    [row] = grade_rows(folder_for(marked.path, **settings), [result(q1=1, q2=2)])
    assert (row.total, row.possible) == (total, possible)


def test_questions_named_like_fixed_columns(tmp_path):
    folder = folder_for(tmp_path, (Column("total", 2), Column("status", 2)))
    write_grades(folder, [result(total=1, status=2)])
    row = read_grades(tmp_path)["a"]
    assert (row["status"], row["total"], row["total (question)"]) == ("graded", "3", "1")


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@A1", "\t=1", "x;=1", "x\n=1", 'x;"=1'])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_text_becomes_a_formula(marked, text, delimiter):
    write_grades(marked, [replace(result(), student=Student(text, text), reason=text)])
    lines = marked.grades_path.read_text().splitlines()
    cells = [cell.strip(' "') for row in csv.reader(lines, delimiter=delimiter) for cell in row]
    assert len(lines) == 2
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]


def test_markers_at_work_together_lose_nothing(tmp_path):
    folder = folder_for(tmp_path)

    def give(number):
        with editing_marks(folder) as marks:
            marks.give("why", str(number), Mark(1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(give, range(20)))
    assert len(read_marks(folder).answers["why"]) == 20


@pytest.mark.parametrize("content", ['{"version": 1, "answers": {', json.dumps({"version": 99})])
def test_a_marks_file_that_cannot_be_read_is_left_alone(marked, content):
    marked.marks_path.write_text(content)
    with pytest.raises(AutograderError, match=r"marks\.json"), editing_marks(marked):
        pass
    assert marked.marks_path.read_text() == content
