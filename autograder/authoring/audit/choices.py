"""The other answers to a question whose solution is a plain value, such as a multiple choice."""

import ast
import contextlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from autograder.model.cell_analysis import parse_cell

MAX_CHOICES = 8
_Container = ast.List | ast.Tuple | ast.Set


def offered_in(cells: Iterable[str]) -> list[list[Any]]:
    """The lists of plain values in these cells, as in `answer in [1, 2, 3]`."""
    offered = []
    for tree in filter(None, map(parse_cell, cells)):
        for node in ast.walk(tree):
            if isinstance(node, _Container) and len(node.elts) <= MAX_CHOICES:
                with contextlib.suppress(ValueError, TypeError):
                    offered.append([ast.literal_eval(each) for each in node.elts])
    return offered


def other_answers(value: ast.expr, offered: Sequence[list[Any]]) -> Iterator[ast.expr]:
    """For one choice, each other one. For several, one fewer or one more."""
    if isinstance(value, ast.Constant):
        yield from map(ast.Constant, _other_choices([value.value], offered))
    elif isinstance(value, _Container) and 0 < len(value.elts) <= MAX_CHOICES:
        chosen = [each.value for each in value.elts if isinstance(each, ast.Constant)]
        if len(chosen) == len(value.elts):
            more = [[*value.elts, ast.Constant(each)] for each in _other_choices(chosen, offered)]
            yield from (type(value)(elts) for elts in [value.elts[:-1], *more[:1]])


def _other_choices(chosen: list[Any], offered: Sequence[list[Any]]) -> list[Any]:
    kind = type(last := chosen[-1])
    lists = (each for each in offered if all(choice in each for choice in chosen))
    others = [
        each for found in lists for each in found if type(each) is kind and each not in chosen
    ]
    if others:
        return list(dict.fromkeys(others))
    if kind is str and len(last) == 1:
        near = [chr(max(ord(last) + step, 0)) for step in (1, -1)]
        return [each for each in near if each.isalnum() and each not in chosen]
    if kind is int:
        return [each for each in (last + 1, last - 1) if each not in chosen]
    return [f"not {last}"] if kind is str else []
