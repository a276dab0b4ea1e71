"""What the names in a student's function refer to, as far as can be told without running it."""

import ast
import builtins
import contextlib
import importlib
import inspect
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

from ..calls import source

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_UNKNOWN = object()


def resolve(path: str) -> list[Any]:
    """What each part of a dotted name is. Raises ImportError if there is no such thing."""
    first, *rest = path.split(".")
    found: list[Any] = [importlib.import_module(first)]
    for part in rest:
        if hasattr(found[-1], part):
            found.append(getattr(found[-1], part))
        elif isinstance(found[-1], ModuleType):
            found.append(importlib.import_module(f"{found[-1].__name__}.{part}"))
        else:
            raise ImportError(path)
    return found


class Scope:
    def __init__(self, function: FunctionType, definition: source.Definition) -> None:
        self.function = function
        self.inner: dict[str, ast.AST] = {}
        self._imported: dict[str, list[str]] = {}
        declared: set[str] = set()
        for node in ast.walk(definition):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    if isinstance(node, ast.ImportFrom):
                        name, path = alias.name, f"{node.module}.{alias.name}"
                    else:
                        name = alias.name.partition(".")[0]
                        path = alias.name if alias.asname else name
                    self._imported.setdefault(alias.asname or name, []).append(path)
            elif isinstance(node, ast.FunctionDef | ast.ClassDef) and node is not definition:
                self.inner[node.name] = node
            elif isinstance(node, ast.Global | ast.Nonlocal):
                declared.update(node.names)
        code = function.__code__
        self._local = {*code.co_varnames, *code.co_cellvars, *self.inner}
        self._assigned = [
            (target.id, node.value)
            for node in ast.walk(definition)
            if isinstance(node, ast.Assign)
            for target in node.targets
            if isinstance(target, ast.Name)
        ]
        # The names that only an inner function or a comprehension binds hide others only there.
        self._hidden = {
            name
            for scope in ast.walk(definition)
            if scope is not definition and isinstance(scope, (source.Definition, *COMPREHENSIONS))
            for bound in [_bound_in(scope) - declared]
            for name in ast.walk(scope)
            if isinstance(name, ast.Name) and name.id in bound
        }

    def is_module(self, node: ast.expr) -> bool:
        return any(isinstance(thing, ModuleType) for thing, _ in self.values(node))

    def values(self, node: ast.expr, depth: int = 0) -> Iterator[tuple[Any, str]]:
        """Each thing that the expression may be, with its full name if it is in a module."""
        if isinstance(node, ast.Attribute):
            for owner, path in self.values(node.value, depth):
                if isinstance(owner, ModuleType):
                    yield _imported(f"{owner.__name__}.{node.attr}")
                elif isinstance(owner, type) or owner is _UNKNOWN:
                    found = inspect.getattr_static(owner, node.attr, _UNKNOWN)
                    yield found, f"{path}.{node.attr}" if path else ""
        elif isinstance(node, ast.Name):
            yield from self._named(node, depth)

    def _named(self, node: ast.Name, depth: int) -> Iterator[tuple[Any, str]]:
        name, function = node.id, self.function
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        if name in self._imported:
            yield from map(_imported, self._imported[name])
        elif name in self._local or node in self._hidden:
            for target, value in self._assigned if depth < 3 else ():
                if target == name:
                    # Anything else was counted where it was assigned.
                    found = self.values(value, depth + 1)
                    yield from (each for each in found if isinstance(each[0], ModuleType))
        elif name in cells:
            with contextlib.suppress(ValueError):
                yield cells[name].cell_contents, ""
        else:
            thing = function.__globals__.get(name, vars(builtins).get(name, _UNKNOWN))
            yield thing, thing.__name__ if isinstance(thing, ModuleType) else ""


def _bound_in(scope: ast.AST) -> set[str]:
    nodes = list(ast.walk(scope))
    stored = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    return stored | {node.arg for node in nodes if isinstance(node, ast.arg)}


def _imported(path: str) -> tuple[Any, str]:
    with contextlib.suppress(Exception):
        return resolve(path)[-1], path
    return _UNKNOWN, path
