"""Tables are compared by their labels and values, whichever library made them."""

import itertools
import time

import numpy as np
import pandas as pd
import polars as pl
import pytest
from datascience import Table
from value_support import refusal, verdict

from refcheck.comparing.compare import difference
from refcheck.comparing.differences import Tolerance

TRIPS = pd.DataFrame(
    {
        "city": ["Rome", "Oslo", "Rome", "Lima", "Oslo", "Rome"],
        "year": [2021, 2020, 2020, 2021, 2021, 2021],
        "price": [7.25, 3.5, 7.25, np.nan, 9.75, 1.125],
        "day": pd.date_range("2021-03-26", periods=6),
    }
)
BY_CITY, BY_YEAR = (TRIPS.groupby(key) for key in ("city", "year"))
MEANS, YEARLY = BY_CITY.price.mean(), BY_YEAR.price.sum()
COUNTS = TRIPS.city.value_counts()
PIVOT = TRIPS.pivot_table("price", "city", "year")
LISTED = TRIPS.pivot_table(["price"], "city", "year")
PAIRS = TRIPS.groupby(["city", "year"]).size()
WIDE = BY_CITY.agg({"price": ["min", "max"], "year": ["min"]})
BANDS = TRIPS.groupby(pd.cut(TRIPS.price, [0, 5, 10]), observed=True).size()
ZONED = TRIPS.assign(day=TRIPS.day.dt.tz_localize("Europe/Oslo"))
LISTS = BY_YEAR.price.agg(list)
AS_LISTS = {name: [None if pd.isna(v) else v for v in TRIPS[name]] for name in TRIPS}
IDS = pd.DataFrame({"id": pd.array([2**60 + 1, None, 10_000_000], "Int64")})

