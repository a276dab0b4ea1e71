"""Failures that users can act on. The command line shows their message without a traceback."""


class AutograderError(Exception):
    """The job could not be done; the message says why and what to change."""

    exit_status = 1


class UsageError(AutograderError):
    """The command was given something that it cannot work on."""

    exit_status = 2


class UnsuitableWorkerError(AutograderError):
    """A machine in a cluster would grade differently. This stops the run, not one submission."""


class Unreadable(Exception):
    """One submission cannot be graded; the message gives the cause and what to do."""


def require_above_zero(**options: float | None) -> None:
    """For numbers that are given; NaN and infinity do not count."""
    for name, number in options.items():
        if number is not None and not 0 < number < float("inf"):
            raise UsageError(f"--{name.replace('_', '-')} must be a number above zero.")
