"""Asks the author to name an integer index that may be data, as an unnamed one is ignored.

Such labels look just like the row numbers that a filter leaves, so the solution's code is followed
back from its result to where the index was made.
"""

import ast
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from autograder.authoring.outline import Outline
from autograder.model.cell_analysis import parse_cell
from refcheck.comparing.refusals import NAME_THE_INDEX
from refcheck.records import Trial

DICTS = {"dict", "Counter", "defaultdict", "OrderedDict", "fromkeys", "to_dict"}
MAKES_LABELS = {"value_counts", "crosstab", "pivot", "pivot_table", "set_index", "unstack"}
DROPS_LABELS = {"reset_index", "merge", "melt", "to_numpy", "tolist", "list", "len", "array"}
AGGREGATES = {
    *("agg", "aggregate", "size", "count", "nunique", "sum", "prod", "mean", "median", "quantile"),
    *("std", "var", "sem", "min", "max", "idxmin", "idxmax", "first", "last", "any", "all"),
}
RELABELLINGS = ast.Dict | ast.DictComp | ast.Lambda
Function = ast.FunctionDef | ast.Lambda


class _Value(NamedTuple):
    node: ast.AST
    # What each name stood for where the node was written.
    names: dict[str, "_Value"]
    # Which part of the node is meant: a position or a key.
    part: Any = None


def unnamed_labels(outline: Outline, trials: Mapping[str, Trial]) -> Iterator[str]:
    code = [cell for cell in outline.cells.values() if cell.kind == "code"]
    trees = {cell.number: tree for cell in code if (tree := parse_cell(cell.text))}
    for question, trial in trials.items():
        own = [cell.number for cell in outline.block("solution", question) if cell.number in trees]
        earlier = [tree for number, tree in trees.items() if number < min(own, default=0)]
        for (name, part), test in trial.unnamed_indexes.items():
            if source := label_source(earlier, [trees[number] for number in own], name, part):
                yield (
                    f"{outline.start_of(question)}: {test} would ignore the labels that {name} "
                    f"gets from `{source[:80]}`, as they are integers with no name. "
                    + NAME_THE_INDEX
                )


def label_source(
    earlier: Sequence[ast.Module], solution: Sequence[ast.Module], name: str, part: Any
) -> str:
    """The code that makes the labels of this part of the answer; "" if they are row numbers."""
    before: dict[str, _Value] = {}
    for tree in earlier:
        _read(tree, before)
    names = dict(before)
    for tree in solution:
        _read(tree, names)
    own = {key: value for key, value in names.items() if before.get(key) is not value}
    # The test may have a name of its own for what it compares.
    last = name.rpartition(".")[2]
    answers = [value for key, value in own.items() if key.rpartition(".")[2] == last]
    tracer = _Tracer(names)
    found = (tracer.follow(each, part) for each in answers or own.values())
    return next(filter(None, found), "")


def _read(node: ast.AST, names: dict[str, _Value]) -> list[_Value]:
    """Notes each name's latest value, and returns what the statements return."""
    match node:
        case ast.FunctionDef(name):
            names[name] = _Value(node, {})
        case ast.ClassDef(body=body):
            for method in (each for each in body if isinstance(each, ast.FunctionDef)):
                inner: dict[str, _Value] = {}
                _read(ast.Module(method.body, []), inner)
                names |= {key: value for key, value in inner.items() if key.startswith("self.")}
                names[f"self.{method.name}"] = _Value(method, {})
        case ast.Return(ast.expr() as value):
            return [_Value(value, dict(names))]
        case ast.Assign(targets, value):
            for target in targets:
                _assign(target, _Value(value, dict(names)), names)
        case ast.AnnAssign(target, value=ast.expr() as value):
            _assign(target, _Value(value, dict(names)), names)
        case ast.AugAssign(ast.Attribute(attr="index") as target):
            _assign(target, _Value(node, dict(names)), names)
        case ast.Expr(ast.Call(ast.Attribute(owner)) as call) if _keyword(call, "inplace"):
            _assign(owner, _Value(call, dict(names)), names)
        case ast.Module() | ast.stmt() | ast.ExceptHandler() | ast.match_case():
            return [value for child in ast.iter_child_nodes(node) for value in _read(child, names)]
    return []


def _assign(target: ast.expr, value: _Value, names: dict[str, _Value]) -> None:
    match target, value.node:
        case ast.Tuple(parts), _:
            for place, each in enumerate(parts):
                _assign(each, value._replace(part=place), names)
        case ast.Attribute(owner, "index"), labels:
            if isinstance(labels, ast.expr):
                labels = ast.Call(ast.Attribute(owner, "set_axis"), [labels], [])
            names[ast.unparse(owner)] = value._replace(node=labels)
        case _:
            names[ast.unparse(target)] = value


def _keyword(call: ast.Call, name: str) -> ast.expr | None:
    return next((each.value for each in call.keywords if each.arg == name), None)


