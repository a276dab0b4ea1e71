"""The `autograder` command. Commands import their work late, so that `--help` is quick."""

import errno
import os
from typing import Any

import click

from autograder import __version__
from autograder.cli import accept, attempts, audit, build, demo, export, grade, init, mark, report
from autograder.errors import AutograderError, UsageError
from autograder.model.messages import printable

_WRONG_PATH = (errno.EACCES, errno.EISDIR, errno.ELOOP, errno.ENAMETOOLONG, errno.EROFS)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order of use, where click would sort them."""
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (AutograderError, OSError) as error:
            failure = _explained(error) if isinstance(error, OSError) else error
            message = " ".join([f"Error: {failure}", *getattr(error, "__notes__", ())])
            click.echo(printable(message), err=True)
            ctx.exit(failure.exit_status)


def _explained(error: OSError) -> AutograderError:
    if not error.filename:
        return AutograderError(f"{error.strerror or error}.")
    if error.errno in (errno.ENOTDIR, errno.EEXIST):
        return UsageError(f"Cannot use {error.filename}: a file stands where a folder is needed.")
    kind = UsageError if error.errno in _WRONG_PATH else AutograderError
    return kind(f"Cannot use {error.filename}: {error.strerror}.")


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="autograder")
def main() -> None:
    """Build otter notebooks into releases, and grade a class quickly, fairly and safely.

    New here? Run `autograder demo`. Any folder with assignments/ is a course.

    Exit status: 0 when every submission got a verdict, 1 for a grader error or a failed build or
    audit, 2 for wrong usage.
    """
    # Each core has its own process, and NumPy's idle threads would only spin against the others.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


for module in (demo, init, build, audit, grade, attempts, report, mark, accept, export):
    main.add_command(module.command)
