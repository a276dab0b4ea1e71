"""Finds what a student's function uses, through its helpers, methods and aliases."""

import ast
import builtins
import contextlib
import functools
import graphlib
import importlib
import inspect
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from . import source

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_FOR = (ast.For, ast.AsyncFor)
SYNTAX: dict[str, tuple[type, ...]] = {
    "loops": (*_FOR, ast.While, *_COMPREHENSIONS),
    "for": _FOR,
    "while": (ast.While,),
    "comprehensions": _COMPREHENSIONS,
}
_USUAL_NAMES = {"np": "numpy", "pd": "pandas", "pl": "polars", "plt": "matplotlib.pyplot"}
_USUAL_NAMES |= {"sns": "seaborn", "sm": "statsmodels.api", "smf": "statsmodels.formula.api"}
_UNKNOWN = object()


def full_name(rule: str) -> str:
    first, dot, rest = rule.partition(".")
    return ("builtins." if hasattr(builtins, first) else "") + (
        _USUAL_NAMES.get(first, first) + dot + rest
    )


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


@dataclass(frozen=True)
class _Use:
    # A thing that the code refers to, or a node of its syntax.
    thing: Any
    # The full name by which it was reached, if through a module.
    path: str
    function: str
    line: int


def report(answer: Any, rules: list[str]) -> dict[str, Any]:
    code = _Code(answer)
    broken = [(rule, use.function, use.line) for rule in rules for use in code.breaking(rule)[:1]]
    try:
        graphlib.TopologicalSorter(code.calls).prepare()
        recursive = False
    except graphlib.CycleError:
        recursive = True
    own = [function for function in code.functions if function in code.parts_of_answer]
    left = [source.placeholder_in(function) for function in own]
    return {
        "broken": broken,
        "recursive": recursive,
        "unreadable": code.unreadable,
        "placeholders": [each.digest for each in left if each],
        "unfilled": any(each.is_used for each in left if each),
        "does_nothing": all(
            source.does_nothing(each) for f in own for each in source.definitions(f.__code__)
        )
        and not any(code.is_library(part) for part in code.parts_of_answer),
    }


