"""Reads the calls to `right` and `mistake` in `answers.py`, without running it."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from autograder.authoring.sources import BuildError
from autograder.model.cell_analysis import Definition
from autograder.model.course import ANSWERS

_TEXT = (str,), "a plain string"
# What each parameter may be, and how to say so.
_PARAMETERS: dict[str, tuple[tuple[type, ...], str]] = {
    "function_name": _TEXT,
    "code": ((object,), "a string of code, or a plain value"),
    "hint": _TEXT,
    "name": _TEXT,
    "question": _TEXT,
    "any_cause": ((bool,), "True or False"),
    "also_fails": ((list, tuple), "a list of questions' names"),
}
_ONLY_FOR_MISTAKES = {"hint", "any_cause", "also_fails"}


@dataclass(frozen=True)
class Mark:
    """One call to `right` or `mistake`."""

    line: int
    is_right: bool
    # What it replaces: a function, a class, `Class.method` or a variable.
    target: str
    # The definition that it decorates, or else a variable's code.
    answer: Definition | str
    hint: str = ""
    name: str = ""
    question: str = ""
    any_cause: bool = False
    also_fails: tuple[str, ...] = ()

    def error(self, text: str) -> BuildError:
        return _error(self.line, text)


def _error(line: int, text: str) -> BuildError:
    return BuildError(f"{ANSWERS}, line {line}: {text}")


def take_marks(module: ast.Module) -> list[Mark]:
    """Leaves in `module` only the answers' definitions and what they may need."""
    imports = [each for each in module.body if isinstance(each, ast.ImportFrom)]
    aliases = {alias.asname: alias.name for each in imports for alias in each.names}
    assignments = (node for node in module.body if isinstance(node, ast.Assign))
    constants = {ast.unparse(node.targets[0]): node.value for node in assignments}

    def kind_of(node: ast.expr) -> str:
        name = ast.unparse(getattr(node, "func", node)).rpartition(".")[2]
        return kind if (kind := aliases.get(name, name)) in ("right", "mistake") else ""

    marks = []
    for statement in list(module.body):
        for call, definition in _candidates(statement):
            if kind := kind_of(call):
                marks.append(_read(call, kind, definition, constants))
                if definition:
                    definition.decorator_list.remove(call)
                else:
                    module.body.remove(statement)
        if _imports_us(statement):
            module.body.remove(statement)
    # A mark in a loop or a class would be passed over without a word.
    nodes = list(ast.walk(module))
    own = {node.name for node in nodes if isinstance(node, Definition)}
    own |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    for node in (node for node in nodes if isinstance(node, ast.Call)):
        if isinstance(node.func, ast.Name) and node.func.id not in own and kind_of(node):
            raise _error(
                node.lineno,
                f"write each `{kind_of(node)}` at the top level, as the file is read and not run. "
                'For a method, decorate a function with `("Class.method")`.',
            )
    return marks


def _candidates(statement: ast.stmt) -> Iterator[tuple[ast.expr, Definition | None]]:
    if isinstance(statement, Definition):
        yield from ((each, statement) for each in list(statement.decorator_list))
    elif isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        yield statement.value, None


def _imports_us(node: ast.stmt) -> bool:
    is_import = isinstance(node, ast.Import | ast.ImportFrom)
    return is_import and ast.unparse(node).split()[1].split(".")[0] == "autograder"


def _read(
    call: ast.expr, kind: str, definition: Definition | None, constants: dict[str, ast.expr]
) -> Mark:
    usage = f'@{kind}("function_name")' if definition else f'{kind}("variable", "code")'
    if not isinstance(call, ast.Call):
        raise _error(call.lineno, f"write {usage}.")
    unused = {"code", "name"} if definition else set()
    unused |= _ONLY_FOR_MISTAKES if kind == "right" else set()
    allowed = [name for name in _PARAMETERS if name not in unused]
    positional = [name for name in allowed if name in ("function_name", "code", "hint")]
    nodes = dict(zip(positional, call.args, strict=False))
    nodes |= {str(keyword.arg): keyword.value for keyword in call.keywords}
    required = {"function_name", "code"} - unused
    if not required <= nodes.keys() <= set(allowed) or len(call.args) > len(positional):
        options = ", ".join(name for name in allowed if name not in required)
        raise _error(call.lineno, f"write {usage}. It may also have {options}.")
    given: dict[str, Any] = {}
    for name, node in nodes.items():
        types, description = _PARAMETERS[name]
        try:
            given[name] = ast.literal_eval(constants.get(ast.unparse(node), node))
        except (ValueError, TypeError):
            types = ()
        if not isinstance(given.get(name), types):
            raise _error(call.lineno, f"`{name}` of {kind} must be written as {description}.")
    code = given.pop("code", "")
    given["hint"] = " ".join(given.get("hint", "").split())
    given["also_fails"] = tuple(map(str, given.get("also_fails", ())))
    answer = definition or (code if isinstance(code, str) else repr(code))
    return Mark(call.lineno, kind == "right", given.pop("function_name"), answer, **given)
