"""Runs `otter assign` on a temporary copy. The same source always gives the same bytes."""

import ast
import copy
import hashlib
import json
import tempfile
import warnings
import zipfile
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from autograder.authoring import student_cells
from autograder.authoring.markers import EQUIVALENT
from autograder.authoring.outline import Outline, SourceCell
from autograder.authoring.settings import OtterSettings
from autograder.authoring.sources import BuildError, read_folder
from autograder.model.bundle import CONFIG, MANIFEST, Manifest
from autograder.model.storage import to_json
from autograder.model.submission import Submission
from autograder.otter_compat.assign import assign, message_of, places_in, split_test
from autograder.otter_compat.test_files import add_checker, checker_code
from autograder.submissions.notebooks import read_notebook

# Notebooks have cell ids from this minor version on.
_WITH_IDS = 5
# Jupyter stores these as a notebook runs. A widget's state can hold what the solution showed.
_CELL_STATE = ("execution", "ExecuteTime", "executionInfo", "outputId")
_NOTEBOOK_STATE = ("widgets", "otter", *_CELL_STATE)


@dataclass(frozen=True)
class Compiled:
    outline: Outline
    settings: OtterSettings
    solution: Submission
    # The source cell behind each of the solution's cells; None for those that otter added.
    origins: tuple[SourceCell | None, ...]
    # Cells from the source have the ids that `outline` knows them by.
    release_notebook: dict[str, Any]
    questions_by_cell: dict[str, str]
    # What lies beside the release notebook, and the bundle's entries.
    release_files: dict[str, bytes]
    entries: dict[str, bytes]

    def released_cells(self) -> list[tuple[SourceCell, str]]:
        """Each source cell that students get, with its text as they get it."""
        cells, origins = self.release_notebook["cells"], self.outline.cells
        return [(origins[c["id"]], "".join(c["source"])) for c in cells if c["id"] in origins]

    def is_blanked(self, cell: SourceCell) -> bool:
        """Whether otter looks for solution markers in this cell."""
        everywhere = self.settings.config.get("strip_solutions_from_all_cells")
        return cell.kind == "code" and bool(everywhere or cell.block == "solution")

    def release(self, endings: Mapping[str, str]) -> dict[str, bytes]:
        """The release folder's files. `endings` has code to append to each question's tests."""
        notebook, files = copy.deepcopy(self.release_notebook), dict(self.release_files)
        for name, ending in endings.items():
            files[f"tests/{name}.py"] += ending.encode()
            if embedded := student_cells.embedded_tests(notebook):
                embedded[name] += ending
        minor = notebook["nbformat_minor"] = self.outline.notebook.get("nbformat_minor", 0)
        seen: Counter[str] = Counter()
        for cell in notebook["cells"]:
            seen[text := "".join(cell["source"])] += 1
            cell["id"] = hashlib.sha256(ascii((text, seen[text])).encode()).hexdigest()[:8]
            if minor < _WITH_IDS:
                del cell["id"]
        text = json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False)
        return files | {self.solution.name: f"{text}\n".encode()}


def compile_source(
    notebook_name: str, outline: Outline, settings: OtterSettings, expected: Mapping[str, str]
) -> Compiled:
    """`expected` holds the doctests' outputs by cell id. Saved outputs are never used."""
    with tempfile.TemporaryDirectory() as temporary:
        stage, out = Path(temporary, "source").resolve(), Path(temporary, "out").resolve()
        staged = json.dumps(_staged(outline, settings, expected)).encode()
        for name, data in (settings.files | {notebook_name: staged}).items():
            (stage / name).parent.mkdir(parents=True, exist_ok=True)
            (stage / name).write_bytes(data)
        try:
            assign(stage / notebook_name, out)
        except Exception as error:
            raise BuildError(_explain_error(error, outline)) from error
        with zipfile.ZipFile(max(out.glob("autograder/*-autograder_*.zip"))) as archive:
            entries = {name: archive.read(name) for name in archive.namelist()}
        files = read_folder(out / "student")
        solution = json.loads((out / "autograder" / notebook_name).read_bytes())
    entries[CONFIG] = json.dumps(json.loads(entries[CONFIG]) | settings.ours, indent=2).encode()
    entries[MANIFEST] = to_json(Manifest(timeouts=outline.timeouts, held_out=settings.held_out))
    if not outline.block("tests"):
        entries["tests/__init__.py"] = b""  # A bundle is known by its tests/ folder.
    release = json.loads(files.pop(notebook_name))
    for notebook in (solution, release):
        student_cells.rewrite_cells(notebook, outline)
    by_cell = student_cells.questions_by_cell(solution, outline)
    student_cells.label_answer_cells(release, by_cell, outline)
    files |= student_cells.files_beside(release)
    if settings.uses_doctests:
        _add_checkers(entries, files, release, outline)
    own_files = {name: settings.files[name] for name in settings.config["student_files"]}
    submission = Submission(read_notebook(json.dumps(solution).encode()), own_files, notebook_name)
    origins = tuple(outline.cells.get(cell["id"]) for cell in solution["cells"])
    return Compiled(outline, settings, submission, origins, release, by_cell, files, entries)