class _Code:
    """All of the student's code that can be reached from one function, method or class."""

    def __init__(self, answer: Any) -> None:
        self.uses: list[_Use] = []
        # By node or function, those that it refers to.
        self.calls: dict[Any, set[Any]] = {}
        self.functions: list[FunctionType] = []
        self.unreadable: list[str] = []
        self._classes: list[type] = []
        # The attributes that are used on things which are not modules, with who uses each.
        self._attributes: list[tuple[Any, _Use]] = []
        self.parts_of_answer = list(self._unpack(answer, whole=True))
        name = getattr(answer, "__name__", "")
        for part in self.parts_of_answer:
            self._reach(None, _Use(part, "", name, 0))
        while self._follow_methods():
            pass

    def is_library(self, thing: Any) -> bool:
        return source.is_library(_module_of(thing))

    def breaking(self, rule: str) -> list[_Use]:
        if rule in SYNTAX:
            return [use for use in self.uses if isinstance(use.thing, SYNTAX[rule])]
        path = full_name(rule)
        found = [use for use in self.uses if _is_within(use.path, path)]
        if path.partition(".")[0] not in sys.modules:
            return found
        *owners, target = resolve(path)
        if isinstance(target, ModuleType):
            inside = (u for u in self.uses if _is_within(_module_of(u.thing), target.__name__))
            return found + [use for use in inside if not isinstance(use.thing, ast.AST)]
        found += [u for u in self.uses if u.thing is target or type(u.thing) is target]
        name = path.rpartition(".")[2]
        if isinstance(owners[-1], type) and not any(self._methods(name)):
            found += [use for _, use in self._attributes if use.thing == name]
        return found

    def _methods(self, name: str) -> Iterator[Any]:
        return (vars(kind)[name] for kind in self._classes if name in vars(kind))

    def _follow_methods(self) -> bool:
        before = len(self.functions)
        for caller, use in list(self._attributes):
            for method in list(self._methods(use.thing)):
                self._reach(caller, _Use(method, "", use.function, use.line))
        return len(self.functions) > before

    def _unpack(self, thing: Any, whole: bool = False, depth: int = 0) -> Iterator[Any]:
        """The thing, or what runs when it is used. With `whole`, all of a class's methods."""
        inner: list[Any] = []
        if isinstance(thing, MethodType):
            self._add_class(thing.__self__)
            inner = [thing.__func__]
            if self.is_library(thing.__func__):
                inner.append(thing.__self__)
        elif isinstance(thing, functools.partial):
            inner = [thing.func, *thing.args, *thing.keywords.values()]
        elif isinstance(thing, np.vectorize):
            inner = [thing.pyfunc, np.vectorize]
        elif isinstance(thing, property):
            inner = [thing.fget, thing.fset]
        elif isinstance(thing, functools.cached_property):
            inner = [thing.func]
        elif type(thing) in (list, tuple, dict):
            parts = thing.values() if isinstance(thing, dict) else thing
            inner = [part for part in parts if callable(part)]
        elif (wrapped := _wrapped(thing)) is not None and not self.is_library(wrapped):
            inner = [wrapped]
            if isinstance(thing, FunctionType) and _is_own_code(thing):
                yield thing
        elif isinstance(thing, FunctionType | ModuleType) or self.is_library(thing):
            yield thing
        else:
            for kind in self._add_class(thing):
                members = vars(kind).items()
                inner += [v for k, v in members if _is_method(v) and (whole or k.startswith("__"))]
                inner += [base for base in kind.__bases__ if self.is_library(base)]
        for part in inner if depth < 10 else ():
            if part is not None and part is not object:
                yield from self._unpack(part, depth=depth + 1)

    def _add_class(self, thing: Any) -> list[type]:
        kinds = (thing if isinstance(thing, type) else type(thing)).__mro__
        own = [kind for kind in kinds if not self.is_library(kind)]
        self._classes += [kind for kind in own if kind not in self._classes]
        return own

    def _reach(self, caller: Any, use: _Use) -> None:
        self.uses.append(use)
        # To name a class is not to call each of its special methods.
        is_call = not isinstance(use.thing, type) and callable(use.thing)
        for part in self._unpack(use.thing):
            self.uses.append(_Use(part, "", use.function, use.line))
            if isinstance(part, FunctionType) and _is_own_code(part):
                if is_call or isinstance(use.thing, property | classmethod):
                    self.calls.setdefault(caller, set()).add(part)
                if part not in self.functions:
                    self.functions.append(part)
                    self._read(part)

    def _read(self, function: FunctionType) -> None:
        code = function.__code__
        definitions = source.definitions(code)
        # A dataclass makes its special methods from text.
        if not definitions and not function.__name__.startswith("__"):
            self.unreadable.append(code.co_name)
        owner, dot, _ = function.__qualname__.partition(".")
        if dot and isinstance(kind := function.__globals__.get(owner), type):
            self._add_class(kind)
        for default in *(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values():
            if callable(default):
                self._reach(function, _Use(default, "", code.co_name, code.co_firstlineno))
        for definition in definitions:
            self._visit(definition, function, _Scope(function, definition))

    def _visit(self, definition: source.Definition, caller: Any, scope: "_Scope") -> None:
        name = scope.function.__code__.co_name
        body = definition.body if isinstance(definition.body, list) else [definition.body]
        pending: list[ast.AST] = list(reversed(body))
        while pending:
            node = pending.pop()
            line = getattr(node, "lineno", 0)
            self.uses.append(_Use(node, "", name, line))
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                self._visit(node, node, scope)
                pending += [*node.decorator_list, *node.args.defaults]
                continue
            if isinstance(node, ast.Name) and node.id in scope.inner:
                self.calls.setdefault(caller, set()).add(scope.inner[node.id])
            if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
                for thing, path in scope.values(node):
                    self._reach(caller, _Use(thing, path, name, line))
            if isinstance(node, ast.Attribute) and not scope.is_module(node.value):
                is_super = ast.unparse(node.value).startswith("super(")
                self._attributes.append(
                    (None if is_super else caller, _Use(node.attr, "", name, line))
                )
            # A type hint is no use of the type.
            hint = getattr(node, "annotation", None)
            pending += reversed([each for each in ast.iter_child_nodes(node) if each is not hint])


class _Scope:
    """What the names in a function refer to, as far as that can be told without running it."""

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
            if scope is not definition and isinstance(scope, (source.Definition, *_COMPREHENSIONS))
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


def _wrapped(thing: Any) -> Any:
    return None if isinstance(thing, type | ModuleType) else getattr(thing, "__wrapped__", None)


def _is_method(member: Any) -> bool:
    kinds = (property, classmethod, staticmethod, functools.cached_property)
    return isinstance(member, kinds) or (callable(member) and not isinstance(member, type))


def _is_own_code(function: FunctionType) -> bool:
    return not source.is_library(function.__globals__.get("__name__"))


def _module_of(thing: Any) -> str:
    if isinstance(thing, ModuleType):
        return thing.__name__
    module = getattr(thing, "__module__", None)
    return module if isinstance(module, str) else type(thing).__module__


def _is_within(name: str, package: str) -> bool:
    return name == package or name.startswith(f"{package}.")
