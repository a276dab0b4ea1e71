"""Finds marked solutions and hidden tests that would reach students all the same."""

import contextlib
import io
import re
import tokenize
from collections.abc import Iterator
from typing import Any

from autograder.authoring.compiling import Compiled
from autograder.authoring.markers import LINE_MARKER, hidden_lines, split_comment
from autograder.authoring.outline import SourceCell
from autograder.authoring.settings import TEXT_FILES, OtterSettings
from autograder.authoring.sources import Source
from autograder.model.cell_analysis import as_python
from autograder.model.course import ANSWERS

_BLOCKS = r"(?:begin|end)[ _-]*(?:solutions?|(?:hidden )?tests?(?: config)?|question|ignore)"
_BLOCK_MARKER = re.compile(rf"#+\s*{_BLOCKS}(?: no prompt)?\W*$", re.IGNORECASE)
_LOOSE_MARKER = re.compile(r"#+\s*solution(?: no prompt)?\W*$", re.IGNORECASE)
_HIDDEN = re.compile(r"#+\s*(?:begin )?hidden(?: tests?)?\W*$|(?-i:#+ ?HIDDEN\b)", re.IGNORECASE)
_MARKED_FILE = re.compile(rb'# BEGIN SOLUTION|\S +# ?SOLUTION( *\r?$|\\n|")', re.MULTILINE)
_PROSE_MARKER = re.compile(r"^\W*(BEGIN|END) SOLUTION[\s>-]*$|\S +# ?SOLUTION *$", re.MULTILINE)


def in_test(cell: SourceCell, config: dict[str, Any]) -> Iterator[str]:
    """A test that was meant to be hidden, but that otter would take as public."""
    lines = cell.text.split("\n")
    by_comment = re.match(r"\s*#.*\bhidden\b", lines[0], re.IGNORECASE)
    if by_comment or "hidden" in config:
        return
    for number, line in enumerate(lines, 1):
        misplaced = re.match(r"\s*#?\s*hid+en\s*:\s*(true|yes)\b", line, re.IGNORECASE)
        if misplaced or _HIDDEN.search(split_comment(line)[1]):
            yield (
                f"{cell}: otter misses `{line.strip()}` on line {number}, so students would get "
                "this test. Make `# HIDDEN` the cell's first line, or put `hidden: true` in a test "
                "config that starts on that line."
            )
            return


def in_listed_files(source: Source, settings: OtterSettings) -> Iterator[str]:
    secrets = [source.notebook, source.folder / ANSWERS]
    secret_bytes = [path.read_bytes() for path in secrets if path.is_file()]
    for name, data in settings.files.items():
        is_shipped = name in settings.config["files"]
        if name == source.notebook.name or (is_shipped and data and data in secret_bytes):
            yield f"{name} holds the solutions. Take it off the config cell's lists of files."
        elif re.match(r"refcheck(/|\.json$)|tests/[^/]*\.py$", name):
            yield f"{name} is listed among the files, but the build writes its own. Take it off."
        elif is_shipped and name.endswith(TEXT_FILES) and _MARKED_FILE.search(data):
            yield f"{name} goes to students as it is, with its marked solutions. Remove them."


def in_cells(compiled: Compiled) -> Iterator[str]:
    """Markers that otter missed, or that blank only a part of what they were meant to."""
    for cell, text in compiled.released_cells():
        if cell.kind != "code":
            found = _in_prose(cell)
        elif compiled.is_blanked(cell):
            found = _in_code(cell, text, blanked=True) or _half_blanked(cell, text)
        else:
            found = _in_code(cell, text, blanked=False)
        if found:
            yield f"{cell}: {found}"


