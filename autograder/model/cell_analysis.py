"""What a code cell defines, imports and checks, told from its text without running it."""

import ast
import builtins
import functools
import re
import textwrap
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from autograder.model.submission import Cell

# Parsing takes hundreds of bytes for each character, so the rest of a longer cell is not read.
MAX_CHARACTERS = 100_000
Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef

_TIME_MAGIC = re.compile(r"(?m)^([ \t]*+)%time (?! *+(?:for|while|if|with)\b)")
_RUN_MAGIC = re.compile(r"(?m)^[ \t]*+%run (?:.*?[ /'\"])??([\w-]++\.(?:py|ipynb))")
# `%magic`, `!command`, `name = !command` and `name?`
_IPYTHON_LINE = re.compile(
    r"(?m)^([ \t]*+(?:[\w, ]++= *+)?)(?:%%?[a-z].*|!(?!=).*|[\w.]++\?\??$|\?.*)"
)
_STATEMENT_START = re.compile(r"\n(?=[^\s#)\]}])(?!(?:else|elif|except|finally)\b)")
_FIRST_NAME = re.compile(r"(?:async +)?(?:def|class) +(\w+)|(\w+) *=(?!=)")
_EXAMPLE = re.compile(r"(?m)^[ \t]*+>>> (.*(?:\n[ \t]*+\.\.\. .*)*)")


@dataclass
class CellAnalysis:
    """Cached and shared between callers, so never change one."""

    parses: bool
    # Global name -> the text of the last statement that binds it.
    definitions: dict[str, str] = field(default_factory=dict)
    reads: set[str] = field(default_factory=set)
    # Dotted names: `from a import b` gives `a` and `a.b`.
    imports: set[str] = field(default_factory=set)
    # (name, module) for each import outside `try`, `if` and functions. The name may be `*`.
    aliases: set[tuple[str, str]] = field(default_factory=set)
    # Those names that `import a` or `import a as b` binds.
    module_names: set[str] = field(default_factory=set)
    # Paths that its imports and `%run` lines would load, such as `a/b.py`.
    loads: set[str] = field(default_factory=set)
    # The questions in calls such as `grader.check("q1")`.
    checks: set[str] = field(default_factory=set)
    is_only_a_check: bool = False
    # It may check questions that are not listed, as with `exec` or `grader.check(name)`.
    may_check: bool = False
    # It makes something that checks whenever it is called, such as a function.
    defers_check: bool = False


def as_python(source: str) -> str:
    """The cell with `None` for each line of IPython's own. All other code stays in its place."""
    return source if _parse(source) else _without_ipython(source)


def _without_ipython(source: str) -> str:
    return _IPYTHON_LINE.sub(r"\1None", _TIME_MAGIC.sub(r"\1None; ", source))


def parse_cell(source: str) -> ast.Module | None:
    """None if it has a syntax error. The body of a cell magic such as `%%time` counts as code."""
    return _parse(source) or _parse(_without_ipython(source))


def analyze(source: str) -> CellAnalysis:
    """If the cell has a syntax error, each of its statements is read on its own."""
    return _analyze(source[:MAX_CHARACTERS])


def analyze_cells(cells: Iterable[Cell]) -> list[CellAnalysis]:
    return [analyze(cell.source) for cell in cells if cell.kind == "code" and not cell.ignored]


# Students' notebooks have most of their cells in common.
@functools.lru_cache(maxsize=1024)
def _analyze(source: str) -> CellAnalysis:
    source, is_cut = textwrap.dedent(source), len(source) == MAX_CHARACTERS
    whole = parse_cell(source)
    found = CellAnalysis(parses=bool(whole), loads=set(_RUN_MAGIC.findall(source)))
    for part in [source] if whole else _STATEMENT_START.split(source):
        if tree := whole or parse_cell(part):
            lines = re.split(r"\r\n?|\n", part)
            for node in tree.body:
                _add_statement(found, node, "\n".join(lines[node.lineno - 1 : node.end_lineno]))
        elif named := _FIRST_NAME.match(part):
            found.definitions[named[1] or named[2]] = part
    if whole and len(whole.body) == 1 and isinstance(only := whole.body[0], ast.Expr):
        found.is_only_a_check = _is_check(only.value) and len(found.checks) == 1
    runs_text = found.reads & {"exec", "eval"} or "%run" in source
    found.may_check |= bool(runs_text or is_cut or (not whole and "check" in source))
    for module in found.imports:
        parts = module.lstrip(".").split(".")
        for path in ("/".join(parts[: end + 1]) for end in range(min(len(parts), 10))):
            found.loads |= {f"{path}.py", f"{path}/__init__.py"}
    return found


