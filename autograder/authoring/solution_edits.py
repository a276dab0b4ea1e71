"""Finds a function, class, method or variable in the solution, and puts other code in its place."""

import ast
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from autograder.authoring.markers import hidden_lines
from autograder.authoring.outline import SourceCell
from autograder.model.cell_analysis import Definition, analyze, names_bound, parse_cell
from autograder.model.submission import Submission


@dataclass(frozen=True, order=True)
class Edit:
    """Replaces `lines[start:stop]` of the solution's cell with this index."""

    cell: int
    start: int
    stop: int
    text: str = ""


@dataclass(frozen=True)
class Statement:
    """A top-level statement of a solution cell."""

    cell: int
    question: str
    node: ast.stmt
    # Students write some or all of it.
    is_hidden: bool

    @property
    def is_definition(self) -> bool:
        is_lambda = isinstance(getattr(self.node, "value", None), ast.Lambda)
        return isinstance(self.node, Definition) or is_lambda

    @property
    def variables(self) -> set[str]:
        """Those that it assigns, or may change, as `x[0] = 1` and `x.sort()` do."""
        if self.is_definition or isinstance(self.node, ast.Import | ast.ImportFrom):
            return set()
        changed = [
            node.value
            for node in ast.walk(self.node)
            if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del) or _is_method_call(node)
            if isinstance(node, ast.Subscript | ast.Attribute | ast.Expr)
        ]
        return names_bound(self.node) | {root.id for root in map(_root, changed) if root}


def _is_method_call(node: ast.AST) -> bool:
    match node:
        case ast.Expr(ast.Call(ast.Attribute())):
            return True
    return False


def _root(node: ast.expr) -> ast.Name | None:
    while isinstance(node, ast.Subscript | ast.Attribute | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node if isinstance(node, ast.Name) else None


def solution_statements(
    solution: Submission, origins: Iterable[SourceCell | None]
) -> Iterator[Statement]:
    for index, (cell, origin) in enumerate(zip(solution.cells, origins, strict=True)):
        if origin and origin.block == "solution" and origin.kind == "code":
            tree, hidden = parse_cell(cell.source), hidden_lines(cell.source)
            for node in tree.body if tree else ():
                is_hidden = any(line + 1 in hidden for line in _lines(node))
                yield Statement(index, origin.question, node, is_hidden)


def _lines(node: ast.stmt) -> range:
    first = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
    return range(first - 1, node.end_lineno or first)


def replacing(cell: int, node: ast.stmt, code: str) -> Edit:
    lines = _lines(node)
    return Edit(cell, lines.start, lines.stop, textwrap.indent(code, " " * node.col_offset))


def before(cell: int, node: ast.stmt, code: str) -> Edit:
    return Edit(cell, _lines(node).start, _lines(node).start, code)


def assigning(
    variable: str, code: str, statements: list[Statement], solution: Submission
) -> list[Edit]:
    """Runs `code` after the last of a question's `statements` in which students make `variable`.

    Those statements are left out, unless another one needs them, or `code` starts from their value.
    """
    own = [each for each in statements if each.is_hidden and variable in each.variables]
    first, last = own[0], own[-1]
    others = [
        s for s in statements[statements.index(first) : statements.index(last)] if s not in own
    ]
    earlier = [cell.source for cell in solution.cells[: first.cell] if cell.kind == "code"]
    above = solution.cells[first.cell].source.split("\n")[: _lines(first.node).start]
    exists = any(variable in analyze(text).definitions for text in [*earlier, "\n".join(above)])
    lines = {(each.cell, line) for each in own for line in _lines(each.node)}
    needed = (
        (not exists and variable in names_loaded(ast.parse(code)))
        or any(variable in names_loaded(each.node) for each in others)
        or any(_assigned(each.node) - {variable} for each in own)
        or any((s.cell, n) in lines for s in statements if s not in own for n in _lines(s.node))
    )
    end = _lines(last.node).stop
    removed = [] if needed else [Edit(cell, line, line + 1) for cell, line in lines]
    return [*removed, Edit(last.cell, end, end, code)]


def _assigned(node: ast.stmt) -> set[str]:
    """What a statement leaves for later ones, which a loop's own variable seldom is."""
    loops = [each.target for each in ast.walk(node) if isinstance(each, ast.For)]
    return names_bound(node).difference(*map(names_bound, loops))


def names_loaded(node: ast.AST) -> set[str]:
    names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
    return {each.id for each in names if isinstance(each.ctx, ast.Load)}


def edited(solution: Submission, edits: Iterable[Edit]) -> Submission:
    for edit in sorted(edits, reverse=True):
        lines = solution.cells[edit.cell].source.split("\n")
        lines[edit.start : edit.stop] = [edit.text] if edit.text else []
        solution = with_cell(solution, edit.cell, "\n".join(lines))
    return solution


def with_cell(submission: Submission, index: int, source: str) -> Submission:
    cells = list(submission.cells)
    cells[index] = replace(cells[index], source=source)
    return replace(submission, cells=tuple(cells))
