"""The marking pages and what their forms do."""

from typing import Any

from flask import Flask, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from autograder.classroom.folder import Column
from autograder.classroom.grades import GradeRow
from autograder.classroom.mark_status import MarkFinder
from autograder.classroom.markdown import render_markdown
from autograder.classroom.marks import Mark, Override, SavedComment, read_history
from autograder.classroom.written import UNTOUCHED, find_answers
from autograder.errors import AutograderError, UsageError
from autograder.pages.desk import Desk, Pile, Stack, alias, parse_points
from autograder.pages.markup import render_prompt
from autograder.pages.outputs import Outputs, Runner
from autograder.pages.templating import render
from autograder.results import Status

GONE = "This work was regraded and has changed, so nothing was saved for it."


class Marking:
    def __init__(self, desk: Desk, runner: Runner) -> None:
        self.desk, self.runner = desk, runner

    def attach(self, app: Flask) -> None:
        answer, student = "/questions/<int:number>/<digest>", "/students/<key>"
        app.get("/")(self.home)
        app.get("/questions")(self.overview)
        app.get("/questions/<int:number>")(self.question)
        app.get(answer)(self.answer)
        app.post(answer)(self.save_mark)
        app.get("/students")(self.students)
        app.get(student)(self.student)
        app.post(student)(self.save_override)
        app.before_request(self.desk.refresh)
        app.url_defaults(_keep_names)
        for kind in (HTTPException, AutograderError, OSError):
            app.register_error_handler(kind, _explain)

    def run_ahead(self) -> None:
        """Draw the plots of answers that hold code, in marking order, before they are asked for."""
        release = self.desk.bundle.manifest.release
        results = [
            pile.rows[0].result
            for stack in self.desk.stacks
            if any(c.kind == "code" for c in release[stack.question.start : stack.question.stop])
            for pile in stack.piles
            if not pile.mark and pile.digest != UNTOUCHED
        ]
        self.runner.prepare(self.desk.bundle, results)

    def home(self) -> ResponseReturnValue:
        """Where marking left off."""
        for number, stack in enumerate(self.desk.stacks, 1):
            if pile := stack.next_unmarked():
                return _go("answer", number=number, digest=pile.digest)
        return _go("overview")

    def overview(self) -> bytes:
        return self._page("overview.html")

    def question(self, number: int) -> ResponseReturnValue:
        stack = self._stack(number)
        if not stack.piles:
            return _go("overview")
        pile = stack.next_unmarked() or stack.piles[0]
        return _go("answer", number=number, digest=pile.digest)

    def answer(self, number: int, digest: str, problem: str = "") -> bytes:
        stack, place, pile = self._pile(number, digest)
        question, result, bundle = stack.question, pile.rows[0].result, self.desk.bundle
        submission = self.desk.folder.submission(result.student.id)
        answer = find_answers(bundle.manifest, submission)[question.name]
        has_code = any(cell.kind == "code" for cell in answer.cells.values())
        lapsed = [row.result for row in pile.rows if question.name in row.changed]
        return self._page(
            "answer.html",
            number=number,
            stack=stack,
            place=place,
            pile=pile,
            prompt=render_prompt(question, bundle),
            model_answer=render_markdown(question.model_answer, bundle.support_files),
            answer=answer,
            files=submission.files,
            outputs=self.runner.outputs(bundle, result) if has_code else Outputs(),
            earlier=MarkFinder(self.desk.marks, read_history(self.desk.folder))
            .mark(Column(question.name, question.points), lapsed[0])
            .earlier
            if lapsed
            else None,
            saved=self.desk.marks.comments.get(question.name, []),
            problem=problem,
        )

    def save_mark(self, number: int, digest: str) -> ResponseReturnValue:
        stack, place, pile = self._pile(number, digest)
        name, most, form = stack.question.name, stack.question.points, request.form
        comment = form.get("comment", "").replace("\r\n", "\n").strip()
        if "forget" in form:
            with self.desk.editing() as marks:
                kept = marks.comments.get(name, [])
                forgotten = form["forget"].split()
                marks.comments[name] = [each for each in kept if each.text.split() != forgotten]
            return self.answer(number, digest)
        if "clear" in form:
            with self.desk.editing() as marks:
                marks.answers.get(name, {}).pop(digest, None)
            return _go("answer", number=number, digest=digest)
        try:
            points = parse_points(form.get("points", ""), most)
        except UsageError as error:
            return self.answer(number, digest, str(error)), 400
        with self.desk.editing() as marks:
            marks.give(name, digest, Mark(points, comment, pile.students, most))
            if comment and "reuse" in form:
                saved = {each.text: each for each in marks.comments.get(name, [])}
                saved[comment] = SavedComment(comment, points)
                marks.comments[name] = list(saved.values())
        if following := self._stack(number).next_unmarked(place):
            return _go("answer", number=number, digest=following.digest)
        return _go("overview")

    def students(self) -> bytes:
        rows = self.desk.rows if _names_shown() else sorted(self.desk.rows, key=alias)
        return self._page("students.html", rows=rows)

    def student(self, key: str, problem: str = "") -> bytes:
        row = self._row(key)
        return self._page(
            "student.html",
            row=row,
            submission=self.desk.folder.submission(row.result.student.id),
            outputs=self.runner.outputs(self.desk.bundle, row.result),
            overrides=self.desk.marks.overrides.get(row.result.student.id, {}),
            problem=problem,
        )

    def save_override(self, key: str) -> ResponseReturnValue:
        result, form = self._row(key).result, request.form
        question = next((q for q in result.grading.questions if q.name == form["question"]), None)
        column = next((c for c in self.desk.run.columns if c.name == form["question"]), None)
        if not question or not column or form["submission"] != result.submission_digest:
            abort(409, GONE)
        if "clear" in form:
            with self.desk.editing() as marks:
                marks.set_override(result.student.id, column.name, result.submission_digest, None)
            return _go("student", key=key)
        try:
            points = parse_points(form["points"], column.points)
            if not (reason := form["reason"].strip()):
                raise UsageError("Give a reason. The student will see it.")
        except UsageError as error:
            return self.student(key, str(error)), 400
        override = Override(points, reason, result.submission_digest, column.points, question.score)
        with self.desk.editing() as marks:
            marks.set_override(result.student.id, column.name, result.submission_digest, override)
        return _go("student", key=key)

    def _stack(self, number: int) -> Stack:
        if not 1 <= number <= len(self.desk.stacks):
            abort(404, "There is no such question.")
        return self.desk.stacks[number - 1]

    def _pile(self, number: int, digest: str) -> tuple[Stack, int, Pile]:
        stack = self._stack(number)
        for place, pile in enumerate(stack.piles):
            if pile.digest == digest:
                return stack, place, pile
        abort(404, GONE)

    def _row(self, key: str) -> GradeRow:
        for row in self.desk.rows:
            if row.result.status == Status.GRADED and alias(row) == key:
                return row
        abort(404, "There is no such graded submission.")

    def _page(self, template: str, **values: object) -> bytes:
        return render(
            template,
            desk=self.desk,
            run=self.desk.run,
            request=request,
            url=url_for,
            alias=alias,
            names=_names_shown(),
            **values,
        )


def _names_shown() -> bool:
    return request.args.get("names") == "shown"


def _keep_names(endpoint: str, values: dict[str, object]) -> None:
    if _names_shown():
        values.setdefault("names", "shown")


def _go(endpoint: str, **values: Any) -> ResponseReturnValue:
    return redirect(url_for(endpoint, **values), 303)


def _explain(error: Exception) -> ResponseReturnValue:
    message, code = str(error), 500
    if isinstance(error, HTTPException):
        message, code = str(error.description), error.code or code
    # A link would give the token to whoever was refused.
    home = None if code == 403 else url_for("home")
    return render("problem.html", message=message, home=home), code
