"""Finds solutions and hidden tests that would reach students."""

import contextlib
import io
import re
import tokenize
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from autograder.authoring.answers import FILE, Answer
from autograder.authoring.compiling import Compiled, split_test
from autograder.authoring.markers import LINE_MARKER, as_python, hidden_lines, without_markers
from autograder.authoring.outline import SourceCell
from autograder.authoring.settings import Settings
from autograder.authoring.sources import Source
from autograder.engine.exam import Question

_BLOCKS = r"(?:begin|end)[ _-]*(?:solutions?|(?:hidden )?tests?(?: config)?|question|ignore)"
_BLOCK_MARKER = re.compile(rf"#+\s*{_BLOCKS}(?: no prompt)?\W*$", re.IGNORECASE)
_LOOSE_MARKER = re.compile(r"#+\s*solution(?: no prompt)?\s*$", re.IGNORECASE)
_HIDDEN = re.compile(r"#+\s*(?:begin )?hidden(?: tests?)?\W*$", re.IGNORECASE)
_STRING = re.compile(r"""^([^#"']*+(?:(?:"[^"]*"|'[^']*')[^#"']*+)*+)""")
_MARKED_FILE = re.compile(rb'# BEGIN SOLUTION|\S +# ?SOLUTION( *\r?$|\\n|")', re.MULTILINE)
_TEXT_FILES = (".py", ".ipynb", ".md", ".txt", ".html")
# Less than this is as likely to be an idiom that the lesson uses too.
MIN_LINES, MIN_CHARACTERS = 3, 60


def _split(line: str) -> tuple[str, str]:
    """A line's code, and its comment. A `#` in a string starts none."""
    code = _STRING.match(line)[1]  # type: ignore[index]
    return code, line[len(code) :]


def in_test(cell: SourceCell, config: dict[str, Any]) -> Iterator[str]:
    """A test that was meant to be hidden, but that otter would take as public."""
    lines = cell.text.split("\n")
    by_comment = re.match(r"\s*#.*\bhidden\b", lines[0], re.IGNORECASE)
    if by_comment or "hidden" in config:
        return
    for number, line in enumerate(lines, 1):
        misplaced = re.match(r"\s*#?\s*hid+en\s*:\s*(true|yes)\b", line, re.IGNORECASE)
        if misplaced or _HIDDEN.search(_split(line)[1]):
            yield (
                f"{cell}: otter misses `{line.strip()}` on line {number}, so students would get "
                "this test. Make `# HIDDEN` the cell's first line, or put `hidden: true` in a test "
                "config that starts on that line."
            )
            return


def in_listed_files(source: Source, settings: Settings) -> Iterator[str]:
    secrets = [source.notebook, source.folder / FILE]
    secret_bytes = [path.read_bytes() for path in secrets if path.is_file()]
    for name, data in settings.files.items():
        is_shipped = name in settings.config["files"]
        if name == source.notebook.name or (is_shipped and data and data in secret_bytes):
            yield f"{name} holds the solutions. Take it off the config cell's lists of files."
        elif re.match(r"refcheck(/|\.json$)|tests/[^/]*\.py$", name):
            yield f"{name} is listed among the files, but the build writes its own. Take it off."
        elif is_shipped and name.endswith(_TEXT_FILES) and _MARKED_FILE.search(data):
            yield f"{name} goes to students as it is, with its marked solutions. Remove them."


def released_cells(compiled: Compiled) -> Iterator[tuple[SourceCell, str]]:
    """Each source cell that students get, with its text as they get it."""
    notebook = compiled.release_notebook
    for origin, cell in zip(compiled.origins(notebook), notebook["cells"], strict=True):
        if origin:
            yield origin, "".join(cell["source"])


