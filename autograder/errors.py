"""Failures that users can act on. The command line shows their message without a traceback."""


class AutograderError(Exception):
    """The job could not be done; the message says why and what to change."""

    exit_status = 1


class UsageError(AutograderError):
    """The command was given something that it cannot work on."""

    exit_status = 2


class Unreadable(Exception):
    """One submission cannot be graded; the message gives the cause and what to do."""
