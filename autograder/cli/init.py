from pathlib import Path

import click


@click.command("init")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def command(folder: Path) -> None:
    """Start a new course in DIR, with the assignment `ols` as an example.

    DIR may exist already. Nothing in it is overwritten.

    \b
    Example:
      autograder init my-course
    """
    import shlex

    from autograder.authoring.starter import init
    from autograder.cli.display.terminal import say

    course = init(folder)
    say(
        f"Made a course in {course}. Its first lesson is assignments/ols/ols.ipynb. Next:\n\n"
        f"  cd {shlex.quote(str(course))}\n"
        "  autograder build             # writes student_release/ols/, to hand out\n"
        "  autograder audit             # shows how good the tests are\n"
        "  autograder grade ols PATH    # grades a notebook, a folder or an LMS download\n\n"
        "For a lesson of your own, copy the notebook to assignments/NAME/NAME.ipynb,\n"
        "and put NAME in place of ols in its first two cells."
    )
