from pathlib import Path

import click

from autograder.cli import options


@click.command("accept", short_help="Accept scores that are held for review.")
@options.results
@click.argument("student", required=False)
@click.option("--cause", metavar="WORDS", help="Every held score whose cause has these words.")
@click.option("--undo", is_flag=True, help="Hold the accepted scores again.")
def command(folder: Path, student: str | None, cause: str | None, undo: bool) -> None:
    """Let the held score of one STUDENT stand, or all those with one cause.

    A score is held when points were lost after something was missing or denied here, such as a
    library or the network. `export` stops until you mend that and grade again, or accept the
    score. An acceptance lapses if the work, its score or the cause changes.

    \b
    Examples:
      autograder accept results/ols 1001
      autograder accept results/ols --cause tqdm
    """
    from autograder.cli.display.terminal import show_list
    from autograder.gradebook.holds import accept

    groups = accept(folder, student, cause=cause, undo=undo)
    show_list("Held again" if undo else "Accepted as graded", [str(group) for group in groups])
