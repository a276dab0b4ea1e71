from pathlib import Path
from typing import Any

import click

from autograder.cli import options


@click.command(
    "attempts", short_help="List students' attempts, choose another, or merge two students."
)
@options.results
@click.argument("student", required=False)
@click.option(
    "--use",
    metavar="N|latest|none",
    help="Count attempt N, go back to the latest, or take the student out of the class.",
)
@click.option("--same-as", metavar="ID", help="STUDENT and ID are one person.")
@click.option("--split", is_flag=True, help="Undo the merges into STUDENT.")
@click.option(
    "--save", type=Path, metavar="FOLDER", help="Write each attempt's files to FOLDER/N/."
)
def command(folder: Path, student: str | None, save: Path | None, **change: Any) -> None:
    """List every attempt that `grade` has seen in DIR, or those of one STUDENT.

    The latest attempt counts: by the LMS's time or order, or else by when it was first seen. A
    change is graded at once, and holds until the student hands in newer work.

    \b
    Examples:
      autograder attempts results/ols 1001 --use 1
      autograder attempts results/ols Untitled --same-as 1001
    """
    from autograder.cli.display.grades import show_attempts
    from autograder.grading.attempt_choice import attempts

    listed = attempts(folder, student, save=save, **change)
    show_attempts(listed)
    if save:
        click.echo(f"Wrote the files of each attempt to {save}.")
    if any(result.status == "grader_error" for result in listed.ungraded):
        raise SystemExit(1)
