"""Which release a notebook was begun on, and which of its questions are still asked."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from typing import NamedTuple

from autograder.model.bundle import Manifest, Release, WrittenQuestion
from autograder.model.submission import Cell

BOILERPLATE = re.compile(
    r"<!-- (?:BEGIN|END) QUESTION -->|_?Type your answer here, replacing this text\._?"
)


def words_of(line: str) -> str:
    # A notebook exported as a script has its prose in comments or strings.
    return " ".join(line.split()).strip('#" ')


class Line(NamedTuple):
    cell: int
    text: str

    @property
    def words(self) -> str:
        return words_of(self.text)


def lines_of(cells: Sequence[Cell], indices: Iterable[int]) -> list[Line]:
    texts = ((index, BOILERPLATE.sub("", cells[index].source)) for index in indices)
    return [Line(index, line) for index, text in texts for line in text.splitlines()]


def prompt_start(question: WrittenQuestion, release: Sequence[Cell]) -> int:
    opening = question.prompt.strip().partition("\n")[0]
    prompts = (i for i in range(question.start) if opening and opening in release[i].source)
    return max(prompts, default=question.start - 1)


def release_of(manifest: Manifest, cells: Sequence[Cell]) -> Release:
    """The release that `cells` began as. Each question has its present name, or "" if dropped."""
    release = _closest(manifest.releases, cells)
    names = _present_names(release.written, manifest.written)
    given = release.cells
    written = [replace(q, name=names.get(place, "")) for place, q in enumerate(release.written)]
    added = {cell.source.strip() for cell in cells} - {cell.source.strip() for cell in given}
    for question in manifest.written:
        # The student may have copied a newer question into their notebook.
        first = prompt_start(question, manifest.release)
        if question.name not in names.values() and manifest.release[first].source.strip() in added:
            shift = len(given) - first
            given += manifest.release[first : question.stop]
            written.append(
                replace(question, start=question.start + shift, stop=question.stop + shift)
            )
    return Release(given, tuple(written))


def _closest(releases: list[Release], cells: Sequence[Cell]) -> Release:
    """Has most intact cells, then lines. The oldest wins a tie, so a rebuild changes nothing."""
    texts = {cell.source.strip() for cell in cells}
    intact = [len(texts & {cell.source.strip() for cell in each.cells}) for each in releases]
    best = [each for each, count in zip(releases, intact, strict=True) if count == max(intact)]
    if len(best) == 1:
        return best[0]
    lines = _worded_lines(cells)

    def lines_in_order(release: Release) -> int:
        """The release's lines of prose that the work has in order, less those that it lacks."""
        ours = dict.fromkeys(_worded_lines([cell for cell in release.cells if cell.kind != "code"]))
        theirs = dict.fromkeys(line for line in lines if line in ours)
        matcher = SequenceMatcher(None, list(ours), list(theirs), autojunk=False)
        return 2 * sum(block.size for block in matcher.get_matching_blocks()) - len(ours)

    return max(best, key=lines_in_order)


def _worded_lines(cells: Sequence[Cell]) -> list[str]:
    return [words for line in lines_of(cells, range(len(cells))) if (words := line.words)]


def _present_names(
    then: Sequence[WrittenQuestion], now: Sequence[WrittenQuestion]
) -> dict[int, str]:
    """Index in `then` -> name in `now`. Questions are matched by wording, or else by name."""
    reused = {each.name for each in then} & {each.name for each in now}

    def evidence(old: WrittenQuestion, new: WrittenQuestion) -> tuple[bool, bool, bool]:
        # Adding or removing q2 passes that name, and the number in its heading, to a neighbour.
        renumbered = not reused.isdisjoint((old.name, new.name)) and (
            re.sub(r"\d+", "", old.prompt) == re.sub(r"\d+", "", new.prompt)
        )
        return old.prompt == new.prompt, renumbered, old.name == new.name

    pairs = [(evidence(old, new), at, new.name) for at, old in enumerate(then) for new in now]
    names: dict[int, str] = {}
    for found, place, name in sorted(pairs, key=lambda pair: pair[0], reverse=True):
        if any(found) and place not in names and name not in names.values():
            names[place] = name
    return names


def with_typos_corrected(cells: Sequence[Cell], release: Release) -> list[Cell]:
    """Gives prompts their present spelling, for work begun on a release that is not on record."""
    if {c.source for c in cells if c.source.startswith("<!--")} <= {
        c.source for c in release.cells
    }:
        return list(cells)
    slots = {i for question in release.written for i in range(question.start, question.stop)}
    prose = [c for i, c in enumerate(release.cells) if c.kind != "code" and i not in slots]
    known, present = set(_worded_lines(release.cells)), set(_worded_lines(cells))
    lines = (line for cell in prose for line in cell.source.split("\n"))
    absent = [line for line in lines if words_of(line) in known and words_of(line) not in present]

    def correct(line: str) -> str:
        alike = (each for each in absent if _is_respelt(line.split(), each.split()))
        return line if words_of(line) in known else next(alike, line)

    return [
        replace(cell, source="\n".join(map(correct, cell.source.split("\n"))))
        if absent and cell.source.startswith("<!--")
        else cell
        for cell in cells
    ]


def _is_respelt(old: list[str], new: list[str]) -> bool:
    """Only letters may differ: a number or a tick typed into the question is an answer."""
    return len(old) == len(new) > 2 and all(
        a == b
        or (
            re.sub(r"[^\W\d_]", "", a) == re.sub(r"[^\W\d_]", "", b)
            and min(len(a), len(b)) > 2
            and SequenceMatcher(None, a, b).ratio() > 0.6
        )
        for a, b in zip(old, new, strict=True)
    )