def _add_statement(found: CellAnalysis, statement: ast.stmt, text: str) -> None:
    found.definitions |= dict.fromkeys(names_bound(statement), text)
    found.reads |= names_read(statement)
    if isinstance(statement, ast.Import):
        found.module_names |= names_bound(statement)
    calls = uses = 0
    for node in ast.walk(statement):
        if isinstance(node, ast.Import | ast.ImportFrom):
            package = "." * getattr(node, "level", 0) + (getattr(node, "module", None) or "")
            for alias in node.names:
                module = f"{package}.{alias.name}".removesuffix(".*") if package else alias.name
                found.imports |= {module, package or module}
                if node is statement:
                    found.aliases |= {(name, module) for name in names_bound(alias)}
        elif isinstance(node, ast.Call) and _is_check(node):
            calls += 1
            match [*node.args, *(keyword.value for keyword in node.keywords)]:
                case [ast.Constant(str(question)), *_]:
                    found.checks.add(question)
                case _:
                    found.may_check = True
        elif isinstance(node, ast.Attribute) and node.attr == "check":
            uses += 1
    if uses:
        is_inside = any(isinstance(node, Definition | ast.Lambda) for node in ast.walk(statement))
        found.defers_check |= is_inside or uses > calls


def _is_check(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "check"


def _parse(code: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def first_line(statement: ast.stmt) -> int:
    """A definition begins at its first decorator."""
    decorators = getattr(statement, "decorator_list", ())
    return int(decorators[0].lineno if decorators else statement.lineno)


def names_bound(statement: ast.AST) -> set[str]:
    """The names that a statement binds in its own scope."""
    names, nodes = set(), [statement]
    for node in nodes:
        if isinstance(node, Definition):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif not isinstance(node, ast.comprehension):
            nodes += ast.iter_child_nodes(node)
    return names


def names_read(statement: ast.stmt) -> set[str]:
    """The names that a statement uses without having them as parameters or local variables."""
    nodes = list(ast.walk(statement))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    local = {node.arg for node in nodes if isinstance(node, ast.arg)}
    local |= {node.id for node in names if isinstance(node.ctx, ast.Store)}
    local -= {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    return {node.id for node in names} - local


def files_loaded(
    cells: Iterable[CellAnalysis], files: Mapping[str, Sequence[CellAnalysis]]
) -> set[str]:
    """The paths among `files` that these cells import or `%run`, directly or through others."""
    loaded: set[str] = set()
    while wanted := tuple({f"/{path}" for cell in cells for path in cell.loads}):
        reached = {path for path in files.keys() - loaded if f"/{path}".endswith(wanted)}
        loaded |= reached
        cells = [cell for path in reached for cell in files[path]]
    return loaded


@functools.lru_cache(maxsize=256)
def analyze_test_file(source: str) -> CellAnalysis:
    """`reads` are the student's names: tests' parameters, keys of `env` and doctests' globals."""
    tree, own = _parse(source), analyze(source)
    found = CellAnalysis(own.parses, imports=set(own.imports), loads=set(own.loads))
    found.reads = set(re.findall(r"""\benv(?:\[|\.get\()["'](\w+)""", source))
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, ast.FunctionDef) and node.col_offset == 0:
            if node.decorator_list or node.name.startswith("test"):
                found.reads |= {parameter.arg for parameter in node.args.args} - {"env"}
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            for text in _EXAMPLE.findall(node.value):
                example = analyze(re.sub(r"\n[ \t]*\.\.\. ", "\n", text))
                found.reads |= example.reads - found.definitions.keys()
                found.definitions |= example.definitions
                found.imports |= example.imports
                found.loads |= example.loads
    found.reads -= set(dir(builtins))
    return found
