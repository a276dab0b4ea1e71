"""What our bundle says beyond otter's: written questions, imports and the solution's costs."""

import importlib.machinery
import json
import math
import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from autograder.authoring.build.run_solution import SolutionRun
from autograder.authoring.compiling import Compiled
from autograder.authoring.markers import without_markers
from autograder.authoring.outline import SourceCell, read_json
from autograder.authoring.sources import BuildError, Source
from autograder.authoring.student_cells import answer_place
from autograder.engine.libraries import top_level
from autograder.engine.supervisor.suite import Question
from autograder.model.bundle import Manifest, WrittenQuestion
from autograder.model.cell_analysis import analyze
from autograder.otter_compat.loading import TEST_FILES
from autograder.submissions.notebooks import read_notebook

MIN_SECONDS, MIN_TOTAL_SECONDS, MIN_MEMORY_MB = 2.0, 8.0, 512


def graded_imports(source: Source) -> list[str]:
    """Installed modules that the notebook imports up to its last test.

    Otter is not needed for this, so the fork server can import them while otter loads.
    """
    try:
        cells = read_json(source.notebook)["cells"]
        texts = ["".join(cell["source"]) for cell in cells]
        last = max((i for i, text in enumerate(texts) if "end tests" in text.lower()), default=0)
        code = [texts[i] for i in range(last) if cells[i]["cell_type"] == "code"]
    except (BuildError, KeyError, TypeError):
        return []
    # A file of the course must not be displaced by the library of its name.
    skipped = {"otter", "refcheck", "this", "antigravity"}
    skipped |= {path.stem for path in source.folder.iterdir()}
    imports = {name for text in code for name in analyze(text).imports}
    return sorted(n for n in imports if top_level(n) not in skipped and _is_module(n))


def _is_module(name: str) -> bool:
    """Unlike `importlib.util.find_spec`, this does not import a submodule's package."""
    places = [place for place in sys.path if place and Path(place) != Path.cwd()]
    for part in name.split("."):
        if not importlib.machinery.PathFinder.find_spec(part, places):
            return False
        places = [str(Path(place, part)) for place in places]
    return True


def describe(
    source: Source, compiled: Compiled, questions: Mapping[str, Question], run: SolutionRun
) -> Manifest:
    """Adds what the author should know of the written questions to `run.notes`."""
    written, order = [], []
    for name, settings in compiled.outline.questions.items():
        place = compiled.outline.start_of(name)
        if name in questions:
            order.append(name)
        if not settings.get("manual"):
            continue
        points = settings.get("points") or 0
        if name in questions:
            # Otter gives a question's points to its tests, and any that remain are marked by hand.
            left = points - questions[name].test_file.possible if _is_number(points) else 0
            if left < 1e-9:
                run.notes.append(
                    f"{place}: its tests have all its points, so none is left to mark."
                )
                continue
            if f"{name}_written" in compiled.outline.questions:
                raise BuildError(f"{place}: another question is named {name}_written. Rename one.")
            points = left
        elif not _is_number(points):
            raise BuildError(f"{place}: a written question's `points` must be a number, 0 or more.")
        elif not points:
            run.notes.append(f"{place}: this written question has no `points`, so it is worth 0.")
        question = _written(compiled, name, round(float(points), 9))
        written.append(replace(question, name=f"{name}_written") if name in questions else question)
        order.append(written[-1].name)
    ordinary = any(
        not test.is_reference_check for each in questions.values() for test in each.tests
    )
    imports = (*([TEST_FILES] if ordinary else []), *graded_imports(source))
    last = source.last_manifest()
    return Manifest(
        name=source.name,
        order=tuple(order),
        written=tuple(written),
        release=read_notebook(json.dumps(compiled.release_notebook).encode()),
        imports=imports or ("numpy",),
        slowest_step_seconds=_coarse(run.slowest_seconds, MIN_SECONDS, last.slowest_step_seconds),
        total_seconds=_coarse(run.total_seconds, MIN_TOTAL_SECONDS, last.total_seconds),
        peak_memory_mb=int(_coarse(run.peak_memory_mb, MIN_MEMORY_MB, last.peak_memory_mb)),
        timeouts=compiled.outline.timeouts,
        held_out=compiled.settings.held_out,
    )


def _is_number(points: object) -> bool:
    return isinstance(points, int | float) and 0 <= points < math.inf


def _written(compiled: Compiled, name: str, points: float) -> WrittenQuestion:
    outline, cells = compiled.outline, compiled.release_notebook["cells"]
    own = [i for i, cell in enumerate(cells) if compiled.questions_by_cell.get(cell["id"]) == name]
    if not own:
        place = outline.start_of(name)
        raise BuildError(f"{place}: this written question is empty. Add its text and a solution.")
    start, stop = answer_place(cells, own, own[-1] + 1)
    above = (outline.cells.get(cell["id"]) for cell in cells[:start])
    prose = [cell for cell in above if cell and cell.kind == "markdown"]
    prompt = [cell for cell in prose if cell.question == name] or prose[-1:]
    model = outline.block("solution", name)
    return WrittenQuestion(name, points, _as_markdown(prompt), _as_markdown(model), start, stop)


def _as_markdown(cells: Iterable[SourceCell]) -> str:
    return "\n\n".join(
        f"```python\n{without_markers(cell.text)}\n```" if cell.kind == "code" else cell.text
        for cell in cells
    )


def _coarse(measured: float, floor: float, earlier: float | None) -> float:
    """The last build's value if near, else a power of two, so noise does not change the bundle."""
    bound = float(2 ** math.ceil(math.log2(max(measured, floor))))
    return earlier if earlier and measured / 1.5 <= earlier <= 2 * bound else bound
