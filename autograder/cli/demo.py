from pathlib import Path

import click


@click.command("demo", short_help="Build the starter course, grade a sample class, and report.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="demo",
    show_default=True,
    metavar="DIR",
    help="A new folder for the course, its sample class and the results.",
)
def command(out: Path) -> None:
    """Build `ols`, grade a sample class of right, wrong and broken notebooks, and report on it."""
    from autograder.cli.display.grades import show_grades
    from autograder.cli.display.terminal import progress_bar, say
    from autograder.demo import grade_sample_class
    from autograder.web.report.writer import report

    say(f"Building ols in {out} and grading a sample class.")
    grades = grade_sample_class(out)
    show_grades(grades)
    if grades.has_grader_errors:
        raise SystemExit(1)
    with progress_bar("Drawing plots") as progress:
        page = report(grades.folder.path, progress=progress)
    say(f"\nThe report is ready. Open {page.resolve().as_uri()}", "bold")
