"""Notes the values that an ordinary test works with, by which a known mistake is recognised.

As pytest does with `assert`, this rewrites the test as it is compiled: an expression `x` becomes
`__watch__("its place", x)`, which returns `x` itself. The test's text and verdict stay the same.
"""

import ast
import builtins
import copy
import doctest
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import ModuleType
from typing import Any

import numpy as np

from autograder.otter_compat.loading import TEST_FILES, import_module
from refcheck.hints.evidence import compact, digests
from refcheck.values import plain
from refcheck.values.forms import Table
from refcheck.values.value_types import comparable

MAX_VALUES, MAX_AT_ONE_PLACE, MAX_COPIED = 200, 20, 10_000
_WATCH = "__watch__"
_WATCHED = ast.Name | ast.Call | ast.Attribute | ast.Subscript | ast.ListComp | ast.DictComp
_LITERAL = ast.Constant | ast.List | ast.Tuple | ast.Dict | ast.Set


class _Rewriter(ast.NodeTransformer):
    def __init__(self, filename: str, tree: ast.AST) -> None:
        self._filename = filename
        nodes = list(ast.walk(tree))
        calls = [node for node in nodes if isinstance(node, ast.Call)]
        self._functions = {call.func for call in calls}
        self._arguments = {each for call in calls for each in call.args}
        self._annotations = {
            getattr(n, key, None) for n in nodes for key in ("annotation", "returns")
        }

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.pattern) or node in self._annotations:
            return node
        self.generic_visit(node)
        is_read = not isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
        if not (is_read and node not in self._functions and isinstance(node, ast.expr)):
            return node
        if isinstance(node, _WATCHED) or (isinstance(node, _LITERAL) and node in self._arguments):
            place = f"{self._filename}:{node.lineno}:{node.col_offset}-{node.end_col_offset}"
            call = ast.Call(ast.Name(_WATCH, ast.Load()), [ast.Constant(place), node], [])
            return ast.copy_location(call, node)
        return node


def _compile(source: str, filename: str, mode: str, *flags: Any) -> Any:
    tree = ast.parse(source, filename, mode)
    tree = ast.fix_missing_locations(_Rewriter(filename, tree).visit(tree))
    return compile(tree, filename, mode, *flags)


class Watch:
    """The values of one test, by their place in it and their turn there."""

    def __init__(self) -> None:
        self._values: dict[str, Any] = {}
        self._turns: Counter[str] = Counter()

    def __call__(self, place: str, value: Any) -> Any:
        turn = self._turns[place] = self._turns[place] + 1
        if turn <= MAX_AT_ONE_PLACE and len(self._values) < MAX_VALUES and _is_data(value):
            self._values[f"{place}#{turn}"] = _as_of_now(value)
        return value

    def encoded(self) -> dict[str, Any]:
        by_id: dict[int, Any] = dict.fromkeys(map(id, self._values.values()))
        for key, value in {id(value): value for value in self._values.values()}.items():
            # A library's object may fail in any way, which must not cost the test its message.
            with suppress(Exception):
                # To read a table, the grader would have to load its library.
                is_table = isinstance(comparable(value), Table)
                by_id[key] = plain.encode(digests(value) if is_table else compact(value))
        return {place: by_id[id(value)] for place, value in self._values.items()}


def _is_data(value: object) -> bool:
    """Reading anything else might run the student's code, or use up an iterator."""
    kind = type(value)
    is_own = kind.__module__ == "__main__"
    return not (is_own or callable(value) or kind is ModuleType or hasattr(kind, "__next__"))


def _as_of_now(value: Any) -> Any:
    if value is None and type(sys.stdout).__module__ == doctest.__name__:
        return sys.stdout.getvalue()  # type: ignore[union-attr]  # What the call has printed.
    kind = type(value)
    size = value.size if kind is np.ndarray else len(value) if kind in (list, dict, set) else None
    return copy.copy(value) if size is not None and size <= MAX_COPIED else value


@contextmanager
def watching() -> Iterator[Watch]:
    """Watches the doctests and test files that are compiled in this block."""
    modules = doctest, import_module(f"{TEST_FILES}.exception_test")
    vars(builtins)[_WATCH] = watch = Watch()
    for module in modules:
        vars(module)["compile"] = _compile
    try:
        yield watch
    finally:
        # A test may leave a function behind, which still calls this.
        vars(builtins)[_WATCH] = lambda place, value: value
        for module in modules:
            vars(module).pop("compile", None)
