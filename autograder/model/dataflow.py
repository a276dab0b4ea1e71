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

# Stands for whatever `import *` or a magic binds.
ANY_NAME = "*"
# Functions that write an object out and leave it as it was.
_OUTPUT = re.compile(r"to_|save|write_|dump|export|print|display")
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
    # The global names that such a function binds or changes.
    writes_later: frozenset[str] = frozenset()
    # Two names for one object, as `a = b` makes.
    aliases: frozenset[str] = frozenset()


@functools.lru_cache(maxsize=4096)
def effects(source: str) -> tuple[Effect, ...]:
    """One for each statement of a cell, or one for all of it if it does not parse."""
    found = analyze(source)
    if "%run" in source or (source.startswith("%") and not found.definitions):
        return (Effect(frozenset(found.reads), frozenset({ANY_NAME, *found.definitions})),)
    if tree := parse_cell(source[:MAX_CHARACTERS]):
        return tuple(map(_effect, tree.body))
    return (Effect(frozenset(found.reads), frozenset(found.definitions)),)


def _effect(statement: ast.stmt) -> Effect:
    bound, nodes = names_bound(statement), list(ast.walk(statement))
    outer = list(_outside_definitions(statement))
    changed = {name for node in outer for name in _changed_by(node)}
    loops = (node for node in outer if isinstance(node, ast.For | ast.comprehension))
    counters = {name for loop in loops for name in names_bound(loop.target)}
    # `names_read` leaves out what the statement also binds, as in `a = a + 1`.
    loaded = {n.id for n in outer if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
    reads, later = names_read(statement), set(nodes).difference(outer)
    declared = {name for node in later if isinstance(node, ast.Global) for name in node.names}
    is_alias = isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Name)
    return Effect(
        frozenset(reads | (loaded - counters)),
        frozenset(bound | changed),
        frozenset(bound if isinstance(statement, (*_PLAIN_BINDINGS, Definition)) else ()),
        frozenset(node.name for node in outer if isinstance(node, Definition)),
        bool(later),
        frozenset(declared | reads.intersection(n for node in later for n in _changed_by(node))),
        frozenset(bound | reads if is_alias else ()),
    )


def _outside_definitions(statement: ast.stmt) -> Iterator[ast.AST]:
    nodes: list[ast.AST] = [statement]
    for node in nodes:
        yield node
        if not isinstance(node, Definition | ast.Lambda):
            nodes += ast.iter_child_nodes(node)


def _changed_by(node: ast.AST) -> Iterator[str]:
    """`a` for `a[0] = 1`, `a.b = 1`, `a.append(1)` and `fill(a)`."""
    match node:
        case ast.Expr(ast.Call(ast.Name(function), arguments)) if not _OUTPUT.match(function):
            yield from (each.id for each in arguments if isinstance(each, ast.Name))
            return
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
    aliases = {each.aliases for each in every}
    modules, bound = _modules(statements), set().union(*(each.writes for each in every))
    needed, found = functions.of(names), []
    for index in reversed(range(len(statements))):
        for effect in reversed(effects(statements[index])):
            called = functions.of(effect.reads) if setters and not effect.defines else set()
            changed = set(effect.writes - effect.replaces)
            changed.update(*(each.writes_later for each in setters if each.writes & called))
            changed.update(*(names for names in aliases if names & changed))
            writes = effect.replaces | (changed - modules)
            may_bind_the_rest = ANY_NAME in writes and needed - bound - _BUILTINS
            if writes & needed or may_bind_the_rest:
                found.append(index)
                needed -= set() if index in failed else effect.replaces
                needed |= functions.of(effect.reads)
    return sorted(set(found))


def _modules(sources: Iterable[str]) -> set[str]:
    return {name for source in sources for name in analyze(source).module_names}
