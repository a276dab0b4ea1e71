"""The class report and each student's feedback page."""

import zipfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from autograder.errors import require_above_zero
from autograder.gradebook.attention import needs_attention
from autograder.gradebook.folder import ResultsFolder, file_stem
from autograder.gradebook.grades import GradeRow, grade_rows
from autograder.gradebook.holds import by_cause, held_scores
from autograder.gradebook.summary import ClassSummary, QuestionSummary, wrong_answers
from autograder.grading.workers.pool import start_pool
from autograder.model.results import Progress, Status
from autograder.model.storage import write_atomically
from autograder.model.submission import Submission
from autograder.submissions.written_answers import find_answers
from autograder.web.markup import render_prompt
from autograder.web.outputs import (
    NOT_RUN,
    Outputs,
    can_run,
    kept_outputs,
    make_outputs,
    outputs_path,
    settings_as_graded,
)
from autograder.web.templating import render

if TYPE_CHECKING:
    from autograder.engine.supervisor.engine import Engine

FEEDBACK_ZIP = "feedback.zip"


class _Feedback:
    """What all feedback pages share. Each worker process gets a copy."""

    def __init__(self, folder: ResultsFolder) -> None:
        self.folder, self.run, self.bundle = folder, folder.run(), folder.bundle()
        # Templates get only the prompts, so that feedback cannot show a model answer.
        written = self.bundle.manifest.written
        self.prompts = {each.name: render_prompt(each, self.bundle) for each in written}

    def page_path(self, row: GradeRow) -> Path:
        return self.folder.path / "report" / "students" / f"{file_stem(row.result.student.id)}.html"


def report(path: str | Path, *, jobs: int | None = None, progress: Progress | None = None) -> Path:
    """Write `report/` in a results folder, and return the path of its `index.html`.

    `feedback.zip` lies beside that if the submissions came from an LMS that takes one.
    """
    require_above_zero(jobs=jobs)
    folder = ResultsFolder(Path(path))
    feedback, rows = _Feedback(folder), grade_rows(folder)
    for done in accumulate(_write_all_pages(feedback, rows, jobs)):
        if progress:
            progress(done, len(rows))

    index = folder.path / "report" / "index.html"
    graded = [row.result for row in rows if row.result.status == Status.GRADED]
    outputs = [outputs_path(folder, result) for result in graded]
    page = render(
        "class.html",
        folder=folder,
        run=feedback.run,
        rows=rows,
        summary=ClassSummary(rows),
        questions=[QuestionSummary(column, rows) for column in feedback.run.columns],
        wrong=wrong_answers(rows),
        concerns=needs_attention(rows),
        held=by_cause(held_scores(rows)),
        zip=_pack(feedback, rows, index.with_name(FEEDBACK_ZIP)),
        plotless=sum(not path.exists() for path in outputs),
    )
    write_atomically(index, page)
    stored = {*index.parent.glob("students/*.html"), *folder.path.glob("outputs/*.json")}
    for left_over in stored - {*map(feedback.page_path, rows), *outputs}:
        left_over.unlink(missing_ok=True)
    return index


def _write_all_pages(feedback: _Feedback, rows: list[GradeRow], jobs: int | None) -> Iterator[int]:
    """Yields how many pages each step wrote. Workers start only for work that has not been run."""
    waiting: dict[Path, list[GradeRow]] = defaultdict(list)
    runnable = can_run(feedback.folder)
    for row in rows:
        graded = row.result.status == Status.GRADED
        outputs = kept_outputs(feedback.folder, row.result) if graded else Outputs()
        if outputs or not runnable:
            _write_page(feedback, row, outputs or NOT_RUN)
            yield 1
        else:
            waiting[outputs_path(feedback.folder, row.result)].append(row)
    settings = settings_as_graded(feedback.run, feedback.bundle, jobs)
    with start_pool(settings, feedback, at_most=len(waiting)) as pool:
        yield from pool.map(_run_and_write, waiting.values())


def _run_and_write(engine: "Engine", feedback: _Feedback, rows: list[GradeRow]) -> int:
    outputs = make_outputs(engine, feedback.folder, feedback.bundle, rows[0].result)
    for row in rows:
        _write_page(feedback, row, outputs)
    return len(rows)


def _write_page(feedback: _Feedback, row: GradeRow, outputs: Outputs) -> None:
    graded = row.result.status == Status.GRADED
    submission = feedback.folder.submission(row.result.student.id) if graded else Submission(())
    answers = find_answers(feedback.bundle.manifest, submission)
    in_answers = {index for answer in answers.values() for index in answer.cells}
    # Grading stops after the last question, so an error in a later plot shows only in the outputs.
    problems = {index + 1: each.problem for index, each in outputs.cells.items() if each.problem}
    problems |= {problem.cell: problem for problem in row.result.grading.problems}
    page = render(
        "feedback.html",
        run=feedback.run,
        row=row,
        questions={question.name: question for question in row.result.grading.questions},
        prompts=feedback.prompts,
        answers=answers,
        files=submission.files,
        outputs=outputs,
        problems=[problems[number] for number in sorted(problems)],
        plots={
            index + 1: output.figures
            for index, output in outputs.cells.items()
            if output.figures and index not in in_answers
        },
    )
    write_atomically(feedback.page_path(row), page)


def _pack(feedback: _Feedback, rows: list[GradeRow], path: Path) -> str:
    """The zip's name, or nothing if no student's LMS takes one."""
    rows = [row for row in rows if row.result.student.feedback_path]
    if not rows:
        path.unlink(missing_ok=True)
        return ""
    # Written through a file, as a large class's plots would not fit in memory.
    with TemporaryDirectory(dir=path.parent, prefix=".") as scratch:
        draft = Path(scratch, path.name)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for row in rows:
                archive.write(feedback.page_path(row), row.result.student.feedback_path)
        draft.replace(path)
    return path.name
