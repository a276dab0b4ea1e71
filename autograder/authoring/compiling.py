"""Otter's assign and generate, on a staged copy, with the same bytes for the same source."""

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
from autograder.authoring.settings import Settings
from autograder.model.bundle import CONFIG
from autograder.model.submission import Submission
from autograder.otter_compat.assign import assign, split_test
from autograder.submissions.notebooks import read_notebook

# Notebooks have cell ids from this minor version on.
_WITH_IDS = 5
# Jupyter stores these as a notebook runs. A widget's state can hold what the solution showed.
_TRACES = ("widgets", "otter", "execution", "ExecuteTime", "executionInfo", "outputId")


@dataclass(frozen=True)
class Compiled:
    outline: Outline
    settings: Settings
    notebook_name: str
    # Otter's two notebooks. Cells from the source have the ids that `outline` knows them by.
    solution_notebook: dict[str, Any]
    release_notebook: dict[str, Any]
    # What lies beside the release notebook, and the bundle's entries.
    release_files: dict[str, bytes]
    entries: dict[str, bytes]

    def origins(self, notebook: dict[str, Any]) -> list[SourceCell | None]:
        """Where each cell came from; None for those that otter added."""
        return [self.outline.cells.get(cell["id"]) for cell in notebook["cells"]]

    def released_cells(self) -> list[tuple[SourceCell, str]]:
        """Each source cell that students get, with its text as they get it."""
        pairs = zip(
            self.origins(self.release_notebook), self.release_notebook["cells"], strict=True
        )
        return [(origin, "".join(cell["source"])) for origin, cell in pairs if origin]

    def is_blanked(self, cell: SourceCell) -> bool:
        """Whether otter looks for solution markers in this cell."""
        everywhere = self.settings.config.get("strip_solutions_from_all_cells")
        return cell.kind == "code" and bool(everywhere or cell.block == "solution")

    def submission(self, notebook: dict[str, Any]) -> Submission:
        files = {name: self.settings.files[name] for name in self.settings.config["student_files"]}
        return Submission(read_notebook(json.dumps(notebook).encode()), files, self.notebook_name)

    def release(self) -> dict[str, bytes]:
        """The release folder's files."""
        notebook = copy.deepcopy(self.release_notebook)
        minor = notebook["nbformat_minor"] = self.outline.notebook.get("nbformat_minor", 0)
        seen: Counter[str] = Counter()
        for cell in notebook["cells"]:
            seen[text := "".join(cell["source"])] += 1
            cell["id"] = hashlib.sha256(ascii((text, seen[text])).encode()).hexdigest()[:8]
            if minor < _WITH_IDS:
                del cell["id"]
        text = json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False)
        return self.release_files | {self.notebook_name: f"{text}\n".encode()}


def compile_source(
    notebook_name: str, outline: Outline, settings: Settings, expected: Mapping[str, str]
) -> Compiled:
    """`expected` holds the doctests' outputs by cell id. Saved outputs are never used."""
    with tempfile.TemporaryDirectory() as temporary:
        stage, out = Path(temporary, "source").resolve(), Path(temporary, "out").resolve()
        staged = json.dumps(_staged(outline, settings, expected)).encode()
        for name, data in (settings.files | {notebook_name: staged}).items():
            (stage / name).parent.mkdir(parents=True, exist_ok=True)
            (stage / name).write_bytes(data)
        with outline.blaming_cells():
            assign(stage / notebook_name, out)
        zipped = max((out / "autograder").glob("*-autograder_*.zip"))
        with zipfile.ZipFile(zipped) as archive:
            entries = {name: archive.read(name) for name in archive.namelist()}
        paths = (path for path in (out / "student").rglob("*") if path.is_file())
        files = {path.relative_to(out / "student").as_posix(): path.read_bytes() for path in paths}
        solution = json.loads((out / "autograder" / notebook_name).read_bytes())
    entries[CONFIG] = json.dumps(json.loads(entries[CONFIG]) | settings.ours, indent=2).encode()
    if not outline.block("tests"):
        entries["tests/__init__.py"] = b""  # A bundle is known by its tests/ folder.
    release = json.loads(files.pop(notebook_name))
    for notebook in (solution, release):
        student_cells.rewrite_cells(notebook, outline)
    student_cells.label_answer_cells(release, solution, outline)
    files |= student_cells.files_beside(release)
    return Compiled(outline, settings, notebook_name, solution, release, files, entries)


def _staged(outline: Outline, settings: Settings, expected: Mapping[str, str]) -> dict[str, Any]:
    config = f"# ASSIGNMENT CONFIG\n{yaml.safe_dump(settings.config)}"
    key = next((cell.node.id for cell in outline.block("config")), "config")
    cells: list[dict[str, Any]] = [
        {"id": key, "cell_type": "raw", "metadata": {}, "source": config}
    ]
    for key, cell in outline.cells.items():
        if cell.block == "config":
            continue
        node = dict(cell.node, metadata=_without(cell.node.metadata, _TRACES[2:]))
        if cell.kind == "code":
            shown = {"output_type": "stream", "name": "stdout", "text": expected.get(key)}
            text = EQUIVALENT.sub("", cell.text)
            if cell.block == "tests" and not settings.uses_doctests:
                text = _with_messages_quoted(cell)
            node.update(source=text, outputs=[shown] * (key in expected), execution_count=None)
        cells.append(node)
    metadata = _without(outline.notebook.metadata, _TRACES)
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
