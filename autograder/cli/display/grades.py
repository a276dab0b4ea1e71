"""What `grade` and `attempts` print when they are done."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from textwrap import indent

from rich import box
from rich.table import Table

from autograder.cli.display.terminal import console, printable
from autograder.gradebook.folder import Column
from autograder.gradebook.grades import GradeRow, format_points, is_full
from autograder.grading.attempt_choice import AttemptList
from autograder.grading.batch import ClassGrades
from autograder.grading.planner import ScoreChange
from autograder.model.explain import explain_problem, explain_question
from autograder.model.results import FailureKind, Status

MAX_TABLE_STUDENTS = 20
MAX_TABLE_QUESTIONS = 6


def show_grades(grades: ClassGrades) -> None:
    columns = grades.folder.run().columns
    own = [row for row in grades.rows if [row.result.student.id] == grades.found]
    if own:
        _show_feedback(own[0], columns)
    else:
        _show_class(grades.rows, columns)
    _show_moves(grades.moved)
    _show_list("Notes", grades.notes)
    counts = Counter(row.result.status for row in grades.rows)
    tally = ", ".join(f"{counts[status]} {status}" for status in Status if counts[status])
    reused = len(set(grades.found).difference(grades.graded_now))
    work = f" ({len(grades.graded_now)} graded now, {reused} unchanged)" if reused else ""
    _say(f"\n{tally}{work}. Wrote {grades.folder.grades_path}", "bold")
    if grades.has_grader_errors:
        _say("A grader error is not the student's fault, and is tried again on the next run.")
    marking = f", or `autograder mark {grades.folder.path}` for the written answers"
    unmarked = any(row.unmarked for row in grades.rows)
    _say(f"Next: `autograder report {grades.folder.path}`{marking * unmarked}.")


def show_attempts(listed: AttemptList) -> None:
    for history in listed.histories:
        counted = history.counted()
        _say(history.student.label + ("" if counted else ": no attempt counts"), "bold")
        for number, attempt in enumerate(history.attempts, 1):
            facts = {
                "counts": attempt is counted,
                "set aside": attempt.set_aside,
                f"was {attempt.former_id}'s": attempt.former_id,
                "late": attempt.late,
                "no notebook": not attempt.has_work,
                f"handed in {attempt.submitted_at}": attempt.submitted_at,
                f"first seen {attempt.seen_at[:16].replace('T', ' ')} UTC": attempt.seen_at,
            }
            said = ", ".join(fact for fact, holds in facts.items() if holds)
            _say(f"  {number}. {attempt.label}: {said}", "green" if attempt is counted else "")
    _show_moves(listed.moved)
    for result in listed.ungraded:
        _say(f"{result.student.id}: {result.status}. {result.reason}", "red")


def _show_moves(moves: Sequence[ScoreChange]) -> None:
    lines = [f"{m.student.label}: {_points(m.before)} -> {_points(m.after)}" for m in moves]
    _show_list("Autograded points that moved", lines)


def _say(text: str, style: str = "") -> None:
    console.print(printable(text), style=style)


def _points(points: float | None) -> str:
    return format_points(points, 2) or "-"


def _show_list(title: str, lines: Sequence[str]) -> None:
    if lines:
        _say(f"\n{title}", "bold")
        _say(indent("\n".join(lines), "  "))


def _show_feedback(row: GradeRow, columns: Sequence[Column]) -> None:
    result = row.result
    if result.status is not Status.GRADED:
        _say(f"{result.student.id}: {result.status}. {result.reason}", "red")
        return
    _say(f"{result.student.id}: {_points(row.total)} / {_points(row.possible)}\n", "bold")
    explained = {each.name: explain_question(each) for each in result.grading.questions}
    for column in columns:
        score = row.scores[column.name]
        if score is None:
            _say(f"{column.name}: written, {_points(column.points)} points still to be marked")
            continue
        why = explained.get(column.name, "")
        style = "red" if why else "green"
        _say(f"{column.name}: {_points(score)} / {_points(column.points)}", style)
        if why:
            _say(indent(why, "  "))
    _show_list("Cells that failed", [explain_problem(each) for each in result.grading.problems])


def _show_class(rows: Sequence[GradeRow], columns: Sequence[Column]) -> None:
    graded = [row for row in rows if row.result.status is Status.GRADED]
    autograded = [column for column in columns if not column.written]
    if len(rows) <= MAX_TABLE_STUDENTS:
        shown = [column.name for column in autograded] * (len(autograded) <= MAX_TABLE_QUESTIONS)
        table = _table("student", *shown, "total")
        for row in rows:
            total = f"{_points(row.total)} / {_points(row.possible)}"
            table.add_row(
                printable(row.result.student.id),
                *(_points(row.scores[name]) for name in shown),
                row.result.status if row.total is None else total,
            )
        console.print("", table)
    if graded:
        table = _table("question", "points", "mean", "full marks", "commonest mistake")
        for column in autograded:
            scores = [row.scores[column.name] or 0 for row in graded]
            mistakes = Counter(
                question.mistake
                for row in graded
                for question in row.result.grading.questions
                if question.name == column.name and question.mistake
            )
            table.add_row(
                column.name,
                _points(column.points),
                _points(fmean(scores)),
                f"{sum(is_full(score, column.points) for score in scores)} of {len(scores)}",
                "".join(f"{name} ({count})" for name, count in mistakes.most_common(1)),
            )
        console.print("", table)
    _show_list("Needs attention", [line for row in rows for line in _attention(row)])


def _table(first: str, *others: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column(first, overflow="fold")
    for title in others:
        table.add_column(title, justify="right", overflow="fold")
    return table


def _attention(row: GradeRow) -> list[str]:
    result = row.result
    lines = [f"{result.status}. {result.reason}"] * (result.status is not Status.GRADED)
    lines += [
        explain_problem(problem)
        for problem in result.grading.problems
        if problem.trouble is not FailureKind.ERROR
    ]
    for question in result.grading.questions:
        lines += [f"{question.name}: {case.message}" for case in question.cases if case.trouble][:1]
    lines += [f"{name} has changed since it was marked." for name in row.changed]
    return [f"{result.student.label}: {line}" for line in lines]
