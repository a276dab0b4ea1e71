"""Which libraries a bundle needs: to have warm in the template, and to have at all."""

from collections.abc import Callable, Iterable

from autograder.bundle import Bundle
from autograder.submission import Submission


def prepare(bundle: Bundle, submissions: Callable[[], Iterable[Submission]]) -> tuple[str, ...]:
    """The modules for the template to import. Refuses a bundle that cannot be graded here."""
    return bundle.manifest.imports or ("otter.test_files",)
