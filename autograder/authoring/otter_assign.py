"""The undocumented parts of `otter assign` that a build uses. They load on first use."""

import functools
import warnings
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest import mock

from autograder.lazy_import import UNDER_NBFORMAT, lazy_imports
from autograder.otter_parts import otter_module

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
    otter_module()
    with lazy_imports(UNDER_NBFORMAT | _UNUSED):
        return otter_module("otter.assign")


def assign(notebook: Path, out: Path) -> None:
    # Otter's summary, which only goes to its log, would load pandas.
    with (
        mock.patch.object(_tests_manager(), "generate_assignment_summary", return_value=""),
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
    config, end = _tests_manager()(None)._parse_test_config(lines)
    return config, "\n".join(lines if end is None else lines[end + 1 :])


def settings_class(section: str) -> Any:
    """The class that knows which keys this section of the settings may have."""
    assignment = load().assignment.Assignment
    return {
        "assignment": assignment,
        "tests": assignment.TestsValue,
        "seed": assignment.SeedValue,
        "export_cell": assignment.ExportCellValue,
        "generate": otter_module("otter.run").AutograderConfig,
        "question": load().question_config.QuestionConfig,
    }[section]


def _tests_manager() -> Any:
    return load().tests_manager.AssignmentTestsManager
