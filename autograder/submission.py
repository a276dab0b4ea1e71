"""A student's work, as the engine runs it."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Cell:
    kind: Literal["code", "markdown", "raw"]
    source: str
    # Questions that otter checks after this cell (`metadata.otter.tests`).
    checks: tuple[str, ...] = ()
    # Left out of grading by otter's `otter_ignore` tag or `metadata.otter.ignore`.
    ignored: bool = False
    # Pictures pasted into a markdown cell: name -> media type -> base64.
    attachments: dict[str, dict[str, str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Submission:
    """Cells are numbered from 1 in messages, counting every kind."""

    cells: tuple[Cell, ...]
    # What lay beside the notebook, by safe relative POSIX path.
    files: dict[str, bytes] = field(default_factory=dict)
    # The file that the cells came from.
    name: str = "notebook.ipynb"
