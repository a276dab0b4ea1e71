"""pandas objects as simpler values, and as tables. pandas is imported when one is met."""

import importlib
from typing import Any

import numpy as np

from . import times
from .forms import Column, Field, Table


def pandas() -> Any:
    return importlib.import_module("pandas")


def _values(holder: Any) -> Any:
    """The array inside a Series or an Index."""
    return holder.to_numpy() if isinstance(holder.dtype, np.dtype) else holder.array


def _is_masked(array: Any) -> bool:
    arrays = pandas().arrays
    return isinstance(array, arrays.IntegerArray | arrays.FloatingArray | arrays.BooleanArray)


def _unmasked(array: Any) -> Any:
    dtype = array.dtype.numpy_dtype
    return array.to_numpy(dtype, na_value=dtype.type(0))


def array_parts(array: Any) -> list[Any]:
    pd, dtype = pandas(), array.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return ["category", array.codes, array.categories, bool(dtype.ordered)]
    if isinstance(dtype, pd.DatetimeTZDtype):
        return ["zoned", np.asarray(array.tz_convert(None)), times.zone_parts(dtype.tz)]
    if isinstance(dtype, pd.PeriodDtype):
        return ["period", array.asi8, str(dtype)]
    if isinstance(dtype, pd.IntervalDtype):
        return ["interval", array.left, array.right, array.closed]
    if isinstance(dtype, pd.SparseDtype):
        return ["sparse", len(array), array.sp_index.indices, array.sp_values, array.fill_value]
    if _is_masked(array):
        return ["masked", _unmasked(array), array.isna(), str(dtype)]
    if isinstance(dtype, np.dtype) or isinstance(array, pd.arrays.NumpyExtensionArray):
        return ["other", np.asarray(array), str(dtype)]
    return ["other", np.asarray(array, object), str(dtype)]


def array_size(parts: list[Any]) -> int:
    """Intervals and distinct periods are compared one by one, and are charged for that time."""
    match parts:
        case ["sparse", length, *_]:
            return int(8 * abs(length))
        case ["interval", left, *_]:
            return 4000 * len(left)
        case ["period", ordinals, _]:
            return 1000 * len(np.unique(ordinals))
    return 0


def build_array(parts: list[Any]) -> Any:
    pd = pandas()
    match parts:
        case ["category", codes, categories, ordered]:
            return pd.Categorical.from_codes(codes, categories, ordered)
        case ["zoned", utc, zone]:
            return pd.array(utc).tz_localize("UTC").tz_convert(times.build_zone(zone))
        case ["period", ordinals, dtype]:
            return pd.arrays.PeriodArray(ordinals, dtype=dtype)
        case ["interval", left, right, closed]:
            return pd.arrays.IntervalArray.from_arrays(left, right, closed)
        case ["sparse", length, places, values, fill]:
            dense = np.full(length, fill, values.dtype if len(places) < length else object)
            dense[places] = values
            return pd.arrays.SparseArray(dense, dtype=pd.SparseDtype(values.dtype, fill))
        case ["masked", values, missing, dtype]:
            return pd.api.types.pandas_dtype(dtype).construct_array_type()(values, missing)
    _, values, dtype = parts
    if values.dtype != object or dtype == "object":
        return pd.Series(values, dtype=values.dtype).array
    if not isinstance(pd.api.types.pandas_dtype(dtype), pd.api.extensions.ExtensionDtype):
        # Before version 3, pandas has no dtype "str".
        return values
    return pd.array(values, dtype)


def index_parts(index: Any) -> list[Any]:
    pd = pandas()
    if isinstance(index, pd.MultiIndex):
        return ["levels", list(index.levels), list(index.codes), list(index.names)]
    if isinstance(index, pd.RangeIndex):
        return ["range", range(index.start, index.stop, index.step), index.name]
    is_timed = isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex)
    return ["values", _values(index), index.name, index.freqstr if is_timed else None]


def build_index(parts: list[Any]) -> Any:
    pd = pandas()
    match parts:
        case ["levels", levels, codes, names]:
            return pd.MultiIndex(levels, codes, names=names)
        case ["range", range() as numbers, name]:
            return pd.RangeIndex.from_range(numbers, name)
    _, values, name, step = parts
    index = pd.Index(values, dtype=values.dtype, name=name, copy=False, tupleize_cols=False)
    try:
        return type(index)(index, freq=step) if step else index
    except ValueError:
        # The name of a frequency with holidays of its own does not describe it.
        return index


def series_parts(series: Any) -> list[Any]:
    return [_values(series), series.index, series.name]


def build_series(parts: list[Any]) -> Any:
    values, index, name = parts
    return pandas().Series(values, index, values.dtype, name, copy=False)


def frame_parts(frame: Any) -> list[Any]:
    return [[_values(series) for _, series in frame.items()], frame.index, frame.columns]


def build_frame(parts: list[Any]) -> Any:
    pd, (arrays, index, names) = pandas(), parts
    rows = pd.RangeIndex(len(index))
    columns = {i: build_series([values, rows, None]) for i, values in enumerate(arrays)}
    # Copying joins the columns into blocks, without which pandas warns about a wide table.
    frame = pd.DataFrame(columns, rows, copy=len(columns) > 50)
    frame.index, frame.columns = index, names
    return frame


def _coded(labels: Any, codes: Any) -> Column:
    inner = index_column(labels)
    if inner.codes is not None:
        codes = np.append(inner.codes, -1)[codes]
    return Column(inner.values, codes, inner.offsets)


def column(array: Any) -> Column:
    if isinstance(array, np.ndarray):
        return Column(array)
    pd, dtype = pandas(), array.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return _coded(array.categories, array.codes)
    if isinstance(dtype, pd.DatetimeTZDtype):
        utc, local = np.asarray(array.tz_convert(None)), np.asarray(array.tz_localize(None))
        return Column(utc, offsets=(local - utc).astype("m8[s]").astype(np.int64))
    if isinstance(dtype, pd.PeriodDtype):
        ordinals, codes = np.unique(array.asi8, return_inverse=True)
        return Column(pd.arrays.PeriodArray(ordinals, dtype=dtype), codes)
    if isinstance(dtype, pd.IntervalDtype):
        return Column(array)
    if _is_masked(array):
        return Column.masked(_unmasked(array), array.isna())
    return Column(np.asarray(array))


def index_column(index: Any) -> Column:
    return Column(index) if isinstance(index, pandas().MultiIndex) else column(_values(index))


def table(value: Any) -> Table:
    pd, index = pandas(), value.index
    if isinstance(value, pd.Series):
        data = [Field(value.name, column(_values(value)), "series")]
    else:
        data = [Field(name, column(_values(series))) for name, series in value.items()]
    if isinstance(index, pd.MultiIndex):
        levels = list(zip(index.levels, map(_coded, index.levels, index.codes), strict=True))
    else:
        levels = [(index, index_column(index))]
    labels, row_numbers = [], None
    for number, (level, cells) in enumerate(levels):
        if level.name is None and (level.inferred_type == "integer" or not len(level)):
            row_numbers = cells
        elif not _repeats_a_column(value, number):
            labels.append(Field(level.name, cells, "index"))
    return Table(labels + data, len(index), row_numbers)


def _repeats_a_column(value: Any, level: int) -> bool:
    """As after `set_index(name, drop=False)`."""
    name = value.index.names[level]
    if value.ndim == 1 or not isinstance(name, str):
        return False
    twins = (series for label, series in value.items() if isinstance(label, str) and label == name)
    return any(value.index.get_level_values(level).equals(pandas().Index(each)) for each in twins)
