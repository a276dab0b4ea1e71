"""What a worker does for `grade`, on this machine or another."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from autograder.errors import Unreadable, UnsuitableWorkerError
from autograder.gradebook.folder import Column
from autograder.model.bundle import Bundle
from autograder.model.results import Result, Status
from autograder.model.submission import Submission
from autograder.submissions.choice import read_submission
from autograder.submissions.written_answers import ANSWERS_VERSION, find_answers

if TYPE_CHECKING:
    from autograder.engine.supervisor.engine import Engine


@dataclass(frozen=True)
class Job:
    # Says who and what is graded; the findings are still to be filled in.
    result: Result
    # The files as handed in, or the work as an earlier run read it.
    work: dict[str, bytes] | Submission

    def read(self, bundle: Bundle) -> Submission:
        return (
            self.work if isinstance(self.work, Submission) else read_submission(self.work, bundle)
        )


def do_job(engine: "Engine", bundle: Bundle, job: Job) -> tuple[Result, Submission | None]:
    submission = None
    try:
        submission = job.read(bundle)
        grading = engine.grade(bundle, submission)
        found = find_answers(bundle.manifest, submission)
        answers = {name: answer.digest for name, answer in found.items()}
        result = replace(
            job.result,
            status=Status.GRADED,
            grading=grading,
            answers=answers,
            answers_version=ANSWERS_VERSION,
        )
    except Unreadable as error:
        result = replace(job.result, status=Status.UNREADABLE, reason=str(error))
    except UnsuitableWorkerError:
        raise
    except Exception as error:
        reason = f"The grader failed, not the student: {type(error).__name__}: {error}"
        result = replace(job.result, status=Status.GRADER_ERROR, reason=reason)
    return result, submission


def read_columns(engine: "Engine", bundle: Bundle) -> tuple[Column, ...]:
    """The questions and their points. Finding those runs the test files."""
    questions = engine.suite(bundle).questions.values()
    columns = {question.name: Column(question.name, question.possible) for question in questions}
    for written in bundle.manifest.written:
        name = written.name
        columns.setdefault(name, Column(name, written.points, written=True))
    order = [name for name in bundle.manifest.order if name in columns]
    return tuple(columns[name] for name in dict.fromkeys([*order, *columns]))
