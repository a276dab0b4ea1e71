"""Asks the author how exact an answer must be, where the solution rounds it."""

import ast
from collections.abc import Iterator, Mapping

from autograder.authoring.build.solution_code import solution_nodes
from autograder.authoring.outline import Outline
from refcheck.comparing.refusals import UNROUNDED
from refcheck.records import Trial

ROUNDS = {"round", "around", "quantize"}


def unchosen_tolerances(outline: Outline, trials: Mapping[str, Trial]) -> Iterator[str]:
    for question, trial in trials.items():
        for (test, name), places in trial.decimal_places.items():
            if places < UNROUNDED and (call := _rounding(outline, question, name, places)):
                yield (
                    f"{outline.start_of(question)}: the solution rounds with `{call}`, but {test} "
                    f"does not say how exact {name} must be, and the usual tolerance may pass an "
                    "answer that is not rounded. Add `rtol=0` to require the rounded value, or "
                    "an `atol` to accept any answer within that much, such as `atol=0.01` for a "
                    "cent. `rtol=1e-6` keeps the usual tolerance."
                )


def _rounding(outline: Outline, question: str, answer: str, places: int) -> str:
    """A call that may have left the answer with this many decimal places."""
    shown: set[ast.AST] = set()
    for node in solution_nodes(outline, question, answer):
        match node:
            case ast.JoinedStr() | ast.Call(ast.Name("print" | "display" | "str" | "int")):
                shown.update(ast.walk(node))
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name)) if name in ROUNDS:
                if node not in shown and _places_kept(node) >= places:
                    return name
    return ""


def _places_kept(call: ast.Call) -> int:
    given = [*call.args, *(keyword.value for keyword in call.keywords)]
    match call.func, given:
        case ast.Name("round"), [_]:
            return -1  # An integer, which is compared exactly.
        case _, []:
            return 0
        case _, [*_, ast.Constant(int(places))]:
            return places
    return UNROUNDED
