"""Checks an answer against a large value of which only one bit for each float was kept.

Text, integers and dates go into digests. A float is first rounded to a grid whose step is a little
over twice the tolerance, and the sketch says whether it went to an odd or an even point. An
answer's float goes to the nearest point of that parity, which is the same point if it is within the
tolerance, and another if it is off by more than about three times that.
"""

import hashlib
import itertools
import json
import math
from dataclasses import astuple, replace
from typing import Any

import numpy as np

from ..values import plain
from ..values.forms import Array, Column, Field, Sketch, Table, Unordered
from ..values.showing import kind_of, show
from ..values.value_types import comparable
from . import cells
from .differences import WRONG_KIND, Difference, Tolerance
from .row_matching import integer_keys
from .sequences import as_column, as_numbers, shape_of
from .table_differences import (
    WRONG_ORDER,
    WRONG_ROWS,
    match_fields,
    names_of,
    ordered_places,
    wrong_length,
)

# Characters of JSON.
LARGE = 200_000
# A tuple, list or dict of no more parts than this is kept, and its parts are sketched.
FEW = 20
# A digest covers one column with the rows in any order, one in their own order, or all columns.
ANY_ORDER, IN_ORDER, ROWS = "any order", "in order", ("rows", 0)


def is_large(encoded: Any) -> bool:
    return len(json.dumps(encoded)) > LARGE


def shrunk(encoded: Any, tolerance: Tolerance) -> Any:
    """An encoded value, with sketches in place of its large tables, arrays and containers."""
    if not is_large(encoded):
        return encoded
    # `ordered=False` frees the order of the whole value, and not of lists inside it.
    inner = replace(tolerance, ordered=tolerance.ordered or None)
    match encoded:
        case list(parts) if len(parts) <= FEW and tolerance.ordered is not False:
            return [shrunk(part, inner) for part in parts]
        case {"tuple": parts} if len(parts) <= FEW:
            return {"tuple": [shrunk(part, inner) for part in parts]}
        case {"dict": pairs} if len(pairs) <= FEW:
            return {"dict": [[key, shrunk(part, inner)] for key, part in pairs]}
    sketch = _sketch(plain.decode(encoded), tolerance)
    return plain.encode(sketch) if sketch else encoded


def _layout(form: Any) -> Any:
    if isinstance(form, Table) and not form.is_array:
        return "table"
    if isinstance(form, dict | set | Unordered):
        return "dict" if isinstance(form, dict) else "set"
    column = as_column(form)
    return shape_of(form) or (column and (len(column),))


def _as_table(form: Any, layout: Any) -> Table | None:
    columns: list[Any] = []
    if layout == "table":
        return form if isinstance(form, Table) else None
    if layout == "dict" and isinstance(form, dict):
        columns = [Column.of(form), Column.of(form.values())]
    elif layout == "set" and isinstance(form, set | list):
        columns = [Column.of(form)]
    elif isinstance(layout, tuple) and shape_of(form) == layout:
        columns = [Column(as_numbers(form).ravel())]
    elif (column := as_column(form)) and (len(column),) == layout:
        columns = [column]
    return Table([Field(None, each) for each in columns], len(columns[0])) if columns else None


def _sketch(value: Any, tolerance: Tolerance) -> Sketch | None:
    form = comparable(value)
    layout = _layout(form)
    if not (table := _as_table(form, layout)):
        return None
    if layout != "table":
        if tolerance.ordered is False and isinstance(layout, tuple) and len(layout) > 1:
            return None
        in_order = isinstance(layout, tuple) and tolerance.ordered is not False
        tolerance = replace(tolerance, ordered=in_order)
    read = [cells.read(field.column, _hash_text) for field in table.fields]
    pairs = list(zip(table.fields, read, strict=True))
    if any(each.nested.any() and field.column.codes is None for field, each in pairs):
        return None
    columns = [(field.name, field.role, each.numbers.dtype.kind != "f") for field, each in pairs]
    parts = kind_of(value), show(value), layout, columns, table.rows, astuple(tolerance)
    sketch = Sketch(*parts, {}, {}, [])
    digests, products, _ = _measure(read, sketch)
    return replace(sketch, digests=digests, products=products)


def _hash_text(text: str) -> int:
    digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


