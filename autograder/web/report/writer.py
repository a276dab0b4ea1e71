"""The class report and each student's feedback page."""

import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from autograder.errors import require_above_zero
from autograder.gradebook.folder import ResultsFolder, Run, file_stem
from autograder.gradebook.grades import GradeRow, grade_rows
from autograder.grading.workers.pool import start_pool
from autograder.model.bundle import Bundle
from autograder.model.results import Progress, Status
from autograder.model.storage import write_atomically
from autograder.model.submission import Submission
from autograder.submissions.written_answers import find_answers
from autograder.web.markup import render_prompt
from autograder.web.outputs import (
    NOT_RUN,
    Outputs,
    can_run,
    discard_other_outputs,
    kept_outputs,
    make_outputs,
    outputs_path,
    settings_as_graded,
)
from autograder.web.report.summary import summarise
from autograder.web.templating import render

if TYPE_CHECKING:
    from autograder.engine.supervisor.engine import Engine

FEEDBACK_ZIP = "feedback.zip"


@dataclass(frozen=True)
class _Class:
    folder: ResultsFolder
    run: Run
    bundle: Bundle
    # Each written question's prompt as HTML. The model answers are no part of feedback.
    prompts: dict[str, str]

    def page_path(self, row: GradeRow) -> Path:
        return self.folder.path / "report" / "students" / f"{file_stem(row.result.student.id)}.html"


def report(
    path: str | Path,
    *,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Path:
    """Write `report/` in a results folder, and return the path of its `index.html`.

    `feedback.zip` lies beside that if the submissions came from an LMS that takes one.
    """
    require_above_zero(jobs=jobs)
    folder = ResultsFolder(Path(path))
    run, bundle, rows = folder.run(), folder.bundle(), grade_rows(folder)
    prompts: dict[str, str] = {
        question.name: render_prompt(question, bundle) for question in bundle.manifest.written
    }
    shared = _Class(folder, run, bundle, prompts)
    done = 0
    for written in _write_all_pages(shared, rows, jobs):
        done += written
        if progress:
            progress(done, len(rows))

    index = folder.path / "report" / "index.html"
    packed = _pack(shared, rows, index.with_name(FEEDBACK_ZIP))
    summary = summarise(folder, rows)
    results = [row.result for row in rows if row.result.status == Status.GRADED]
    plotless = sum(not outputs_path(folder, result).exists() for result in results)
    page = render("class.html", run=run, rows=rows, summary=summary, zip=packed, plotless=plotless)
    write_atomically(index, page)
    for left_over in set(index.parent.glob("students/*.html")) - set(map(shared.page_path, rows)):
        left_over.unlink(missing_ok=True)
    discard_other_outputs(folder, results)
    return index


def _write_all_pages(shared: _Class, rows: list[GradeRow], jobs: int | None) -> Iterator[int]:
    """Yields numbers of pages written. Engines start only if some work has not been run yet."""
    waiting: dict[Path, list[GradeRow]] = defaultdict(list)
    instead = None if can_run(shared.folder) else NOT_RUN
    for row in rows:
        graded = row.result.status == Status.GRADED
        if outputs := (kept_outputs(shared.folder, row.result) or instead if graded else Outputs()):
            _write_page(shared, row, outputs)
            yield 1
        else:
            waiting[outputs_path(shared.folder, row.result)].append(row)
    settings = settings_as_graded(shared.run, shared.bundle, jobs)
    with start_pool(settings, shared, at_most=len(waiting)) as pool:
        yield from pool.map(_run_and_write, waiting.values())


def _run_and_write(engine: "Engine", shared: _Class, rows: list[GradeRow]) -> int:
    outputs = make_outputs(engine, shared.folder, shared.bundle, rows[0].result)
    for row in rows:
        _write_page(shared, row, outputs)
    return len(rows)


def _write_page(shared: _Class, row: GradeRow, outputs: Outputs) -> None:
    graded = row.result.status == Status.GRADED
    submission = shared.folder.submission(row.result.student.id) if graded else Submission(())
    answers = find_answers(shared.bundle.manifest, submission)
    in_answers = {index for answer in answers.values() for index in answer.cells}
    # Grading stops after the last question, so an error in a later plot shows only in the outputs.
    problems = {index + 1: each.problem for index, each in outputs.cells.items() if each.problem}
    problems |= {problem.cell: problem for problem in row.result.grading.problems}
    page = render(
        "feedback.html",
        run=shared.run,
        row=row,
        questions={question.name: question for question in row.result.grading.questions},
        prompts=shared.prompts,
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
    write_atomically(shared.page_path(row), page)


def _pack(shared: _Class, rows: list[GradeRow], path: Path) -> str:
    """The zip's name, or nothing if no student's LMS takes one."""
    rows = [row for row in rows if row.result.student.feedback_path]
    if not rows:
        path.unlink(missing_ok=True)
        return ""
    # A large class's plots would not fit in memory.
    with TemporaryDirectory(dir=path.parent, prefix=".") as scratch:
        draft = Path(scratch, path.name)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for row in rows:
                archive.write(shared.page_path(row), row.result.student.feedback_path)
        draft.replace(path)
    return path.name
