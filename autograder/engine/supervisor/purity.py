"""Finds functions that only compute, whose hidden tests need no copy of the process.

Such a function has no state, apart from the global random generators. So while nothing runs but
other functions like it, and definitions of other names, its tests give what they would have given.
"""

import ast
import builtins
import functools
from collections.abc import Iterable

from autograder.engine.libraries import top_level
from autograder.model.cell_analysis import MAX_CHARACTERS, analyze, names_read, parse_cell

_HAVE_EFFECTS = {"open", "input", "exec", "eval", "globals", "vars", "setattr", "delattr"}
_SAFE_BUILTINS = {name for name in dir(builtins) if not name.startswith("_")} - _HAVE_EFFECTS
_STATELESS_MODULES = {
    *("cmath", "collections", "functools", "itertools", "math", "random", "re", "statistics"),
    *("numpy", "pandas", "scipy", "string"),
}
_HARMLESS_CALLS = ("print", "seed")
_CONSTANT = (ast.Constant, ast.UnaryOp, ast.unaryop, ast.Tuple, ast.Load)


class Purity:
    """Follows the cells of a notebook as they run."""

    def __init__(self) -> None:
        self._pending: list[str] = []
        # Name -> the names that it reads. An import reads none; any other value is absent.
        self._pure: dict[str, frozenset[str]] = {}
        self._bound: set[str] = set()

    def note_cell(self, source: str) -> None:
        self._pending.append(source)

    def uses(self, names: Iterable[str]) -> set[str] | None:
        """These names and all that they use, or None if any of those may hold state."""
        for source in self._pending:
            found, definitions = analyze(source), pure_definitions(source)
            self._bound |= found.definitions.keys()
            is_opaque = found.may_check or "*" in found.definitions or "global" in source
            for name in list(self._pure if is_opaque else found.definitions):
                self._pure.pop(name, None)
            self._pure |= definitions or {
                name: frozenset()
                for name, module in found.aliases
                if top_level(module) in _STATELESS_MODULES
                and found.definitions[name].startswith(("import ", "from "))
            }
        self._pending = []
        used = set(waiting := list(names))
        for name in waiting:
            if name in self._pure:
                waiting += self._pure[name] - used
                used |= self._pure[name]
            elif name in self._bound or name not in _SAFE_BUILTINS:
                return None
        return used


@functools.lru_cache(maxsize=1024)
def pure_definitions(source: str) -> dict[str, frozenset[str]] | None:
    """What each function reads, if the cell does nothing but define functions that only compute."""
    tree = parse_cell(source) if len(source) < MAX_CHARACTERS else None
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)] if tree else []
    if not tree or len(functions) < len(tree.body) or not all(map(_only_computes, functions)):
        return None
    return {function.name: frozenset(names_read(function)) for function in functions}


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
