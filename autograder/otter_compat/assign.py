"""The undocumented parts of `otter assign` that a build uses. They load on first use."""

import functools
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from traceback import walk_tb
from types import ModuleType
from typing import Any
from unittest import mock

from autograder.lazy_import import UNDER_NBFORMAT, lazy_imports
from autograder.otter_compat.loading import import_module

# Otter's parts for PDFs, R and grading take longer to load than a build takes.
_UNUSED = {
    "otter.api": ("grade_submission",),
    "otter.export": ("export_notebook",),
    "pandas": (),
    "jupytext": (),
    "dill": (),
}


@functools.cache
def load() -> ModuleType:
    import_module("otter")
    with lazy_imports(UNDER_NBFORMAT | _UNUSED):
        return import_module("otter.assign")


def assign(notebook: Path, out: Path) -> None:
    manager = load().tests_manager.AssignmentTestsManager
    # Otter's summary, which only goes to its log, would load pandas.
    with (
        mock.patch.object(manager, "generate_assignment_summary", return_value=""),
        warnings.catch_warnings(action="ignore"),
    ):
        load().main(str(notebook), str(out), no_pdfs=True, no_run_tests=True)


def unfenced(node: Any) -> list[Any]:
    """The cells that otter acts on. It splits a cell at each ```otter fence."""
    utils = load().utils
    try:
        parts = load().blocks.extract_all_fenced_otter_cells([node])
    except utils.AssignNotebookFormatException as error:
        raise ValueError("a ```otter block is not closed") from error
    return [part for part in parts if not utils.is_ignore_cell(part)]


def is_config_cell(node: Any) -> bool:
    return bool(load().blocks.is_assignment_config_cell(node))


def cell_settings(node: Any) -> object:
    return load().blocks.get_cell_config(node)


def split_test(text: str) -> tuple[dict[str, Any], str]:
    """A test cell's settings, and the code that follows them."""
    lines = text.split("\n")
    config, end = load().tests_manager.AssignmentTestsManager(None)._parse_test_config(lines)
    return config, "\n".join(lines if end is None else lines[end + 1 :])


def settings_class(section: str) -> Any:
    """The class that knows which keys this section of the settings may have."""
    assignment = load().assignment.Assignment
    return {
        "assignment": assignment,
        "tests": assignment.TestsValue,
        "seed": assignment.SeedValue,
        "export_cell": assignment.ExportCellValue,
        "generate": import_module("otter.run").AutograderConfig,
        "question": load().question_config.QuestionConfig,
    }[section]


def places_in(error: Exception) -> Iterator[tuple[str, str]]:
    """For each frame of the traceback, the cell id and question name among its locals, or ""."""
    for frame, _ in walk_tb(error.__traceback__):
        cell, question = frame.f_locals.get("cell"), frame.f_locals.get("test_name", "")
        yield cell.get("id", "") if isinstance(cell, dict) else "", str(question)


def message_of(error: Exception) -> str:
    # Otter's own cell numbers are those of the staged copy, and its lists of lines are noise.
    text = re.sub(
        r" \((question .*, )?cell number \d+\)$| (found )?in (cell )?\[.*", "", str(error)
    )
    return f"{text or type(error).__name__}.".replace("..", ".")
