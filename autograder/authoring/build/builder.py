"""Builds a course: `student_release/NAME/` and `bundles/NAME.zip` from each source notebook."""

import textwrap
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from autograder.authoring.build import publishing
from autograder.authoring.build.pipeline import Assignment, assemble_all
from autograder.authoring.build.release_history import with_earlier_releases
from autograder.authoring.sources import BuildError, find_sources
from autograder.errors import AutograderError, require_above_zero


def build(
    course: str | Path = ".",
    names: Iterable[str | Path] = (),
    *,
    check: bool = False,
    jobs: int | None = None,
    timeout: float | None = None,
    done: Callable[[Assignment], None] = lambda assignment: None,
) -> list[Assignment]:
    """Build the named assignments or notebooks, by default all. Paths start from `course`.

    With `check`, write nothing and fail on a stale release. `done` is called after each success.
    An assignment that fails keeps its last good output; `AutograderError` follows at the end.
    """
    require_above_zero(jobs=jobs, timeout=timeout)
    sources = find_sources(course, names)
    built, failures = [], []
    for source, outcome in assemble_all(sources, timeout, jobs):
        try:
            if isinstance(outcome, BuildError):
                raise outcome
            assignment = with_earlier_releases(outcome)
        except BuildError as refusal:
            failures.append(f"{source.notebook.name} cannot be released:")
            for reason in refusal.reasons:
                failures.append(f"  - {textwrap.indent(reason, '    ').strip()}")
            continue
        if not check:
            notes = publishing.publish(assignment)
            assignment = replace(assignment, notes=(*assignment.notes, *notes))
        elif stale := publishing.differences(assignment):
            failures.append(
                f"student_release/{source.name} is stale: {', '.join(stale)}. "
                "Run `autograder build` and commit the result."
            )
            continue
        built.append(assignment)
        done(assignment)
    if failures:
        raise AutograderError("\n".join(failures))
    return built
