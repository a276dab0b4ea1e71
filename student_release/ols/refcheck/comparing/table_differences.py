"""Says how a table differs from the expected one: in its columns, its rows or their order."""

import itertools
import re
import textwrap
from dataclasses import replace
from typing import Any

import numpy as np

from ..values.forms import Array, Field, Table
from ..values.showing import DIGITS, count, name_of, show, show_rows
from ..values.value_types import comparable
from .differences import Difference, Tolerance
from .row_matching import ColumnPair, Differ, row_keys, unmatched

WRONG_COLUMNS = "The result has the wrong columns or labels."
WRONG_LENGTH = "The result has the wrong number of rows."
WRONG_ROWS = "The result has wrong values in some rows."
WRONG_ORDER = "The result has the right rows in the wrong order."
# Far more rows than expected are only counted, so the expected table bounds the work.
MAX_FACTOR, MAX_SURPLUS = 2, 10_000
MAX_NAMES = 8


def label(name: Any) -> str:
    """A column's name as text, since some libraries allow no other: 2019 is "2019"."""
    if isinstance(name, tuple):
        # `reset_index` pads a name to the depth of the others.
        parts = [label(part) for part in name if not (isinstance(part, str) and not part)]
        return parts[0] if len(parts) == 1 else repr(parts)
    if isinstance(name, str):
        return name
    form = comparable(name)
    return show(int(form) if isinstance(form, float) and form.is_integer() else name)


def match_fields(got: Table, wanted: Table) -> list[Field] | Difference:
    """The student's field for each expected one."""
    pairs = itertools.product(_namings(got), _namings(wanted))
    first = _match_names(*next(pairs))
    if isinstance(first, Difference):
        matches = itertools.starmap(_match_names, pairs)
        return next((each for each in matches if not isinstance(each, Difference)), first)
    return first


def _namings(table: Table) -> list[Table]:
    """The table, and the table without the levels of its columns that have only one value."""
    # What `reset_index` has padded is no part of the levels.
    names = {
        field: field.name
        for field in table.fields
        if field.role == "column" and isinstance(field.name, tuple)
        if label(field.name) != label(field.name[:1])
    }
    if len(depths := set(map(len, names.values()))) != 1 or max(depths) > MAX_NAMES:
        return [table]
    levels = range(max(depths))
    varied = [level for level in levels if len({label(n[level]) for n in names.values()}) > 1]
    namings = [table]
    # A lone column goes by any one of its levels.
    for kept in [varied] if varied else [[level] for level in levels]:
        short = {field: tuple(name[level] for level in kept) for field, name in names.items()}
        fields = [replace(field, name=short.get(field, field.name)) for field in table.fields]
        namings.append(replace(table, fields=fields))
    return namings


def _match_names(got: Table, wanted: Table) -> list[Field] | Difference:
    fields = list(got.fields)
    found: dict[int, Field] = {}
    if got.is_series and wanted.is_series:
        # The name of a Series depends on the route to it, as with `size` and `count`.
        found[len(wanted.fields) - 1] = fields.pop()
    by_name: dict[str, list[Field]] = {}
    for field in reversed(fields):
        if field.name is not None:
            by_name.setdefault(label(field.name), []).append(field)
    for place, field in enumerate(wanted.fields):
        if place not in found and field.name is not None and by_name.get(label(field.name)):
            found[place] = by_name[label(field.name)].pop()
    taken = set(found.values())
    extra = [field for field in fields if field not in taken]
    spare = [Field(None, got.row_numbers, "index")] if got.row_numbers is not None else []
    for place, field in enumerate(wanted.fields):
        if place not in found and (
            field.name is None or field.role != "column" or _is_default_name(field)
        ):
            for source in extra, spare:
                if other := next((each for each in source if _stands_for(each, field)), None):
                    source.remove(found.setdefault(place, other))
                    break
    missing = [field for place, field in enumerate(wanted.fields) if place not in found]
    if not missing and not extra:
        return [found[place] for place in range(len(wanted.fields))]
    faults = [f"lacks {names_of(missing)}"] if missing else []
    if extra:
        faults.append(f"should not have {names_of(extra)}")
    detail = f"The result {', and '.join(faults)}."
    if not missing and [field.name for field in extra] == ["index"]:
        detail += " `reset_index(drop=True)` leaves it out."
    return Difference(WRONG_COLUMNS, detail)


def _is_default_name(field: Field) -> bool:
    """Whether `reset_index` gives this name to something that had none."""
    return bool(re.fullmatch(r"index|level_\d+|0", label(field.name)))


def _stands_for(got: Field, wanted: Field) -> bool:
    """An index or a nameless field matches what is left over. Labels never stand for values."""
    if wanted.name is None:
        return got.role in (wanted.role, "column")
    if wanted.role == "column":
        return got.name is None and (got.role == "series") == (label(wanted.name) == "0")
    # An index's name depends on the route to it, as with `row_0` from `crosstab`.
    return got.role == wanted.role and (got.name is None or got.role == "index")


def names_of(fields: list[Field]) -> str:
    if all(field.role == "index" and field.name is None for field in fields):
        return "labels on its rows"
    names = ", ".join(map(name_of, fields[:MAX_NAMES]))
    more = f" and {len(fields) - MAX_NAMES:,} more" if len(fields) > MAX_NAMES else ""
    noun = "the index" if all(field.role == "index" for field in fields) else "the column"
    return f"{noun}{'s' if len(fields) > 1 and noun == 'the column' else ''} {names}{more}"


