"""Small wrong edits to the solution's own lines, which good tests should notice."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from autograder.authoring.audit.choices import offered_in, other_answers
from autograder.authoring.build.pipeline import Assignment
from autograder.authoring.markers import EQUIVALENT, hidden_lines
from autograder.authoring.outline import SourceCell
from autograder.authoring.solution_edits import with_cell
from autograder.model.cell_analysis import Definition, parse_cell
from autograder.model.submission import Submission

MAX_ENTRIES = 3


def _both_ways(*pairs: tuple[Any, Any]) -> dict[Any, Any]:
    return {b: a for a, b in pairs} | dict(pairs)


_OPERATORS = _both_ways((ast.Add, ast.Sub), (ast.Mult, ast.Div), (ast.And, ast.Or))
_OPERATORS |= _both_ways((ast.BitAnd, ast.BitOr), (ast.LShift, ast.RShift))
_OPERATORS |= {ast.MatMult: ast.Mult, ast.Pow: ast.Mult, ast.FloorDiv: ast.Div, ast.Mod: ast.Div}
_OPPOSITES = _both_ways((ast.Eq, ast.NotEq), (ast.In, ast.NotIn), (ast.Is, ast.IsNot))
_OPPOSITES |= _both_ways((ast.Lt, ast.Gt), (ast.LtE, ast.GtE))
_BOUNDARIES = _both_ways((ast.Lt, ast.LtE), (ast.Gt, ast.GtE))
_LOOKALIKES = {"median": "mean"} | _both_ways(
    *(("min", "max"), ("argmin", "argmax"), ("minimum", "maximum"), ("idxmin", "idxmax")),
    *(("sum", "mean"), ("std", "var"), ("sin", "cos"), ("floor", "ceil"), ("any", "all")),
    *(("ones", "zeros"), ("lower", "upper"), ("head", "tail")),
    *(("nlargest", "nsmallest"), ("isna", "notna"), ("isnull", "notnull"), ("ffill", "bfill")),
    *(("first", "last"), ("nunique", "count"), ("startswith", "endswith")),
)
# Functions that pandas also takes by name, as in `agg("mean")`.
_AGGREGATES = {"sum", "mean", "median", "min", "max", "std", "var", "nunique"}
_JOINS = {"left": "inner", "right": "inner", "outer": "inner", "inner": "outer"}
# Calls that are easily forgotten, and those that take their arguments in either order.
_FORGETTABLE = {"abs", "sqrt", "square", "exp", "log", "sorted", "reversed", "radians", "inv"}
_FORGETTABLE_METHODS = {
    *("dropna", "fillna", "drop_duplicates", "drop_nulls", "fill_null", "unique", "drop", "rename"),
    *("query", "filter", "where", "sort_values", "sort_index", "sort", "head", "tail", "relabeled"),
    *("abs", "round", "clip", "cumsum", "strip", "lower", "upper", "replace"),
}
_SYMMETRIC = {"min", "max", "minimum", "maximum", "add", "multiply", "hypot", "gcd", "dot", "cov"}
# These only change how output looks, which a person judges.
_COSMETIC_CALL = re.compile(
    r"print|display|show|legend|grid|figure|tight_layout|text|annotate|"
    r"(set_|sup)?([xy]?(label|lim|ticks|ticklabels)|title)"
)
# A test file that judges what a function prints, as every doctest does.
_READS_OUTPUT = re.compile(r"output(_as_solution)?\(|stdout|OK_FORMAT = True")
_COSMETIC_KEYWORD = re.compile(
    r"figsize|dpi|alpha|label|\w*colors?|c|s|marker\w*|line(width|style)s?|lw|ls|ms|zorder|"
    r"fontsize|share[xy]|\w*layout"
)


@dataclass(frozen=True)
class Mutant:
    cell: SourceCell
    # The statement, or the condition of an `if` or a loop. `new` is empty if it was dropped.
    old: str
    new: str
    submission: Submission
    # The edit is outside every function and class, so it runs on the notebook's own data alone.
    is_top_level: bool

    @property
    def label(self) -> str:
        """The text after `# EQUIVALENT:` that names this mutant, wherever its statement is."""
        return self.new or f"without {self.old}"

    @property
    def is_equivalent(self) -> bool:
        return _normal(self.label) in equivalent_labels(self.cell)


def equivalent_labels(cell: SourceCell) -> list[str]:
    return [_normal(text) for text in EQUIVALENT.findall(cell.text)]


def _normal(label: str) -> str:
    """The label without a trailing comment, in standard spacing and quotes."""
    prefix = "without " if label.lstrip().startswith("without ") else ""
    tree = parse_cell(label.strip().removeprefix(prefix))
    return prefix + ast.unparse(tree) if tree else label.strip()


def mutants_of(assignment: Assignment) -> list[Mutant]:
    """Written questions are left out, as no test judges them."""
    tested = {"", *(question.name for question in assignment.untouched)}
    found = []
    cells = zip(assignment.solution.cells, assignment.origins, strict=True)
    for index, (cell, origin) in enumerate(cells):
        if origin and origin.question in tested and cell.kind == "code" and not cell.ignored:
            tests = assignment.outline.block("tests", origin.question)
            offered = offered_in(each.text for each in tests)
            reads_output = _READS_OUTPUT.search(assignment.bundle.tests.get(origin.question, ""))
            for old, new, text in mutate(cell.source, offered, bool(reads_output)):
                submission = with_cell(assignment.solution, index, text)
                is_top_level = _definitions(text) == _definitions(cell.source)
                found.append(Mutant(origin, old, new, submission, is_top_level))
    return found


def _definitions(text: str) -> list[str]:
    tree = parse_cell(text)
    return [ast.dump(node) for node in (tree.body if tree else ()) if isinstance(node, Definition)]


def mutate(
    text: str, offered: Sequence[list[Any]] = (), reads_output: bool = False
) -> Iterator[tuple[str, str, str]]:
    """Each edit of the cell's hidden lines: the old code, the new code and the whole new cell.

    `offered` are the lists of choices that the question's tests name. With `reads_output`, they
    judge what its functions print.
    """
    if not (tree := parse_cell(text)):
        return
    hidden = hidden_lines(text)
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    judged = {node for each in functions for node in ast.walk(each)} if reads_output else set()
    for site in sorted(_sites(tree), key=lambda node: node.lineno):
        old = ast.unparse(site)
        edits = [ast.unparse(edit) for edit in _edits(site, hidden)]
        match site:
            case ast.Expr(ast.Call(ast.Name("print"), args) as call) if site in judged:
                for at, argument in enumerate(args):
                    for edit in _edits(argument, hidden):
                        edits.append(
                            ast.unparse(_with(call, args=[*args[:at], edit, *args[at + 1 :]]))
                        )
        if site.lineno in hidden and site in tree.body and isinstance(site, ast.Assign):
            others = other_answers(site.value, offered)
            edits += [ast.unparse(_with(site, value=other)) for other in others]
        if site.lineno in hidden and _can_drop(site):
            edits.append("")
        for new in dict.fromkeys(edits):
            if new != old:
                code = f"({new})" if isinstance(site, ast.expr) else new or "pass"
                yield old, new, _spliced(text, site, code)


def _can_drop(site: ast.AST) -> bool:
    """Whether the code still runs without it, as it would not without `x = 1`."""
    match site:
        case ast.Expr(ast.Call() as call):
            return not _is_cosmetic(call)
        case ast.Assign([ast.Attribute() | ast.Subscript()]) | ast.AugAssign() | ast.Raise():
            return True
    return False


def _sites(tree: ast.Module) -> Iterator[ast.stmt | ast.expr]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Return | ast.Raise):
            yield node
        elif isinstance(node, ast.Expr):
            # A bare value only shows something.
            if isinstance(node.value, ast.Call | ast.Yield | ast.YieldFrom):
                yield node
        elif isinstance(node, ast.If | ast.While):
            yield node.test
        elif isinstance(node, ast.For):
            yield node.iter


def _spliced(text: str, site: ast.stmt | ast.expr, code: str) -> str:
    lines = text.encode().split(b"\n")
    head = [*lines[: site.lineno - 1], lines[site.lineno - 1][: site.col_offset]]
    last = site.end_lineno or site.lineno
    tail = [lines[last - 1][site.end_col_offset :], *lines[last:]]
    return b"\n".join(head).decode() + code + b"\n".join(tail).decode()


def _with(node: Any, **fields: Any) -> Any:
    return type(node)(**vars(node) | fields)


def _edits(node: Any, hidden: dict[int, str]) -> Iterator[Any]:
    """Copies of `node`, each with one change to it or to something in it."""
    if _is_cosmetic(node) or isinstance(node, ast.Raise):
        return
    if getattr(node, "lineno", 0) in hidden:
        yield from _changes(node)
    for name, value in ast.iter_fields(node):
        if isinstance(value, ast.AST) and name not in ("annotation", "format_spec"):
            yield from (_with(node, **{name: edit}) for edit in _edits(value, hidden))
        items = value if isinstance(value, list) else []
        # In a table of data, one changed entry tells as much as all of them.
        is_long = name == "elts" and len(items) > MAX_ENTRIES
        is_data = is_long and not any(isinstance(part, ast.Name) for part in ast.walk(node))
        for at, item in enumerate(items[:1] if is_data else items):
            if isinstance(node, ast.JoinedStr) and isinstance(item, ast.Constant):
                continue
            for edit in _edits(item, hidden) if isinstance(item, ast.AST) else ():
                yield _with(node, **{name: [*value[:at], edit, *value[at + 1 :]]})


def _called(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def _is_cosmetic(node: ast.AST) -> bool:
    if isinstance(node, ast.keyword):
        return bool(_COSMETIC_KEYWORD.fullmatch(node.arg or ""))
    return isinstance(node, ast.Call) and bool(_COSMETIC_CALL.fullmatch(_called(node)))


def _changes(node: Any) -> Iterator[Any]:
    if (swapped := _OPERATORS.get(type(getattr(node, "op", None)))) is not None:
        yield _with(node, op=swapped())
    match node:
        case ast.BinOp(left, op, right):
            yield left
            if isinstance(op, ast.Add | ast.Sub | ast.Mult | ast.BitAnd | ast.BitOr):
                yield right
        case ast.BoolOp(_, values):
            yield from values
        case ast.UnaryOp(ast.USub() | ast.Not() | ast.Invert(), operand):
            yield operand
        case ast.Compare(_, operators):
            for at, operator in enumerate(operators):
                for table in (_OPPOSITES, _BOUNDARIES):
                    if other := table.get(type(operator)):
                        yield _with(node, ops=[*operators[:at], other(), *operators[at + 1 :]])
        case ast.IfExp(_, body, orelse):
            yield from (body, orelse)
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value) | float(value)):
            yield ast.Constant(value + 1 if isinstance(value, int) or not value else value * 2)
        case ast.Attribute(value, "T"):
            yield value
        case ast.Subscript(value, ast.Compare() | ast.UnaryOp(ast.Invert()), ast.Load()):
            yield value
        case ast.keyword("how", ast.Constant(str(join))) if join in _JOINS:
            yield _with(node, value=ast.Constant(_JOINS[join]))
        case ast.Constant(str(name)) if name in _AGGREGATES:
            yield ast.Constant(_LOOKALIKES[name])
        case ast.Call():
            yield from _call_changes(node)


def _call_changes(call: ast.Call) -> Iterator[ast.expr]:
    name, args = _called(call), call.args
    if other := _LOOKALIKES.get(name):
        field = "attr" if isinstance(call.func, ast.Attribute) else "id"
        yield _with(call, func=_with(call.func, **{field: other}))
    if name in _FORGETTABLE and len(args) == 1:
        yield args[0]
    if name in _FORGETTABLE_METHODS and isinstance(call.func, ast.Attribute):
        owner = call.func.value
        is_accessor = isinstance(owner, ast.Attribute) and owner.attr in ("str", "dt")
        if ast.unparse(owner) not in ("np", "numpy", "pd", "math"):
            yield owner.value if is_accessor else owner  # type: ignore[attr-defined]
    if len(args) > 1 and name not in _SYMMETRIC:
        yield _with(call, args=[args[1], args[0], *args[2:]])
    for keyword in call.keywords:
        if not _is_cosmetic(keyword):
            yield _with(call, keywords=[each for each in call.keywords if each is not keyword])
