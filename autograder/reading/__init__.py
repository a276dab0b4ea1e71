"""From the files that a student handed in to the cells that are graded."""

from autograder.reading.choice import read_submission
from autograder.reading.notebooks import read_notebook

__all__ = ["read_notebook", "read_submission"]
