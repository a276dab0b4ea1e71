"""Values in a few words or lines, at a cost that does not grow with their size."""

import contextlib
import itertools
import reprlib
from fractions import Fraction
from typing import Any

import numpy as np

from .forms import NUMERIC, Array, Column, Field, Opaque, Scalar, Sparse, Table
from .value_types import comparable, type_of

MAX_ROWS, MAX_COLUMNS, MAX_CELL = 6, 8, 24
MAX_SHOWN, MAX_TEXT = 12, 1000
# Of a float in an array or a table, unless more are needed to tell two apart.
DIGITS = 9


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def kind_of(value: Any) -> str:
    """What sort of thing it is, and how large."""
    own: type = type(value)
    found, form = type_of(own), comparable(value)
    if isinstance(form, np.ndarray):
        return f"an array of shape {form.shape}"
    if isinstance(form, Sparse):
        return f"a sparse matrix of shape {form.shape}"
    if isinstance(form, Table):
        if not form.is_series:
            return f"a table of {count(form.rows, 'row')} and {count(len(form.data()), 'column')}"
        labels = "" if form.is_array else " with labels"
        return f"a Series of {count(form.rows, 'value')}{labels}"
    if isinstance(form, tuple | list | dict | set | Column):
        return f"{found.noun if found else 'a list'} of {count(len(form), 'item')}"
    if isinstance(form, Scalar):
        return form.noun
    if isinstance(form, bool):
        return "True or False"
    if isinstance(form, int | float | complex | Fraction | np.number):
        return "a number"
    if isinstance(form, str | bytes):
        return "text" if isinstance(form, str) else "bytes"
    return show(form)


def name_of(field: Field) -> str:
    if field.name is None:
        return "(labels)" if field.role == "index" else "(values)"
    return _cell(field.name, quoted=True)


def show_rows(fields: list[Field], rows: Any, total: int, exact: bool = False) -> str:
    """The first of these rows as aligned text. There are `total` in all."""
    rows, columns = rows[:MAX_ROWS], []
    for field in fields[:MAX_COLUMNS]:
        values = [field.column.cell(row) for row in rows]
        in_full = exact or _look_alike(values)
        cells = [name_of(field).strip("'"), *(_cell(value, exact=in_full) for value in values)]
        columns.append([cell.rjust(max(map(len, cells))) for cell in cells])
    lines = ["  ".join(line) for line in zip(*columns, strict=True)]
    more = [(total - len(rows), "more row"), (len(fields) - len(columns), "more column")]
    if left_out := " and ".join(count(*each) for each in more if each[0]):
        lines.append(f"... {left_out}")
    return "\n".join(lines)


def _with_row_numbers(table: Table) -> list[Field]:
    """pandas aligns by them, so those that do not count from 0 may explain a wrong result."""
    numbers, shown = table.row_numbers, range(min(table.rows, MAX_ROWS))
    if numbers is None or all(numbers.cell(row) == row for row in shown):
        return table.fields
    return [Field("", numbers, "index"), *table.fields]


def _look_alike(values: list[Any]) -> bool:
    numbers = {value for value in values if isinstance(value, float) and value == value}
    return len({f"{number:.{DIGITS - 1}g}" for number in numbers}) < len(numbers)


def _cell(value: Any, quoted: bool = False, exact: bool = False) -> str:
    # Quotes are kept where they tell something: around spaces, digits or nothing.
    if isinstance(value, str) and value[:1].isalpha() and value[-1].isalnum() and not quoted:
        text = show(value)[1:-1]
    elif isinstance(value, float) and not exact:
        text = f"{value:.{DIGITS}g}"
    else:
        text = _Brief(1).repr(value)
    limit = 2 * MAX_CELL if quoted or not isinstance(value, str) else MAX_CELL
    return " ".join(text.split("\n")) if len(text) <= limit else f"{text[: limit - 3]}..."