def _digest(numbers: Array) -> str:
    return hashlib.sha256(numbers.astype("<u8").tobytes()).hexdigest()[:24]


def _outline(sketch: Sketch) -> Table:
    return Table([Field(name, Column(()), role) for name, role, _ in sketch.columns], sketch.rows)


def _measure(
    read: list[cells.Cells], sketch: Sketch
) -> tuple[dict[Any, str], list[float], list[float]]:
    """Digests; and for neighbouring columns of floats, their products and how far those may be off.

    Parities that the sketch lacks are added to it.
    """
    tolerance = Tolerance(*sketch.tolerance)
    keys, floats, rows = [], {}, np.zeros(sketch.rows, np.uint64)
    for place, (each, (_, _, is_integer)) in enumerate(zip(read, sketch.columns, strict=True)):
        keys.append(each.keys + integer_keys(each.numbers, tolerance) if is_integer else each.keys)
        rows = cells.mix(rows + np.uint64(1)) + keys[-1]
        if not is_integer:
            floats[place] = _on_grid(each.numbers.astype(float), tolerance)
    digests = {}

    def add(name: tuple[str, int], exact: Array, points: Array | None) -> None:
        digests[name] = _digest(exact)
        if points is not None:
            if name not in sketch.parities:
                sketch.parities[name] = np.packbits(np.round(points) % 2 == 1)
            odd = np.unpackbits(sketch.parities[name], count=sketch.rows)
            digests[name] += _digest(np.round((points - odd) / 2).astype(np.int64))

    for place in ordered_places(_outline(sketch), tolerance):
        add((IN_ORDER, place), keys[place], floats.get(place))
    if sketch.layout == "table" or not tolerance.ordered:
        add(ROWS, np.sort(rows), None)
        for place, exact in enumerate(keys):
            # Among rows that are otherwise equal, sorted floats are as close as unsorted ones.
            points = floats[place][np.lexsort((floats[place], rows))] if place in floats else None
            add((ANY_ORDER, place), np.sort(exact), points)
    # Each column of floats was sorted alone, so these show whether they still belong together.
    neighbours = list(itertools.pairwise(floats.values()))
    products = [float(first @ second) for first, second in neighbours]
    return digests, products, [float((abs(a) + abs(b) + 1).sum()) for a, b in neighbours]


def _on_grid(numbers: Array, tolerance: Tolerance) -> Array:
    """On this scale the tolerance is everywhere a little under one half."""
    rtol, atol = max(tolerance.rtol, 1e-11), max(tolerance.atol, 1e-300)
    stretched = np.log(atol + rtol * np.abs(numbers)) - math.log(atol)
    return np.asarray(np.sign(numbers) * stretched / (-2.2 * math.log1p(-rtol)))


def sketch_difference(actual: Any, sketch: Sketch) -> Difference | None:
    table, wanted = _as_table(comparable(actual), sketch.layout), _outline(sketch)
    is_table = sketch.layout == "table"
    if not table or not (is_table or table.rows == sketch.rows):
        return Difference(WRONG_KIND, f"The result should be {sketch.kind}, not {kind_of(actual)}.")
    fields = match_fields(table, wanted) if is_table else table.fields
    if isinstance(fields, Difference):
        return fields
    if table.rows != sketch.rows:
        return wrong_length(table.rows, sketch.rows)
    read = [cells.read(field.column, _hash_text) for field in fields]
    digests, products, slack = _measure(read, sketch)
    wrong = [name for name in digests if digests[name] != sketch.digests[name]]
    if not wrong and (np.abs(np.subtract(products, sketch.products)) <= slack).all():
        return None
    if not is_table:
        return Difference("The result has some wrong values.")
    if wrong and all(order == IN_ORDER for order, _ in wrong):
        return Difference(WRONG_ORDER)
    places = [place for order, place in wrong if order == ANY_ORDER]
    if ROWS in wrong:
        # Floats were then sorted among the wrong rows, and differ whether or not they are right.
        places = [place for place in places if sketch.columns[place][2]]
    if not places:
        return Difference(WRONG_ROWS)
    names = names_of([wanted.fields[place] for place in places])
    return Difference(WRONG_ROWS, f"The result has wrong values in {names}.")
