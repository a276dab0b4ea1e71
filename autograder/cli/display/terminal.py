"""Terminal output shared by the commands."""

import io
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from textwrap import indent

from rich.console import Console

from autograder.model.messages import printable
from autograder.model.results import Progress

# A student's name may not fit the terminal's encoding.
if isinstance(sys.stdout, io.TextIOWrapper):
    sys.stdout.reconfigure(errors="backslashreplace")
# Students' text stays text: no markup, emoji codes or highlighting.
console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(text: str = "", style: str = "") -> None:
    console.print(printable(text), style=style)


def show_list(title: str, lines: Sequence[str]) -> None:
    if lines:
        say(f"\n{title}", "bold")
        say(indent("\n".join(lines), "  "))


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """Yields a function to call with (done, total)."""
    from rich import progress

    errors = Console(stderr=True)
    # No refresh thread: workers are forked while the bar shows.
    with progress.Progress(
        *progress.Progress.get_default_columns(),
        progress.MofNCompleteColumn(),
        console=errors,
        auto_refresh=False,
        transient=True,
        disable=not errors.is_terminal,
    ) as bar:
        task = bar.add_task(label, total=None)

        def show(done: int, total: int) -> None:
            bar.update(task, completed=done, total=total, refresh=done % (total // 200 + 1) == 0)

        yield show