class _Brief(reprlib.Repr):
    def __init__(self, levels: int = 3, exact: bool = False) -> None:
        super().__init__()
        self.exact = exact
        self.maxlist = self.maxtuple = self.maxdict = self.maxset = MAX_SHOWN
        self.maxlevel, self.maxstring, self.maxother = levels, 200, 200

    def repr1(self, x: Any, level: int) -> str:
        own: type = type(x)
        found = type_of(own)
        if found and found.show:
            return found.show(x)[:MAX_TEXT]
        if own is Opaque:
            return repr(x)[:MAX_TEXT]
        form = comparable(x)
        if isinstance(form, Table | Column | Sparse | np.ndarray) and level < self.maxlevel - 1:
            if isinstance(form, np.ndarray) and form.dtype != object and form.size <= MAX_SHOWN:
                return " ".join(self._array(form, 1).split())
            return kind_of(x)
        if isinstance(form, Table):
            fields = _with_row_numbers(form)
            return show_rows(fields, range(form.rows), form.rows, self.exact) or kind_of(x)
        if isinstance(form, Sparse):
            places = zip(*(axis[:MAX_ROWS].tolist() for axis in form.places), strict=True)
            first = dict(zip(places, form.values[:MAX_ROWS].tolist(), strict=True))
            return f"{kind_of(x)} that begins {self.repr_dict(first, 2)}"
        if isinstance(form, np.ndarray):
            return self._array(form, level)
        if isinstance(form, Column):
            form = [form.cell(row) for row in range(min(len(form), MAX_SHOWN + 1))]
        if isinstance(form, Fraction):
            return f"{self.repr_int(form.numerator, 0)}/{self.repr_int(form.denominator, 0)}"
        if isinstance(form, bytes):
            return repr(form[: self.maxstring])
        if isinstance(form, dict | set) and len(form) > 1000:
            # reprlib would sort them all.
            first_items = itertools.islice(form.items() if isinstance(form, dict) else form, 99)
            form = dict(first_items) if isinstance(form, dict) else set(first_items)
        for base in dict, set, list, tuple, str:
            if isinstance(form, base):
                return str(getattr(self, f"repr_{base.__name__}")(form, level))
        return super().repr1(form, level)

    def _array(self, array: Array, level: int) -> str:
        if array.ndim > 3 or not array.size:
            return kind_of(array)
        if array.dtype.kind not in NUMERIC:
            return self.repr_list(list(array[: MAX_SHOWN + 1]), level)
        exact = self.exact or _look_alike([*array.flat[:30], *array.flat[-30:]])
        digits = 17 if exact else DIGITS - 1
        # Students' own print options would otherwise hide the digits that differ.
        return np.array2string(
            array,
            88,
            digits,
            False,
            ", ",
            threshold=60,
            edgeitems=3,
            floatmode="maxprec",
            legacy=False,
        )

    def repr_int(self, x: int, level: int) -> str:
        return super().repr_int(x, level) if x.bit_length() < 4000 else "a very large integer"


def show(value: Any, exact: bool = False) -> str:
    """With `exact`, floats have all their digits."""
    return _Brief(exact=exact).repr(value)


def rounded(value: Any) -> str:
    """Equal for outputs that differ only by rounding, or by being a list and not an array.

    It reads only the start of a large one.
    """
    words: list[str] = []

    def visit(item: Any) -> None:
        form = comparable(item)
        parts: Any = ()
        if isinstance(form, Table):
            words.append(f"table {form.rows}")
            fields = sorted(form.fields[:50], key=name_of)
            parts = [part for field in fields for part in (field.name, field.column)]
        elif isinstance(form, Sparse):
            parts = [form.shape, form.places, form.values]
        elif isinstance(form, Scalar):
            parts = [form.noun, form.key, *form.parts]
        elif isinstance(form, dict | set | list | tuple | np.ndarray | Column):
            words.append(f"[{len(form)}")
            if isinstance(form, Column):
                parts = map(form.cell, range(len(form)))
            elif isinstance(form, set):
                parts = sorted(itertools.islice(form, 200), key=_Brief(1).repr)
            else:
                parts = form.items() if isinstance(form, dict) else form
        elif isinstance(form, float):
            words.append(f"{round(form, 9) + 0.0:.5g}")
        else:
            words.append(form[:1000] if isinstance(form, str) else show(form))
        for part in itertools.islice(parts, 200):
            if len(words) < 2000:
                visit(part)

    # A library may fail to read a value that it made, such as a date past the year 9999.
    with contextlib.suppress(Exception):
        visit(value)
    return ascii(words)
