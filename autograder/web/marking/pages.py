"""The marking pages and what their forms do."""

from typing import Any, TypeVar

import msgspec
from flask import Flask, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from autograder.errors import AutograderError, UsageError
from autograder.gradebook.folder import ResultsFolder
from autograder.gradebook.grades import rows_of, write_grades
from autograder.gradebook.holds import by_cause, held_scores, save_acceptances
from autograder.gradebook.marks import Override
from autograder.model.results import Result, Status
from autograder.submissions.markdown import render_markdown
from autograder.submissions.written_answers import (
    ANSWERS_VERSION,
    NOT_ASKED,
    UNTOUCHED,
    find_answers,
)
from autograder.web.marking import claims, saving
from autograder.web.marking.saving import AnswerView, Conflict, ScoreView
from autograder.web.marking.session import (
    AnswerGroup,
    MarkingSession,
    QuestionQueue,
    current_results,
    parse_points,
    pseudonym,
    score_key,
    short_digest,
)
from autograder.web.markup import render_prompt
from autograder.web.outputs import Outputs, Runner
from autograder.web.templating import render

GONE = "Nobody has this answer at present. The work has changed, or is being graded."
SCORE_CHANGED = (
    "Not saved: since you opened this page, a score on it has changed or is being graded again."
)

View = TypeVar("View", AnswerView, ScoreView)


