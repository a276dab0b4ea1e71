"""Arguments and options that several commands take."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

sources = click.argument("names", metavar="[NAME|PATH]...", nargs=-1)
results = click.argument("folder", metavar="DIR", type=Path)
jobs = click.option(
    "--jobs",
    type=click.IntRange(1, 512),
    metavar="N",
    help="How many notebooks to run at once.  [default: one for each core]",
)


def timeout(purpose: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return click.option("--timeout", type=click.FloatRange(0.01, 1e6), metavar="S", help=purpose)
