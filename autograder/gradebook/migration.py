"""Derives attempts from the results of a version 1 folder, which has no `attempts.json`."""

import re
from dataclasses import replace

from autograder.gradebook.attempts import Attempt, AttemptHistory, Attempts
from autograder.gradebook.folder import ResultsFolder
from autograder.lms.canvas import order_of
from autograder.lms.downloads import lms_key
from autograder.lms.gradescope import in_utc
from autograder.model.results import Result, Status


def read_attempts(folder: ResultsFolder) -> Attempts:
    if attempts := folder.attempts():
        return attempts
    results = (each for each in folder.intact_results() if each.status is not Status.MISSING)
    return Attempts(students={each.student.id: _history(folder, each) for each in results})


def _history(folder: ResultsFolder, result: Result) -> AttemptHistory:
    # Version 1 left out an underscore that Moodle needs.
    page = result.student.feedback_path.replace(
        "_assignsubmission_file/", "_assignsubmission_file_/"
    )
    student = replace(result.student, feedback_path=page)
    attempt = Attempt(
        digest=result.submission_digest,
        origin=result.origin,
        order=_order(result),
        late=student.late,
        submitted_at=student.submitted_at,
    )
    if folder.has_submission(student.id):
        attempt.cells = folder.store_submission(student.id)
    elif result.status is Status.UNREADABLE:
        attempt.problem = result.reason
    return AttemptHistory(student, [attempt], [lms_key(student)] if student.lms else [])


def _order(result: Result) -> str:
    """As `HandIn.order` would be, so that an older download does not replace this work."""
    student = result.student
    if student.lms == "canvas":
        upload = re.search(r"_(\d+)_feedback\.html$", student.feedback_path)
        return order_of(upload[1]) if upload else ""
    if student.lms == "gradescope":
        return in_utc(student.submitted_at)
    return student.submitted_at if re.match(r"\d{4}-\d\d-\d\dT", student.submitted_at) else ""
