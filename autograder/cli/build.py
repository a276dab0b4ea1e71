from pathlib import Path

import click

from autograder.cli import options


@click.command("build", short_help="Turn source notebooks into releases and bundles.")
@options.sources
@click.option("--check", is_flag=True, help="Write nothing, and fail if a release is stale.")
@options.jobs
@options.timeout(help="Seconds for each of the solution's cells and tests.  [default: 120]")
def command(names: tuple[str, ...], check: bool, jobs: int | None, timeout: float | None) -> None:
    """Write student_release/NAME/ and bundles/NAME.zip for each assignment.

    NAME is an assignment of this course, and PATH any otter source notebook. Without either, the
    whole course is built.

    The solution is run afresh and must pass its tests, and no solution or hidden test may reach
    students. A build that fails names the cell, and leaves the last good output alone.
    """
    from autograder.authoring.build.builder import build
    from autograder.authoring.build.pipeline import Assignment

    def show(assignment: Assignment) -> None:
        source, written = assignment.source, assignment.bundle.manifest.written
        total = f"{sum(each.possible for each in assignment.untouched):g}"
        points = f"{total} {'point' if total == '1' else 'points'} autograded"
        if written:
            points += f", {sum(each.points for each in written):g} written"
        release = source.release.relative_to(source.course)
        bundle = source.bundle.relative_to(source.course)
        outcome = f"{release}/ is up to date" if check else f"wrote {release}/ and {bundle}"
        click.echo(f"{source.name}: {outcome} ({points})")
        for note in assignment.notes:
            click.echo(f"  Note: {note}")

    build(Path.cwd(), names, check=check, jobs=jobs, timeout=timeout, done=show)
