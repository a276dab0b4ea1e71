"""Which tests are reference checks, and what they are told of the release."""

import ast
import difflib
import re
from collections.abc import Collection, Iterable, Mapping
from types import FunctionType, ModuleType
from typing import Any

from autograder.model.cell_analysis import analyze
from autograder.model.submission import Cell
from refcheck.calls import source
from refcheck.calls.portable import instructions
from refcheck.running import Released

# In a test file, this and what follows it are for otter alone.
FOR_OTTER = "\nfrom refcheck.running import under_otter\n"


def ending_for_otter(tests: Iterable[str], released: Released) -> str:
    """Makes otter run these reference checks as our engine does."""
    names = list(tests)
    return f"{FOR_OTTER}under_otter(globals(), {names!a}, {released!a})\n" if names else ""


def modules_with_refcheck(files: Mapping[str, bytes]) -> set[str]:
    """The top-level names of refcheck and of the support modules that lead to it."""
    imports: dict[str, set[str]] = {}
    for path, data in files.items():
        if path.endswith(".py"):
            found = analyze(data.decode("utf-8-sig", "replace")).imports
            top = re.split(r"/|\.py$", path)[0]
            imports.setdefault(top, set()).update(name.partition(".")[0] for name in found)
    reaching = {"refcheck"}
    while more := {top for top, names in imports.items() if names & reaching} - reaching:
        reaching |= more
    return reaching


def reaches(function: Any, modules: Collection[str], seen: tuple[Any, ...] = ()) -> bool:
    """Whether the function imports one of the modules, or uses a global that leads to one."""
    for step in instructions(function.__code__):
        if step.opname not in ("IMPORT_NAME", "LOAD_GLOBAL"):
            continue
        value = function.__globals__.get(step.argval) if step.opname == "LOAD_GLOBAL" else None
        home = value.__name__ if type(value) is ModuleType else getattr(value, "__module__", "")
        if str(step.argval if value is None else home).partition(".")[0] in modules:
            return True
        is_helper = isinstance(value, FunctionType) and value.__globals__ is function.__globals__
        if is_helper and value not in seen and reaches(value, modules, (*seen, value)):
            return True
    return False


class Release:
    """What students start from."""

    def __init__(self, cells: Iterable[Cell]) -> None:
        self._functions: set[str] = set()
        self._names: set[str] = set()
        # By question, the blank cells between the check before its own and that one.
        self._cells: dict[str, list[str]] = {}
        blank: list[str] = []
        for cell in cells:
            code = cell.source if cell.kind == "code" else ""
            for node in (node for tree in source.parsed([code]) for node in ast.walk(tree)):
                if isinstance(node, ast.FunctionDef) and source.placeholders(node):
                    self._functions.add(source.digest(node))
                if isinstance(node, ast.FunctionDef | ast.ClassDef):
                    self._names.add(node.name)
                elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                    self._names.add(node.id)
            blank += source.cell_digests([code])
            if checks := {*cell.checks, *analyze(code).checks}:
                self._cells = dict.fromkeys(checks, blank) | self._cells
                blank = []
        self._all_cells = [each for found in (*self._cells.values(), blank) for each in found]

    def of(self, key: str, watched: Iterable[str], others_watch: Iterable[str]) -> Released:
        others = {name.lower(): name for name in self._names.union(others_watch)}
        near = {
            others[each]
            for name in watched
            for each in difflib.get_close_matches(name.lower(), others, len(others))
        }
        stubs = self._functions.union(self._cells.get(key, self._all_cells))
        return {"stubs": sorted(stubs), "names": sorted(near)}
