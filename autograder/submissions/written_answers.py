"""Finds the written answers in a student's notebook.

Ids and tags get lost, so answers are located by the release's own text: first by its intact cells,
then by single lines ("anchors") of the cells that were edited, split or merged. Where it is unclear
whether some text belongs to an answer, it is included.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import groupby

from autograder.model.bundle import Manifest, WrittenQuestion, digest_files
from autograder.model.submission import Cell, Submission
from autograder.submissions.releases import (
    BOILERPLATE,
    Line,
    lines_of,
    prompt_start,
    release_of,
    with_typos_corrected,
)

UNTOUCHED = "untouched"
NOT_ASKED = "not-asked"
# The version of the digests. Version 1 left out picture files, and changed with the release.
ANSWERS_VERSION = 2
# A shorter line may begin a student's own sentence by chance.
_DISTINCTIVE_LENGTH = 20
# After an intact cell: the release's cells that should follow, and the student's that do.
_Gap = tuple[range, list[int]]


@dataclass(frozen=True)
class Answer:
    # The answer's part of each cell, by the cell's index in the submission.
    cells: dict[int, Cell]
    # Equal for answers that deserve the same mark.
    digest: str
    # Nothing stood in the answer's place, so this is the text that the student added elsewhere.
    misplaced: bool = False
    # The student's release words the question otherwise.
    reworded: bool = False


def find_answers(manifest: Manifest, submission: Submission) -> dict[str, Answer]:
    """Every written question's answer, by the question's name."""
    if not manifest.written:
        return {}
    begun_on = release_of(manifest, submission.cells)
    release, written = begun_on.cells, begun_on.written
    cells = with_typos_corrected(submission.cells, begun_on)
    slots = {i for question in written for i in range(question.start, question.stop)}
    gaps = _gaps(release, slots, cells)
    found: dict[WrittenQuestion, list[Line]] = {question: [] for question in written}
    for missing, added in gaps:
        if asked := [q for q in written if missing.start <= q.start <= missing.stop]:
            given = lines_of(release, (i for i in missing if i not in slots))
            lines, anchors = _align(given, lines_of(cells, added))
            for question in asked:
                found[question] += _cut(question, release, cells, given, lines, anchors)

    claimed = {line.cell for lines in found.values() for line in lines if line.words}

    def strays(among: list[_Gap], first: int) -> list[Line]:
        """The student's own prose in these gaps, from just above the release's cell `first`."""
        own = []
        for missing, added in among:
            prose = [i for i in added if cells[i].kind != "code" and i not in claimed]
            # Earlier cells that were edited, such as a line for the student's name, come first.
            del prose[: sum(release[i].kind != "code" for i in missing if i < first)]
            if prose:
                known = {line.words for line in lines_of(release, missing)} | {""}
                own += [line for line in lines_of(cells, prose) if line.words not in known]
        return own

    def answer_to(present: WrittenQuestion) -> Answer:
        question = next((each for each in written if each.name == present.name), None)
        if not question:
            answer = _answer(submission, strays(gaps, len(release)), misplaced=True)
            return answer if answer.cells else Answer({}, NOT_ASKED)
        first = prompt_start(question, release)
        onward = [gap for gap in gaps if gap[0].stop >= first]
        # A prompt of several cells invites answers between them.
        within = [gap for gap in gaps if first < gap[0].stop < question.start]
        lines = strays(within, first) + found[question]
        answer = _answer(submission, lines, misplaced=False)
        # The release may link to a picture that the student has only to hand in.
        if _is_untouched(question, release, lines) and not any(_pictures(answer.cells, submission)):
            answer = _answer(submission, strays(onward, first), misplaced=True)
        return replace(answer, reworded=question.prompt != present.prompt)

    return {question.name: answer_to(question) for question in manifest.written}


def _gaps(release: Sequence[Cell], slots: set[int], cells: Sequence[Cell]) -> list[_Gap]:
    texts = [cell.source.strip() for cell in release]
    counts = Counter(texts)
    places = {
        text: place
        for place, text in enumerate(texts)
        if counts[text] == 1 and place not in slots and BOILERPLATE.sub("", text).strip()
    }
    added: dict[int, list[int]] = {-1: []}
    place = -1
    for index, cell in enumerate(cells):
        if (text := cell.source.strip()) in places:
            place = places.pop(text)
            added[place] = []
        else:
            added[place].append(index)
    intact = sorted(added)
    return [
        (range(place + 1, following), added[place])
        for place, following in zip(intact, [*intact[1:], len(release)], strict=True)
    ]


def _align(given: list[Line], lines: list[Line]) -> tuple[list[Line], dict[int, int]]:
    """The student's lines, and for the position of each anchor the release cell it is from."""
    known = Counter(line.words for line in given)
    # An answer may be typed on at the end of the question's own line.
    openings = tuple(line.text for line in given if len(line.words) >= _DISTINCTIVE_LENGTH)
    parted = []
    for line in lines:
        if line.text.startswith(openings) and line.words not in known:
            opening = max(filter(line.text.startswith, openings), key=len)
            parted += [Line(line.cell, opening), Line(line.cell, line.text[len(opening) :])]
        else:
            parted.append(line)
    theirs = [(at, words) for at, line in enumerate(parted) if (words := line.words) in known]
    ours = [line for line in given if line.words and known[line.words] == 1]
    matcher = SequenceMatcher(
        None, [line.words for line in ours], [words for _, words in theirs], autojunk=False
    )
    return parted, {
        theirs[b + step][0]: ours[a + step].cell
        for a, b, size in matcher.get_matching_blocks()
        for step in range(size)
    }


