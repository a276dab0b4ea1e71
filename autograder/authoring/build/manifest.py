"""What our bundle says beyond otter's: written questions, imports and the solution's costs."""

import contextlib
import importlib.machinery
import math
import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from autograder.authoring.compiling import Compiled
from autograder.authoring.markers import without_markers
from autograder.authoring.outline import SourceCell, read_json
from autograder.authoring.sources import BuildError, Source
from autograder.authoring.student_cells import ANSWER_TAG
from autograder.engine.libraries import top_level
from autograder.engine.supervisor.suite import Question
from autograder.errors import AutograderError
from autograder.model.bundle import MANIFEST, Bundle, Manifest, WrittenQuestion
from autograder.model.cell_analysis import analyze
from autograder.model.submission import Cell
from autograder.otter_compat.loading import TEST_FILES

MIN_STEP_SECONDS, MIN_TOTAL_SECONDS, MIN_MEMORY_MB = 2.0, 8.0, 512


def graded_imports(source: Source) -> list[str]:
    """Installed modules that the notebook imports up to its last test.

    Otter is not needed for this, so a template can warm while otter loads.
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
    """Looks without importing, which for a submodule would load its package."""
    places = [place for place in sys.path if place and Path(place) != Path.cwd()]
    for part in name.split("."):
        if not importlib.machinery.PathFinder.find_spec(part, places):
            return False
        places = [str(Path(place, part)) for place in places]
    return True


def describe(
    source: Source, compiled: Compiled, questions: Mapping[str, Question], notes: list[str]
) -> Manifest:
    release = compiled.submission(compiled.release_notebook).cells
    written, order = [], []
    for name, settings in compiled.outline.questions.items():
        place = compiled.outline.block("marker", name)[0]
        order += [name] * (name in questions)
        if not settings.get("manual"):
            continue
        points = settings.get("points") or 0
        if name in questions:
            # Otter gives a question's points to its tests, and the marker has any that remain.
            left = points - questions[name].test_file.possible if _is_number(points) else 0
            if left < 1e-9:
                notes.append(f"{place}: its tests have all its points, so none is left to mark.")
                continue
            points = left
        elif not _is_number(points):
            raise BuildError(f"{place}: a written question's `points` must be a number, 0 or more.")
        elif not points:
            notes.append(f"{place}: this written question has no `points`, so it is worth 0.")
        question = _written(compiled, release, name, round(float(points), 9))
        written.append(replace(question, name=f"{name}_written") if name in questions else question)
        order.append(written[-1].name)
    ordinary = any(not test.sealed for each in questions.values() for test in each.tests)
    imports = (*([TEST_FILES] if ordinary else []), *graded_imports(source))
    return Manifest(
        name=source.name,
        order=tuple(order),
        written=tuple(written),
        release=release,
        imports=imports or ("numpy",),
    )


def _is_number(points: object) -> bool:
    return isinstance(points, int | float) and 0 <= points < math.inf


def _written(
    compiled: Compiled, release: tuple[Cell, ...], name: str, points: float
) -> WrittenQuestion:
    # Otter adds its place for a prose answer just before the model answer.
    owners, owner = {}, ""
    for cell in reversed(compiled.solution_notebook["cells"]):
        origin = compiled.outline.cells.get(cell["id"])
        owner = origin.question if origin else owner
        if origin or ANSWER_TAG in cell["metadata"].get("tags", ()):
            owners[cell["id"]] = owner
    cells = compiled.release_notebook["cells"]
    own = [index for index, cell in enumerate(cells) if owners.get(cell["id"]) == name]
    slot = [index for index in own if ANSWER_TAG in cells[index]["metadata"].get("tags", ())]
    if not slot and own and release[own[-1]].kind == "code":
        slot = own[-1:]
    if not own:
        place = compiled.outline.block("marker", name)[0]
        raise BuildError(f"{place}: this written question is empty. Add its text and a solution.")
    start, stop = (slot[0], slot[-1] + 1) if slot else (own[-1] + 1, own[-1] + 1)
    origins = compiled.origins(compiled.release_notebook)
    prose = [c for c in origins[:start] if c and c.kind == "markdown"]
    prompt = [cell for cell in prose if cell.question == name] or prose[-1:]
    model = compiled.outline.block("solution", name)
    return WrittenQuestion(name, points, _as_markdown(prompt), _as_markdown(model), start, stop)


def _as_markdown(cells: Iterable[SourceCell]) -> str:
    return "\n\n".join(
        f"```python\n{without_markers(cell.text)}\n```" if cell.kind == "code" else cell.text
        for cell in cells
    )


def with_costs(
    manifest: Manifest, source: Source, slowest: float, total: float, memory_mb: int
) -> Manifest:
    """Coarse enough that the noise between two runs leaves the bundle as it was."""
    earlier = Manifest()
    with contextlib.suppress(AutograderError):
        earlier = Bundle({MANIFEST: source.last_built(MANIFEST)}).manifest
    return replace(
        manifest,
        slowest_step_seconds=_coarse(slowest, MIN_STEP_SECONDS, earlier.slowest_step_seconds),
        total_seconds=_coarse(total, MIN_TOTAL_SECONDS, earlier.total_seconds),
        peak_memory_mb=int(_coarse(memory_mb, MIN_MEMORY_MB, earlier.peak_memory_mb)),
    )


def _coarse(measured: float, floor: float, earlier: float | None) -> float:
    bound = float(2 ** math.ceil(math.log2(max(measured, floor))))
    return earlier if earlier and measured / 1.5 <= earlier <= 2 * bound else bound
