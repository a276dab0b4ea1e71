"""Asks the author whether the order of a table's rows counts, where the solution sorts them."""

import ast
import re
from collections.abc import Mapping

from autograder.authoring.outline import Outline
from autograder.authoring.sources import BuildError
from autograder.model.cell_analysis import parse_cell
from refcheck.records import Trial

# `groupby` and `value_counts` sort too, but nobody has asked them to.
SORTS = {
    *("sort", "sorted", "sort_values", "sort_index", "sort_by", "argsort", "arg_sort", "lexsort"),
    *("nlargest", "nsmallest", "top_k", "bottom_k", "most_common"),
}
SQL_SORT = re.compile(r"(?is)\bselect\b.*\border\s+by\b")


def check_order_is_chosen(outline: Outline, trials: Mapping[str, Trial]) -> None:
    problems = [
        f"{outline.start_of(question)}: the solution sorts with `{sort}`, but {test} does not say "
        f'whether the order of the rows of {name} counts. Add `ordered="COLUMN"` to require that '
        "column's order with ties left free, `ordered=True` to require the solution's order, or "
        "`ordered=False` to accept any."
        for question, trial in trials.items()
        for test, name in trial.order_not_chosen.items()
        if (sort := _sort_used(outline, question))
    ]
    if problems:
        raise BuildError(*problems)


def _sort_used(outline: Outline, question: str) -> str:
    """Looks in the question's solution, and in the notebook's functions that it uses."""
    code = [cell for cell in outline.cells.values() if cell.kind == "code"]
    trees = {cell.number: tree for cell in code if (tree := parse_cell(cell.text))}
    helpers = {
        node.name: node
        for tree in trees.values()
        for node in tree.body
        if isinstance(node, ast.FunctionDef | ast.ClassDef)
    }
    cells = outline.block("solution", question)
    pending: list[ast.AST] = [trees[cell.number] for cell in cells if cell.number in trees]
    while pending:
        for node in ast.walk(pending.pop()):
            match node:
                case ast.Call(ast.Name(name) | ast.Attribute(attr=name)) if name in SORTS:
                    return name
                case ast.Constant(str(text)) if SQL_SORT.search(text):
                    return "ORDER BY"
                case ast.Name(name) if name in helpers:
                    pending.append(helpers.pop(name))
    return ""