def _cut(
    question: WrittenQuestion,
    release: Sequence[Cell],
    cells: Sequence[Cell],
    given: list[Line],
    lines: list[Line],
    anchors: dict[int, int],
) -> list[Line]:
    """What the student wrote from the question's prompt up to the next anchor."""
    before = [at for at, cell in anchors.items() if cell < question.start]
    prompt = [at for at in before if anchors[at] == question.start - 1]
    in_prose = prompt and release[question.start - 1].kind != "code"
    start = prompt[0] if in_prose else max(before, default=-1)
    stop = min((at for at, cell in anchors.items() if cell >= question.stop), default=len(lines))
    prose = {line.words for line in given if release[line.cell].kind != "code"} - {""}
    answer = [
        lines[at]
        for at in range(start + 1, stop)
        if at not in anchors and lines[at].words not in prose
    ]
    # Beside a prose answer, code is more likely the solution to a neighbouring exercise.
    nearby = range(anchors.get(start, 0), anchors.get(stop, len(release) - 1) + 1)
    slot = range(question.start, question.stop)
    code_nearby = any(line.cell in nearby and release[line.cell].kind == "code" for line in given)
    if code_nearby and all(release[index].kind != "code" for index in slot):
        written = [line for line in answer if cells[line.cell].kind != "code"]
        if any(line.words for line in written):
            return written
    return answer


def _is_untouched(question: WrittenQuestion, release: Sequence[Cell], lines: list[Line]) -> bool:
    slot = range(question.start, question.stop)
    typed = [line.text.split() for line in lines if line.words]
    # Given code without a blank shows what the student's earlier functions make of it.
    complete = any(
        release[index].kind == "code"
        and "..." not in release[index].source
        and re.search(r"^\s*[^#\s]", release[index].source, re.MULTILINE)
        for index in slot
    )
    blank = [line.text.split() for line in lines_of(release, slot) if line.words]
    return not typed or (typed == blank and not complete)


def _answer(submission: Submission, lines: list[Line], misplaced: bool) -> Answer:
    cells = {}
    for index, group in groupby(lines, key=lambda line: line.cell):
        if text := "\n".join(line.text for line in group).strip("\n").rstrip():
            cells[index] = replace(submission.cells[index], source=text)
    if not cells:
        return Answer({}, UNTOUCHED)
    parts = [word for cell in cells.values() for word in cell.source.split()]
    parts += [repr(cell.attachments) for cell in cells.values() if cell.attachments]
    parts += [
        digest_files({"picture": submission.files[name]}) if name else "[no picture]"
        for name in _pictures(cells, submission)
    ]
    if code := [index for index, cell in cells.items() if cell.kind == "code"]:
        # What code draws depends on all that ran before it, and on the files beside it.
        ran = (cell.source for cell in submission.cells[: max(code) + 1] if cell.kind == "code")
        parts += [line.rstrip() for text in ran for line in text.splitlines() if line.strip()]
        parts.append(digest_files(submission.files))
    digest = hashlib.sha256("\n".join(parts).encode(errors="backslashreplace"))
    return Answer(cells, digest.hexdigest()[:20], misplaced)


def _pictures(cells: dict[int, Cell], submission: Submission) -> list[str | None]:
    """The picture files that these cells link to. None stands for one that was not handed in."""
    texts = [
        c.source for c in cells.values() if c.kind == "markdown" and re.search(r"!\[|<", c.source)
    ]
    if not texts:
        return []
    # Slow to import, and most answers do without it.
    from autograder.submissions.markdown import linked_pictures

    return [name for text in texts for name in linked_pictures(text, submission.files)]