def _in_prose(cell: SourceCell) -> str:
    first = cell.text.strip().partition("\n")[0]
    if _BLOCK_MARKER.match(first) or re.fullmatch(r"#\s*ASSIGNMENT CONFIG\s*", first):
        return _missed_boundary(first)
    if re.search(r"```\s*BEGIN (QUESTION|ASSIGNMENT)\s*\n", cell.text):
        return (
            "this is the format of otter 3 and earlier. Use raw cells such as `# BEGIN QUESTION`."
        )
    if cell.block == "solution" and cell.kind == "raw" and first:
        return "otter keeps a solution block's raw cells in the release. Make it a markdown cell."
    if cell.block != "solution" and re.match(r"\W*SOLUTION\W*:|\*\*SOLUTION\*\*", first):
        return "this solution is outside a solution block, so students would get it."
    # Outside the questions, a fenced example may be explaining the markers.
    text = cell.text if cell.question else re.sub(r"(?s)```.*?```", "", cell.text)
    if _PROSE_MARKER.search(text):
        return "otter blanks no solution in text. Move it to a cell in a solution block."
    return ""


def _missed_boundary(line: str) -> str:
    return (
        f"otter misses `{line}`, so students would get what it marks. It must be the first line "
        "of a raw cell, with a space after the #."
    )


def _in_code(cell: SourceCell, released: str, blanked: bool) -> str:
    """A marker that is still in the release has hidden nothing."""
    lines = [line for line in released.split("\n") if line.strip()]
    for line in lines:
        code, comment = split_comment(line)
        block = _BLOCK_MARKER.search(comment or line)
        if block and not comment.startswith("#") and "config" not in line.lower():
            continue
        # Outside the questions, "# solution" may be just what it says.
        loose = _LOOSE_MARKER.search(comment) and (blanked or cell.question)
        alone = not code.strip()
        if block and len(lines) == 1:
            return _missed_boundary(line.strip())
        if loose and alone and (not blanked or "..." in released or hidden_lines(cell.text)):
            continue
        trailing = LINE_MARKER.search(comment) and not alone
        if block or loose or trailing or "# EQUIVALENT:" in comment:
            advice = (
                "Write `# SOLUTION` at the end of a line, or `# BEGIN SOLUTION` and "
                "`# END SOLUTION` on lines of their own."
                if blanked
                else "Put the cell between the raw cells that begin and end its block."
            )
            return f"otter leaves `{line.strip()}` in the release, with what it marks. {advice}"
    is_test = cell.question or re.search(r"(?m)^\s*(assert |def test)", released)
    if lines and _HIDDEN.match(lines[0].strip()) and is_test:
        return "this hidden test is outside a tests block, so students would get it."
    return ""


def _half_blanked(cell: SourceCell, released: str) -> str:
    """Otter blanks single lines, whatever statement they belong to."""
    lines, hidden = cell.text.split("\n"), hidden_lines(cell.text)
    code = [split_comment(line)[0].strip() for line in lines]
    advice = "Put the statement between `# BEGIN SOLUTION` and `# END SOLUTION`."
    for first, last in _statements(cell.text):
        kept = [code[n - 1] for n in range(first, last + 1) if n not in hidden]
        # An assignment's target and its brackets give nothing away.
        revealing = re.sub(r"^[\w.,\s]*(=|\breturn\b)|[][\s(){}\\,]", "", " ".join(kept))
        if revealing and (first in hidden or last in hidden):
            return f"only a part of the statement on lines {first}-{last} is blanked. {advice}"
        above = lines[first - 2].strip() if first > 1 else ""
        marker_above = LINE_MARKER.fullmatch(above) and first - 1 in hidden
        if marker_above and revealing and "..." not in revealing:
            return f"`# SOLUTION` on line {first - 1} blanks only that line, not the next. {advice}"
    for line in released.split("\n"):
        # Otter takes everything up to the last `] =` for the assignment's target.
        if line.endswith("= ...") and line not in lines:
            outside = re.sub(r"\[[^][]*\]", "", re.sub(r"\[[^][]*\]", "", line))
            if outside.count("=") > 1:
                return f"students would get `{line.strip()}`. {advice}"
    return ""


def _statements(text: str) -> list[tuple[int, int]]:
    """The first and last line of each logical line."""
    found, first = [], 0
    layout = (tokenize.NL, tokenize.COMMENT, tokenize.INDENT, tokenize.DEDENT)
    with contextlib.suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(f"{as_python(text)}\n").readline):
            if token.type == tokenize.NEWLINE:
                found.append((first or token.start[0], token.start[0]))
                first = 0
            elif token.type not in layout:
                first = first or token.start[0]
    return found
