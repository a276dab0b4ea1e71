"""Every release that was built, since students may have begun their work on any of them.

The history lies beside the source notebook, so it is committed with that and stays as private.
"""

import contextlib
import json
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path

from autograder.authoring.build.pipeline import Assignment
from autograder.authoring.sources import BuildError, Source
from autograder.authoring.student_cells import answer_place
from autograder.errors import AutograderError
from autograder.gradebook.folder import ResultsFolder
from autograder.model.bundle import (
    MANIFEST,
    RELEASES_VERSION,
    Bundle,
    Release,
    Releases,
    WrittenQuestion,
)
from autograder.model.storage import CorruptFileError, from_json, to_json, write_atomically
from autograder.model.submission import Cell
from autograder.submissions.notebooks import read_notebook

_BEGIN, _END = "<!-- BEGIN QUESTION -->", "<!-- END QUESTION -->"
# Below this, two texts have no more in common than any two sentences.
_MIN_SIMILARITY = 0.6


def _history_file(source: Source) -> Path:
    return source.notebook.with_suffix(".releases.json")


def with_earlier_releases(assignment: Assignment) -> Assignment:
    bundle, manifest, notes = assignment.bundle, assignment.bundle.manifest, list(assignment.notes)
    if not manifest.written:
        return assignment
    [current] = Releases.pack([Release(manifest.release, manifest.written)]).unpack()
    known = _recorded(assignment.source)
    # The released notebook may be gone, or someone may have overwritten it.
    with contextlib.suppress(OSError, AutograderError, ValueError, LookupError, TypeError):
        known += _unrecorded(assignment.source, known, current, notes)
    earlier = Releases.pack(each for each in Releases.pack(known).unpack() if each != current)
    entries = bundle.entries | {MANIFEST: to_json(replace(manifest, earlier=earlier))}
    return replace(assignment, bundle=Bundle(entries, bundle.label), notes=tuple(notes))


def save_history(assignment: Assignment) -> None:
    manifest, path = assignment.bundle.manifest, _history_file(assignment.source)
    if manifest.written:
        data = to_json(Releases.pack(manifest.releases))
        if not path.exists() or path.read_bytes() != data:
            write_atomically(path, data, durable=True)


def _recorded(source: Source) -> list[Release]:
    """The releases in the history and in earlier bundles, in case the history was not committed."""
    known, path = [], _history_file(source)
    if path.exists():
        try:
            data = path.read_bytes()
            known = from_json(data, Releases, version=RELEASES_VERSION, source=path).unpack()
        except (CorruptFileError, IndexError) as error:
            raise BuildError(f"{path.name} is damaged. Restore it from version control.") from error
    else:
        with contextlib.suppress(AutograderError):
            graded = ResultsFolder(source.course / "results" / source.name).bundle()
            known = graded.manifest.releases
    return [each for each in known + source.last_manifest().releases if each.cells]


def _unrecorded(
    source: Source, known: list[Release], current: Release, notes: list[str]
) -> list[Release]:
    """The release in `student_release/`, unless it is the current one or a known one."""
    notebook = (source.release / source.notebook.name).read_bytes()
    cells = read_notebook(notebook)
    old, new = _prompts(cells), _prompts(current.cells)
    unchanged = [cell.source for cell in cells] == [cell.source for cell in current.cells]
    if unchanged or any({*old.values()} == {*_prompts(each.cells).values()} for each in known):
        return []
    asked = {max((j for j in new if j <= q.start), default=-1): q for q in current.written}
    pairs = _pair_alike(old, new)
    rest = [i for i in old if i not in pairs], [j for j in new if j not in pairs.values()]
    for i, j in zip(*rest, strict=False):
        pairs[i] = j
        if j in asked:
            notes.append(
                f"Answers to {old[i]!a:.60} in the last release will be shown under "
                f"{asked[j].name}. If that is wrong, delete {_history_file(source).name}, "
                "bundles/ and this release, then build the old source and the new one in turn."
            )
    written, nodes = [], json.loads(notebook)["cells"]
    for i, prompt in old.items():
        question = WrittenQuestion("", 0, prompt, "", 0, 0)
        if i in pairs and (j := pairs[i]) in asked:
            question = asked[j] if prompt == new[j] else replace(asked[j], prompt=prompt)
        end = next((at for at in range(i + 1, len(cells)) if _END in cells[at].source), len(cells))
        start, stop = answer_place(nodes, range(i + 1, end), end)
        written.append(replace(question, start=start, stop=stop))
    return [Release(cells, tuple(written))]


def _prompts(cells: tuple[Cell, ...]) -> dict[int, str]:
    """By cell index, the text after each `BEGIN QUESTION` comment. Those name no question."""
    parts = (cell.source.partition(_BEGIN) for cell in cells)
    return {place: text.strip() for place, (_, begin, text) in enumerate(parts) if begin}


def _pair_alike(old: dict[int, str], new: dict[int, str]) -> dict[int, int]:
    likeness = {
        (i, j): SequenceMatcher(None, old[i], new[j], autojunk=False).ratio()
        for i in old
        for j in new
    }
    pairs: dict[int, int] = {}
    for i, j in sorted(likeness, key=lambda pair: -likeness[pair]):
        if likeness[i, j] >= _MIN_SIMILARITY and i not in pairs and j not in pairs.values():
            pairs[i] = j
    return pairs
