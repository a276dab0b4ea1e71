"""Says how a value differs from the expected one."""

import math
import re
from collections.abc import Iterator, MappingView
from fractions import Fraction
from typing import Any, cast

import numpy as np

from ..values import sparse_values
from ..values.forms import Array, Column, Opaque, Scalar, Sketch, Sparse, Table, Unordered
from ..values.plain import MAX_ITEMS
from ..values.showing import MAX_SHOWN, count, kind_of, show
from ..values.value_types import comparable, type_of
from .cells import as_float
from .differences import OUT_OF_ORDER, RETURNED_NONE, WRONG_KIND, WRONG_VALUE, Difference, Tolerance
from .numeric import numeric_difference
from .row_matching import ColumnPair, unmatched
from .sequences import as_column, as_numbers, item_of, length_of, shape_of
from .sketches import sketch_difference
from .table_differences import MAX_FACTOR, MAX_SURPLUS, table_difference

ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth"]


def difference(actual: Any, expected: Any, tolerance: Tolerance) -> Difference | None:
    with np.errstate(all="ignore"):
        return _difference(actual, expected, tolerance, any_order=tolerance.ordered is False)


def _items(form: Any, labelled: bool) -> Column | None:
    """What `ordered=False` lets come in any order: a sequence's items, or a grid's rows."""
    if isinstance(form, np.ndarray) and form.ndim > 1 and len(form) <= MAX_ITEMS:
        return Column.of(form)
    return as_column(form, labelled)


def _holds_tables(value: Any) -> bool:
    forms = map(comparable, value) if isinstance(value, list) else ()
    return any(isinstance(form, Table | Sketch) for form in forms)


def _difference(
    actual: Any, expected: Any, tolerance: Tolerance, any_order: bool = False
) -> Difference | None:
    if type(actual) is type(expected) and type(actual) in (str, int, float) and actual == expected:
        return None
    if actual is None and expected is not None:
        return RETURNED_NONE
    got, wanted = comparable(actual), comparable(expected)
    if isinstance(wanted, Sketch):
        return sketch_difference(actual, wanted)
    own, wanted_type = (type_of(cast(type, type(value))) for value in (actual, expected))
    if own and own.is_strict and own is not wanted_type:
        return _wrong_kind(actual, expected)
    if any_order and not isinstance(wanted, tuple) and not _holds_tables(wanted):
        items, wanted_items = _items(got, labelled=True), _items(wanted, labelled=False)
        if items is not None and wanted_items is not None:
            return _members_difference(items, wanted_items, tolerance)
    if isinstance(wanted, Table) and not wanted.is_array:
        has_labels = any(field.role == "index" for field in wanted.fields)
        if isinstance(got, Table) and (not got.is_array or (has_labels and got.row_numbers)):
            return table_difference(got, wanted, tolerance, _difference)
    elif isinstance(wanted, Sparse):
        return _sparse_difference(actual, got, wanted, tolerance)
    elif isinstance(wanted, set | Unordered):
        items = Column.of(got) if isinstance(got, set) else as_column(got)
        if items is not None and (isinstance(got, set | Unordered) or type(wanted) is Unordered):
            return _members_difference(items, Column.of(wanted), tolerance)
    elif isinstance(wanted, dict):
        if isinstance(got, dict):
            return _dict_difference(got, wanted, tolerance)
    elif isinstance(wanted, Scalar):
        if isinstance(got, Scalar) and got.noun == wanted.noun:
            differs = got.key != wanted.key or _difference(got.parts, wanted.parts, tolerance)
            return WRONG_VALUE if differs else None
    elif isinstance(wanted, Fraction) and not isinstance(got, int | Fraction):
        return _difference(actual, as_float(wanted), tolerance)
    elif (
        isinstance(wanted, int | Fraction)
        and isinstance(got, int | float | Fraction)
        and got == wanted
    ):
        return None
    elif isinstance(wanted, int) and isinstance(got, float) and _is_rounded(got, wanted):
        return Difference("The result is a float, which cannot hold so many digits. Use integers.")
    elif isinstance(wanted, tuple | list | Table | Column | np.ndarray | int | float | complex):
        return _array_difference(actual, expected, got, wanted, tolerance)
    elif type(got) is type(wanted):
        # Only a recorded mistake can be opaque. Any opaque value matches it, whatever its class.
        if isinstance(wanted, Opaque) or got == wanted:
            return None
        return _text_difference(got, wanted) if isinstance(wanted, str) else WRONG_VALUE
    return _wrong_kind(actual, expected)


