"""Arguments and options that several commands take."""

from functools import partial
from pathlib import Path

import click

sources = click.argument("names", metavar="[NAME|PATH]...", nargs=-1)
results = click.argument("folder", metavar="DIR", type=Path)
jobs = click.option(
    "--jobs",
    type=click.IntRange(1, 512),
    metavar="N",
    help="How many notebooks to run at once.  [default: one for each core]",
)
timeout = partial(click.option, "--timeout", type=click.FloatRange(0.01, 1e6), metavar="S")
