"""Lists, arrays, columns and tables of numbers, seen as one kind of thing."""

from fractions import Fraction
from typing import Any

import numpy as np

from ..values.forms import NUMERIC, Array, Column, Table
from ..values.value_types import comparable
from .cells import as_float


def length_of(form: Any) -> int | None:
    if isinstance(form, Table):
        return form.rows
    return len(form) if isinstance(form, list | tuple | np.ndarray | Column) else None


def item_of(form: Any, place: int) -> Any:
    if isinstance(form, Table):
        row = [column.cell(place) for column in form.data()]
        return row[0] if form.is_series else row
    return form.cell(place) if isinstance(form, Column) else form[place]


def as_column(form: Any, labelled: bool = True) -> Column | None:
    """A sequence of one dimension as a column."""
    if isinstance(form, Table):
        return form.fields[-1].column if form.is_array or (labelled and form.is_series) else None
    if isinstance(form, np.ndarray):
        return Column(form) if form.ndim == 1 else None
    if isinstance(form, list | tuple):
        return Column.of(form)
    return form if isinstance(form, Column) else None


def shape_of(form: Any, exact: bool = False) -> tuple[int, ...] | None:
    """Its shape if it is a number or a grid of them, found without making an array of it.

    With `exact`, numbers that a float would only approximate do not count.
    """
    if isinstance(form, int | Fraction):
        return () if not exact or (isinstance(form, int) and abs(form) < 2**63) else None
    if isinstance(form, float | complex):
        return ()
    if isinstance(form, np.ndarray):
        return form.shape if form.dtype.kind in NUMERIC else None
    if isinstance(form, Table | Column):
        columns = form.data() if isinstance(form, Table) else [form]
        if any(column.numbers() is None for column in columns):
            return None
        is_flat = isinstance(form, Column) or form.is_series
        rows = length_of(form) or 0
        return (rows,) if is_flat else (rows, len(columns))
    if not isinstance(form, list | tuple):
        return None
    if set(map(type, form)) <= {float, bool}:
        return (len(form),)
    first = shape_of(comparable(form[0]), exact)
    if first is None or any(shape_of(comparable(item), exact) != first for item in form[1:]):
        return None
    return (len(form), *first)


def as_numbers(form: Any) -> Array:
    if isinstance(form, Table):
        columns = [column.values for column in form.data()]
        grid = np.transpose(columns).reshape(form.rows, len(columns))
        return grid[:, 0] if form.is_series else grid
    if isinstance(form, list | tuple) and not set(map(type, form)) <= {float, bool}:
        items = [
            item if type(item) is int and abs(item) < 2**63 else as_numbers(comparable(item))
            for item in form
        ]
        return np.asarray(items)
    if isinstance(form, int | Fraction) and shape_of(form, exact=True) is None:
        return np.asarray(as_float(form))
    return np.asarray(form.values if isinstance(form, Column) else form)
