"""The Python API. Each command of the same name calls these functions."""

from autograder.authoring.audit.auditor import audit
from autograder.authoring.build.builder import build
from autograder.authoring.starter import init
from autograder.errors import AutograderError, UsageError
from autograder.gradebook.export import export
from autograder.gradebook.holds import accept
from autograder.grading.attempt_choice import attempts
from autograder.grading.batch import grade
from autograder.web.report.writer import report

__all__ = [
    "AutograderError",
    "UsageError",
    "accept",
    "attempts",
    "audit",
    "build",
    "export",
    "grade",
    "init",
    "report",
]
