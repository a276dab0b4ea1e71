from pathlib import Path

import click

from autograder.cli import options


@click.command(short_help="List students' attempts, choose another, or merge two students.")
@options.results
@click.argument("student", required=False)
@click.option(
    "--use",
    metavar="N|latest|none",
    help="Count attempt N, go back to the latest, or take the student out of the class.",
)
@click.option("--same-as", metavar="ID", help="STUDENT and ID are one person.")
@click.option(
    "--save", type=Path, metavar="FOLDER", help="Write each attempt's files to FOLDER/N/."
)
def attempts(
    folder: Path, student: str | None, use: str | None, same_as: str | None, save: Path | None
) -> None:
    """List every attempt that `grade` has seen in DIR, or those of one STUDENT.

    The latest attempt counts: by the LMS's time or order, or else by when it was first seen. A
    change is graded at once, and holds until the student hands in newer work.

    \b
    Examples:
      autograder attempts results/ols 1001 --use 1
      autograder attempts results/ols Untitled --same-as 1001
    """
    from autograder.classroom import choosing
    from autograder.cli.summary import show_attempts

    show_attempts(choosing.attempts(folder, student, use=use, same_as=same_as, save=save))
    if save:
        click.echo(f"Wrote the files of each attempt to {save}.")