SAME = {
    "groups unsorted": (TRIPS.groupby("city", sort=False).price.mean(), MEANS),
    "as_index=False": (TRIPS.groupby("city", as_index=False).price.mean(), MEANS),
    "reset_index in the solution": (MEANS, MEANS.reset_index()),
    "index renamed": (MEANS.rename_axis("town"), MEANS),
    "levels renamed": (PAIRS.rename_axis(["a", "b"]), PAIRS),
    "one level renamed and moved": (PAIRS.rename_axis(["town", "year"]).swaplevel(), PAIRS),
    "axes renamed": (PIVOT.rename_axis(index="row_0", columns="col_0"), PIVOT),
    "a level of one value": (LISTED, PIVOT),
    "a level of one value, reset": (LISTED.reset_index(), PIVOT),
    "a level of one value in the solution": (PIVOT, LISTED),
    "two levels of one value": (TRIPS.pivot_table(["price"], "city", "year", ["mean"]), LISTED),
    "a lone column of two levels": (BY_CITY.agg({"price": ["mean"]}), MEANS),
    "to_frame": (MEANS.to_frame(), MEANS),
    "a Series with no names": (pd.Series(MEANS.to_dict()), MEANS),
    "a solution with no names": (MEANS.reset_index(), pd.Series(MEANS.to_dict())),
    "integer keys": (TRIPS.groupby("year", as_index=False).price.sum()[::-1], YEARLY),
    "integer keys with no name": (pd.Series(YEARLY.to_dict())[::-1], YEARLY),
    "size for value_counts": (BY_CITY.size(), COUNTS),
    "count for value_counts": (BY_CITY.year.count(), COUNTS),
    "size as a column": (TRIPS.groupby("city", as_index=False).size(), BY_CITY.size()),
    "columns reversed": (TRIPS.iloc[:, ::-1], TRIPS),
    "rows shuffled": (TRIPS.sample(frac=1, random_state=0), TRIPS),
    "row numbers": (TRIPS[2:].reset_index(drop=True), TRIPS[2:]),
    "set_index": (TRIPS.set_index(["day", "city"]), TRIPS),
    "set_index, kept": (TRIPS.set_index("city", drop=False), TRIPS),
    "unstack": (TRIPS.groupby(["city", "year"]).price.mean().dropna().unstack(), PIVOT),
    "pivot, reset": (PIVOT.reset_index().iloc[::-1, ::-1], PIVOT),
    "two levels of columns, reset": (WIDE.reset_index(), WIDE),
    "describe, reset": (TRIPS.describe().reset_index(), TRIPS.describe()),
    "other dtypes": (TRIPS.convert_dtypes().astype({"city": "category", "year": float}), TRIPS),
    "objects": (TRIPS.astype(object), TRIPS),
    "dates for midnights": (TRIPS.assign(day=TRIPS.day.dt.date), TRIPS),
    "another unit": (TRIPS.astype({"day": "M8[ns]"}), TRIPS),
    "zoned objects": (ZONED.astype(object)[::-1], ZONED),
    "intervals": (BANDS.reset_index(name="n")[::-1], BANDS),
    "lists in cells": (LISTS.map(lambda v: np.array(v) * (1 + 1e-9))[::-1], LISTS),
    "large integers": (IDS.astype(object)[::-1], IDS),
    "dtypes": (TRIPS.dtypes.copy(), TRIPS.dtypes),
    "empty": (pd.DataFrame(columns=TRIPS.columns), TRIPS[:0]),
    "polars": (pl.DataFrame(AS_LISTS).reverse(), TRIPS),
    "lazy": (pl.LazyFrame(AS_LISTS).group_by("city").agg(pl.col("price").mean()), MEANS),
    "datascience": (Table.from_df(TRIPS).sort("city"), pl.DataFrame(AS_LISTS)),
    "a list for a plain Series": (TRIPS.city.tolist(), TRIPS.city),
    "a filtered Series": (TRIPS.price.to_numpy()[1:], TRIPS.price[1:]),
    "a Series for an array": (MEANS, MEANS.to_numpy()),
    "a table for an array": (PIVOT, PIVOT.to_numpy()),
    "a table for its rows": (TRIPS, TRIPS.to_numpy().tolist()),
    "an Index for a list": (TRIPS.columns, list(TRIPS)),
}
DIFFERENT = {
    "labels swapped": (MEANS.set_axis(MEANS.index[::-1]), MEANS, "under the wrong label"),
    "integer labels swapped": (YEARLY.set_axis(YEARLY.index[::-1]), YEARLY, "wrong label"),
    "a bare list": (MEANS.tolist(), MEANS, "a Series of 3 values with labels, not a list"),
    "labels dropped": (MEANS.reset_index(drop=True), MEANS, "in the index 'city'"),
    "integer labels dropped": (YEARLY.reset_index(drop=True), YEARLY, "in the index 'year'"),
    "renamed, labels swapped": (MEANS.set_axis(MEANS.index[::-1].rename("town")), MEANS, "label"),
    "an index as a misnamed column": (MEANS.rename_axis("town").reset_index(), MEANS, "'town'"),
    "a column as a misnamed index": (MEANS.rename_axis("town"), MEANS.reset_index(), "'city'"),
    "levels swapped": (PAIRS.rename_axis(["year", "city"]), PAIRS, "differs"),
    "a level that varies": (WIDE.droplevel(1, axis=1), WIDE, "lacks"),
    "misnamed under a level": (LISTED.rename(columns={2020: 2019}), PIVOT, "2019"),
    "a lone column misnamed": (BY_CITY.agg({"price": ["mean"]}), MEANS.to_frame("cost"), "'cost'"),
    "misnamed": (TRIPS.rename(columns={"price": "cost"}), TRIPS, "not have the column 'cost'"),
    "misnamed for a Series": (MEANS.reset_index(name="mean"), MEANS, "lacks the column 'price'"),
    "a column not named": (BY_CITY.size(), BY_CITY.size().reset_index(name="n"), "column 'n'"),
    "names swapped": (PIVOT.set_axis([2021, 2020], axis=1), PIVOT, "columns 2020, 2021"),
    "transposed": (PIVOT.T, PIVOT, "lacks"),
    "old row numbers": (TRIPS.reset_index(), TRIPS, "drop=True"),
    "rows missing": (TRIPS[TRIPS.city != "Oslo"], TRIPS, "In all of these, 'city' is 'Oslo'"),
    "duplicates dropped": (TRIPS[["city"]].drop_duplicates(), TRIPS[["city"]], "6 rows, not 3"),
    "rows too many": (TRIPS, TRIPS.dropna(), "Should not be in it"),
    "zero for missing": (TRIPS.fillna(0), TRIPS, "1 of its 6 rows, in the column 'price'"),
    "text for numbers": (TRIPS.astype({"year": str}), TRIPS, "'2021'"),
    "text for dates": (TRIPS.astype({"day": str}), TRIPS, "the column 'day'"),
    "no zone": (TRIPS, ZONED, "UTC+01:00"),
    "zone not converted": (ZONED.assign(day=ZONED.day.dt.tz_convert("UTC")), ZONED, "'day'"),
    "off by one": (IDS + 1, IDS, "2 of its 3 rows"),
    "lists reversed": (LISTS.map(lambda v: v[::-1]), LISTS, "'price'"),
    "lists negated": (LISTS.map(lambda v: [-x for x in v]), LISTS, "'price'"),
    "other bands": (BANDS.set_axis(pd.interval_range(0, 10, 2, closed="left")), BANDS, "[0, 5)"),
    "a plain Series of text": (TRIPS.city.sort_values(), TRIPS.city, "item at index 0"),
    "a plain Series sorted": (TRIPS.year.sort_values(), TRIPS.year, "result"),
    "a Series for a table": (TRIPS.city, TRIPS[["city"]], "a table of 6 rows and 1 column"),
}


