"""The whole job on the starter course: build, grade a sample class, and report."""

import random
from pathlib import Path

from autograder.authoring.build.builder import build
from autograder.authoring.starter import init
from autograder.engine.sandbox.requirements import require_protection
from autograder.errors import UsageError
from autograder.grading.batch import ClassGrades, grade
from autograder.samples import fill_in, sample_cells

# Marks a folder as one that the demo may use again.
MARKER = ".autograder-demo"
TIMEOUT = 2.0
THOROUGH = (
    "As the noise grows, $R^2$ falls from 1.00 to about 0.25 although the model is right. "
    "Residuals are squared, so three outliers outweigh the other points, most of all at the end "
    "of the range. The parabola leaves a U in the residuals; a column $x^2$ would fit it."
)
BRIEF = "OLS fails when there is a lot of noise, because $R^2$ gets small."
# Student -> the questions that they get wrong, their written answer, and a scratch cell.
STUDENTS = {
    "sample_01_right": ((), THOROUGH, ""),
    "sample_02_right": ((), BRIEF, ""),
    "sample_03_wrong_data": (("generate_data",), BRIEF, ""),
    "sample_04_wrong_fit": (("ols_fit",), THOROUGH, ""),
    "sample_05_wrong_predict": (("predict",), "", ""),
    "sample_06_wrong_r2": (("r2_score",), THOROUGH, ""),
    "sample_07_two_wrong": (("ols_fit", "r2_score"), BRIEF, ""),
    "sample_08_endless_loop": ((), THOROUGH, "while True:\n    pass"),
}


def grade_sample_class(folder: Path) -> ClassGrades:
    if not (folder / MARKER).exists():
        if folder.exists() and any(folder.iterdir()):
            raise UsageError(f"{folder} is not empty. Give --out a new folder for the demo.")
        init(folder)
        (folder / MARKER).touch()
    (assignment,) = build(folder, "ols")
    rng, untouched = random.Random(0), fill_in(assignment, {})
    notebooks = {"sample_09_untouched": untouched, "sample_10_cut_off": untouched[:900]}
    for student, (wrong, written, scratch) in STUDENTS.items():
        code = sample_cells(assignment, wrong, rng.choice)
        notebooks[student] = fill_in(assignment, code, written, scratch)
    submissions = folder / "submissions"
    submissions.mkdir(exist_ok=True)
    for student, notebook in notebooks.items():
        (submissions / f"{student}.ipynb").write_bytes(notebook)
    return grade(
        "ols", [submissions], course=folder, timeout=TIMEOUT, confined=_can_confine(folder)
    )


def _can_confine(folder: Path) -> bool:
    """The samples are our own code, so the demo also runs where nothing can be confined."""
    try:
        require_protection([folder])
    except UsageError:
        return False
    return True
