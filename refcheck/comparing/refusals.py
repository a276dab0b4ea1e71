"""Finds, while recording, a comparison that wrong answers would pass, and says what to write."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from ..values import plain
from ..values.forms import Column, Sparse, Table
from ..values.showing import name_of, show
from ..values.value_types import comparable
from .differences import Tolerance
from .table_differences import label

# In an array, a number that is this share of the largest is what rounding leaves of a zero.
ROUNDED_ZERO = 1e-19, 1e-14

ONLY_NONE = (
    "gives None, as an empty function would. If it prints, use `refcheck.same_output_as_solution`. "
    "If it changes an argument or an object, call it and then compare that. If None is the right "
    "answer here, first compare a call that gives something else."
)


def refusal(value: Any, tolerance: Tolerance, atol_is_chosen: bool) -> str:
    """What is wrong with comparing the solution's `value`, to follow its name in a sentence."""
    try:
        plain.encode(value, binary=True, exact=True)
    except plain.NotPlain as error:
        return (
            f"gives what cannot be compared in full: {error}. Get the result with `refcheck.call`, "
            "and compare the data in it: an object's attributes, what its methods return, the "
            "first items of an endless generator, or a part of a very large value."
        )
    forms = list(_forms(value))
    tables = [form for form in forms if isinstance(form, Table)]
    for table in tables:
        counted = table.is_array and table.fields[0].name in ("count", "proportion")
        if counted and table.row_numbers is not None:
            return (
                "gives counts under an integer index with no name, which is ignored. Name it in "
                'the solution, as with `.rename_axis("value")`; students need not.'
            )
    if isinstance(tolerance.ordered, tuple):
        fields = [field for table in tables for field in table.fields]
        for name in tolerance.ordered:
            if label(name) not in {label(field.name) for field in fields}:
                known = f" Its columns are {', '.join(map(name_of, fields))}." if fields else ""
                return f"has no column {show(name)} for `ordered` to name.{known}"
    if not atol_is_chosen and (tiny := _tiny_number(forms, tolerance.atol)):
        return (
            f"gives {tiny:.3g}, for which 0 would pass. Add `atol=0` if that number matters, or "
            f"`atol={tolerance.atol:g}` if it is a rounded zero."
        )
    return ""


def has_row_order(value: Any) -> bool:
    """Whether it holds a table whose rows could be put in another order."""
    tables = (form for form in _forms(value) if isinstance(form, Table))
    return any(table.rows > 1 and not table.is_array for table in tables)


def _forms(value: Any) -> Iterator[Any]:
    """The value and all its parts but text, as they are compared."""
    form = comparable(value)
    if isinstance(form, list) and set(map(type, form)) == {float}:
        form = np.array(form)
    yield form
    parts: Any = ()
    if isinstance(form, Table):
        parts = [field.column for field in form.fields]
    elif isinstance(form, Column | Sparse):
        parts = [np.asarray(form.values)]
    elif isinstance(form, np.ndarray) and form.dtype == object:
        parts = form.ravel().tolist()
    elif isinstance(form, list | tuple | set | dict):
        parts = form.values() if isinstance(form, dict) else form
    if not set(map(type, parts)) <= {str, int, bool}:
        for part in parts:
            if not isinstance(part, str):
                yield from _forms(part)


def _tiny_number(forms: list[Any], atol: float) -> float:
    scalars: list[Any] = [form for form in forms if isinstance(form, float | complex | Fraction)]
    found = [float(abs(number)) for number in scalars if abs(number) <= atol]
    for form in forms:
        if isinstance(form, np.ndarray) and form.dtype.kind in "fc":
            sizes = np.abs(form[np.isfinite(form)])
            low, high = float(sizes.max(initial=0)) * np.array(ROUNDED_ZERO)
            is_tiny = (sizes <= atol) & ((sizes < low) | (sizes > high))
            found.append(float(sizes[is_tiny].max(initial=0)))
    return max(found, default=0.0)