def _add_checkers(
    entries: dict[str, bytes], files: dict[str, bytes], release: dict[str, Any], outline: Outline
) -> None:
    """So that `grader.check` and `otter run` accept what our grader accepts."""
    for path in {f"tests/{cell.question}.py" for cell in outline.block("tests")}:
        for folder in (entries, files):
            folder[path] += checker_code().encode()
    for test in student_cells.embedded_tests(release).values():
        add_checker(test)


def _explain_error(error: Exception, outline: Outline) -> str:
    """Otter's errors seldom name the cell."""
    place: object = "The notebook"
    for cell, question in places_in(error):
        if cell in outline.cells:
            place = outline.cells[cell]
        elif question in outline.questions:
            place = outline.start_of(question)
    return f"{place}: otter cannot build this. {message_of(error)}"


def _staged(
    outline: Outline, settings: OtterSettings, expected: Mapping[str, str]
) -> dict[str, Any]:
    config = f"# ASSIGNMENT CONFIG\n{yaml.safe_dump(settings.config)}"
    key = next((cell.node.id for cell in outline.block("config")), "config")
    cells: list[object] = [{"id": key, "cell_type": "raw", "metadata": {}, "source": config}]
    for key, cell in outline.cells.items():
        if cell.block == "config":
            continue
        node = dict(cell.node, metadata=_without(cell.node.metadata, _CELL_STATE))
        if cell.kind == "code":
            text = EQUIVALENT.sub("", cell.text)
            if cell.block == "tests" and not settings.uses_doctests:
                text = _with_messages_quoted(cell)
            shown = {"output_type": "stream", "name": "stdout", "text": expected.get(key)}
            outputs = [shown] if key in expected else []
            node.update(source=text, outputs=outputs, execution_count=None)
        cells.append(node)
    metadata = _without(outline.notebook.metadata, _NOTEBOOK_STATE)
    kernel = {"name": "python3", "display_name": "Python 3"} | metadata.get("kernelspec", {})
    metadata["kernelspec"] = kernel | {"language": "python"}
    return {"nbformat": 4, "nbformat_minor": _WITH_IDS, "metadata": metadata, "cells": cells}


def _without(metadata: Mapping[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: value for key, value in metadata.items() if key not in keys}


def _with_messages_quoted(cell: SourceCell) -> str:
    """Otter pastes a message between double quotes, where a `"` or a line break ends the file."""
    config, code = split_test(cell.text)
    broken = {
        key: json.dumps(str(text).strip(), ensure_ascii=False)[1:-1]
        for key, text in config.items()
        if key in ("success_message", "failure_message") and not _fits_in_quotes(text)
    }
    if not broken:
        return cell.text
    block = yaml.safe_dump(config | broken, default_style="'").replace('"""', '"\\""')
    return f'""" # BEGIN TEST CONFIG\n{block}""" # END TEST CONFIG\n{code}'


def _fits_in_quotes(text: object) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            return isinstance(ast.literal_eval(f'"{text}"'), str) and '""' not in str(text)
    except (SyntaxError, ValueError):
        return False
