"""polars objects as simpler values, and as tables. polars is imported when one is met."""

import importlib
from typing import Any

import numpy as np

from .forms import Column, Field, NotPlain, Table


def polars() -> Any:
    return importlib.import_module("polars")


def dtype_parts(dtype: Any) -> list[Any]:
    dtype = dtype() if isinstance(dtype, type) else dtype
    match name := type(dtype).__name__:
        case "Datetime":
            return [name, dtype.time_unit, dtype.time_zone]
        case "Duration":
            return [name, dtype.time_unit]
        case "Decimal":
            return [name, dtype.precision, dtype.scale]
        case "Enum":
            return [name, dtype.categories.to_list()]
        case "List":
            return [name, dtype.inner]
        case "Array":
            return [name, dtype.inner, dtype.size]
        case "Struct":
            return [name, {field.name: field.dtype for field in dtype.fields}]
    return [name]


def build_dtype(parts: list[Any]) -> Any:
    kind = getattr(polars(), parts[0])
    if not issubclass(kind, polars().DataType):
        raise NotPlain("a malformed dtype")
    return kind(*parts[1:])


def _is_flat(dtype: Any) -> bool:
    """Whether NumPy has a dtype for it."""
    pl = polars()
    is_number = (dtype.is_integer() or dtype.is_float()) and "128" not in str(dtype)
    return bool(is_number or dtype in (pl.Boolean, pl.Date, pl.Datetime, pl.Duration))


def _filled(series: Any) -> Any:
    return series.fill_null(False if series.dtype == polars().Boolean else 0).to_numpy()


def series_parts(series: Any) -> list[Any]:
    if _is_flat(series.dtype):
        values, missing = _filled(series.to_physical()), series.is_null().to_numpy()
        return [series.name, series.dtype, values, missing if missing.any() else None]
    return [series.name, series.dtype, Column.of(series.to_list()).values, None]


def build_series(parts: list[Any]) -> Any:
    pl, (name, dtype, values, missing) = polars(), parts
    if not _is_flat(dtype):
        return pl.Series(name, values.tolist(), dtype)
    series = pl.Series(name, values).cast(dtype)
    return series if missing is None else series.set(pl.Series(missing), None)


def column(series: Any) -> Column:
    if not _is_flat(series.dtype):
        return Column.of(series.to_list())
    if getattr(series.dtype, "time_zone", None):
        utc, local = series.to_numpy(), series.dt.replace_time_zone(None).to_numpy()
        return Column(utc, offsets=(local - utc).astype("m8[s]").astype(np.int64))
    if series.dtype.is_temporal():
        return Column(series.to_numpy())
    return Column.masked(_filled(series), series.is_null().to_numpy())


def table(frame: Any) -> Table:
    fields = [Field(series.name, column(series)) for series in frame.get_columns()]
    return Table(fields, frame.height)
