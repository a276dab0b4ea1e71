"""Distinct submissions whose right grades are known."""

import random

from autograder.samples import fill_in, sample_cells
from benchmarks import trips

WRONG_SHARE = 0.12
UNTOUCHED_SHARE = 0.03
SCRATCH_SHARE = 0.25


def write_class(assignment, folder, size, worst_case):
    """Returns the notebooks' paths, and by student the questions that must lose points.

    Some students add a last cell of their own. In the `worst_case` that cell defines an answer
    again for all of them, so that no cell can be skipped.
    """
    folder.mkdir()
    chance, wrong = random.Random(size), {}
    questions = [question.name for question in assignment.untouched]
    for number in range(size):
        student = f"sample{number:04}"
        if number and chance.random() < UNTOUCHED_SHARE:
            cells, wrong[student] = {}, set(questions)
        elif assignment.answers:
            wrong[student] = {name for name in questions if chance.random() < WRONG_SHARE}
            cells = sample_cells(assignment, wrong[student], chance.choice)
        else:
            cells, wrong[student] = trips.answers(chance)
        cells = {key: f"# Work of {student}\n{source}" for key, source in cells.items()}
        scratch = f"print({number} ** 2)" if chance.random() < SCRATCH_SHARE else ""
        scratch = next(reversed(cells.values()), scratch) if worst_case else scratch
        notebook = fill_in(assignment, cells, f"The answer of {student}.", scratch)
        (folder / f"{student}.ipynb").write_bytes(notebook)
    return sorted(folder.iterdir()), wrong
