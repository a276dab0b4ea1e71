"""Notebooks as sample students would hand them in, made from an assignment's `answers.py`."""

import json
import random
from collections.abc import Collection, Mapping

from autograder.authoring.build.pipeline import Assignment
from autograder.authoring.sample_answers import SampleAnswer
from autograder.authoring.student_cells import is_answer_cell


def choose_answers(
    assignment: Assignment, wrong: Collection[str], rng: random.Random
) -> list[SampleAnswer]:
    """One answer for each function: a known mistake for the `wrong` questions, else a right one."""
    options: dict[str, list[SampleAnswer]] = {}
    for answer in assignment.answers:
        if answer.hint if answer.question in wrong else answer.is_right:
            options.setdefault(answer.function, []).append(answer)
    return [rng.choice(answers) for answers in options.values()]


def fill_in(
    assignment: Assignment, code: Mapping[str, str], written: str = "", scratch: str = ""
) -> bytes:
    """The release with each code cell that holds a key of `code` replaced by its value.

    `written` answers every written question, and `scratch` is a cell added at the end.
    """
    notebook = json.loads(assignment.release[assignment.source.notebook.name])
    for cell in filter(is_answer_cell, notebook["cells"]):
        blank = "".join(cell["source"])
        if cell["cell_type"] == "code":
            cell["source"] = next((new for key, new in code.items() if key in blank), blank)
        else:
            cell["source"] = written or blank
    if scratch:
        cell = {"id": "scratch", "cell_type": "code", "source": scratch, "metadata": {}}
        notebook["cells"].append(cell | {"outputs": [], "execution_count": None})
    return json.dumps(notebook, indent=1).encode()


def as_cells(answers: Collection[SampleAnswer]) -> dict[str, str]:
    return {f"def {answer.function}(": answer.source for answer in answers}
