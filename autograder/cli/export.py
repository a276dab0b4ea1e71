from pathlib import Path
from typing import Any

import click

from autograder.cli import options


@click.command("export")
@options.results
@click.option(
    "--gradebook",
    required=True,
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="As downloaded from Canvas, Blackboard or Brightspace, or Moodle's grading worksheet.",
)
@click.option(
    "--column", required=True, metavar="TITLE", help="The column to fill; in Moodle, Grade."
)
@click.option(
    "--out",
    required=True,
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Where to write the grades, for you to upload.",
)
@click.option(
    "--allow-unmarked",
    is_flag=True,
    help="Count unmarked answers as zero, and go on despite flagged marks and held scores.",
)
@click.option(
    "--out-of",
    type=float,
    metavar="POINTS",
    help="What full marks are worth. Default: the column's maximum.",
)
def command(folder: Path, out: Path, **chosen: Any) -> None:
    """Fill in your LMS's gradebook with the grades in DIR.

    Students are matched by id, and totals are scaled to the column's maximum. The file holds only
    that column and the rows that get a grade, so uploading it changes nothing else. Excused
    students, and those with missing or unreadable work, are left out.

    \b
    Example:
      autograder export results/ols --gradebook canvas.csv --column "HW 1" --out upload.csv
    """
    from autograder.cli.display.terminal import say, show_list
    from autograder.gradebook.export import export

    done = export(folder, out=out, **chosen)
    for heading, lines in (
        ("Not matched, so not exported", done.unmatched),
        ("Left out, so they stay as they are", done.unchanged),
        ("Filled, but worth a look", done.to_check),
    ):
        show_list(f"{heading} ({len(lines)}):", [" ".join(line.split()) for line in lines])
    scale = (
        f"out of {done.possible:g} as graded, since the gradebook gives no maximum (see --out-of)"
        if done.maximum is None
        else f"with {done.possible:g} points counting as {done.maximum:g}"
    )
    then = f"Upload {out}." if done.filled else "There is nothing to upload."
    say(f"\nFilled {done.filled} in {done.column!r}, {scale}. {then}")
