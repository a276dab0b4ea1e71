"""Keeps what the student's own `def` and `class` statements made, whatever becomes of the names."""

import ast
import builtins
from typing import Any

from autograder.engine import protocol
from autograder.model.cell_analysis import Definition, first_line

_HOOK = "__autograder_defined__"
_ABSENT = object()


class Definitions(ast.NodeTransformer):
    """`visit` is for IPython, which also applies it to the code inside magics."""

    def __init__(self, names: dict[str, Any]) -> None:
        self.names = names
        self.cell_is_given = False
        self._own: dict[str, Any] = {}
        self._unreported: dict[str, None] = {}
        self._at_check: dict[str, dict[str, Any]] = {}
        self._displaced: dict[str, Any] = {}
        setattr(builtins, _HOOK, self._note)

    def visit(self, node: ast.AST) -> ast.AST:
        """Adds a call after each definition outside functions and classes."""
        for field in ("body", "orelse", "finalbody", "handlers", "cases"):
            if not self.cell_is_given and isinstance(block := getattr(node, field, None), list):
                block[:] = [each for inner in block for each in self._with_call(inner)]
        return node

    def _with_call(self, node: ast.AST) -> list[ast.AST]:
        if not isinstance(node, Definition):
            return [self.visit(node)]
        arguments: list[ast.expr] = [ast.Constant(node.name), ast.Name(node.name, ast.Load())]
        call = ast.Expr(ast.Call(ast.Name(_HOOK, ast.Load()), arguments, []))
        # One statement, so that the two are left out together and statements keep their numbers.
        both = ast.copy_location(ast.If(ast.Constant(True), [node, call], []), node)
        both.lineno = first_line(node)
        return [both]

    def _note(self, name: str, value: Any) -> None:
        if self.names.get(name) is value:
            self._own[name], self._unreported[name] = value, None

    def forget(self) -> None:
        self._own, self._unreported = {}, {}

    def report(self) -> list[str]:
        defined, self._unreported = list(self._unreported), {}
        return defined

    def remember(self, request: protocol.Remember) -> protocol.Remembered:
        held = {name: self.names.get(name, _ABSENT) for name in request.names}
        self._at_check[request.question] = held
        return protocol.Remembered(
            [name for name, value in held.items() if _is_a_value(value)],
            [name for name, value in held.items() if self._own.get(name, value) is not value],
        )

    def substitute(self, request: protocol.Substitute) -> None:
        self._bind(self._displaced)
        held = self._at_check[request.question]
        self._displaced = {name: self.names.get(name, _ABSENT) for name in held}
        self._bind(held | {name: self._own[name] for name in self._own.keys() & request.own})

    def _bind(self, values: dict[str, Any]) -> None:
        for name, value in values.items():
            if value is _ABSENT:
                self.names.pop(name, None)
            else:
                self.names[name] = value


def is_note(call: ast.expr) -> bool:
    return isinstance(call, ast.Call) and getattr(call.func, "id", "") == _HOOK


def _is_a_value(value: Any) -> bool:
    return not (callable(value) or value is None or value is ... or value is _ABSENT)
