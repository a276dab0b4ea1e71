"""Tells one copy of the grader from another, even when their version numbers agree."""

from functools import cache
from pathlib import Path

from autograder.model.bundle import digest_files


@cache
def code_digest() -> str:
    root = Path(__file__).parents[2]
    paths = [*root.glob("autograder/**/*.py"), *root.glob("refcheck/**/*.py")]
    return digest_files(
        {
            path.relative_to(root).as_posix(): path.read_text(encoding="utf-8").encode()
            for path in paths
            # A wheel carries the starter course, which a clone keeps elsewhere.
            if "starter" not in path.relative_to(root).parts
        }
    )
