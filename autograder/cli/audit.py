from pathlib import Path
from typing import Any

import click

from autograder.cli import options


@click.command("audit", short_help="Find out how good an assignment's tests are.")
@options.sources
@click.option(
    "--seeds",
    type=click.IntRange(0, 100_000),
    default=30,
    show_default=True,
    metavar="N",
    help="How many seeds to grade the solution under.",
)
@click.option("--strict", is_flag=True, help="Also fail when a mutant survives.")
@options.jobs
@options.timeout(help="Seconds for each cell and test of the solution and the right answers.")
def command(names: tuple[str, ...], strict: bool, **chosen: Any) -> None:
    """Grade answers.py, the untouched release, mutants of the solution, and many seeds.

    NAME is an assignment of this course, and PATH any otter source notebook. Without either, the
    whole course is audited. No build is needed, and nothing is written.

    Shows each mutant that keeps full marks. Fails on a wrong verdict, a wrong hint, a flaky test
    or points for no work.
    """
    from autograder.authoring.audit.auditor import audit
    from autograder.cli.display.audit import show_audit
    from autograder.cli.display.terminal import progress_bar

    with progress_bar("Auditing") as progress:
        audits = audit(Path.cwd(), names, progress=progress, **chosen)
    for each in audits:
        show_audit(each)
    if failed := [each.name for each in audits if not each.passed or (strict and each.survivors)]:
        raise click.ClickException(f"The audit failed for {', '.join(failed)}.")