def _is_rounded(got: float, wanted: int) -> bool:
    return abs(wanted) >= 2**63 and math.isclose(got, as_float(wanted)) and math.isfinite(got)


def _array_difference(
    actual: Any, expected: Any, got: Any, wanted: Any, tolerance: Tolerance
) -> Difference | None:
    """For numbers and for sequences, which may be written as lists, arrays or columns."""
    shape = None if isinstance(wanted, tuple) else shape_of(wanted, exact=True)
    if shape is not None and (got_shape := shape_of(got)) is not None:
        if got_shape == shape:
            numbers = as_numbers(got), as_numbers(wanted)
            found = numeric_difference(*numbers, tolerance)
            is_long = numbers[1].size > MAX_SHOWN
            return _first_wrong(*numbers, tolerance) if found is WRONG_VALUE and is_long else found
        if _is_array(actual) or _is_array(expected):
            kinds = [f"an array of shape {s}" if s else "a number" for s in (shape, got_shape)]
            detail = f"The result has the wrong shape: it should be {kinds[0]}, not {kinds[1]}."
            return Difference("The result has the wrong shape.", detail)
    length, got_length = length_of(wanted), length_of(got)
    if length is None or got_length is None:
        return _wrong_kind(actual, expected)
    if length != got_length:
        has_array = _is_array(actual) or (_is_array(expected) and isinstance(actual, tuple))
        if has_array and type(actual) is not type(expected):
            return _wrong_kind(actual, expected)
        detail = f"The result should have {count(length, 'item')}, not {got_length:,}."
        return Difference("The result has the wrong number of items.", detail)
    places: Any = range(length)
    if not (isinstance(got, list | tuple) and isinstance(wanted, list | tuple)):
        items, wanted_items = as_column(got), as_column(wanted)
        if items is not None and wanted_items is not None:
            same = ColumnPair(items, wanted_items, tolerance, _difference).same_in_order()
            if same.all():
                return None
            places = [int(np.argmin(same))]
    for place in places:
        part, wanted_part = item_of(got, place), item_of(wanted, place)
        if found := _difference(part, wanted_part, tolerance):
            if isinstance(got, list | tuple) and _is_reordered(got, wanted, tolerance):
                return OUT_OF_ORDER
            name = f"the item at index {place} of"
            if isinstance(wanted, tuple) and 1 < length <= len(ORDINALS):
                name = f"the {ORDINALS[place]} of the {length} values in"
            return _within(name, found, part, wanted_part)
    return None if isinstance(places, range) else WRONG_VALUE


def _is_array(value: Any) -> bool:
    """Whether it is a library's, so that its user knows what a shape is."""
    return not isinstance(value, range) and isinstance(
        comparable(value), np.ndarray | Table | Column
    )


def _is_reordered(got: Any, wanted: Any, tolerance: Tolerance) -> bool:
    """For the few values that a function returns together."""
    if not isinstance(wanted, tuple) or not 1 < len(wanted) <= len(ORDINALS):
        return False
    left = dict(enumerate(got))
    for part in wanted:
        place = next((p for p in left if not _difference(left[p], part, tolerance)), None)
        if place is None:
            return False
        del left[place]
    return True


def _first_wrong(got: Array, wanted: Array, tolerance: Tolerance) -> Difference:
    """For arrays too long to be shown whole."""
    pair = ColumnPair(Column(got.ravel()), Column(wanted.ravel()), tolerance, _difference)
    if not len(wrong := np.flatnonzero(~pair.same_in_order())):
        return WRONG_VALUE
    place = np.unravel_index(wrong[0], wanted.shape)
    detail = (
        f"The result differs in {len(wrong):,} of its {wanted.size:,} values. "
        f"The first is at index {', '.join(map(str, place))}, "
        f"and should be {show(wanted[place])}, not {show(got[place])}."
    )
    return Difference(WRONG_VALUE.general, detail)


