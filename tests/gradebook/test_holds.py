"""When a held score is settled, and where it shows until then."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from support import read_grades

from autograder import api
from autograder.gradebook.folder import Column, ResultsFolder, Run
from autograder.gradebook.grades import grade_rows, write_grades
from autograder.gradebook.holds import by_cause, held_scores
from autograder.gradebook.marks import Override, copy_marks, editing_marks
from autograder.gradescope import outcome
from autograder.model.bundle import Bundle
from autograder.model.results import (
    CaseResult,
    Grading,
    Hold,
    QuestionResult,
    Result,
    Status,
    Student,
)


def lacks(module, questions=("q1", "q2")):
    cause = f"The notebook needs the module {module}, which is not installed here."
    return Hold(questions, cause, f"Install {module} and grade again.")


TORCH = lacks("torch")


def result(student="a", holds=(TORCH,), work="first", q3=1, out_of=2):
    scores = {"q1": 0, "q2": 0, "q3": q3}
    questions = tuple(QuestionResult(name, score, out_of, ()) for name, score in scores.items())
    grading = Grading(questions, holds=tuple(holds))
    return Result(
        student=Student(student), status=Status.GRADED, grading=grading, submission_digest=work
    )


@pytest.fixture
def folder(tmp_path):
    folder = ResultsFolder(tmp_path / "results")
    columns = tuple(Column(name, 2) for name in ("q1", "q2", "q3"))
    folder.save_run(Run(assignment="hw", columns=columns), Bundle({"tests/q.py": b""}))
    folder.save_result(result())
    return folder


def held(folder):
    return [row.result.student.id for row in grade_rows(folder) if row.holds]


def test_a_held_row_keeps_its_numbers_and_says_why(folder):
    folder.save_result(result("b", [Hold(("q1",), "Cell 1 reads x;=1+1\nhere.", "Add it.")]))
    write_grades(folder)
    a, b = read_grades(folder.path).values()
    assert (a["status"], a["q1"], a["total"], a["reason"]) == ("graded", "0", "1", "")
    assert a["review"] == f"Held on q1, q2: {TORCH.cause} Remedy: {TORCH.remedy}"
    assert b["review"] == "Held on q1: Cell 1 reads x;'=1+1 here. Remedy: Add it."


def test_many_students_with_one_cause_are_one_line(folder):
    for number in range(1, 7):
        folder.save_result(result(f"s{number}", [lacks("tqdm")]))
    assert [str(group) for group in by_cause(held_scores(grade_rows(folder)))] == [
        "s1, s2, s3, s4, and 2 more: The notebook needs the module tqdm, which is not installed "
        "here. Remedy: Install tqdm and grade again.",
        f"a: {TORCH.cause} Remedy: {TORCH.remedy}",
    ]


@pytest.mark.parametrize(
    "changed",
    [
        result(work="second"),
        result(q3=2),
        result(out_of=4),
        result(holds=[lacks("tqdm")]),
        result(holds=[TORCH, lacks("tqdm")]),
        result(holds=[lacks("torch", questions=("q1", "q2", "q3"))]),
    ],
)
def test_an_acceptance_covers_only_what_was_accepted(folder, changed):
    api.accept(folder.path, "a")
    assert read_grades(folder.path)["a"]["review"] == ""
    folder.save_result(changed)
    assert held(folder) == ["a"]
    folder.save_result(result())
    assert held(folder) == []


def test_accepting_by_cause_takes_whole_words_and_can_be_undone(folder):
    folder.save_result(result("b", [TORCH]))
    folder.save_result(result("c", [lacks("torchvision")]))
    folder.save_result(result("d", [TORCH, lacks("tqdm")]))
    [group] = api.accept(folder.path, cause="Torch")
    assert (len(group.rows), held(folder)) == (3, ["c", "d"])
    api.accept(folder.path, "b", undo=True)
    assert held(folder) == ["b", "c", "d"]
    api.accept(folder.path, cause=group.cause, undo=True)
    assert all(row["review"] for row in read_grades(folder.path).values())


@pytest.mark.parametrize(
    "chosen", [{}, {"student": "b"}, {"cause": " "}, {"cause": ".*"}, {"cause": "tor"}]
)
def test_an_unclear_choice_accepts_nothing_and_lists_the_holds(folder, chosen):
    with pytest.raises(api.UsageError, match=f"a: {TORCH.cause}"):
        api.accept(folder.path, **chosen)
    assert held(folder) == ["a"]


def test_overriding_every_held_question_settles_it_for_that_work(folder):
    for question, still_held in (("q1", ["a"]), ("q3", ["a"]), ("q2", [])):
        with editing_marks(folder) as marks:
            marks.set_override("a", question, "first", Override(2, "Right.", "first"))
        assert held(folder) == still_held
    folder.save_result(result(work="second"))
    assert held(folder) == ["a"]


def test_acceptances_at_the_same_time_are_all_kept(folder):
    students = [f"s{number}" for number in range(8)]
    for student in students:
        folder.save_result(result(student))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda student: api.accept(folder.path, student), students))
    assert [key for key, row in read_grades(folder.path).items() if row["review"]] == ["a"]


def test_an_acceptance_follows_work_to_another_id(folder):
    api.accept(folder.path, "a")
    folder.save_result(result("b"))
    assert held(folder) == ["b"]
    copy_marks(folder, "a", "b")
    assert held(folder) == []


def test_older_marks_are_kept_when_a_score_is_accepted(folder):
    override = {"points": 2, "reason": "Right.", "submission_digest": "first"}
    folder.marks_path.write_text(json.dumps({"version": 2, "overrides": {"a": {"q3": override}}}))
    api.accept(folder.path, "a")
    assert read_grades(folder.path)["a"]["total"] == "2"
    assert json.loads(folder.marks_path.read_bytes())["version"] == 3


def test_export_waits_for_a_held_score(folder, tmp_path):
    book, out = tmp_path / "book.csv", tmp_path / "upload.csv"
    book.write_text("Username,HW Points Grade <Numeric MaxPoints:6>,End-of-Line Indicator\n#a,,#\n")
    said = re.escape(f"a: {TORCH.cause} Remedy: {TORCH.remedy}")
    with pytest.raises(api.AutograderError, match=f"(?s){said}.*accept.*--allow-unmarked"):
        api.export(folder.path, book, "HW", out)
    assert not out.exists()
    regardless = api.export(folder.path, book, "HW", out, allow_unmarked=True)
    assert regardless.to_check == [f"a: held for review: {TORCH.cause}"]
    api.accept(folder.path, "a")
    done = api.export(folder.path, book, "HW", out)
    assert (done.filled, done.to_check) == (1, [])


@pytest.mark.parametrize(
    ("public_passes", "shown"), [(False, "visible"), (True, "after_published")]
)
def test_gradescope_gives_the_student_the_cause_and_staff_the_remedy(public_passes, shown):
    cases = CaseResult("one", False, 0, public_passes), CaseResult("two", True, 2, False)
    grading = Grading((QuestionResult("q1", 0, 2, cases),), holds=(TORCH,))
    student, staff, *others = outcome.graded(grading, {})["tests"]
    assert student["visibility"] == shown and student["output"].startswith(TORCH.cause)
    assert "submit again" in student["output"] and TORCH.remedy not in student["output"]
    assert staff["visibility"] == "hidden" and TORCH.remedy in staff["output"]
    assert others == outcome.graded(replace(grading, holds=()), {})["tests"]
