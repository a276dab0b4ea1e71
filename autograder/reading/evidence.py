"""What a notebook's text says about the assignment it belongs to, and the work that it holds."""

import builtins
import keyword
import re
from dataclasses import dataclass
from functools import cached_property

from autograder.bundle import Bundle
from autograder.reading.notebooks import Document
from autograder.submission import Cell

_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*")
_CHECK = re.compile(r"""\.check\(\s*["']([^"'\n]+)["']""")
_DEFINITION = re.compile(
    r"^(?:(?:async )?def +(\w+)|class +(\w+)|(\w[\w, ]*+)(?::[^=\n]*+)?=(?!=))"
    r".*(?:\n(?:[ \t)#].*)?$)*+",
    re.MULTILINE,
)
_BLANK = re.compile(r"(?m)(?:^|=|return)[ \t]*+\.\.\.[ \t]*(?:#.*)?$|raise NotImplementedError")
_RETURNS = re.compile(r"(?m)^[ \t]++return (?!\.\.\.)")
_COMMON_NAMES = {*keyword.kwlist, *dir(builtins), "env", "np", "pd", "plt", "numpy", "math"}


@dataclass(frozen=True)
class Expectation:
    """What the bundle says that a submission looks like."""

    bundle: Bundle

    @property
    def assignment(self) -> str:
        return str(self.bundle.config.get("assignment_name") or "")

    @cached_property
    def tested_names(self) -> set[str]:
        """The student's names that tests take as parameters, from `env`, or use in a doctest."""
        text = "\n".join(self.bundle.tests.values())
        uses = re.findall(r"(?m)^def test\w*\(([^)]*)\)", text)
        uses += re.findall(r"""\benv(?:\[|\.get\()["'](\w+)""", text)
        uses += re.findall(r"(?:>>>|\.\.\.) ((?:(?!\\n).)*)", text)
        return set(_NAME.findall(" ".join(uses))) - _COMMON_NAMES

    def tests(self, cell: Cell) -> bool:
        return not self.tested_names.isdisjoint(_NAME.findall(cell.source))

    @cached_property
    def release_lines(self) -> set[str]:
        return _lines(self.bundle.manifest.release)

    @cached_property
    def release_definitions(self) -> dict[str, str]:
        return _definitions(self.bundle.manifest.release)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A notebook or script that might be the one to grade."""

    # Through any archives, as in `export.zip/ols.ipynb`.
    path: str
    document: Document
    is_script: bool
    expected: Expectation

    @cached_property
    def content(self) -> tuple[tuple[str, str], ...]:
        cells = self.document.cells
        return tuple((cell.kind, cell.source.strip()) for cell in cells if cell.source.strip())

    @cached_property
    def code(self) -> str:
        return "\n".join(source for kind, source in self.content if kind == "code")

    @cached_property
    def answers(self) -> set[tuple[str, str]]:
        """The last definition of each tested name, unless it is still as it was handed out."""
        return {
            (name, text)
            for name, text in _definitions(self.document.cells).items()
            if name in self.expected.tested_names
            and text != self.expected.release_definitions.get(name)
            and not self._is_blank(text)
        }

    @property
    def differs_from_release(self) -> bool:
        return not _lines(self.document.cells) <= self.expected.release_lines

    @cached_property
    def began_as_release(self) -> bool:
        if self.expected.release_lines:
            return self._declares_assignment or self._resembles_release
        return self._declares_assignment or bool(self._checks & self.expected.bundle.tests.keys())

    @cached_property
    def why_foreign(self) -> str:
        """Why this cannot be work on the assignment; empty if it can."""
        expected, declared = self.expected, self.document.assignment
        if declared and expected.assignment:
            return "" if self._declares_assignment else f"it belongs to assignment {declared!a:.80}"
        if self._resembles_release:
            return ""
        questions, names = expected.bundle.tests.keys(), expected.tested_names
        release = expected.release_lines
        own, other = self._checks & questions, self._checks - questions
        used = names.intersection(_NAME.findall(self.code))
        # Names such as q1 recur in every assignment, so a few of our own prove nothing.
        mostly_other = other and len(own) <= min(len(other), len(questions) / 2)
        if mostly_other and len(used) <= len(names) / 2:
            return f"it checks another assignment's questions, such as {min(other)!a:.80}"
        text_is_other = len(_lines(self.document.cells) - release) > len(release) / 4 > 0
        if text_is_other and not own and "import otter" in self.code and len(used) < len(names) / 2:
            return "it began as another assignment's notebook"
        if own:
            used = names.intersection(_NAME.findall(" ".join(text for _, text in self.content)))
        # Without the release to compare with, a few lines are graded as otter would grade them.
        if names and not used and (release or self.code.count("\n") >= 20):
            example = max(sorted(names), key=len)
            return f"it has none of the names that the tests need, such as {example}"
        return ""

    def loads(self, script: "Candidate") -> bool:
        module = re.escape(script.path.rpartition("/")[2].partition(".")[0])
        statement = rf"(?m)^[ \t]*+(?:import|from|%run) .*\b{module}\b"
        return script is not self and bool(re.search(statement, self.code))

    def _is_blank(self, definition: str) -> bool:
        # Students do write their answer below the `...`; only the release can show that.
        if self.expected.release_lines and _RETURNS.search(definition):
            return False
        return bool(_BLANK.search(definition))

    @property
    def _declares_assignment(self) -> bool:
        return (
            bool(self.expected.assignment) and self.document.assignment == self.expected.assignment
        )

    @cached_property
    def _resembles_release(self) -> bool:
        release = self.expected.release_lines
        return len(release & _lines(self.document.cells)) > len(release) / 2

    @cached_property
    def _checks(self) -> set[str]:
        in_metadata = (name for cell in self.document.cells for name in cell.checks)
        paths = {*_CHECK.findall(self.code), *in_metadata}
        return {path.rpartition("/")[2].removesuffix(".py") for path in paths}


def _lines(cells: tuple[Cell, ...]) -> set[str]:
    return {line.strip("# \t") for cell in cells for line in cell.source.split("\n")} - {""}


def _definitions(cells: tuple[Cell, ...]) -> dict[str, str]:
    found = {}
    for cell in cells:
        if cell.kind == "code":
            for match in _DEFINITION.finditer(cell.source):
                lines = (line.rstrip() for line in match[0].split("\n"))
                text = "\n".join(line for line in lines if line.lstrip()[:1] not in ("", "#"))
                for name in _NAME.findall(match[1] or match[2] or match[3]):
                    found[name] = text
    return found
