"""Which names depend on which statements, told from the code's text. It errs towards depending."""

import ast
import builtins
import functools
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from autograder.model.cell_analysis import (
    MAX_CHARACTERS,
    Definition,
    analyze,
    names_bound,
    names_read,
    parse_cell,
)

# Stands for whatever `import *` or `%run` binds.
ANY_NAME = "*"
# Methods that write their object out and leave it as it was.
_OUTPUT = re.compile(r"to_|save|write_|dump|export")
_PLAIN_BINDINGS = (ast.Assign, ast.AnnAssign, ast.Import, ast.ImportFrom)
_BUILTINS = frozenset(dir(builtins))


@dataclass(frozen=True)
class Effect:
    """What one statement does with global names."""

    reads: frozenset[str]
    # The names that it binds, or whose values it may change.
    writes: frozenset[str]
    # Those whose earlier values it is sure to replace.
    replaces: frozenset[str] = frozenset()
    # Those that it binds with `def` or `class`.
    defines: frozenset[str] = frozenset()
    # It makes a function, whose reads happen whenever that is called.
    reads_later: bool = False
    # The names that such a function declares `global`.
    writes_later: frozenset[str] = frozenset()


@functools.lru_cache(maxsize=4096)
def effects(source: str) -> tuple[Effect, ...]:
    """One for each statement of a cell, or one for all of it if it does not parse."""
    found = analyze(source)
    if "%run" in source:
        return (Effect(frozenset(found.reads), frozenset({ANY_NAME, *found.definitions})),)
    if tree := parse_cell(source[:MAX_CHARACTERS]):
        return tuple(map(_effect, tree.body))
    return (Effect(frozenset(found.reads), frozenset(found.definitions)),)


def _effect(statement: ast.stmt) -> Effect:
    bound, nodes = names_bound(statement), list(ast.walk(statement))
    outer = list(_outside_definitions(statement))
    changed = {name for node in outer for name in _changed_by(node)}
    own = {node.id for node in outer if isinstance(node, ast.Name) and _is_read(node)}
    return Effect(
        frozenset(names_read(statement) | own),
        frozenset(bound | changed),
        frozenset(bound if isinstance(statement, (*_PLAIN_BINDINGS, Definition)) else ()),
        frozenset(node.name for node in outer if isinstance(node, Definition)),
        any(isinstance(node, Definition | ast.Lambda) for node in nodes),
        frozenset(name for node in nodes if isinstance(node, ast.Global) for name in node.names),
    )


def _is_read(name: ast.Name) -> bool:
    return isinstance(name.ctx, ast.Load)


def _outside_definitions(statement: ast.stmt) -> Iterator[ast.AST]:
    nodes: list[ast.AST] = [statement]
    for node in nodes:
        yield node
        if not isinstance(node, Definition | ast.Lambda):
            nodes += ast.iter_child_nodes(node)


def _changed_by(node: ast.AST) -> Iterator[str]:
    """`a` for `a[0] = 1`, `a.b = 1` and `a.append(1)`."""
    match node:
        case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
            target: ast.expr = node
        case ast.Expr(ast.Call(ast.Attribute(target, method))) if not _OUTPUT.match(method):
            pass
        case _:
            return
    while isinstance(target, ast.Attribute | ast.Subscript):
        target = target.value
    if isinstance(target, ast.Name):
        yield target.id


class Dependencies:
    """What names depend on anywhere in some statements, whatever their order."""

    def __init__(self, statements: Iterable[Effect], modules: Collection[str] = ()) -> None:
        self._writers: dict[str, list[Effect]] = {}
        for effect in statements:
            for name in effect.writes:
                # `np.save(x)` does not make `np` depend on `x`.
                if name not in modules:
                    self._writers.setdefault(name, []).append(effect)

    @classmethod
    def of_cells(cls, sources: Sequence[str]) -> "Dependencies":
        return cls((each for source in sources for each in effects(source)), _modules(sources))

    def of(self, names: Iterable[str]) -> set[str]:
        """These names, and all that they use."""
        found = set(waiting := list(names))
        for name in waiting:
            for effect in self._writers.get(name, ()):
                waiting += effect.reads - found
                found |= effect.reads
        return found


def contributors(
    names: Iterable[str], statements: Sequence[str], failed: Collection[int]
) -> list[int]:
    """Of statements in the order in which they ran, those that shaped these names at the end.

    `failed` are the indices of those that did not finish, and so replaced nothing.
    """
    every = [each for source in statements for each in effects(source)]
    functions = Dependencies(each for each in every if each.reads_later)
    setters = [each for each in every if each.writes_later]
    modules, bound = _modules(statements), set().union(*(each.writes for each in every))
    needed, found = functions.of(names), []
    for index in reversed(range(len(statements))):
        for effect in reversed(effects(statements[index])):
            writes = set(effect.replaces | (effect.writes - modules))
            writes.update(*(each.writes_later for each in setters if each.defines & effect.reads))
            may_bind_the_rest = ANY_NAME in writes and needed - bound - _BUILTINS
            if writes & needed or may_bind_the_rest:
                found.append(index)
                needed -= set() if index in failed else effect.replaces
                needed |= functions.of(effect.reads)
    return sorted(set(found))


def _modules(sources: Iterable[str]) -> set[str]:
    return {name for source in sources for name in analyze(source).module_names}
