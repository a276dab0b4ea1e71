"""A source notebook's cells, each with its place among otter's questions and blocks."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from autograder.authoring.sources import BuildError
from autograder.otter_compat import assign as otter_assign

_BOUNDARY = re.compile(r"#\s+(begin|end)\s+(question|prompt|solution|tests)", re.IGNORECASE)


@dataclass(frozen=True)
class SourceCell:
    # Its position in the instructor's notebook, from 1, counting cells of every kind.
    number: int
    kind: str
    text: str
    # The nbformat cell. Otter keeps its id, by which we find it again in otter's output.
    node: Any
    question: str = ""
    # "question", "prompt", "solution", "tests", "boundary" (as `# END TESTS`), "config" or "".
    block: str = ""

    def __str__(self) -> str:
        return f"Cell {self.number}" + (f" (question {self.question})" if self.question else "")


@dataclass
class Outline:
    # The nbformat notebook, without its cells.
    notebook: Any
    cells: dict[str, SourceCell] = field(default_factory=dict)
    # Each question's settings, in the notebook's order.
    questions: dict[str, dict[str, Any]] = field(default_factory=dict)
    # The seconds that each test may take, for the questions that say.
    timeouts: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def block(self, block: str, question: str | None = None) -> list[SourceCell]:
        return [
            c for c in self.cells.values() if c.block == block and question in (None, c.question)
        ]

    def start_of(self, question: str) -> SourceCell:
        return self.block("boundary", question)[0]


def read_json(path: Path) -> dict[str, Any]:
    try:
        found = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise BuildError(f"{path.name} is not valid JSON: {error}.") from error
    if not isinstance(found, dict):
        raise BuildError(f"{path.name} should hold a JSON object.")
    return found


def read_outline(path: Path) -> Outline:
    otter_assign.load()  # Imports nbformat without its slow optional dependency.
    import nbformat

    stored = read_json(path)
    try:
        notebook = nbformat.convert(nbformat.reader.reads(json.dumps(stored)), 4)
        language = notebook.metadata.get("kernelspec", {}).get("language", "python")
        nodes = notebook.pop("cells")
        if not all(isinstance(node.source, str) and node.cell_type for node in nodes):
            raise ValueError("a cell's source is not text")
    except Exception as error:
        raise BuildError(f"{path.name} is not a notebook that Jupyter can open: {error}") from error
    if not language.lower().startswith("python"):
        raise BuildError(
            f"This notebook is in {language}, not Python. Build it with `otter assign`."
        )
    outline, question, block = Outline(notebook), "", ""
    for number, node in _unfenced(nodes):
        node.id = f"cell-{len(outline.cells)}"
        cell, role = SourceCell(number, node.cell_type, node.source, node), block
        if cell.kind == "raw" and (boundary := _BOUNDARY.match(cell.text.split("\n")[0])):
            role, edge, kind = "boundary", boundary[1].lower(), boundary[2].lower()
            if (edge, kind) == ("begin", "question"):
                question = _begin_question(outline, cell)
            block = kind if edge == "begin" else "" if kind == "question" else "question"
        elif otter_assign.is_config_cell(node):
            role = "config"
        outline.cells[node.id] = replace(cell, question=question, block=role)
        question = question if block else ""
    if question:
        start = outline.start_of(question)
        raise BuildError(f"{start}: this question has no raw cell `# END QUESTION`. Add one.")
    for name in outline.timeouts:
        if not outline.block("tests", name):
            raise BuildError(
                f"{outline.start_of(name)}: `timeout` limits each test of a question, and this "
                "one has none. Remove it."
            )
    return outline


def read_settings(cell: SourceCell) -> dict[str, Any]:
    try:
        settings = otter_assign.cell_settings(cell.node)
    except Exception as error:
        raise BuildError(f"{cell}: its settings are not valid YAML: {error}") from error
    if not isinstance(settings, dict):
        raise BuildError(f"{cell}: its settings should be lines of the form `key: value`.")
    return settings


def _unfenced(nodes: list[Any]) -> Iterator[tuple[int, Any]]:
    for number, node in enumerate(nodes, 1):
        node.source = node.source.replace("\r\n", "\n")
        node.setdefault("metadata", {})
        try:
            parts = otter_assign.unfenced(node)
        except ValueError as error:
            raise BuildError(f"Cell {number}: {error}.") from error
        yield from ((number, part) for part in parts)


def _begin_question(outline: Outline, cell: SourceCell) -> str:
    settings = read_settings(cell)
    name = settings.get("name")
    if not isinstance(name, str) or not re.fullmatch(r'[^/\\"\n]+', name):
        raise BuildError(
            f"{cell}: the question needs a `name:` that could name a file, such as q1."
        )
    if name in outline.questions:
        if settings.get("manual") or outline.questions[name].get("manual"):
            raise BuildError(f"{cell}: an earlier question is also named {name}. Rename one.")
        outline.notes.append(
            f"{cell}: an earlier question is also named {name}; they count as one."
        )
    if "timeout" in settings:
        seconds = settings.pop("timeout")
        if type(seconds) not in (int, float) or not 0 < seconds < math.inf:
            raise BuildError(
                f"{cell}: `timeout` takes a number of seconds above 0, such as `timeout: 90`, "
                f"not {seconds!r}."
            )
        outline.timeouts[name] = float(seconds)
    outline.notes += ignored_keys(settings, "question", f"{cell} (question {name})")
    outline.questions[name] = settings
    return name


def ignored_keys(settings: dict[str, Any], section: str, place: str) -> list[str]:
    known = otter_assign.settings_class(section)
    unknown = [key for key in settings if str(key) not in vars(known)]
    return [f"{place}: otter 7 has no setting `{key}`, and ignores it." for key in unknown]
