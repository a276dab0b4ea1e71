"""The table of types: how each is encoded, compared and shown.

None, booleans, numbers, text, lists and plain arrays are the simplest values, which `plain` writes
itself. Every other type is taken apart into simpler ones.
"""

import collections
import datetime as dt
import functools
import importlib
import io
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from . import iterators, pandas_values, polars_values, sparse_values, times
from .forms import NUMERIC, Column, Field, NotPlain, Scalar, Sketch, Table, Unordered
from .pandas_values import pandas
from .polars_values import polars

# The largest set or dict that is allowed needs a tenth of this, unless its keys collide.
MAX_HASHING_SECONDS = 0.5
BATCH = 100
SLOW_KEYS = "a set or dict whose keys take too long to look up"
FACTORIES = {kind.__name__: kind for kind in (list, set, dict, collections.Counter, int, float)}


def _same(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class ValueType:
    # The key under which it is encoded.
    tag: str
    # Each as PACKAGE.CLASS, so that no library is imported to recognise it. Subclasses count.
    classes: str
    noun: str
    parts: Callable[[Any], Any]
    # Makes the value from its parts, which are not trusted.
    build: Callable[[Any], Any]
    # Gives a simplest value, a built-in container, or one of the classes in `forms`.
    compared_as: Callable[[Any], Any] = _same
    # Without this, it is shown as what it is compared as.
    show: Callable[[Any], str] | None = None
    # How many simple items take as long to build, and the bytes it needs beyond its parts.
    cost: int = 0
    size: Callable[[Any], int] | None = None
    is_hashed: bool = False
    # As an answer it passes only for its own type: `map(...)` is not the list that was asked for.
    is_strict: bool = False
    # For a table or a column: how many rows the built value has.
    rows: Callable[[Any], int] | None = None


def _filled(container: Any, items: list[Any]) -> Any:
    """Keys can be chosen to collide, and then take time by the square of their number."""
    deadline = time.thread_time() + MAX_HASHING_SECONDS if len(items) > BATCH else math.inf
    for start in range(0, len(items), BATCH):
        container.update(items[start : start + BATCH])
        if start and time.thread_time() > deadline:
            raise NotPlain(SLOW_KEYS)
    return container


def _pairs(mapping: Any) -> list[Any]:
    return list(map(list, mapping.items()))


def _dict(pairs: list[Any]) -> Any:
    return _filled({}, pairs)


def _defaultdict_parts(value: Any) -> list[Any]:
    names = [name for name, kind in FACTORIES.items() if kind is value.default_factory]
    if names or value.default_factory is None:
        return [_pairs(value), *names]
    # Of any other factory, such as `lambda: 0`, only what it makes can be sent.
    made = value.default_factory()
    return [_pairs(value), None, made] if isinstance(made, int | float | str) else [_pairs(value)]


def _defaultdict(parts: list[Any]) -> Any:
    factory = (
        (lambda: parts[2]) if len(parts) > 2 else FACTORIES.get(parts[-1] if parts[1:] else "")
    )
    return collections.defaultdict(factory, _dict(parts[0]))


@functools.lru_cache(64)
def _tuple_class(name: str, fields: tuple[str, ...]) -> Any:
    return collections.namedtuple(name, fields, rename=True)


def _view(parts: list[Any]) -> Any:
    kind, items = parts
    if kind == "keys":
        return _dict([(item, None) for item in items]).keys()
    return dict(enumerate(items)).values() if kind == "values" else _dict(items).items()


def _fraction_size(parts: list[int]) -> int:
    """Reducing it takes time by the square of its length."""
    return sum(part.bit_length() for part in parts) ** 2 // 5000


def _range_size(parts: list[int]) -> int:
    if any(part.bit_length() > 62 for part in parts):
        raise NotPlain("a range too large to check")
    return 8 * len(range(*parts))


def _masked(array: Any) -> Any:
    missing = np.ma.getmaskarray(array)
    if array.ndim == 1:
        return Column.masked(array.data, missing)
    data = array.data if array.dtype.kind in NUMERIC else array.data.astype(object)
    return comparable(np.where(missing, np.nan, data) if missing.any() else array.data)


def _datascience_table(columns: dict[str, Any]) -> Any:
    return importlib.import_module("datascience").Table().with_columns(list(columns.items()))


def _timestamp(parts: list[Any]) -> Any:
    when, zone = pandas().Timestamp(parts[0]), times.build_zone(parts[1])
    return when.tz_localize("UTC").tz_convert(zone) if zone else when


def _dtype(dtype: Any) -> Scalar:
    return Scalar("a dtype", str(dtype))


# fmt: off
TYPES = [
    ValueType("complex", "builtins.complex", "a number",
              lambda z: [z.real, z.imag], lambda parts: complex(*parts)),
    ValueType("decimal", "decimal.Decimal", "a number", str, Decimal,
              lambda number: math.nan if number.is_nan() else float(number), str),
    ValueType("fraction", "fractions.Fraction", "a number",
              lambda number: [number.numerator, number.denominator],
              lambda parts: Fraction(*parts), cost=3, size=_fraction_size),
    ValueType("bytes", "builtins.bytes", "bytes",
              lambda data: np.frombuffer(data, np.uint8), np.ndarray.tobytes),
    ValueType("bytearray", "builtins.bytearray", "bytes", bytes,
              lambda data: bytearray(memoryview(data)), bytes),
    ValueType("stringio", "_io.StringIO", "a file", lambda file: file.getvalue()[file.tell():],
              io.StringIO, lambda file: Scalar("a file", file.getvalue()),
              lambda file: f"a file that holds {file.getvalue()[:200]!r}"),

    ValueType("tuple", "builtins.tuple", "a tuple", list, tuple),
    ValueType("namedtuple", "", "a tuple",
              lambda row: [type(row).__name__, " ".join(row._fields), list(row)],
              lambda parts: _tuple_class(parts[0], tuple(parts[1].split(None, 999)))(*parts[2]),
              tuple),
    ValueType("deque", "collections.deque", "a deque", lambda queue: [list(queue), queue.maxlen],
              lambda parts: collections.deque(*parts), list, is_strict=True),
    ValueType("range", "builtins.range", "a range", lambda r: [r.start, r.stop, r.step],
              lambda parts: range(*parts), lambda r: np.arange(r.start, r.stop, r.step), repr,
              size=_range_size),
    ValueType("set", "builtins.set", "a set", Unordered, lambda items: _filled(set(), items),
              is_hashed=True),
    ValueType("frozenset", "builtins.frozenset", "a set", Unordered,
              lambda items: frozenset(_filled(set(), items)), set, is_hashed=True),
    ValueType("dict", "builtins.dict", "a dict", _pairs, _dict, is_hashed=True),
    ValueType("counter", "collections.Counter", "a dict", _pairs,
              lambda pairs: collections.Counter(_dict(pairs)), is_hashed=True),
    ValueType("ordereddict", "collections.OrderedDict", "a dict", _pairs,
              lambda pairs: collections.OrderedDict(_dict(pairs)), is_hashed=True),
    ValueType("defaultdict", "collections.defaultdict", "a dict", _defaultdict_parts, _defaultdict,
              is_hashed=True),
    ValueType("view", "builtins.dict_keys builtins.dict_values builtins.dict_items", "a dict view",
              lambda view: [type(view).__name__.partition("_")[2], list(view)], _view, Unordered,
              is_hashed=True, is_strict=True),
    ValueType("iterator", "", "an iterator", iterators.items_of,
              lambda items: iterators.Items(list(items)), iterators.items_of, is_strict=True),
    # As in `return zip(*points)`, which unpacks like the pair that it stands for.
    ValueType("zip", "builtins.zip", "a tuple", iterators.items_of, tuple, iterators.items_of),

    ValueType("date", "datetime.date", times.DATE, dt.date.isoformat, dt.date.fromisoformat,
              times.moment, times.show_moment),
    ValueType("datetime", "datetime.datetime", times.DATE, times.clock_parts,
              lambda parts: times.build_clock(dt.datetime, *parts), times.moment,
              times.show_moment),
    ValueType("time", "datetime.time", "a time of day", times.clock_parts,
              lambda parts: times.build_clock(dt.time, *parts),
              lambda clock: Scalar("a time of day", clock.isoformat()), str),
    ValueType("timedelta", "datetime.timedelta", times.DURATION,
              lambda span: [span.days, span.seconds, span.microseconds],
              lambda parts: dt.timedelta(*parts), times.duration, str),

    ValueType("scalar", "numpy.generic", "a number", np.asarray, lambda array: array[()],
              np.generic.item, cost=3),
    ValueType("datetime64", "numpy.datetime64 refcheck.Zoned", times.DATE, np.asarray,
              lambda array: array[()], times.moment, times.show_moment, cost=3),
    ValueType("timedelta64", "numpy.timedelta64", times.DURATION, np.asarray,
              lambda array: array[()], times.duration, str, cost=3),
    ValueType("masked", "numpy.MaskedArray", "a masked array",
              lambda array: [np.asarray(array.data), np.ma.getmaskarray(array)],
              lambda parts: np.ma.array(parts[0], mask=parts[1]), _masked, cost=20,
              size=lambda parts: 40 * parts[0].size),
    ValueType("matrix", "numpy.matrix", "a matrix", np.asarray,
              lambda array: array.view(np.matrix), np.asarray),
    ValueType("dtype", "numpy.dtype pandas.ExtensionDtype", "a dtype", str,
              lambda name: pandas().api.types.pandas_dtype(name[:100]), _dtype, str, cost=20),
    # A `dok_array` is a dict before it is a `sparray`.
    ValueType("sparse", "scipy.sparray scipy.spmatrix scipy.dok_array", "a sparse matrix",
              sparse_values.parts, sparse_values.build, sparse_values.entries, cost=200,
              size=sparse_values.size, is_strict=True),

    ValueType("pandas.DataFrame", "pandas.DataFrame", "a table", pandas_values.frame_parts,
              pandas_values.build_frame, pandas_values.table, cost=200,
              size=lambda parts: 5000 * len(parts[0])),
    ValueType("pandas.Series", "pandas.Series", "a Series", pandas_values.series_parts,
              pandas_values.build_series, pandas_values.table, cost=50),
    ValueType("pandas.Index", "pandas.Index", "an Index", pandas_values.index_parts,
              pandas_values.build_index, pandas_values.index_column, cost=50, rows=len),
    ValueType("pandas.array", "pandas.ExtensionArray", "an array", pandas_values.array_parts,
              pandas_values.build_array, pandas_values.column, cost=50,
              size=pandas_values.array_size),
    ValueType("pandas.Timestamp", "pandas.Timestamp", times.DATE,
              lambda when: [when.to_datetime64(), times.zone_parts(when.tzinfo, when)],
              _timestamp, times.moment, times.show_moment),
    ValueType("pandas.Timedelta", "pandas.Timedelta", times.DURATION,
              lambda span: span.to_timedelta64(), lambda span: pandas().Timedelta(span),
              times.duration, str),
    ValueType("pandas.Period", "pandas.Period", "a period", lambda p: [p.ordinal, p.freqstr],
              lambda parts: pandas().Period(ordinal=parts[0], freq=parts[1]),
              lambda p: Scalar("a period", (p.ordinal, p.freqstr)), str, cost=5),
    ValueType("pandas.Interval", "pandas.Interval", "an interval",
              lambda i: [i.left, i.right, i.closed], lambda parts: pandas().Interval(*parts),
              lambda i: Scalar("an interval", i.closed, (i.left, i.right)), str),
    ValueType("pandas.missing", "pandas.NAType pandas.NaTType", "a missing value", str,
              lambda name: pandas().NaT if name == "NaT" else pandas().NA, lambda _: math.nan,
              lambda value: str(value).strip("<>")),

    ValueType("polars.DataFrame", "polars.DataFrame", "a table", lambda frame: frame.get_columns(),
              lambda columns: polars().DataFrame(columns), polars_values.table, cost=50),
    ValueType("polars.LazyFrame", "polars.LazyFrame", "a table", lambda frame: frame.collect(),
              lambda frame: frame.lazy(), lambda frame: polars_values.table(frame.collect()),
              cost=50),
    ValueType("polars.Series", "polars.Series", "a Series", polars_values.series_parts,
              polars_values.build_series,
              lambda s: Table([Field(s.name, polars_values.column(s), "series")], len(s)), cost=50,
              rows=len),
    ValueType("polars.dtype", "polars.DataType polars.DataTypeClass", "a dtype",
              polars_values.dtype_parts, polars_values.build_dtype, _dtype, str),

    ValueType("datascience.Table", "datascience.Table", "a table",
              lambda table: dict(zip(table.labels, table.columns, strict=True)), _datascience_table,
              lambda table: Table([Field(label, Column(table.column(label)))
                                   for label in table.labels], table.num_rows), cost=50,
              rows=lambda table: table.num_rows),

    ValueType("sketch", "refcheck.Sketch", "a large value", lambda sketch: [*vars(sketch).values()],
              lambda parts: Sketch(*parts), show=lambda sketch: f"{sketch.kind}:\n{sketch.start}"),
]
# fmt: on
BY_TAG = {each.tag: each for each in TYPES}
_BY_CLASS = {name: each for each in TYPES for name in each.classes.split()}


@functools.lru_cache(256)
def type_of(kind: type) -> ValueType | None:
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return BY_TAG["namedtuple"]
    for base in kind.__mro__:
        if found := _BY_CLASS.get(f"{str(base.__module__).partition('.')[0]}.{base.__name__}"):
            return found
    # A student's own class with `__next__` is an object, and reading a file would move it.
    is_iterator = issubclass(kind, Iterator) and not issubclass(kind, io.IOBase)
    return BY_TAG["iterator"] if is_iterator and kind.__module__ != "__main__" else None


def comparable(value: Any) -> Any:
    """`value` in the form in which it is compared. What it holds is left as it is."""
    kind: type = type(value)
    if kind is np.ndarray:
        if not value.ndim:
            return comparable(value[()])
        return value.tolist() if value.dtype.names else value
    found = type_of(kind)
    return found.compared_as(value) if found else value
