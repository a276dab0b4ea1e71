"""Notebooks as sample students would hand them in, made from an assignment's `answers.py`."""

import json
from collections.abc import Callable, Collection, Mapping
from typing import Any

from autograder.authoring.build.pipeline import Assignment
from autograder.authoring.markers import without_markers
from autograder.authoring.sample_answers import SampleAnswer
from autograder.authoring.solution_edits import Edit, edited
from autograder.authoring.student_cells import is_answer_cell


def sample_cells(
    assignment: Assignment,
    wrong: Collection[str] = (),
    choose: Callable[[list[SampleAnswer]], SampleAnswer] = lambda answers: answers[0],
) -> dict[int, str]:
    """One student's code for each answer cell, by the cell's place in the release.

    A `wrong` question gets one known mistake, or stays blank if it has none. Another gets a right
    answer from `answers.py`, or else the solution.
    """
    edits, answered = list[Edit](), set()
    for question in assignment.bundle.manifest.order:
        is_right = question not in wrong
        options = [
            a for a in assignment.answers if (a.question, a.is_right) == (question, is_right)
        ]
        if options:
            edits += choose([answer for answer in options if answer.hint] or options).edits
        if (options or is_right) and f"tests/{question}.py" in assignment.bundle.entries:
            answered.add(question)
    cells = zip(edited(assignment.solution, edits).cells, assignment.origins, strict=True)
    return {
        assignment.release_places[origin.node.id]: without_markers(cell.source)
        for cell, origin in cells
        if origin and origin.question in answered and origin.block == "solution"
        if cell.kind == "code" and origin.node.id in assignment.release_places
    }


def fill_in(
    assignment: Assignment, code: Mapping[Any, str], written: str = "", scratch: str = ""
) -> bytes:
    """The release with `code` in its answer cells, each known by its place or by text in it.

    `written` answers every written question, and `scratch` is a cell added at the end.
    """
    notebook = json.loads(assignment.release[assignment.source.notebook.name])
    for place, cell in enumerate(notebook["cells"]):
        blank = "".join(cell["source"])
        if is_answer_cell(cell) and cell["cell_type"] == "code":
            keys = (key for key in code if (key in blank if isinstance(key, str) else key == place))
            cell["source"] = next((code[key] for key in keys), blank)
        elif is_answer_cell(cell):
            cell["source"] = written or blank
    if scratch:
        cell = {"id": "scratch", "cell_type": "code", "source": scratch, "metadata": {}}
        notebook["cells"].append(cell | {"outputs": [], "execution_count": None})
    return json.dumps(notebook, indent=1).encode()
