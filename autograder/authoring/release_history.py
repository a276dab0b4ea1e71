"""Every release that was built, since students may have begun their work on any of them.

The history lies beside the source notebook, so it is committed with that and stays as private.
"""

import contextlib
import json
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path

from autograder.authoring.assembly import Assignment
from autograder.authoring.manifest import ANSWER_TAG
from autograder.authoring.sources import Refused, Source
from autograder.bundle import (
    MANIFEST,
    RELEASES_VERSION,
    Bundle,
    Release,
    Releases,
    WrittenQuestion,
)
from autograder.errors import AutograderError
from autograder.reading import read_notebook
from autograder.storage import Damaged, from_json, to_json, write_atomically
from autograder.submission import Cell

_BEGIN, _END = "<!-- BEGIN QUESTION -->", "<!-- END QUESTION -->"


def history_path(source: Source) -> Path:
    return source.notebook.with_suffix(".releases.json")


def with_earlier_releases(assignment: Assignment) -> Assignment:
    bundle, manifest = assignment.bundle, assignment.bundle.manifest
    if not manifest.written:
        return assignment
    [current] = Releases.pack([Release(manifest.release, manifest.written)]).unpack()
    known = Releases.pack(_known_releases(assignment.source, current)).unpack()
    earlier = Releases.pack(each for each in known if each != current)
    entries = bundle.entries | {MANIFEST: to_json(replace(manifest, earlier=earlier))}
    return replace(assignment, bundle=Bundle(entries, bundle.label))


def save_history(assignment: Assignment) -> None:
    manifest, path = assignment.bundle.manifest, history_path(assignment.source)
    if manifest.written:
        data = to_json(Releases.pack(manifest.releases))
        if not path.exists() or path.read_bytes() != data:
            write_atomically(path, data, durable=True)


def _known_releases(source: Source, current: Release) -> list[Release]:
    """The last build's output fills in for a history that is new, or was not committed."""
    known, path = [], history_path(source)
    if path.exists():
        try:
            known = from_json(
                path.read_bytes(), Releases, version=RELEASES_VERSION, source=path
            ).unpack()
        except (Damaged, IndexError) as error:
            raise Refused(f"{path.name} is damaged. Restore it from version control.") from error
    with contextlib.suppress(AutograderError):
        known += Bundle({MANIFEST: source.last_built(MANIFEST)}).manifest.releases
    # The notebook may be gone, or someone may have overwritten it.
    with contextlib.suppress(OSError, AutograderError, ValueError, LookupError, TypeError):
        data = (source.release / source.notebook.name).read_bytes()
        released = _describe(data, current)
        prompts = set(_prompts(released.cells).values())
        if all(prompts != set(_prompts(each.cells).values()) for each in known) and _texts(
            released
        ) != _texts(current):
            known.append(released)
    return known


def _texts(release: Release) -> list[str]:
    return [cell.source for cell in release.cells]


def _prompts(cells: tuple[Cell, ...]) -> dict[int, str]:
    """The first cell of each question that otter marks, by its place."""
    parts = (cell.source.partition(_BEGIN) for cell in cells)
    return {place: text.strip() for place, (_, begin, text) in enumerate(parts) if begin}


def _describe(notebook: bytes, current: Release) -> Release:
    """A notebook does not name its questions, so each is taken for the one that is most alike."""
    cells = read_notebook(notebook)
    tagged = [ANSWER_TAG in c["metadata"].get("tags", ()) for c in json.loads(notebook)["cells"]]
    old, new = _prompts(cells), _prompts(current.cells)
    questions = {max((i for i in new if i <= q.start), default=-1): q for q in current.written}
    likeness = {
        (i, j): SequenceMatcher(None, old[i], new[j], autojunk=False).ratio()
        for i in old
        for j in new
    }
    written = []
    for i, j in sorted(likeness, key=lambda pair: -likeness[pair]):
        if i not in old or j not in new:
            continue
        prompt = old.pop(i)
        if j in questions:
            same = prompt == new[j]
            written.append(
                replace(questions[j], prompt=questions[j].prompt if same else prompt, start=i)
            )
        del new[j]
    written += [WrittenQuestion("", 0, prompt, "", i, i) for i, prompt in old.items()]
    written.sort(key=lambda question: question.start)
    return Release(cells, tuple(_placed(question, cells, tagged) for question in written))


def _placed(
    question: WrittenQuestion, cells: tuple[Cell, ...], tagged: list[bool]
) -> WrittenQuestion:
    """The question that begins at its `start`, with the place of its answer instead."""
    following = range(question.start + 1, len(cells))
    end = next((i for i in following if _END in cells[i].source), len(cells))
    own = range(question.start + 1, end)
    slot = [i for i in own if tagged[i]] or [i for i in own[-1:] if cells[i].kind == "code"]
    return replace(question, start=slot[0] if slot else end, stop=slot[-1] + 1 if slot else end)
