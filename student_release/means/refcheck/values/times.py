"""Dates, times and durations of Python, NumPy and pandas, which are compared as one."""

import datetime as dt
import zoneinfo
from typing import Any

import numpy as np

from .forms import Array, Scalar, Zoned

DURATION = "a duration"
DATE = "a date"
# Stands for the offset of a time that has no zone. Real ones are less than a day.
NO_ZONE = 10**6


def zone_parts(zone: Any, when: dt.datetime | None = None) -> str | float | None:
    """A zone's name in the tz database, or else its offset in seconds."""
    if zone is None:
        return None
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    name = name or getattr(zone, "_filename", "").partition("zoneinfo/")[2]
    return name or float(zone.utcoffset(when).total_seconds())


def build_zone(parts: str | float | None) -> dt.tzinfo | None:
    if isinstance(parts, str):
        return zoneinfo.ZoneInfo(parts)
    return None if parts is None else dt.timezone(dt.timedelta(seconds=parts))


def clock_parts(value: dt.datetime | dt.time) -> list[Any]:
    zone = zone_parts(value.tzinfo, value if isinstance(value, dt.datetime) else None)
    return [value.replace(tzinfo=None).isoformat(), zone, value.fold]


def build_clock(kind: Any, text: str, zone: str | float | None, fold: int) -> Any:
    return kind.fromisoformat(text).replace(tzinfo=build_zone(zone), fold=fold)


def split(times: Any) -> tuple[Array, Array]:
    """Whole seconds and nanoseconds, since no one unit spans all dates."""
    seconds = times.astype("M8[s]")
    return seconds.astype(np.int64), (times - seconds).astype("m8[ns]").astype(np.int64)


def seconds_of(durations: Any) -> Any:
    if np.datetime_data(durations.dtype)[0] in ("Y", "M", "generic"):
        durations = durations.astype("m8[s]")
    return durations / np.timedelta64(1, "s")


def moment(value: Any) -> Scalar | float:
    """A day is its midnight. Times in zones are equal if they are one instant on one clock."""
    offset = NO_ZONE
    if isinstance(value, Zoned):
        value, offset = value.utc, value.offset
    elif isinstance(value, dt.date):
        ahead = value.utcoffset() if isinstance(value, dt.datetime) else None
        offset = NO_ZONE if ahead is None else int(ahead.total_seconds())
        if hasattr(value, "to_datetime64"):
            value = value.to_datetime64()
        elif isinstance(value, dt.datetime) and ahead is not None:
            value = np.datetime64(value.replace(tzinfo=None)) - np.timedelta64(ahead)
        else:
            value = np.datetime64(value)
    if np.isnat(value):
        return np.nan
    seconds, nanoseconds = split(value)
    return Scalar(DATE, (int(seconds), int(nanoseconds), offset))


def duration(value: Any) -> Scalar | float:
    if hasattr(value, "to_timedelta64"):
        value = value.to_timedelta64()
    if isinstance(value, dt.timedelta):
        return Scalar(DURATION, parts=(value.total_seconds(),))
    return np.nan if np.isnat(value) else Scalar(DURATION, parts=(float(seconds_of(value)),))


def show_moment(value: Any) -> str:
    found = moment(value)
    if not isinstance(found, Scalar):
        return "NaT"
    seconds, nanoseconds, offset = found.key
    zone = "" if offset == NO_ZONE else f" {dt.timezone(dt.timedelta(seconds=offset))}"
    text = str(np.datetime64(seconds + (offset if zone else 0), "s")).replace("T", " ")
    if nanoseconds:
        text += f".{nanoseconds:09}".rstrip("0")
    return f"{text}{zone}".removesuffix(" 00:00:00")
