"""The check that compares a result with the solution's."""

import math
from dataclasses import astuple
from typing import Any

import numpy as np

from ..comparing import refusals, sketches
from ..comparing.compare import difference
from ..comparing.differences import Tolerance
from ..test_side.failing import expected_and_got, fail, with_call
from ..test_side.step import Step
from ..values import plain
from ..values.forms import Table
from ..values.value_types import comparable


def same_as_solution(
    function: Any,
    /,
    *args: Any,
    rtol: float | None = None,
    atol: float | None = None,
    ordered: Any = None,
    **kwargs: Any,
) -> Any:
    """Fail unless the call returns what the solution's did, in shape and within the tolerance.

    Given a variable rather than a function, compare its value. Unless given, `rtol` is 1e-6 and
    `atol` is 1e-9.

    A table's rows may come in any order, unless `ordered` is True, or names the column (or a list
    of columns) by which they are sorted. A list's or an array's may if `ordered` is False.
    """
    step = Step(function, args, kwargs)
    if not (ordered is None or isinstance(ordered, bool)):
        ordered = tuple(ordered) if isinstance(ordered, list) else (ordered,)
    tolerance = Tolerance(
        Tolerance.rtol if rtol is None else rtol, Tolerance.atol if atol is None else atol, ordered
    )

    def observe() -> Any:
        value = step.value()
        if step.case.trial.recording:
            _require_comparable(step, value, tolerance, atol is not None)
            if rtol is atol is None and (places := refusals.decimal_places(value)) is not None:
                known, key = step.case.trial.decimal_places, (step.case.name, step.name)
                known[key] = max(places, known.get(key, 0))
        return value

    actual, expected = step.actual_and_expected(observe)
    if step.case.trial.recording:
        record = step.case.trial.records["cases"][step.case.name][-1]
        if sketches.is_large(record["expected"]):
            record["tolerance"] = plain.encode(astuple(tolerance))
    elif found := difference(actual, expected, tolerance):
        text = with_call(step.case, found.detail or found.general)
        if not found.shows_values:
            text += expected_and_got(expected, actual)
        fail(step.case, {"value": actual}, text, found.general, tolerance=tolerance)
    return actual


def _require_comparable(step: Step, value: Any, tolerance: Tolerance, atol_is_chosen: bool) -> None:
    trial = step.case.trial
    if not (0 <= tolerance.rtol < 1 and 0 <= tolerance.atol < math.inf):
        step.case.refuse("give an `rtol` from 0 to below 1, and a finite `atol`.")
    reason = refusals.refusal(value, tolerance, atol_is_chosen)
    if value is not None:
        trial.gave_values.add(step.name)
    # A test that is run by hand does not know what the question's earlier tests compared.
    elif step.name not in trial.gave_values and step.case.name:
        reason = refusals.ONLY_NONE
    if refusals.is_labelled_by_keys(value, [*step.args, *step.kwargs.values()]):
        reason = refusals.KEYS_AS_LABELS
    if reason:
        step.case.refuse(f"the solution's {step.name} {reason}")
    _note_tables(step, value, tolerance)


def _note_tables(step: Step, value: Any, tolerance: Tolerance) -> None:
    """Keeps what the build must judge by the solution's code, or by the question's other checks."""
    trial, test, name = step.case.trial, step.case.name, step.name
    parts: Any = [(None, value)]
    if isinstance(comparable(value), dict | tuple):
        parts = value.items() if isinstance(value, dict) else enumerate(value)
    for key, part in parts:
        for form in refusals.forms_in(part, into_cells=False):
            if isinstance(form, np.ndarray):
                trial.single_columns.setdefault(len(form), set()).add((name, "array"))
            if not isinstance(form, Table):
                continue
            if form.rows and form.row_numbers is not None:
                trial.unnamed_indexes.setdefault((name, key), test)
            if len(form.fields) == 1:
                kind = "array" if form.is_array else "table"
                trial.single_columns.setdefault(form.rows, set()).add((name, kind))
            if tolerance.ordered is None and form.rows > 1 and not form.is_array:
                trial.order_not_chosen.setdefault((name, form.rows), test)