class MarkingPages:
    def __init__(self, folder: ResultsFolder, runner: Runner) -> None:
        self.folder, self.runner = folder, runner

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
        app.get("/held")(self.held)
        app.post("/held")(self.save_acceptance)
        app.before_request(self._leave)
        app.url_defaults(_keep_names)
        for kind in (HTTPException, AutograderError, OSError):
            app.register_error_handler(kind, _explain)

    def start(self) -> None:
        """Updates `grades.csv`, and draws the plots of answers that hold code, in marking order."""
        session = self._updated()
        release = session.bundle.manifest.release
        results = [
            group.results[0]
            for queue in session.queues
            if any(c.kind == "code" for c in release[queue.question.start : queue.question.stop])
            for group in queue.left()
            if group.digest not in (UNTOUCHED, NOT_ASKED)
        ]
        self.runner.prepare(session.bundle, results)

    def home(self) -> ResponseReturnValue:
        """Where marking left off."""
        session = MarkingSession(self.folder)
        left = session.left()
        return _go("held") if session.held and not left else self._go_to_free(left, left)

    def overview(self) -> bytes:
        # The page says that grades.csv is up to date.
        return _page(self._updated(), "overview.html")

    def question(self, number: int) -> ResponseReturnValue:
        queue = _queue(MarkingSession(self.folder), number)
        return self._go_to_free(queue.left(), queue.left() or queue.groups)

    def answer(self, number: int, digest: str) -> bytes:
        session = MarkingSession(self.folder)
        return self._answer_page(session, _queue(session, number), digest, None)

    def _answer_page(
        self, session: MarkingSession, queue: QuestionQueue, digest: str, problem: Exception | None
    ) -> bytes:
        if (place := queue.place(digest)) is None:
            raise problem or abort(404, GONE)
        question, group, bundle = queue.question, queue.groups[place], session.bundle
        result, marks = group.results[0], session.finder.marks
        submission = self.folder.submission(result.student.id)
        answer = find_answers(bundle.manifest, submission)[question.name]
        has_code = any(cell.kind == "code" for cell in answer.cells.values())
        stored = marks.answers.get(question.name, {}).get(digest)
        # Version 1 may have grouped different pictures, which is harmless in a group of one.
        alone = result.answers_version < ANSWERS_VERSION and len(group.results) == 1
        tab = request.args.get("tab")
        return _page(
            session,
            "answer.html",
            queue=queue,
            place=place,
            group=group,
            prompt=render_prompt(question, bundle),
            model_answer=render_markdown(question.model_answer, bundle.support_files),
            answer=answer,
            not_asked=answer.digest == NOT_ASKED,
            markable=answer.digest == digest or alone,
            files=submission.files,
            outputs=self.runner.outputs(bundle, result) if has_code else Outputs(),
            saved=marks.comments.get(question.name, []),
            view=_view_field(AnswerView.of(group, stored), problem),
            tab=tab or claims.new_tab(),
            open_elsewhere=tab and claims.claim(self.folder, tab, (question.name, digest)),
            problem=problem,
        )

    def save_mark(self, number: int, digest: str) -> ResponseReturnValue:
        session, form = MarkingSession(self.folder), request.form
        view = _posted(AnswerView) if "view" in form else _unmarked_view(session, number, digest)
        problem = None
        try:
            if "forget" in form:
                saving.forget_comment(session, view.question, form["forget"])
            elif "clear" in form:
                saving.clear_mark(session, view, digest)
            else:
                points = parse_points(form.get("points", ""), view.out_of)
                comment = form.get("comment", "").replace("\r\n", "\n").strip()
                saving.give_mark(session, view, digest, points, comment, reuse="reuse" in form)
        except (UsageError, Conflict) as error:
            problem = error
        session, draft = self._updated(), f"{view.question}/{digest}"
        # A rebuild may have given the question another number, or removed it.
        queue = next((each for each in session.queues if each.question.name == view.question), None)
        if not queue:
            return _explain(problem) if problem else _go("overview", saved=draft)
        if problem or "forget" in form:
            return self._answer_page(session, queue, digest, problem), _status(problem)
        if "clear" in form:
            return _go("answer", number=queue.number, digest=digest, tab=request.args.get("tab"))
        claims.release(self.folder, request.args.get("tab", ""))
        return self._go_to_free(queue.left(digest), [], saved=draft)

    def students(self) -> bytes:
        session = MarkingSession(self.folder)
        rows = rows_of(session.run, session.finder, session.results)
        rows.sort(key=lambda row: _order(row.result))
        return _page(session, "students.html", rows=rows)

    def student(self, key: str, problem: Exception | None = None) -> bytes:
        session = MarkingSession(self.folder)
        result = _result(session, key)
        if problem and request.form["question"] not in result.scores:
            raise problem
        has_work = result.status == Status.GRADED or result.answers
        [row] = rows_of(session.run, session.finder, [result])
        return _page(
            session,
            "student.html",
            row=row,
            held=held_scores([row]),
            accepted=held_scores([row], accepted=True),
            questions={question.name: question for question in result.grading.questions},
            views={
                name: _view_field(ScoreView.of(column, result, session.finder.marks), problem)
                for name, column in session.columns.items()
                if name in result.scores
            },
            submission=self.folder.submission(result.student.id) if has_work else None,
            outputs=self.runner.outputs(session.bundle, result) if has_work else Outputs(),
            problem=problem,
        )

    def save_override(self, key: str) -> ResponseReturnValue:
        session, form, view = MarkingSession(self.folder), request.form, _posted(ScoreView)
        student, override = _result(session, key).student.id, None
        try:
            if "clear" not in form:
                points = parse_points(form["points"], view.out_of)
                if not (reason := form["reason"].strip()):
                    raise UsageError("Give a reason. The student will see it.")
                override = Override(points, reason, view.submission, view.out_of, view.autograded)
            saving.set_override(session, view, student, override)
        except (UsageError, Conflict) as error:
            return self.student(key, error), _status(error)
        self._updated()
        return _go("student", key=key, saved=f"{view.question}/{key}" if override else None)

    def held(self) -> bytes:
        session = MarkingSession(self.folder)
        held, accepted = (
            by_cause(sorted(scores, key=lambda each: _order(each.row.result)))
            for scores in (session.held, session.accepted)
        )
        return _page(session, "held.html", held=held, accepted=accepted)

    def save_acceptance(self) -> ResponseReturnValue:
        session, keys = MarkingSession(self.folder), request.form["scores"].split()
        current = {score_key(score): score for score in session.held + session.accepted}
        if not current.keys() >= set(keys):
            abort(409, SCORE_CHANGED)
        save_acceptances(self.folder, [current[key] for key in keys], undo="undo" in request.form)
        self._updated()
        return _go("student", key=key) if (key := request.args.get("student")) else _go("held")

    def _updated(self) -> MarkingSession:
        write_grades(self.folder, current_results(self.folder))
        return MarkingSession(self.folder)

    def _leave(self) -> None:
        if tab := request.args.get("leaving"):
            claims.release(self.folder, tab)

    def _go_to_free(
        self, left: list[AnswerGroup], fallback: list[AnswerGroup], **values: str
    ) -> ResponseReturnValue:
        """Opens the first of `left` that no other tab has open, or else the first of `fallback`."""
        # A new id each time, so that a tab and its duplicate get different answers.
        tab, groups = claims.new_tab(), {(each.column.name, each.digest): each for each in left}
        free = claims.claim_first(self.folder, tab, groups)
        if not (group := groups[free] if free else next(iter(fallback), None)):
            return _go("overview", **values)
        return _go("answer", number=group.number, digest=group.digest, tab=tab, **values)


