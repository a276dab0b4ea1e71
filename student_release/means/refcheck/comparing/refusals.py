"""Finds, while recording, a comparison that wrong answers would pass, and says what to write."""

from collections.abc import Iterator
from decimal import Decimal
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
# Floats that need this many decimal places count as not rounded.
UNROUNDED = 9

ONLY_NONE = (
    "gives None, as an empty function would. If it prints, use `refcheck.same_output_as_solution`. "
    "If it changes an argument or an object, call it and then compare that. If None is the right "
    "answer here, first compare a call that gives something else."
)
NAME_THE_INDEX = (
    'If they matter, name the index in the solution, as with `.rename_axis("value")`; students '
    "need not. If not, end the solution with `.reset_index(drop=True)`."
)
KEYS_AS_LABELS = (
    "has a dict's keys as its labels, which would be ignored, as they are integers with no name. "
    + NAME_THE_INDEX
)


def refusal(value: Any, tolerance: Tolerance, atol_is_chosen: bool) -> str:
    """What is wrong with comparing the solution's `value`, to follow its name in a sentence."""
    try:
        plain.encode(value, binary=True, exact=True)
    except plain.NotPlain as error:
        return (
            f"gives a result that cannot be compared in full. It is or holds {error}. Get the "
            "result with `refcheck.call`, and compare the data in it: an object's attributes, what "
            "its methods return, the first items of an endless generator, or a part of a very "
            "large value."
        )
    forms = list(forms_in(value))
    tables = [form for form in forms if isinstance(form, Table)]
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


def is_labelled_by_keys(value: Any, arguments: list[Any]) -> bool:
    """Whether its row numbers are the keys of a dict among the arguments, and not just 0 to n."""
    keys = [set(each) for each in arguments if isinstance(each, dict) and comparable(each) is each]
    for form in forms_in(value) if keys else ():
        if isinstance(form, Table) and form.row_numbers is not None:
            labels = list(map(form.row_numbers.cell, range(form.rows)))
            if set(labels) in keys and labels != list(range(form.rows)):
                return True
    return False


def forms_in(value: Any, into_cells: bool = True) -> Iterator[Any]:
    """The value and all its parts but text, as they are compared."""
    form = comparable(value)
    if isinstance(form, list) and set(map(type, form)) == {float}:
        form = np.array(form)
    yield form
    parts: Any = ()
    if isinstance(form, Table):
        parts = [field.column for field in form.fields if into_cells]
    elif isinstance(form, Column | Sparse):
        parts = [np.asarray(form.values)]
    elif isinstance(form, np.ndarray) and form.dtype == object:
        parts = form.ravel().tolist()
    elif isinstance(form, list | tuple | set | dict):
        parts = form.values() if isinstance(form, dict) else form
    if not set(map(type, parts)) <= {str, int, bool}:
        for part in parts:
            if not isinstance(part, str):
                yield from forms_in(part, into_cells)


def decimal_places(value: Any) -> int | None:
    """The fewest that any of its floats, or its arrays of them, needs. None if it has none."""
    found = []
    for form in forms_in(value):
        numbers = np.array(float(form)) if isinstance(form, float | Decimal) else form
        if isinstance(numbers, np.ndarray) and numbers.dtype.kind == "f":
            numbers = numbers[np.isfinite(numbers)]
            with np.errstate(all="ignore"):
                fits = (n for n in range(UNROUNDED) if (numbers.round(n) == numbers).all())
                found += [next(fits, UNROUNDED)] if numbers.size else []
    return min(found, default=None)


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