def in_release(
    compiled: Compiled, questions: Mapping[str, Question], answers: Sequence[Answer]
) -> Iterator[str]:
    everywhere = bool(compiled.settings.config.get("strip_solutions_from_all_cells"))
    places: dict[str, str] = {}
    secrets: dict[str, str] = {}
    for cell, text in released_cells(compiled):
        places[str(cell)] = text
        if cell.kind != "code":
            found = _in_prose(cell)
        elif everywhere or cell.block == "solution":
            found = _in_code(cell, text, True) or _half_blanked(cell, text)
            secrets |= dict.fromkeys(_secrets_of(cell, text), f"the solution in cell {cell.number}")
        else:
            found = _in_code(cell, text, False)
        if found:
            yield f"{cell}: {found}"
    for name, question in questions.items():
        for cell, test in zip(compiled.outline.block("tests", name), question.tests, strict=True):
            code = split_test(cell)[1]
            if test.hidden and _is_telling(code):
                secrets[code] = f"the hidden test in cell {cell.number}"
            elif not test.hidden:
                places[f"{cell}, a public test,"] = cell.text
    for name in compiled.settings.config["files"]:
        if name.endswith(_TEXT_FILES):
            places[name] = compiled.settings.files[name].decode(errors="replace")
    places |= {f"{FILE}: the hint of {answer.name}": answer.hint for answer in answers}
    wanted = {_squeezed(secret): what for secret, what in secrets.items()}
    for place, text in places.items():
        squeezed = _squeezed(text)
        for what in dict.fromkeys(what for secret, what in wanted.items() if secret in squeezed):
            yield f"{place} repeats {what}, and students would get it. Remove or change it."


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
        code, comment = _split(line)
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
        if (
            block
            or loose
            or (LINE_MARKER.search(comment) and not alone)
            or "# EQUIVALENT:" in comment
        ):
            mend = (
                "Write `# SOLUTION` at the end of a line, or `# BEGIN SOLUTION` and "
                "`# END SOLUTION` on lines of their own."
                if blanked
                else "Put the cell between the raw cells that begin and end its block."
            )
            return f"otter leaves `{line.strip()}` in the release, with what it marks. {mend}"
    is_test = cell.question or re.search(r"(?m)^\s*(assert |def test)", released)
    if lines and _HIDDEN.match(lines[0].strip()) and is_test:
        return "this hidden test is outside a tests block, so students would get it."
    return ""


def _half_blanked(cell: SourceCell, released: str) -> str:
    """Otter blanks single lines, whatever statement they belong to."""
    lines, hidden = cell.text.split("\n"), hidden_lines(cell.text)
    mend = "Put the statement between `# BEGIN SOLUTION` and `# END SOLUTION`."
    for first, last in _statements(cell.text):
        kept = [_split(lines[n - 1])[0].strip() for n in range(first, last + 1) if n not in hidden]
        # An assignment's target and its brackets give nothing away.
        telling = re.sub(r"^[\w.,\s]*(=|\breturn\b)|[\s()\\]", "", " ".join(kept))
        if telling and (first in hidden or last in hidden):
            return f"only a part of the statement on lines {first}-{last} is blanked. {mend}"
        above = lines[first - 2].strip() if first > 1 else ""
        if (
            LINE_MARKER.fullmatch(above)
            and telling
            and first - 1 in hidden
            and "..." not in telling
        ):
            return f"`# SOLUTION` on line {first - 1} blanks only that line, not the next. {mend}"
    for line in released.split("\n"):
        # Otter takes everything up to the last `] =` for the assignment's target.
        if line.endswith("= ...") and line not in lines:
            outside = re.sub(r"\[[^][]*\]", "", re.sub(r"\[[^][]*\]", "", line))
            if outside.count("=") > 1:
                return f"students would get `{line.strip()}`. {mend}"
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


def _secrets_of(cell: SourceCell, released: str) -> Iterator[str]:
    """The cell's solution as a whole, since a line or two may well be given code too."""
    removed = "\n".join(hidden_lines(cell.text).values())
    if _is_telling(removed):
        yield removed
    given = _squeezed(released)
    for part in re.split(r"(?m)^(?=[^\s#)])", without_markers(cell.text)):
        if part.startswith("def ") and _squeezed(part) not in given:
            yield part


def _is_telling(code: str) -> bool:
    lines = [line for line in map(_squeezed, code.split("\n")) if line]
    lines = [line for line in lines if not line.startswith(("import", "from", "plt."))]
    return len(lines) >= MIN_LINES and sum(map(len, lines)) >= MIN_CHARACTERS


def _squeezed(text: str) -> str:
    """Without docstrings, comments and spacing, in which copies differ."""
    text = re.sub(r'(?s)""".*?"""', "", text)
    return "".join("".join(_split(line)[0].split()) for line in text.split("\n"))
