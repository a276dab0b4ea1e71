"""Finds the source of a student's function, and tells their code from a library's."""

import ast
import contextlib
import functools
import hashlib
import inspect
import linecache
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import CodeType
from typing import Any

from .messages import Placeholder

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")


def is_library(module: str | None) -> bool:
    """Whether the module is installed, as opposed to being a notebook or lying beside one."""
    if module == "__main__" or module not in sys.modules:
        return False
    return _is_installed(getattr(sys.modules[module], "__file__", None) or "")


def is_refcheck(names: dict[str, Any]) -> bool:
    """Whether these are the globals of one of this package's modules."""
    return str(names.get("__package__")).partition(".")[0] == "refcheck"


@functools.cache
def _is_installed(path: str) -> bool:
    in_packages = not {"site-packages", "dist-packages"}.isdisjoint(Path(path).parts)
    return not path or in_packages or path.startswith(_STANDARD_LIBRARY)


def cells_run() -> list[str]:
    """The cells that the notebook has run, as IPython keeps them."""
    return list(vars(sys.modules["__main__"]).get("_ih", ()))


def definitions(code: CodeType) -> list[Definition]:
    """The statement that compiled to `code`; several if lambdas share its line."""
    return _definitions(code, code.co_filename)


@functools.lru_cache(256)
def _definitions(code: CodeType, filename: str) -> list[Definition]:
    for text in _texts(filename):
        with contextlib.suppress(SyntaxError, ValueError):
            found = [
                node
                for node in ast.walk(ast.parse(text))
                if isinstance(node, Definition)
                and getattr(node, "name", "<lambda>") == code.co_name
                and [*getattr(node, "decorator_list", ()), node][0].lineno == code.co_firstlineno
            ]
            if found:
                return found
    return []


def _texts(filename: str) -> Iterator[str]:
    yield "".join(linecache.getlines(filename))
    if filename.startswith("<timed"):
        # `%%time` keeps no source. In the history, its cell is the last argument of a call.
        for cell in reversed(cells_run()):
            if cell.startswith("get_ipython().run_cell_magic("):
                call: Any = ast.parse(cell).body[0]
                yield call.value.args[-1].value


def digest(tree: ast.AST) -> str:
    """Equal for code that differs only in comments and layout."""
    return hashlib.sha256(ast.unparse(tree).encode(errors="replace")).hexdigest()[:12]


def cell_digests(cells: list[str]) -> list[str]:
    """Of the cells that hold a placeholder."""
    return [digest(tree) for tree in parsed(cells) if placeholders(tree)]


def parsed(cells: list[str]) -> Iterator[ast.Module]:
    for cell in cells:
        with contextlib.suppress(SyntaxError, ValueError):
            yield ast.parse(cell)


def placeholders(tree: ast.AST) -> list[ast.Constant | ast.Raise]:
    """Each `...` and `raise NotImplementedError`."""
    # In `x[..., 0]` and `tuple[float, ...]` it is meant to stay.
    indices = [node.slice for node in ast.walk(tree) if isinstance(node, ast.Subscript)]
    return [
        node
        for node in set(ast.walk(tree)).difference(*map(ast.walk, indices))
        if (isinstance(node, ast.Constant) and node.value is ...)
        or (isinstance(node, ast.Raise) and "NotImplementedError" in ast.unparse(node))
    ]


def body_of(definition: Definition) -> list[ast.AST]:
    return [*definition.body] if isinstance(definition.body, list) else [definition.body]


def does_nothing(definition: Definition) -> bool:
    """Whether it holds only constants, `pass` and placeholders."""
    return all(
        isinstance(part, ast.Pass | ast.Raise | ast.Constant)
        or (
            isinstance(part, ast.Expr | ast.Return | ast.Assign)
            and isinstance(part.value, ast.Constant | None)
        )
        for part in body_of(definition)
    )


def placeholder_in(function: Any) -> Placeholder | None:
    """For a class, the one in its `__init__`."""
    if isinstance(function, type):
        if all(name.startswith("__") and not callable(v) for name, v in vars(function).items()):
            return Placeholder("", 0, True, False) if function.__bases__ == (object,) else None
        function = vars(function).get("__init__")
    code = getattr(inspect.unwrap(function), "__code__", None) if callable(function) else None
    return _placeholder(code, code.co_filename) if isinstance(code, CodeType) else None


@functools.lru_cache(256)
def _placeholder(code: CodeType, filename: str) -> Placeholder | None:
    for definition in definitions(code):
        if left := placeholders(definition):
            # A value beside the `...` is an attempt, however short.
            values = (
                getattr(node.value, "value", None)
                for node in ast.walk(definition)
                if isinstance(node, ast.Return | ast.Assign)
            )
            is_all = does_nothing(definition) and all(v is None or v is ... for v in values)
            # On a line of its own, `...` does no harm.
            idle = [node.value for node in ast.walk(definition) if isinstance(node, ast.Expr)]
            first = min(left, key=lambda node: (node in idle, node.lineno))
            is_used = isinstance(first, ast.Constant) and first not in idle
            return Placeholder(digest(definition), first.lineno, is_all, is_used)
    return None
