"""The comments that tell which lines of a cell are the solution."""

import re

# With this comment, an instructor says that a mutant is as right as the solution.
EQUIVALENT = re.compile(r"^[ \t]*# ?EQUIVALENT:(.*)\n?", re.MULTILINE)
LINE_MARKER = re.compile(r"# ?SOLUTION")
_CODE = re.compile(r"""[^#"']*+(?:(?:"[^"]*"|'[^']*')[^#"']*+)*+""")


def split_comment(line: str) -> tuple[str, str]:
    """A line's code, and its comment. A `#` in a string starts none."""
    comment = _CODE.sub("", line, count=1)
    return line.removesuffix(comment), comment


def hidden_lines(text: str) -> dict[int, str]:
    """The lines that otter blanks, by number from 1, without their markers."""
    hidden, inside = {}, False
    for number, line in enumerate(text.split("\n"), 1):
        if line.rstrip().endswith("# END SOLUTION"):
            inside = False
        elif line.lstrip().startswith("# BEGIN SOLUTION"):
            inside = True
        elif inside or LINE_MARKER.search(line):
            hidden[number] = LINE_MARKER.split(line)[0].rstrip()
    return hidden


def without_markers(text: str) -> str:
    """The cell as someone would write it who had the answer."""
    text = re.sub(r"(?s)[^\n]*# BEGIN PROMPT.*?# END PROMPT[^\n]*\n?", "", text)
    text = re.sub(r"(?m)^[ \t]*# (BEGIN|END) SOLUTION.*\n?|[ \t]*# ?SOLUTION.*", "", text)
    return EQUIVALENT.sub("", text).rstrip()
