"""What `grade` and `attempts` print when they are done."""

from collections import Counter
from textwrap import indent

from rich import box
from rich.table import Table

from autograder.cli.display.terminal import console, say, show_list
from autograder.gradebook.attention import needs_attention
from autograder.gradebook.folder import Column
from autograder.gradebook.grades import GradeRow, format_points
from autograder.gradebook.holds import by_cause, held_scores, how_to_settle
from autograder.gradebook.summary import QuestionSummary
from autograder.grading.attempt_choice import AttemptList
from autograder.grading.batch import ClassGrades
from autograder.grading.planner import ScoreChange
from autograder.model.explain import explain_hold, explain_problem, explain_question
from autograder.model.messages import printable
from autograder.model.results import Status

MAX_TABLE_STUDENTS = 20
MAX_TABLE_QUESTIONS = 6


def show_grades(grades: ClassGrades) -> None:
    columns = grades.folder.run().columns
    own = [row for row in grades.rows if [row.result.student.id] == grades.found]
    if own:
        _show_feedback(own[0], columns)
    else:
        _show_class(grades.rows, columns)
    _show_changes(grades.moved)
    show_list("Notes", grades.notes)
    counts = Counter(row.result.status for row in grades.rows)
    tally = ", ".join(f"{counts[status]} {status}" for status in Status if counts[status])
    reused = len(grades.rows) - counts[Status.MISSING] - len(grades.graded_now)
    work = f" ({len(grades.graded_now)} graded now, {reused} unchanged)" if reused else ""
    say(f"\n{tally}{work}. Wrote {grades.folder.grades_path}", "bold")
    if grades.has_grader_errors:
        say("A grader error is not the student's fault, and is tried again on the next run.")
    if held := sum(bool(row.holds) for row in grades.rows):
        say(f"{held} held for review. {how_to_settle(grades.folder.path)}", "yellow")
    next_step = f"`autograder report {grades.folder.path}`"
    if any(row.unmarked for row in grades.rows):
        next_step += f", or `autograder mark {grades.folder.path}` for the written answers"
    say(f"Next: {next_step}.")


def show_attempts(listed: AttemptList) -> None:
    for history in listed.histories:
        counted = history.counted()
        say(history.student.label + ("" if counted else ": no attempt counts"), "bold")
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
            say(f"  {number}. {attempt.label}: {said}", "green" if attempt is counted else "")
    _show_changes(listed.moved)
    for result in listed.ungraded:
        say(f"{result.student.id}: {result.status}. {result.reason}", "red")


def _show_changes(changes: list[ScoreChange]) -> None:
    lines = [f"{c.student.label}: {_points(c.before)} -> {_points(c.after)}" for c in changes]
    show_list("Autograded points that moved", lines)


def _points(points: float | None) -> str:
    return format_points(points, 2) or "-"


def _show_feedback(row: GradeRow, columns: tuple[Column, ...]) -> None:
    result = row.result
    if result.status is not Status.GRADED:
        say(f"{result.student.id}: {result.status}. {result.reason}", "red")
        return
    say(f"{result.student.id}: {_points(row.total)} / {_points(row.possible)}\n", "bold")
    explained = {each.name: explain_question(each) for each in result.grading.questions}
    for column in columns:
        score = row.scores[column.name]
        if score is None:
            say(f"{column.name}: written, {_points(column.points)} points still to be marked")
            continue
        why = explained.get(column.name, "")
        style = "red" if why else "green"
        say(f"{column.name}: {_points(score)} / {_points(column.points)}", style)
        if why:
            say(indent(why, "  "))
    show_list("Cells that failed", [explain_problem(each) for each in result.grading.problems])
    show_list("Held for review", [explain_hold(hold) for hold in row.holds])


def _show_class(rows: list[GradeRow], columns: tuple[Column, ...]) -> None:
    autograded = [column for column in columns if not column.written]
    if len(rows) <= MAX_TABLE_STUDENTS:
        shown = [each.name for each in autograded] if len(autograded) <= MAX_TABLE_QUESTIONS else []
        table = _table("student", *shown, "total")
        for row in rows:
            total = f"{'held: ' if row.holds else ''}{_points(row.total)} / {_points(row.possible)}"
            table.add_row(
                printable(row.result.student.id),
                *(_points(row.scores[name]) for name in shown),
                row.result.status if row.total is None else total,
            )
        console.print("", table)
    if any(row.result.status is Status.GRADED for row in rows):
        table = _table("question", "points", "mean", "full marks", "commonest mistake")
        for column in autograded:
            summary = QuestionSummary(column, rows)
            mistakes = Counter(each.mistake for each in summary.results if each.mistake)
            table.add_row(
                column.name,
                _points(column.points),
                _points(summary.mean),
                f"{summary.full_marks} of {len(summary.scores)}",
                "".join(f"{name} ({count})" for name, count in mistakes.most_common(1)),
            )
        console.print("", table)
    lines = [f"{c.row.result.student.label}: {c.label}. {c.detail}" for c in needs_attention(rows)]
    show_list("Needs attention", [line.replace("\n", "\n  ") for line in lines])
    show_list("Held for review", [str(group) for group in by_cause(held_scores(rows))])


def _table(first: str, *others: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column(first, overflow="fold")
    for title in others:
        table.add_column(title, justify="right", overflow="fold")
    return table
