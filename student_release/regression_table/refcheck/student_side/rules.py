"""Finds what a student's function uses, through its helpers, methods and aliases."""

import ast
import builtins
import functools
import graphlib
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from ..calls import source
from .scopes import COMPREHENSIONS, Scope, resolve

_FOR = (ast.For, ast.AsyncFor)
SYNTAX: dict[str, tuple[type, ...]] = {
    "loops": (*_FOR, ast.While, *COMPREHENSIONS),
    "for": _FOR,
    "while": (ast.While,),
    "comprehensions": COMPREHENSIONS,
}
_USUAL_NAMES = {"np": "numpy", "pd": "pandas", "pl": "polars", "plt": "matplotlib.pyplot"}
_USUAL_NAMES |= {"sns": "seaborn", "sm": "statsmodels.api", "smf": "statsmodels.formula.api"}


def full_name(rule: str) -> str:
    first, dot, rest = rule.partition(".")
    return ("builtins." if hasattr(builtins, first) else "") + (
        _USUAL_NAMES.get(first, first) + dot + rest
    )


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
        found += [use for use in self.uses if use.thing is target]
        if owners[0] is not builtins:
            # Such as a model that an earlier cell made.
            found += [use for use in self.uses if type(use.thing) is target]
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
        # Naming a class does not call its special methods, and so is no recursion.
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
            self._visit(definition, function, Scope(function, definition))

    def _visit(self, definition: source.Definition, caller: Any, scope: Scope) -> None:
        name = scope.function.__code__.co_name
        pending = source.body_of(definition)[::-1]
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
            # A type hint does not count as using the type.
            hint = getattr(node, "annotation", None)
            pending += reversed([each for each in ast.iter_child_nodes(node) if each is not hint])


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
