"""Finds functions that only compute, whose hidden tests need no copy of the process.

Such a function has no state, apart from the global random generators. So while nothing runs but
other functions like it, and definitions of other names, its tests give what they would have given.
"""

import ast
import builtins
import functools
from collections.abc import Iterable

from autograder.engine.libraries import top_level
from autograder.model.cell_analysis import (
    MAX_CHARACTERS,
    analyze,
    names_bound,
    names_read,
    parse_cell,
)

_HAVE_EFFECTS = {"open", "input", "exec", "eval", "globals", "vars", "setattr", "delattr"}
_SAFE_BUILTINS = {name for name in dir(builtins) if not name.startswith("_")} - _HAVE_EFFECTS
_STATELESS_MODULES = {
    *("cmath", "collections", "functools", "itertools", "math", "random", "re", "statistics"),
    *("numpy", "pandas", "scipy", "string"),
}
_HARMLESS_CALLS = ("print", "seed")
_CONSTANT = (ast.Constant, ast.UnaryOp, ast.unaryop, ast.Tuple, ast.Load)


# The names that a function reads, or what an import brings.
Meaning = frozenset[str] | str


class Purity:
    """Follows the cells of a notebook as they run."""

    def __init__(self) -> None:
        self._pending: list[str] = []
        # A name that holds anything else is absent.
        self._pure: dict[str, Meaning] = {}
        self._bound: set[str] = set()

    def note_cell(self, source: str) -> None:
        self._pending.append(source)

    def rebound_by(self, source: str) -> set[str] | None:
        """The names whose meaning this cell would change, or None if it does more than define."""
        self._catch_up()
        if (defined := _pure_definitions(source)) is None:
            return None
        is_same_import = {
            n for n, m in defined.items() if isinstance(m, str) and self._pure.get(n) == m
        }
        return defined.keys() - is_same_import

    def uses(self, names: Iterable[str]) -> set[str] | None:
        """These names and all that they use, or None if any of those may hold state."""
        self._catch_up()
        used = set(waiting := list(names))
        for name in waiting:
            if isinstance(meaning := self._pure.get(name), frozenset):
                waiting += meaning - used
                used |= meaning
            elif meaning is None and (name in self._bound or name not in _SAFE_BUILTINS):
                return None
        return used

    def _catch_up(self) -> None:
        for source in self._pending:
            if (defined := _pure_definitions(source)) is None:
                found = analyze(source)
                self._bound |= found.definitions.keys()
                is_opaque = found.may_check or "*" in found.definitions or "global" in source
                for name in list(self._pure if is_opaque else found.definitions):
                    self._pure.pop(name, None)
                defined = {
                    name: meaning
                    for name, text in found.definitions.items()
                    if text.startswith(("import ", "from "))
                    and (meaning := (_pure_definitions(text) or {}).get(name))
                }
            self._pure |= defined
        self._pending = []


@functools.lru_cache(maxsize=1024)
def _pure_definitions(source: str) -> dict[str, Meaning] | None:
    """None unless all that the cell does is to import and to define functions that only compute."""
    if not (tree := parse_cell(source) if len(source) < MAX_CHARACTERS else None):
        return None
    defined: dict[str, Meaning] = {}
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and _only_computes(node):
            defined[node.name] = frozenset(names_read(node))
        elif isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0):
            for alias in node.names:
                module = f"{getattr(node, 'module', '')}.{alias.name}".lstrip(".")
                if top_level(module) not in _STATELESS_MODULES or alias.name == "*":
                    return None
                defined |= dict.fromkeys(names_bound(alias), module)
        else:
            return None
    return defined


def _only_computes(function: ast.FunctionDef) -> bool:
    defaults = filter(None, [*function.args.defaults, *function.args.kw_defaults])
    if function.decorator_list or not all(
        isinstance(node, _CONSTANT) for default in defaults for node in ast.walk(default)
    ):
        return False
    nodes = list(ast.walk(function))
    local = {node.arg for node in nodes if isinstance(node, ast.arg)}
    local |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    for node in nodes:
        match node:
            # The last is a line of IPython's own.
            case ast.Global() | ast.With() | ast.Expr(ast.Constant(None)):
                return False
            case ast.Expr(ast.Call(ast.Name(name) | ast.Attribute(attr=name) as target)):
                if name not in _HARMLESS_CALLS and _root(target) not in local:
                    return False
            case ast.Attribute(ctx=ctx) | ast.Subscript(ctx=ctx) if not isinstance(ctx, ast.Load):
                if _root(node) not in local:
                    return False
    return True


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""
