"""What a file's text says about the assignment it belongs to, and the answers that it holds."""

import ast
import re
from dataclasses import dataclass
from functools import cached_property

from autograder.model.bundle import Bundle
from autograder.model.cell_analysis import (
    CellAnalysis,
    analyze_cells,
    analyze_test_file,
    parse_cell,
)
from autograder.model.submission import Submission
from autograder.submissions.notebooks import Document
from autograder.submissions.written_answers import find_answers

_STUB = re.compile(r"""(?m)= r?["']\.\.\.["']$|raise NotImplementedError""")
_RETURNS = re.compile(r"(?m)^[ \t]++return (?!\.\.\.)")
_CODE_LINE = re.compile(r"(?m)^[ \t]*+[^#\s](?:.*\S)?")
# How otter names an export, and Jupyter a checkpoint.
_SNAPSHOT = re.compile(r"_(\d{4}_\d\d_\d\dT\d\d_\d\d_\d\d)_\d+[^/]*\.zip/|-checkpoint\.ipynb$")


@dataclass(frozen=True, eq=False)
class Candidate:
    """A notebook or script that might be the one to grade."""

    # Through any archives, as in `export.zip/ols.ipynb`.
    path: str
    document: Document
    is_script: bool
    bundle: Bundle

    @cached_property
    def content(self) -> tuple[tuple[str, str], ...]:
        cells = self.document.cells
        return tuple((cell.kind, cell.source.strip()) for cell in cells if cell.source.strip())

    @cached_property
    def cells(self) -> list[CellAnalysis]:
        return analyze_cells(self.document.cells)

    @cached_property
    def tested_names(self) -> dict[str, set[str]]:
        """By question, the names that its tests need from the student, if there are any."""
        # Doctests also use the notebook's `np`, which every assignment has.
        modules = {name for cell in self.cells for name in cell.module_names}
        tests = self.bundle.tests
        names = {key: analyze_test_file(tests[key]).reads - modules for key in tests}
        return {key: names[key] for key in tests if names[key]}

    @cached_property
    def answers(self) -> set[tuple[str, str]]:
        """Each written question that has an answer, and the last definition of each tested name.

        A definition that is blank or as it was handed out is none.
        """
        tested = set().union(*self.tested_names.values())
        releases = (analyze_cells(each.cells) for each in self.bundle.manifest.releases)
        given = {pair for cells in releases for pair in _definitions(cells).items()}
        return {(name, "written") for name in self._written} | {
            (name, text)
            for name, text in _definitions(self.cells).items()
            if name in tested and (name, text) not in given
            # A student's own test file imports the answer, and is not one.
            if self.began_as_release or not text.startswith("from ")
            # Students do write their answer below the `...`; only the release can show that.
            if not _has_placeholder(text) or (given and _RETURNS.search(text))
        }

    @cached_property
    def _written(self) -> set[str]:
        if not (self.began_as_release and self._is_edited):
            return set()
        found = find_answers(self.bundle.manifest, Submission(self.document.cells))
        return {name for name, answer in found.items() if answer.cells and not answer.misplaced}

    @cached_property
    def answered(self) -> set[str]:
        return {name for name, _ in self.answers}

    @property
    def answers_every_question(self) -> bool:
        needed = [*self.tested_names.values(), *({q.name} for q in self.bundle.manifest.written)]
        return bool(self.answers) and all(self.answered & names for names in needed)

    @cached_property
    def began_as_release(self) -> bool:
        return self._has_our_name is True or not self._checks.isdisjoint(self.bundle.tests)

    @cached_property
    def _is_edited(self) -> bool:
        given = (cell for each in self.bundle.manifest.releases for cell in each.cells)
        return not {(cell.kind, cell.source.strip()) for cell in given} >= set(self.content)

    @cached_property
    def rank(self) -> tuple[bool, bool, bool, bool, str]:
        """Decides between files that answer the same questions. Higher is better."""
        snapshots = _SNAPSHOT.findall(self.path)
        is_notebook, is_original = not self.is_script, not snapshots
        exported_at = max(snapshots, default="")
        return self.began_as_release, is_notebook, self._is_edited, is_original, exported_at

    @cached_property
    def why_foreign(self) -> str:
        """Why this cannot be work on the assignment; empty if it can."""
        if self._has_our_name is not None:
            declared = self.document.assignment
            return "" if self._has_our_name else f"it belongs to assignment {declared!a:.80}"
        # A release may name what to define only in its prose.
        texts = [text for kind, text in self.content if kind == "code" or self.began_as_release]
        words = set(re.findall(r"\w+", " ".join(texts)))
        absent = [key for key, names in self.tested_names.items() if words.isdisjoint(names)]
        if not absent:
            return ""
        if other := self._checks - self.bundle.tests.keys():
            return f"it checks another assignment's questions, such as {min(other)!a:.80}"
        if {"otter", "Notebook"} <= words and not self._checks:
            return f"it began as another assignment's notebook, and has nothing for {absent[0]}"
        if len(absent) == len(self.tested_names):
            example = max(sorted(self.tested_names[absent[0]]), key=len)
            return f"it has none of the names that the tests need, such as {example}"
        return ""

    @property
    def _has_our_name(self) -> bool | None:
        """None unless both the file and the bundle have otter's `assignment_name`."""
        declared, ours = self.document.assignment, self.bundle.config.get("assignment_name")
        return declared == str(ours) if declared and ours else None

    @cached_property
    def _checks(self) -> set[str]:
        paths = {name for cell in self.document.cells for name in cell.checks}
        paths = paths.union(*(cell.checks for cell in self.cells))
        return {path.rpartition("/")[2].removesuffix(".py") for path in paths}


def _has_placeholder(code: str) -> bool:
    """Any `...` is one, except in an index such as `x[..., 0]`."""
    if not (tree := parse_cell(code)):
        return "..." in code
    nodes: list[ast.AST] = [tree]
    for node in nodes:
        nodes += [node.value] if isinstance(node, ast.Subscript) else ast.iter_child_nodes(node)
    return any(getattr(node, "value", None) is ... for node in nodes) or bool(_STUB.search(code))


def _definitions(cells: list[CellAnalysis]) -> dict[str, str]:
    """Without empty lines and lines of comment, in which copies of an answer may differ."""
    texts = {name: text for cell in cells for name, text in cell.definitions.items()}
    return {name: "\n".join(_CODE_LINE.findall(text)) for name, text in texts.items()}
