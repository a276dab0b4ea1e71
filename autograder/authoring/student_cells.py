"""Edits otter's release: finds its answer cells, and makes it work under any file name."""

import ast
import pprint
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from autograder.authoring import notebook_export
from autograder.authoring.markers import hidden_lines
from autograder.authoring.outline import Outline
from autograder.model.cell_analysis import parse_cell

METADATA_VERSION = 1
# A package, since stock otter takes a second .py file beside a script for a second submission.
_EXPORT_PATH = "notebook_export/__init__.py"
_NAMED = re.compile(
    r"""(?m)^([ \t]*)([^#\n]*\bNotebook\([^()]*?)(?P<name>(["']).*?\.ipynb\4)(?=\s*[,)])"""
)
_GRADER = re.compile(r"(?m)^[ \t]*(\w+) *= *(?:otter\.)?Notebook\(")
_ASK_TO_SAVE = "# Save your notebook first, then run this cell to export your submission."
_EXPORT = """\
{0}try:
{0}    import notebook_export
{0}except ImportError:
{0}    print("Without the folder notebook_export, save this notebook and hand in its .ipynb file.")
{0}else:
{0}    notebook_export.export("""


def rewrite_cells(notebook: dict[str, Any], outline: Outline) -> None:
    """Frees the calls to `Notebook` and `export` from the file name, whoever wrote them."""
    cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    graders = {"grader"}.union(*(_GRADER.findall("".join(cell["source"])) for cell in cells))
    call = re.compile(rf"(?m)^([ \t]*)(?:{'|'.join(graders)})\.export\(")
    for cell in cells:
        text = _without_file_name("".join(cell["source"]), bool(embedded_tests(notebook)))
        text, exports = call.subn(lambda match: _EXPORT.format(match[1]), text)
        if exports and cell["id"] not in outline.cells:
            text = text.replace(_ASK_TO_SAVE, "# Saves this notebook and makes the zip to hand in.")
            cell["metadata"]["tags"] = ["otter_ignore"]
        cell["source"] = text.splitlines(keepends=True)


def _without_file_name(text: str, has_tests: bool) -> str:
    if not has_tests:
        return _NAMED.sub(r"\1\2None", text).replace("Notebook(None)", "Notebook()")
    # Handed out alone, the notebook has only the tests in its metadata, and must be named.
    return _NAMED.sub(r"\1import os\n\1\2\g<name> if os.path.exists(\g<name>) else None", text)


def embedded_tests(notebook: dict[str, Any]) -> Any:
    return notebook["metadata"].get("otter", {}).get("tests", {})


def files_beside(release: dict[str, Any]) -> dict[str, bytes]:
    """The export's code, and the tests as files, which otter finds under any notebook's name."""
    files = {}
    for name, test in embedded_tests(release).items():
        if isinstance(test, dict):
            test = f"OK_FORMAT = True\n\ntest = {pprint.pformat(test, width=200)}\n"
        files[f"tests/{name}.py"] = _escaped(test).encode()
    if any("notebook_export.export(" in "".join(cell["source"]) for cell in release["cells"]):
        files[_EXPORT_PATH] = Path(notebook_export.__file__).read_bytes()
    return files


def _escaped(code: str) -> str:
    """The same code in ASCII, if possible, as otter reads a test file in the student's locale."""
    escaped = code.encode("ascii", "backslashreplace").decode()
    before, after = parse_cell(code), parse_cell(escaped)
    return escaped if before and after and ast.dump(before) == ast.dump(after) else code


def is_answer_cell(cell: dict[str, Any]) -> bool:
    return "otter_answer_cell" in cell["metadata"].get("tags", ())


def questions_by_cell(solution: dict[str, Any], outline: Outline) -> dict[str, str]:
    """By cell id, the question of each source cell and of each answer cell that otter added."""
    found, question = {}, ""
    # Backwards, because otter adds its cell for a prose answer just before the model answer.
    for cell in reversed(solution["cells"]):
        if origin := outline.cells.get(cell["id"]):
            question = origin.question
        if origin or is_answer_cell(cell):
            found[cell["id"]] = question
    return found


def answer_place(cells: list[dict[str, Any]], own: Sequence[int], end: int) -> tuple[int, int]:
    """The slice of `cells` for the answer to a question, whose cells have the indices `own`.

    That is its answer cells, or else its last cell if that is code, or else an empty one at `end`.
    """
    tagged = [i for i in own if is_answer_cell(cells[i])]
    answer = tagged or [i for i in own[-1:] if cells[i]["cell_type"] == "code"]
    return (answer[0], answer[-1] + 1) if answer else (end, end)


def label_answer_cells(release: dict[str, Any], by_cell: dict[str, str], outline: Outline) -> None:
    """Lets the export tell which questions are unanswered."""
    questions = []
    for cell in filter(is_answer_cell, release["cells"]):
        origin = outline.cells.get(cell["id"])
        is_given = origin and origin.block != "prompt" and not hidden_lines(origin.text)
        if cell["id"] in by_cell and not is_given:
            questions.append(by_cell[cell["id"]])
            label = {"question": questions[-1], "blank": notebook_export.digest(cell)}
            cell["metadata"][notebook_export.METADATA] = label
    listed = {"version": METADATA_VERSION, "questions": list(dict.fromkeys(questions))}
    release["metadata"][notebook_export.METADATA] = listed