@pytest.mark.parametrize("case", SAME)
def test_right_tables_pass(case):
    assert verdict(*SAME[case]) is None


@pytest.mark.parametrize("case", DIFFERENT)
def test_wrong_tables_fail_and_a_hidden_test_shows_nothing_of_them(case):
    answer, solution, explanation = DIFFERENT[case]
    assert explanation in verdict(answer, solution)
    general = verdict(answer, solution, hidden=True)
    assert not any(character.isdigit() for character in general)
    assert not any(word in general for word in [*TRIPS.columns, *TRIPS.city])


def test_order_counts_as_the_author_chose():
    ranked = TRIPS.sort_values("price")
    ties_swapped = ranked.iloc[[0, 1, 3, 2, 4, 5]]
    assert verdict(TRIPS, ranked, ordered=False) is None
    assert verdict(ties_swapped, ranked, ordered="price") is None
    assert "sorted by the column 'price'" in verdict(TRIPS, ranked, ordered="price")
    assert "position 2" in verdict(ties_swapped, ranked, ordered=["price", "year"])
    assert "wrong order" in verdict(ties_swapped, ranked, ordered=True)
    assert "differs" in verdict(ranked.assign(year=0), ranked, ordered="price")
    assert "wrong order" in verdict(BY_CITY.size(), COUNTS, ordered="count")
    assert "no column 'cost'" in refusal(ranked, ordered="cost")


def test_a_list_is_in_any_order_only_if_the_author_says_so():
    assert verdict([3, 1, 2], [1, 2, 3])
    assert verdict([3, 1, 2], [1, 2, 3], ordered=False) is None
    assert verdict(np.eye(3)[::-1], np.eye(3), ordered=False) is None
    assert "lacks the item 2" in verdict([3, 1, 1], [1, 2, 3], ordered=False)


def test_rows_are_paired_whenever_some_pairing_is_within_the_tolerance():
    rng, tolerance, verdicts = np.random.default_rng(0), Tolerance(0, 1.01), []
    orders = np.array(list(itertools.permutations(range(5))))
    for _ in range(200):
        got, wanted = rng.integers(0, 3, (2, 5, 3)) * 1.0
        possible = (np.abs(got[orders] - wanted) <= 1.01).all(axis=(1, 2)).any()
        assert (difference(pd.DataFrame(got), pd.DataFrame(wanted), tolerance) is None) == possible
        verdicts.append(possible)
    assert 10 < sum(verdicts) < 190


def test_noise_as_large_as_the_gaps_between_rows_fails_nobody():
    rng = np.random.default_rng(0)
    wanted = pd.DataFrame(rng.uniform(1, 2, (3000, 2)))
    assert not difference(wanted.round(2).sample(frac=1), wanted, Tolerance(0, 0.0051))


def test_one_wrong_cell_in_a_million_rows_is_found_quickly():
    rng, rows = np.random.default_rng(0), 1_000_000
    cities = np.array(["Rome", "Oslo", "Lima"], object)[rng.integers(0, 3, rows)]
    wanted = pd.DataFrame({"city": cities, "n": rng.integers(0, 99, rows), "x": rng.random(rows)})
    got = wanted.assign(x=wanted.x * (1 + 1e-12))[::-1]
    started = time.process_time()
    assert difference(got, wanted, Tolerance()) is None
    got.loc[777, "x"] += 0.01
    assert "1 of its 1,000,000 rows" in difference(got, wanted, Tolerance()).detail
    assert time.process_time() - started < 8
