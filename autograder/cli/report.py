from pathlib import Path

import click

from autograder.cli import options


@click.command("report", short_help="Write the class report and each student's feedback page.")
@options.results
@options.jobs
def command(folder: Path, jobs: int | None) -> None:
    """Write a class report and one feedback page per student into DIR/report.

    DIR is the folder that `grade` wrote. Each notebook runs once more to draw its plots; a later
    report reuses them, so run it again after marking. The pages work offline.
    """
    from autograder.cli.display.terminal import progress_bar, say
    from autograder.gradebook.folder import ResultsFolder
    from autograder.model.results import Status
    from autograder.web.report.writer import FEEDBACK_ZIP, report

    with progress_bar("Writing feedback") as progress:
        index = report(folder, jobs=jobs, progress=progress)
    say(f"Class report:     {index.resolve().as_uri()}")
    say(f"Feedback pages:   {index.with_name('students')}")
    if (packed := index.with_name(FEEDBACK_ZIP)).exists():
        say(f"Zip for your LMS: {packed}")
        for result in ResultsFolder(folder).results():
            if result.status is not Status.MISSING and not result.student.feedback_path:
                label = result.student.label
                say(f"  {label} is not in it, as no download from the LMS names them.")
