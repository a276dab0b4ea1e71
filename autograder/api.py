"""The Python API. Each command of the same name calls these functions."""

from autograder.authoring.audit import audit
from autograder.authoring.build import build
from autograder.authoring.starter import init
from autograder.classroom.batch import grade
from autograder.classroom.choosing import attempts
from autograder.classroom.export import export
from autograder.errors import AutograderError, UsageError
from autograder.pages.report import report

__all__ = [
    "AutograderError",
    "UsageError",
    "attempts",
    "audit",
    "build",
    "export",
    "grade",
    "init",
    "report",
]