def _queue(session: MarkingSession, number: int) -> QuestionQueue:
    if not 1 <= number <= len(session.queues):
        abort(404, "There is no such question.")
    return session.queues[number - 1]


def _result(session: MarkingSession, key: str) -> Result:
    found = next((result for result in session.results if pseudonym(result) == key), None)
    return found or abort(404, "There is no such student.")


def _posted(kind: type[View]) -> View:
    try:
        return msgspec.json.decode(request.form["view"], type=kind)
    except msgspec.DecodeError:
        abort(400, "This form is damaged. Open the page again.")


def _unmarked_view(session: MarkingSession, number: int, digest: str) -> AnswerView:
    """For a form without a view, which therefore cannot replace an existing mark."""
    queue = _queue(session, number)
    if (place := queue.place(digest)) is None:
        abort(404, GONE)
    return AnswerView.of(queue.groups[place], None)


def _view_field(view: AnswerView | ScoreView, problem: Exception | None) -> str:
    """A refused form keeps its view, unless it is a conflict and so shows the other mark."""
    posted = "view" in request.form and request.form.get("question") == view.question
    if posted and not isinstance(problem, Conflict):
        return request.form["view"]
    return msgspec.json.encode(view).decode()


def _page(session: MarkingSession, template: str, **values: object) -> bytes:
    return render(
        template,
        session=session,
        run=session.run,
        folder_id=short_digest(session.folder.path.resolve()),
        request=request,
        url=url_for,
        pseudonym=pseudonym,
        score_key=score_key,
        label=lambda result: (
            result.student.label if _names_shown() else f"Submission {pseudonym(result)}"
        ),
        new_tab=claims.new_tab,
        names=_names_shown(),
        **values,
    )


def _names_shown() -> bool:
    return request.args.get("names") == "shown"


def _order(result: Result) -> str:
    """While names are hidden, the order of a list must not give them away."""
    return result.student.id if _names_shown() else pseudonym(result)


def _keep_names(endpoint: str, values: dict[str, object]) -> None:
    if _names_shown():
        values.setdefault("names", "shown")


def _go(endpoint: str, **values: Any) -> ResponseReturnValue:
    return redirect(url_for(endpoint, **values), 303)


def _status(problem: Exception | None) -> int:
    if isinstance(problem, HTTPException):
        return problem.code or 500
    return {type(None): 200, UsageError: 400, Conflict: 409}.get(type(problem), 500)


def _explain(error: Exception) -> ResponseReturnValue:
    code = _status(error)
    message = error.description if isinstance(error, HTTPException) else str(error)
    # A link would give the token to whoever was refused.
    home = None if code == 403 else url_for("home")
    typed = [text for name in ("points", "comment", "reason") if (text := request.form.get(name))]
    other = error.text if isinstance(error, Conflict) else ""
    return render("problem.html", message=message, other=other, typed=typed, home=home), code
