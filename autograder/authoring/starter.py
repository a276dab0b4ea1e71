"""Starts a new course, with our `ols` assignment as an example."""

import shutil
from pathlib import Path

from autograder.errors import UsageError

_FILES = ("assignments/ols/ols.ipynb", "assignments/ols/answers.py", "otter_config.json")
_GITIGNORE = """\
# Bundles hold the hidden tests, and results hold students' work.
/bundles/
/results/
.ipynb_checkpoints/
.OTTER_LOG
__pycache__/
"""


def init(path: Path | str) -> Path:
    """Make `path` a course. The folder may exist already; nothing in it is overwritten."""
    course = Path(path)
    if course.exists() and not course.is_dir():
        raise UsageError(f"{course} is a file. Give a folder for the new course.")
    if taken := [name for name in ("assignments/ols", _FILES[-1]) if (course / name).exists()]:
        raise UsageError(f"{course / taken[0]} exists already. Give a new folder.")
    package = Path(__file__).parent.parent
    # A wheel carries the starter inside the package; a checkout has it at its root.
    source = package / "starter" if (package / "starter").is_dir() else package.parent
    for name in _FILES:
        (course / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, course / name)
    with (course / ".gitignore").open("a", encoding="utf-8") as ignored:
        ignored.write(f"\n{_GITIGNORE}" if ignored.tell() else _GITIGNORE)
    return course
