"""Asks the author whether the order of a table's rows counts, where it may."""

import ast
import re
from collections.abc import Iterator, Mapping

from autograder.authoring.build.solution_code import solution_nodes
from autograder.authoring.outline import Outline
from refcheck.records import Trial

# `groupby` and `value_counts` sort too, but nobody has asked them to.
SORTS = {
    *("sort", "sorted", "sort_values", "sort_index", "sort_by", "argsort", "arg_sort", "lexsort"),
    *("nlargest", "nsmallest", "top_k", "bottom_k", "most_common"),
}
SQL_SORT = re.compile(r"(?is)\bselect\b.*\border\s+by\b")


def unchosen_orders(outline: Outline, trials: Mapping[str, Trial]) -> Iterator[str]:
    for question, trial in trials.items():
        for (name, rows), test in trial.order_not_chosen.items():
            unsaid = f"{test} does not say whether the order of the rows of {name} counts"
            partners = trial.single_columns.get(rows, set()) - {(name, "table")}
            if sort := _sort_used(outline, question):
                yield (
                    f"{outline.start_of(question)}: the solution sorts with `{sort}`, but "
                    f'{unsaid}. Add `ordered="COLUMN"` to require that column\'s order with ties '
                    "left free, `ordered=True` to require the solution's order, or "
                    "`ordered=False` to accept any."
                )
            elif partners:
                yield (
                    f"{outline.start_of(question)}: {unsaid}, though {min(partners)[0]} has a "
                    f"value for each of its {rows:,} rows. Add `ordered=True` if they belong "
                    "together row by row, or `ordered=False` if not."
                )


def _sort_used(outline: Outline, question: str) -> str:
    for node in solution_nodes(outline, question):
        match node:
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name)) if name in SORTS:
                return name
            case ast.Constant(str(text)) if SQL_SORT.search(text):
                return "ORDER BY"
    return ""