def _is_set(call: ast.Call, name: str, *values: Any) -> bool:
    given = _keyword(call, name)
    return isinstance(given, ast.Constant) and given.value in values


class _Tracer:
    def __init__(self, notebook: dict[str, _Value]) -> None:
        self.notebook = notebook
        self.seen: set[tuple[ast.AST, Any, str]] = set()

    def follow(self, value: _Value, part: Any, use: str = "") -> str:
        return self.source(value.node, value.names, part if value.part is None else value.part, use)

    def source(self, node: Any, names: dict[str, _Value], part: Any = None, use: str = "") -> str:
        """`use` is "data" or "index" for a constructor's argument, "groups" before an aggregate."""
        if node is None or (node, part, use) in self.seen:
            return ""
        self.seen.add((node, part, use))
        if isinstance(node, ast.Name | ast.Attribute) and use != "index":
            key = ast.unparse(node)
            if value := names.get(key) or self.notebook.get(key):
                return self.follow(value, part, use)
        inner: list[Any] = []
        match node:
            case ast.Attribute(owner, "index"):
                return self.source(owner, names)
            case ast.Call(ast.Name("range") | ast.Attribute(attr="arange"), [ast.Call()]):
                return ""
            case _ if use == "index":
                return ast.unparse(node)
            case ast.Dict() | ast.DictComp() if use == "data":
                return ast.unparse(node)
            case ast.AugAssign() | ast.Attribute(attr="T"):
                return ast.unparse(node)
            case ast.FunctionDef() | ast.Lambda():
                return self._returned(node, {}, part, use)
            case ast.Call():
                return self._call(node, names, part, use)
            case ast.Tuple(items) | ast.List(items) if use != "data":
                inner = items[part : part + 1] if isinstance(part, int) else items
            case ast.Dict(keys, values):
                pairs = zip(keys, values, strict=True)
                inner = [v for k, v in pairs if part is None or getattr(k, "value", part) == part]
            case ast.Subscript(owner) | ast.Attribute(owner):
                return self.source(owner, names, use=use if use == "groups" else "")
            case ast.BinOp(left, _, right):
                inner = [right if isinstance(left, ast.Constant) else left]
            case ast.IfExp(_, first, second):
                inner = [first, second]
            case ast.UnaryOp(_, one) | ast.Compare(one) | ast.ListComp(one):
                inner = [one]
        return self._first(inner, names, use)

    def _first(self, nodes: Sequence[Any], names: dict[str, _Value], use: str = "") -> str:
        return next(filter(None, (self.source(node, names, use=use) for node in nodes)), "")

    def _returned(self, function: Function, given: dict[str, _Value], part: Any, use: str) -> str:
        names = {each.arg: _Value(ast.Pass(), {}) for each in function.args.args} | given
        if isinstance(function, ast.Lambda):
            return self.source(function.body, names, part, use)
        results = _read(ast.Module(function.body, []), names)
        return next(filter(None, (self.follow(each, part, use) for each in results)), "")

    def _call(self, call: ast.Call, names: dict[str, _Value], part: Any, use: str) -> str:
        written = ast.unparse(call.func)
        name, text = written.rpartition(".")[2], ast.unparse(call)
        helper = names.get(written) or self.notebook.get(written)
        if helper and isinstance(helper.node, Function):
            parameters = [each.arg for each in helper.node.args.args if each.arg != "self"]
            pairs = zip(parameters, call.args, strict=False)
            given = {parameter: _Value(value, names) for parameter, value in pairs}
            return self._returned(helper.node, given, part, use)
        first, second, *_ = *call.args, None, None
        if name in ("Series", "DataFrame", "from_dict"):
            data = first or _keyword(call, "data")
            if _is_set(call, "orient", "index") or (name == "Series" and not data):
                return text
            if index := _keyword(call, "index") or second:
                return self.source(index, names, use="index") and text
            if name == "Series":
                return self.source(data, names, use="data")
            return self._first(data.values, names, "data") if isinstance(data, ast.Dict) else ""
        if name in ("reindex", "set_axis") and not _is_set(call, "axis", 1, "columns"):
            if index := first or _keyword(call, "index"):
                return self.source(index, names, use="index") and text
        elif name == "rename" and (_keyword(call, "index") or isinstance(first, RELABELLINGS)):
            return "" if _is_set(call, "axis", 1, "columns") else text
        elif name == "groupby" and use == "groups":
            return "" if _is_set(call, "as_index", False) else text
        if name in MAKES_LABELS or (name in DICTS and use == "data"):
            return text
        if name in DROPS_LABELS or _is_set(call, "ignore_index", True):
            return ""
        owner = getattr(call.func, "value", None)
        if owner is None or ast.unparse(owner) in ("np", "numpy", "pd", "pandas"):
            return self.source(first, names)
        if name == "copy":
            return self.source(owner, names, use=use)
        return self.source(owner, names, use="groups" if name in AGGREGATES else "")
