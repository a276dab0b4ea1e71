"""A student's work, as the engine runs it."""

import json
from dataclasses import dataclass, field
from typing import Literal

CellKind = Literal["code", "markdown", "raw"]


@dataclass(frozen=True)
class Cell:
    kind: CellKind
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

    def as_file(self) -> bytes:
        """The cells as a script or, without outputs, as a notebook."""
        if self.name.endswith(".py"):
            return "\n\n".join(cell.source for cell in self.cells if cell.kind == "code").encode()
        cells: list[dict[str, object]] = [
            {"cell_type": cell.kind, "source": cell.source.splitlines(True), "metadata": {}}
            | ({"outputs": [], "execution_count": None} if cell.kind == "code" else {})
            for cell in self.cells
        ]
        notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
        return json.dumps(notebook).encode()
