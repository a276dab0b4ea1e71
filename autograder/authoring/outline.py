"""A source notebook's cells, each with its place among otter's questions and blocks."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from autograder.authoring.sources import BuildError
from autograder.otter_compat import assign as otter_assign

_BOUNDARY = re.compile(r"#\s+(begin|end)\s+(question|prompt|solution|tests)", re.IGNORECASE)


@dataclass(frozen=True)
class SourceCell:
    # From 1, counting every kind, as the instructor's notebook has them.
    number: int
    # The cell as nbformat has it. Its id tells it from the others all the way through otter.
    node: Any
    question: str = ""
    # "question", "prompt", "solution", "tests", "marker" (a block's boundary), "config" or none.
    block: str = ""

    @property
    def kind(self) -> str:
        return str(self.node.cell_type)

    @property
    def text(self) -> str:
        return str(self.node.source)

    def __str__(self) -> str:
        return f"Cell {self.number}" + (f" (question {self.question})" if self.question else "")


@dataclass
class Outline:
    # Without its cells.
    notebook: Any
    cells: dict[str, SourceCell] = field(default_factory=dict)
    # Each question's settings, in the notebook's order.
    questions: dict[str, dict[str, Any]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def block(self, block: str, question: str | None = None) -> list[SourceCell]:
        return [
            c for c in self.cells.values() if c.block == block and question in (None, c.question)
        ]

    @contextmanager
    def blaming_cells(self) -> Iterator[None]:
        """Adds the cell to an error of otter's, which seldom names it."""
        try:
            yield
        except Exception as error:
            if isinstance(error, BuildError):
                raise
            place = "The notebook"
            for cell, question in otter_assign.places_in(error):
                if isinstance(cell, str) and cell in self.cells:
                    place = str(self.cells[cell])
                elif isinstance(question, str) and question in self.questions:
                    place = str(self.block("marker", question)[0])
            message = otter_assign.message_of(error)
            raise BuildError(f"{place}: otter cannot build this. {message}") from error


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
        role = block
        if node.cell_type == "raw" and (boundary := _BOUNDARY.match(node.source.split("\n")[0])):
            role, edge, kind = "marker", boundary[1].lower(), boundary[2].lower()
            if (edge, kind) == ("begin", "question"):
                question = _begin_question(outline, SourceCell(number, node))
            block = kind if edge == "begin" else "" if kind == "question" else "question"
        elif otter_assign.is_config_cell(node):
            role = "config"
        outline.cells[node.id] = SourceCell(number, node, question, role)
        question = question if block else ""
    if question:
        start = outline.block("marker", question)[0]
        raise BuildError(f"{start}: this question has no raw cell `# END QUESTION`. Add one.")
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
    outline.notes += ignored_keys(settings, "question", f"{cell} (question {name})")
    outline.questions[name] = settings
    return name


def ignored_keys(settings: dict[str, Any], section: str, place: str) -> list[str]:
    known = otter_assign.settings_class(section)
    unknown = [key for key in settings if str(key) not in vars(known)]
    return [f"{place}: otter 7 has no setting `{key}`, and ignores it." for key in unknown]
