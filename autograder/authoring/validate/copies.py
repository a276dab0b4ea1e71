"""Finds unmarked copies of a solution or a hidden test in what students get."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from autograder.authoring.compiling import Compiled
from autograder.authoring.markers import hidden_lines, split_comment, without_markers
from autograder.authoring.outline import SourceCell
from autograder.authoring.sample_answers import SampleAnswer
from autograder.authoring.settings import TEXT_FILES
from autograder.engine.supervisor.suite import Question
from autograder.model.course import ANSWERS
from autograder.otter_compat.assign import split_test

TAG = "shows-solution"
# A lesson's own code may well have a line or two in common with a solution.
MIN_CODE_LINES, MIN_CODE_CHARACTERS = 3, 60
MIN_PROSE_CHARACTERS = 30
_DOCSTRING = re.compile(r'(?s)""".*?"""')


@dataclass(frozen=True)
class _Secret:
    what: str
    text: str
    # Too long to be in given code by chance. Shorter text counts only in prose and comments.
    is_long: bool


def find_copies(
    compiled: Compiled, questions: Mapping[str, Question], answers: Sequence[SampleAnswer]
) -> Iterator[str]:
    cells, secrets = compiled.released_cells(), []
    for cell, text in cells:
        secrets += _solutions(cell, text) if compiled.is_blanked(cell) else []
    for name, question in questions.items():
        for cell, test in zip(compiled.outline.block("tests", name), question.tests, strict=True):
            code = split_test(cell.text)[1]
            if not test.hidden:
                cells.append((cell, code))
            elif _is_long(code):
                secrets.append(_Secret(f"the hidden test in cell {cell.number}", _code(code), True))
    for cell, text in cells:
        if TAG not in cell.node.metadata.get("tags", ()):
            fix = f"Remove it, or tag the cell `{TAG}` if that is meant."
            found = _repeated(secrets, text, cell.kind == "code")
            yield from (f"{cell}: students would get this copy of {what}. {fix}" for what in found)
    others = {f"{ANSWERS}: the hint of {answer.name}": answer.hint for answer in answers}
    for name in compiled.settings.config["files"]:
        if name.endswith(TEXT_FILES):
            others[name] = compiled.settings.files[name].decode(errors="replace")
    for place, text in others.items():
        for what in _repeated(secrets, text, place.endswith((".py", ".ipynb"))):
            yield f"{place} repeats {what}, and students would get it. Remove it."


def _solutions(cell: SourceCell, released: str) -> list[_Secret]:
    """All that the cell hides, and each function in it that hides anything."""
    what = f"the solution in cell {cell.number}"
    removed = "\n".join(hidden_lines(cell.text).values())
    parts = map(_code, re.split(r"(?m)^(?=[^\s#)])", without_markers(cell.text)))
    functions = [p for p in parts if re.match(r"def\w+\(.*:.", p) and p not in _code(released)]
    secrets = [_Secret(what, function, True) for function in functions]
    if sum(map(len, _own_lines(removed))) >= MIN_PROSE_CHARACTERS:
        secrets.append(_Secret(what, _code(removed), _is_long(removed)))
    return secrets


def _repeated(secrets: list[_Secret], text: str, is_code: bool) -> list[str]:
    code, prose = "", text
    if is_code:
        comments = (split_comment(line)[1] for line in text.split("\n"))
        code, prose = _code(text), "".join([*comments, *_DOCSTRING.findall(text)])
    prose = re.sub(r"[\s#]|>>>", "", prose)
    found = (each for each in secrets if each.text in prose or (each.is_long and each.text in code))
    return list(dict.fromkeys(each.what for each in found))


def _own_lines(code: str) -> list[str]:
    """The lines of code, without imports and `plt.` calls, which every notebook has."""
    lines = (line for line in code.split("\n") if not re.match(r"\s*(import |from |plt\.)", line))
    return list(filter(None, map(_code, lines)))


def _is_long(code: str) -> bool:
    lines = _own_lines(code)
    return len(lines) >= MIN_CODE_LINES and sum(map(len, lines)) >= MIN_CODE_CHARACTERS


def _code(text: str) -> str:
    """Without docstrings, comments and spacing, since a copy may differ in those."""
    lines = _DOCSTRING.sub("", text).split("\n")
    return "".join("".join(split_comment(line)[0].split()) for line in lines)