def _within(name: str, found: Difference, actual: Any, expected: Any) -> Difference:
    detail = found.detail or found.general
    if found in (WRONG_VALUE, RETURNED_NONE):
        kind, shown = kind_of(expected), [show(expected), show(actual)]
        if sum(map(len, shown)) < 120:
            detail = f"The result should be {shown[0]}, not {shown[1]}."
        elif found is RETURNED_NONE:
            detail = f"The result should be {kind}, not None."
    detail = re.sub("[Tt]he result", lambda _: f"{name} the result", detail, count=1)
    return Difference(found.general, detail[0].upper() + detail[1:], found.shows_values)


def _wrong_kind(actual: Any, expected: Any) -> Difference:
    kind, wanted = kind_of(actual), kind_of(expected)
    if kind == wanted:
        return WRONG_VALUE
    detail = f"The result should be {wanted}, not {kind}."
    if isinstance(expected, tuple) and isinstance(actual, set):
        detail += " Braces make a set. Round brackets make a tuple."
    elif isinstance(expected, tuple) and len(expected) > 1 and not isinstance(actual, dict):
        detail += f" Return {len(expected)} values, with commas between them."
    elif isinstance(expected, list) and isinstance(actual, Iterator | MappingView):
        detail += " `list(...)` makes a list of it."
    return Difference(WRONG_KIND, detail)


def _text_difference(got: str, wanted: str) -> Difference:
    if len(got) < 2 * len(wanted) + 100:
        if got.casefold() == wanted.casefold():
            return Difference("The result has the wrong capital or small letters.")
        if "".join(got.split()) == "".join(wanted.split()):
            return Difference("The result has the wrong spaces or line breaks.")
    return WRONG_VALUE


def _dict_difference(
    got: dict[Any, Any], wanted: dict[Any, Any], tolerance: Tolerance
) -> Difference | None:
    keys = {_key(key): key for key in wanted}
    found = {_key(key): key for key in got} if len(got) <= MAX_FACTOR * len(keys) + 100 else {}
    if len(got) != len(wanted) or found.keys() != keys.keys():
        missing = [key for name, key in keys.items() if name not in found and key not in got]
        extra = [key for name, key in found.items() if name not in keys]
        detail = _missing_and_extra("key", len(got), len(wanted), missing, extra)
        return Difference("The result has the wrong keys.", detail)
    for name, key in keys.items():
        if inner := _difference(got[found[name]], wanted[key], tolerance):
            return _within(f"the value for {show(key)} in", inner, got[found[name]], wanted[key])
    return None


def _key(key: Any) -> Any:
    """Equal for one date from two libraries, and for missing values."""
    if type(key) in (str, int):
        return key
    form = comparable(key)
    if isinstance(form, tuple):
        return tuple(map(_key, form))
    if isinstance(form, float) and form != form:
        return Scalar("a missing value")
    return form if isinstance(form, Scalar) else key


def _missing_and_extra(
    noun: str, got: int, wanted: int, missing: list[Any], extra: list[Any]
) -> str:
    faults = [f"should have {count(wanted, noun)}, not {got:,}"] if got != wanted else []
    for verb, items in ("lacks", missing), ("should not have", extra):
        if items:
            faults.append(f"{verb} the {noun}{'s' if items[1:] else ''} {show(items)[1:-1]}")
    return f"The result {'. It '.join(faults)}."


def _members_difference(got: Column, wanted: Column, tolerance: Tolerance) -> Difference | None:
    missing, extra = [], []
    if len(got) <= MAX_FACTOR * len(wanted) + MAX_SURPLUS:
        pair = ColumnPair(got, wanted, tolerance, _difference)
        left = unmatched([pair], np.arange(len(got) + len(wanted)))
        if not len(left):
            return None
        extra = [got.cell(row) for row in left[left < len(got)][:20]]
        missing = [wanted.cell(row - len(got)) for row in left[left >= len(got)][:20]]
    detail = _missing_and_extra("item", len(got), len(wanted), missing, extra)
    return Difference("The result has the wrong items.", detail)


def _sparse_difference(
    actual: Any, got: Any, wanted: Sparse, tolerance: Tolerance
) -> Difference | None:
    if wanted.shape != (got.shape if isinstance(got, Sparse) else shape_of(got)):
        return _wrong_kind(actual, wanted)
    matrix = got if isinstance(got, Sparse) else sparse_values.from_dense(as_numbers(got))
    found = numeric_difference(*sparse_values.aligned(matrix, wanted), tolerance)
    # The entries that neither matrix stores are not off at all.
    return WRONG_VALUE if found and "same amount" in found.general else found
