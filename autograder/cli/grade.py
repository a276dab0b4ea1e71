import errno
from pathlib import Path
from typing import Any

import click

from autograder.cli import options


@click.command("grade", short_help="Grade one submission, a folder of them, or an LMS download.")
@click.argument("assignment")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=Path)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where results go.  [default: results/NAME]",
)
@options.jobs
@options.timeout(help="Seconds for each cell and each test.  [default: from the solution's run]")
@click.option(
    "--roster",
    "--gradebook",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE",
    help="A gradebook from your LMS. Its students who handed in nothing become `missing`.",
)
@click.option(
    "--lms",
    # Spelt out, since importing `LMS_NAMES` would slow `--help`.
    type=click.Choice(
        ["blackboard", "brightspace", "canvas", "gradescope", "moodle", "none"],
        case_sensitive=False,
    ),
    help="The LMS that named the files.  [default: from the names]",
)
@click.option("--student", metavar="ID", help="All of PATH is this student's work.")
@click.option(
    "--merge-namesakes", is_flag=True, help="Plain files of one name are one student's attempts."
)
@click.option("--replace", is_flag=True, help="Count this work, although later work has been seen.")
@click.option("--scheduler", metavar="ADDRESS", help="Grade on this Dask cluster.")
@click.option(
    "--unconfined",
    is_flag=True,
    help="Run submissions with your own access to files and the network.",
)
def command(assignment: str, paths: tuple[Path, ...], unconfined: bool, **chosen: Any) -> None:
    """Grade submissions, and write grades.csv and one JSON result for each student.

    ASSIGNMENT is a name in this course or the path of any otter bundle. PATH is one submission,
    a folder of them, or an LMS download, zipped or not.

    Run it again at any time: only what has changed or is unfinished is graded. Every attempt is
    kept, and each student's latest counts.
    """
    from autograder.cli.display.grades import show_grades
    from autograder.cli.display.terminal import progress_bar
    from autograder.grading.batch import grade

    resume = "Finished results are kept; run the same command to go on."
    try:
        with progress_bar("Grading") as progress:
            grades = grade(assignment, paths, confined=not unconfined, progress=progress, **chosen)
    except KeyboardInterrupt:
        raise click.ClickException(f"Interrupted. {resume}") from None
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            error.add_note(resume)
        raise
    show_grades(grades)
    if grades.has_grader_errors:
        raise SystemExit(1)