def ordered_places(table: Table, tolerance: Tolerance) -> list[int]:
    """The fields whose cells must be in the expected order."""
    if not isinstance(tolerance.ordered, tuple):
        return list(range(len(table.fields))) if tolerance.ordered else []
    names = set(map(label, tolerance.ordered))
    return [place for place, field in enumerate(table.fields) if label(field.name) in names]


def wrong_length(got: int, wanted: int) -> Difference:
    return Difference(WRONG_LENGTH, f"The result should have {count(wanted, 'row')}, not {got:,}.")


def table_difference(
    got: Table, wanted: Table, tolerance: Tolerance, differ: Differ
) -> Difference | None:
    fields = match_fields(got, wanted)
    if isinstance(fields, Difference):
        return fields
    if not fields or got.rows > MAX_FACTOR * wanted.rows + MAX_SURPLUS:
        return None if got.rows == wanted.rows else wrong_length(got.rows, wanted.rows)
    pairs = [
        ColumnPair(own.column, field.column, tolerance, differ)
        for own, field in zip(fields, wanted.fields, strict=True)
    ]
    in_order = [pair.same_in_order() for pair in pairs] if got.rows == wanted.rows else []
    if in_order and all(same.all() for same in in_order):
        return None
    # Shown under the expected names, so that the two line up.
    fields = [replace(f, column=own.column) for own, f in zip(fields, wanted.fields, strict=True)]
    left = unmatched(pairs, np.arange(got.rows + wanted.rows, dtype=np.int32))
    if len(left):
        return _explain(pairs, fields, wanted, left)
    places = ordered_places(wanted, tolerance)
    if firsts := [int(np.argmin(in_order[p])) for p in places if not in_order[p].all()]:
        row, by = min(firsts), [wanted.fields[place] for place in places]
        rule = f" They should be sorted by {names_of(by)}." if tolerance.ordered is not True else ""
        lines = [
            f"{WRONG_ORDER}{rule} The first that is out of place is at position {row}.",
            _listed("It should be:", wanted.fields, np.array([row])),
            _listed("It is:", fields, np.array([row])),
        ]
        return Difference(WRONG_ORDER, "\n".join(lines), shows_values=True)
    return None


def _explain(
    pairs: list[ColumnPair], fields: list[Field], wanted: Table, left: Array
) -> Difference:
    boundary = len(pairs[0].got)
    extra, missing = left[left < boundary], left[left >= boundary]
    first: list[int] = []
    if boundary != wanted.rows:
        general, opening = WRONG_LENGTH, wrong_length(boundary, wanted.rows).detail
        titles = "Missing from it:", "Should not be in it:"
    else:
        general, titles = WRONG_ROWS, ("Should be:", "But are:")
        wrong = [place for place, pair in enumerate(pairs) if _differs(pair, extra, missing)]
        share = f"{len(missing):,} of its {count(wanted.rows, 'row')}"
        if wrong:
            names = names_of([wanted.fields[place] for place in wrong])
            opening = f"The result differs in {share}, in {names}."
        else:
            opening = f"The result has the right values in each column, but in {share} "
            opening += "they are paired wrongly or stand under the wrong label."
        # Rows that agree in the other columns are listed in the same order.
        right = [pair for place, pair in enumerate(pairs) if place not in wrong]
        extra = _lined_up(right if wrong else pairs[:1], extra, missing)
        first = sorted({0, *wrong})
    places = range(len(pairs))
    order = [*first, *sorted(set(places) - set(first))] if len(pairs) > MAX_NAMES else places
    lines, exact = [opening], pairs[0].tolerance.rtol < 10 ** -(DIGITS - 2)
    for title, rows, own, start in (
        (titles[0], missing, wanted.fields, boundary),
        (titles[1], extra, fields, 0),
    ):
        if len(rows):
            lines.append(_listed(title, [own[place] for place in order], rows - start, exact))
            if start or not len(missing):
                lines += _common_values(pairs, own, rows, start)
    return Difference(general, "\n".join(lines), shows_values=True)


def _differs(pair: ColumnPair, extra: Array, missing: Array) -> bool:
    """Whether these rows hold other values in this column, whatever their order."""
    numbers = pair.numbers
    sides = []
    for rows in extra, missing:
        rows = rows if numbers is None else rows[np.argsort(numbers[rows])]
        keys = pair.keys[rows]
        sides.append(rows[np.argsort(keys, kind=None if numbers is None else "stable")])
    return not pair.same(*sides).all()


def _lined_up(pairs: list[ColumnPair], extra: Array, missing: Array) -> Array:
    """`extra`, each in the place of the row of `missing` that has the same keys."""
    found = np.empty_like(extra)
    ranks = [np.argsort(row_keys(pairs, rows), kind="stable") for rows in (missing, extra)]
    found[ranks[0]] = extra[ranks[1]]
    return found


def _listed(title: str, fields: list[Field], rows: Array, exact: bool = False) -> str:
    return f"{title}\n{textwrap.indent(show_rows(fields, rows, len(rows), exact), '  ')}"


def _common_values(
    pairs: list[ColumnPair], fields: list[Field], rows: Array, start: int
) -> list[str]:
    """What these rows have in common that sets them apart from some others."""
    traits = []
    for pair, field in zip(pairs, fields, strict=True):
        alike = pair.keys == pair.keys[rows[0]]
        if pair.numbers is not None:
            alike &= pair.numbers == pair.numbers[rows[0]]
        if alike[rows].all() and not alike[start : start + len(field.column)].all():
            value = field.column.cell(rows[0] - start)
            form = comparable(value)
            is_missing = form is None or (isinstance(form, float) and form != form)
            traits.append(f"{name_of(field)} is {'missing' if is_missing else show(value)}")
    return [f"In all of these, {' and '.join(traits[:3])}."] if traits and len(rows) > 1 else []
