"""The code behind a question's answers."""

import ast
from collections.abc import Iterator

from autograder.authoring.outline import Outline
from autograder.model.cell_analysis import names_bound, parse_cell


def solution_nodes(outline: Outline, question: str, answer: str = "") -> Iterator[ast.AST]:
    """Of the question's solution, and of the notebook's functions that it uses.

    If the solution defines the name `answer`, only of the statements that lead to that.
    """
    code = [cell for cell in outline.cells.values() if cell.kind == "code"]
    trees = {cell.number: tree for cell in code if (tree := parse_cell(cell.text))}
    cells = outline.block("solution", question)
    own = [node for cell in cells if cell.number in trees for node in trees[cell.number].body]
    makers: dict[str, list[ast.stmt]] = {
        node.name: [node]
        for tree in trees.values()
        for node in tree.body
        if isinstance(node, ast.FunctionDef | ast.ClassDef)
    }
    for statement in own:
        for name in {*names_bound(statement), *_changed(statement)}:
            makers.setdefault(name, []).append(statement)
    pending, seen = list(makers.get(answer, own)), set()
    while pending:
        if (statement := pending.pop()) not in seen:
            seen.add(statement)
            for node in ast.walk(statement):
                yield node
                if isinstance(node, ast.Name):
                    pending += makers.pop(node.id, [])


def _changed(statement: ast.stmt) -> Iterator[str]:
    """As `totals` is by `totals[key] = 1` or `totals.append(1)`."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return
    for node in ast.walk(statement):
        match node:
            case (
                ast.Subscript(whole, ctx=ast.Store())
                | ast.Attribute(whole, ctx=ast.Store())
                | ast.Expr(ast.Call(ast.Attribute(whole)))
            ):
                yield from (part.id for part in ast.walk(whole) if isinstance(part, ast.Name))
