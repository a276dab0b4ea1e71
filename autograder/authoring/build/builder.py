"""Builds a course: `student_release/NAME/` and `bundles/NAME.zip` from each source notebook."""

import textwrap
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from autograder.authoring.build import publishing
from autograder.authoring.build.pipeline import Assignment, assemble, engine_settings
from autograder.authoring.build.release_history import with_earlier_releases
from autograder.authoring.sources import BuildError, find_sources
from autograder.errors import AutograderError, require_above_zero
from autograder.grading.workers.pool import start_pool


def build(
    course: str | Path = ".",
    names: Iterable[str | Path] = (),
    *,
    check: bool = False,
    timeout: float | None = None,
    done: Callable[[Assignment], None] = lambda assignment: None,
) -> list[Assignment]:
    """Build the named assignments or notebooks, by default all. Paths start from `course`.

    With `check`, write nothing and fail on a stale release. `done` is called after each success.
    An assignment that fails keeps its last good output; `AutograderError` follows at the end.
    """
    require_above_zero(timeout=timeout)
    sources = find_sources(course, names)
    built, failures = [], []
    with start_pool(engine_settings(sources)) as pool:
        for source in sources:
            try:
                assignment = with_earlier_releases(pool.call(assemble, source, timeout))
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
