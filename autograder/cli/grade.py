import errno
from pathlib import Path

import click

from autograder.cli import options


@click.command(short_help="Grade one submission, a folder of them, or an LMS download.")
@click.argument("assignment")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=Path)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where results go.  [default: results/NAME]",
)
@options.jobs
@options.timeout("Seconds for each cell and each test.  [default: from the solution's run]")
@click.option(
    "--roster",
    "--gradebook",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE",
    help="A gradebook from your LMS. Its students who handed in nothing become `missing`.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Grade on this Dask cluster.")
@click.option(
    "--unconfined",
    is_flag=True,
    help="Run submissions with your own access to files and the network.",
)
def grade(
    assignment: str,
    paths: tuple[Path, ...],
    out: Path | None,
    jobs: int | None,
    timeout: float | None,
    roster: Path | None,
    scheduler: str | None,
    unconfined: bool,
) -> None:
    """Grade submissions, and write grades.csv and one JSON result for each student.

    ASSIGNMENT is a name in this course or the path of any otter bundle. PATH is one submission,
    a folder of them, or an LMS download, zipped or not.

    Run it again at any time: only what has changed or is unfinished is graded.
    """
    from autograder.classroom import batch
    from autograder.cli.summary import show_grades
    from autograder.cli.terminal import progress_bar

    resume = "Finished results are kept; run the same command to go on."
    try:
        with progress_bar("Grading") as progress:
            grades = batch.grade(
                assignment,
                paths,
                out=out,
                jobs=jobs,
                timeout=timeout,
                roster=roster,
                confined=not unconfined,
                scheduler=scheduler,
                progress=progress,
            )
    except KeyboardInterrupt:
        raise click.ClickException(f"Interrupted. {resume}") from None
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            error.add_note(resume)
        raise
    show_grades(grades)
    if grades.has_grader_errors:
        raise SystemExit(1)
