"""Notebook files of any version. The schema is not enforced: a grade needs only the cells."""

import json
import re
from dataclasses import dataclass
from typing import Any

from autograder.errors import Unreadable
from autograder.model.submission import Cell
from autograder.submissions.files import decode, encodable, shown

MAX_CELLS = 5_000
HAND_IN_THE_NOTEBOOK = (
    "Hand in the .ipynb file itself (in Jupyter: File > Download; in Colab: File > Download > "
    "Download .ipynb)."
)
_OTHER_FORMATS = {
    rb"%PDF": "a PDF",
    rb"(?i)<(?:!doctype|html|head|body|meta|div|\?xml|!--)": "a web page",
    rb"Rar!|7z\xbc\xaf|BZh\d|\xfd7zXZ": "an archive other than a zip or tar",
    rb"\x89PNG|\xff\xd8\xff|GIF8": "a picture",
    rb"\{\\rtf|\xd0\xcf\x11\xe0|PK\x03\x04": "an office document",
    rb"version https://git-lfs": "a Git LFS pointer",
    rb"https?://|\[InternetShortcut\]|book\x00": "a link",
}


@dataclass(frozen=True)
class Document:
    cells: tuple[Cell, ...]
    # Otter's `assignment_name`, if the metadata has survived.
    assignment: str = ""


def read_notebook(data: bytes) -> tuple[Cell, ...]:
    return parse_notebook(data, "The notebook").cells


def looks_like_notebook(data: bytes) -> bool:
    head = decode(data[:8192]).lstrip()
    return head.startswith("{") and bool(re.search(r'"(?:cell_type|nbformat|kernelspec)"', head))


def other_format(data: bytes) -> str:
    """What the file is instead of a notebook or script, if that can be told."""
    head = data[:400].removeprefix(b"\xef\xbb\xbf").lstrip()
    return next((what for start, what in _OTHER_FORMATS.items() if re.match(start, head)), "")


def has_conflict(text: str) -> bool:
    return "\n>>>>>>>" in text and (text.startswith("<<<<<<<") or "\n<<<<<<<" in text)


def conflict_in(name: str) -> Unreadable:
    return Unreadable(
        f"{shown(name)} holds merge conflict markers (<<<<<<<). Resolve the conflict, check that "
        "the notebook opens and runs, and hand it in again."
    )


def check_cell_count(name: str, count: int) -> None:
    if count > MAX_CELLS:
        raise Unreadable(
            f"{shown(name)} has more than the limit of {MAX_CELLS:,} cells. Delete those that are "
            "not needed, and hand it in again."
        )


def parse_notebook(data: bytes, name: str) -> Document:
    text = decode(data)
    try:
        notebook = _mapping(json.loads(text, strict=False))
    except RecursionError:
        raise Unreadable(
            f"{shown(name)} is nested too deeply to be read. Clear its outputs, save it and hand "
            "it in again."
        ) from None
    except ValueError as error:
        raise _why_not_json(name, data, text, error) from error
    cells = notebook.get("cells")
    old = cells is None and "worksheets" in notebook
    if old:
        sheets = _list(notebook["worksheets"])
        cells = [cell for sheet in sheets for cell in _list(_mapping(sheet).get("cells"))]
    if not isinstance(cells, list):
        raise Unreadable(f"{shown(name)} is JSON, but not a notebook. {HAND_IN_THE_NOTEBOOK}")
    check_cell_count(name, len(cells))
    assignment = _mapping(_mapping(notebook.get("metadata")).get("otter")).get("assignment_name")
    return Document(
        tuple(_cell(cell, old, name, number) for number, cell in enumerate(cells, 1)),
        assignment if isinstance(assignment, str) else "",
    )


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _why_not_json(name: str, data: bytes, text: str, error: ValueError) -> Unreadable:
    if not text.strip("\0 \t\r\n"):
        return Unreadable(f"{shown(name)} is empty. Save the notebook and hand it in again.")
    if what := other_format(data):
        return Unreadable(f"{shown(name)} is {what}, not a notebook. {HAND_IN_THE_NOTEBOOK}")
    if has_conflict(text):
        return conflict_in(name)
    if not text.lstrip().startswith("{"):
        return Unreadable(f"{shown(name)} is not a notebook. {HAND_IN_THE_NOTEBOOK}")
    return Unreadable(
        f"{shown(name)} is cut short or damaged, and is not valid JSON ({error}). Save the "
        "notebook, check that it opens, and hand it in again."
    )


def _cell(value: Any, old: bool, name: str, number: int) -> Cell:
    cell = _mapping(value)
    kind = cell.get("cell_type")
    source = cell.get("source", cell.get("input")) or ""
    if isinstance(source, list) and all(isinstance(line, str) for line in source):
        # The oldest notebooks store lines without their ends.
        source = ("\n" if old and not source[0].endswith(("\n", "\r")) else "").join(source)
    if not isinstance(source, str) or not isinstance(kind, str):
        raise Unreadable(
            f"Cell {number} of {shown(name)} is damaged. Save the notebook, check that it opens, "
            "and hand it in again."
        )
    metadata = _mapping(cell.get("metadata"))
    otter = _mapping(metadata.get("otter"))
    return Cell(
        "code" if kind == "code" else "markdown" if kind in ("markdown", "heading") else "raw",
        unix_lines(encodable(source)),
        tuple(encodable(test) for test in _list(otter.get("tests")) if isinstance(test, str)),
        "otter_ignore" in _list(metadata.get("tags")) or bool(otter.get("ignore")),
        {
            encodable(label): {
                encodable(media): encodable(_joined(content))
                for media, content in _mapping(picture).items()
            }
            for label, picture in _mapping(cell.get("attachments")).items()
        },
    )


def _joined(value: Any) -> str:
    lines = value if isinstance(value, list) else [value]
    return "".join(line for line in lines if isinstance(line, str))


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
