"""Each type arrives as it was given, and is compared in full."""

import collections
import datetime as dt
import io
import itertools
from decimal import Decimal
from fractions import Fraction
from zoneinfo import ZoneInfo

import msgspec
import numpy as np
import pandas as pd
import polars as pl
import pytest
from datascience import Table
from scipy import sparse
from value_support import record, refusal, replay, stored, verdict

import refcheck
from refcheck.comparing.compare import difference
from refcheck.comparing.differences import Tolerance
from refcheck.hints.evidence import Output
from refcheck.values import plain
from refcheck.values.showing import rounded, show
from refcheck.values.value_types import TYPES, type_of

OSLO = ZoneInfo("Europe/Oslo")
NOON = dt.datetime(2021, 3, 28, 12, 0, 0, 5)
Point = collections.namedtuple("Point", "x y")
FRAME = pd.DataFrame(
    {
        "small": np.array([1, 2, 3], np.int8),
        "single": np.array([0.5, np.nan, 2], np.float32),
        "nullable": pd.array([1, None, 3], "UInt16"),
        "flag": pd.array([True, None, False], "boolean"),
        "real": pd.array([0.5, None, 2], "Float64"),
        "text": ["a", None, "ø\0"],
        "string": pd.array(["a", None, ""], "string"),
        "words": pd.Series(["a", None, "b"], dtype=object),
        "mixed": [1, "a", [2.5]],
        "size": pd.Categorical(["S", None, "L"], ["S", "M", "L"], ordered=True),
        "band": pd.cut([1, 5, 9], 2),
        "span": pd.interval_range(0, 3),
        "month": pd.PeriodIndex(["2021-01", None, "2021-03"], freq="M"),
        "day": pd.to_datetime(["2021-03-27", None, "1500-01-01"]).as_unit("s"),
        "zoned": pd.to_datetime(["2021-03-27", None, "2021-03-29"]).tz_localize(OSLO),
        "wait": pd.to_timedelta([1, None, 3], "h"),
        "rare": pd.arrays.SparseArray([0, 0, 3]),
    }
)
POLARS = pl.DataFrame(
    {
        "small": pl.Series([1, None], dtype=pl.Int8),
        "real": pl.Series([np.nan, None], dtype=pl.Float32),
        "flag": [True, None],
        "text": ["a", None],
        "kind": pl.Series(["a", None], dtype=pl.Categorical),
        "size": pl.Series(["L", None], dtype=pl.Enum(["S", "L"])),
        "day": [NOON.date(), None],
        "zoned": [NOON.replace(tzinfo=OSLO), None],
        "time": [NOON.time(), None],
        "wait": [dt.timedelta(1), None],
        "money": [Decimal("1.50"), None],
        "list": [[1, 2], None],
        "pair": pl.Series([[1, 2], [3, 4]], dtype=pl.Array(pl.Int16, 2)),
        "struct": [{"a": 1.5}, None],
        "bytes": [b"a", None],
        "nothing": [None, None],
    }
)
MATRIX = sparse.coo_array(([1.5, 2.5], ([0, 2], [1, 2])), shape=(3, 4))
VALUES = [
    *(1 + 2j, Decimal("1.50"), Fraction(1, 3), b"\xff", b"", bytearray(b"a"), range(1, 9, 2)),
    *((1, "a"), Point(1, 2.5), collections.deque([1], 5), {1, "a"}, frozenset({(1, 2)})),
    *({"a": 1}, collections.Counter("aab"), collections.OrderedDict(b=1, a=2)),
    *(collections.defaultdict(list, a=[1]), {"a": 1}.keys(), {"a": 1}.values(), {"a": 1}.items()),
    *(NOON.date(), NOON, NOON.replace(tzinfo=OSLO), NOON.replace(tzinfo=dt.UTC), NOON.time()),
    *(dt.timedelta(1, 2, 3), np.datetime64("2021-03"), np.timedelta64(3, "h"), np.float32(0.5)),
    *(np.array([[1, 2]], np.uint8), np.array(["a", "bc"]), np.array([b"a"]), np.arange(3000.0)),
    *(np.array([["a", None]], object), np.array(["2021-03-28", "NaT"], "M8[D]"), np.dtype("f4")),
    *(np.ma.array([1, 2], mask=[0, 1]), np.ones((1, 2)).view(np.matrix)),
    np.array([(1, "a")], [("n", "i4"), ("text", "U3")]),
    *(MATRIX.asformat(layout) for layout in ("coo", "csr", "csc", "lil", "dok", "dia", "bsr")),
    *(sparse.csr_matrix(MATRIX), FRAME, FRAME[:0], FRAME[[]], FRAME[["text", "text"]]),
    *(FRAME.set_index(["size", "zoned", "month"]), FRAME.set_index(["text", "small"]).T),
    *(FRAME.text, FRAME.columns, FRAME["size"].unique(), pd.date_range("2021", periods=3)),
    *(pd.Timestamp("2021-03-28 12:00:00.000000001", tz=OSLO), pd.Timedelta(1, "h")),
    *(pd.Period("2021Q1"), pd.Interval(0, 1.5), pd.NA, pd.NaT),
    *(POLARS, POLARS.lazy(), POLARS["text"], pl.List(pl.Int8), Table()),
    Table().with_columns("city", ["Rome", "Oslo"], "n", [1, 2]),
]


def assert_identical(got, given):
    assert type(got).__name__ == type(given).__name__
    if isinstance(given, pd.DataFrame):
        pd.testing.assert_frame_equal(got, given, check_index_type=True, check_exact=True)
    elif isinstance(given, pl.DataFrame | pl.LazyFrame):
        got, given = got.lazy().collect(), given.lazy().collect()
        assert got.schema == given.schema and got.equals(given)
    elif sparse.issparse(given):
        assert got.dtype == given.dtype and (got.toarray() == given.toarray()).all()
    elif isinstance(given, set):
        assert got == given
    else:
        assert repr(got) == repr(given)


@pytest.mark.parametrize("value", VALUES, ids=lambda value: type(value).__name__)
def test_an_argument_arrives_as_given_and_equals_itself(value):
    received = []

    def echo(argument):
        received.append(argument)
        return argument

    def check():
        refcheck.same_as_solution(echo, value)

    assert replay(stored(record(check)), check) is None
    sent = msgspec.msgpack.encode(plain.encode(value, binary=True, exact=True))
    assert len(received) == 2
    for copy in *received, plain.decode(msgspec.msgpack.decode(sent)):
        assert_identical(copy, value)


def test_those_values_cover_the_table_of_types():
    covered = {
        type_of(type(value)) for value in [*VALUES, iter([]), zip(strict=True), io.StringIO()]
    }
    assert {each.tag for each in set(TYPES) - covered} == {"sketch"}


def test_any_answer_can_be_judged_against_any_solution():
    for value in VALUES:
        assert show([value, [value]]) and rounded(value)
        output = Output(value, (value,))
        assert output.matches(output.record()) and not output.is_distinctive
    for answer, solution in itertools.product(VALUES, repeat=2):
        found = difference(answer, solution, Tolerance())
        assert found is None or "result" in found.general


@pytest.mark.parametrize("column", FRAME)
def test_no_pandas_column_is_compared_in_part(column):
    moved = FRAME.assign(**{column: FRAME[column].array[::-1]})
    assert "paired wrongly" in verdict(moved, FRAME)
    assert verdict(FRAME.astype({column: object})[::-1], FRAME) is None


@pytest.mark.parametrize("column", POLARS.drop("real", "nothing").columns)
def test_no_polars_column_is_compared_in_part(column):
    assert verdict(POLARS.with_columns(pl.col(column).reverse()), POLARS)


@pytest.mark.parametrize(
    ("answer", "solution"),
    [
        (np.datetime64(NOON), pd.Timestamp(NOON)),
        (dt.date(2021, 3, 28), pd.Timestamp("2021-03-28")),
        (pd.Timestamp(NOON, tz=OSLO), NOON.replace(tzinfo=OSLO)),
        (np.timedelta64(36, "h"), dt.timedelta(1.5)),
        ({pd.Timestamp("2021-03-28"): 1}, {dt.date(2021, 3, 28): 1}),
        ([dt.date(2021, 3, 28)], np.array(["2021-03-28"], "M8[D]")),
        (pd.NA, np.nan),
        ({"b": 1, "a": 2}, collections.Counter("aab")),
        ((1, 2), Point(1, 2)),
        (["b", "a"], {"a": 1, "b": 2}.keys()),
        ({0.1 + 0.2, "a"}, {0.3, "a"}),
        ([Decimal("0.5"), Fraction(1, 4)], [0.5, 0.25]),
        (1 / 3, Fraction(1, 3)),
        ([0, 1, 4], (n * n for n in range(3))),
        (map(abs, [-1, 2]), iter([1, 2])),
        (pd.Series([collections.Counter("a")]), pd.Series([{"a": 1}])),
        (MATRIX.toarray(), MATRIX),
        (sparse.coo_array(([1, 0.5, 2.5, 0], ([0, 0, 2, 1], [1, 1, 2, 1])), shape=(3, 4)), MATRIX),
    ],
)
def test_right_answers_of_another_type(answer, solution):
    assert verdict(answer, solution) is None


@pytest.mark.parametrize(
    ("answer", "solution", "explanation"),
    [
        (NOON.date(), NOON, "2021-03-28 12:00:00.000005"),
        (NOON, NOON.replace(tzinfo=OSLO), "UTC+02:00"),
        ("2021-03-28", NOON.date(), "a date, not text"),
        (1, dt.timedelta(seconds=1), "a duration, not a number"),
        (Fraction(10**9 + 1, 10**9), Fraction(1), "wrong value"),
        ("ab", b"ab", "bytes, not text"),
        ("ada", "Ada", "capital"),
        (map(abs, [-1, 2]), [1, 2], "a list of 2 items, not an iterator of 2 items. `list(...)`"),
        (MATRIX, MATRIX.toarray(), "not a sparse matrix"),
        (np.arange(99) % 98, np.arange(99), "1 of its 99 values. The first is at index 98"),
        ([1, 2], {1, 2}, "a set of 2 items, not a list"),
        ({1, 3}, {1, 2}, "lacks the item 2. It should not have the item 3"),
        (iter([0, 1]), iter([0, 1, 2]), "3 items, not 2"),
        (np.array([["a", "b"]]), np.array([["a", "c"]]), "index 1 of the item at index 0"),
        (np.array([1, 2]), np.ma.array([1, 2], mask=[0, 1]), "index 1"),
        (np.ma.array([1, 2], mask=[0, 1]), np.array([1, 2]), "index 1"),
        (MATRIX * 2, MATRIX, "2 times"),
        (MATRIX.T, MATRIX, "shape (3, 4)"),
        (np.ones(3), (np.ones(3), np.ones(3)), "Return 2 values, with commas between them"),
        ((1.5, None), (1.5, 2.5), "The second of the 2 values in the result should be 2.5"),
        ({"a": (1, [2, 3])}, {"a": (1, [2])}, "second of the 2 values in the value for 'a' in"),
    ],
)
def test_wrong_answers_are_explained(answer, solution, explanation):
    assert explanation in verdict(answer, solution)


def test_a_vast_sparse_matrix_is_never_made_dense():
    def vast(value):
        return sparse.coo_array(([value], ([5], [10**11])), shape=(10**12, 10**12))

    assert verdict(vast(1.5), vast(1.5)) is None
    assert "wrong value" in verdict(vast(2.6), vast(1.5))


def test_a_generator_is_an_argument_and_a_variable_more_than_once():
    squares = (n * n for n in range(3))

    def check():
        assert refcheck.same_as_solution(sum, (n * n for n in range(3))) == 5
        refcheck.same_as_solution(squares)
        assert refcheck.same_as_solution(lambda file: file.read(), io.StringIO("text")) == "text"

    assert replay(stored(record(check)), check) is None


@pytest.mark.parametrize(
    ("solution", "advice"),
    [
        (None, "same_output_as_solution"),
        ([1, {"model": object()}], "refcheck.call"),
        (pd.DataFrame({"f": [len]}), "refcheck.call"),
        (itertools.count(), "endless"),
        (3.2e-12, "`atol=0`"),
        ((9.1, 3.2e-16), "`atol=0`"),
        (pd.Series({"age": 0.3, "dose": 1e-40}), "`atol=0`"),
        (2e-17, "`atol=1e-09`"),
    ],
)
def test_what_wrong_answers_would_pass_is_refused(solution, advice):
    assert advice in refusal(solution)


def test_a_small_number_is_compared_as_the_author_chose():
    assert verdict(0, 3.2e-12, atol=0)
    assert verdict(3.2000001e-12, 3.2e-12, atol=0) is None
    assert verdict(0, 2e-17, atol=1e-9) is None
    assert verdict([0, 4.2], [2e-16, 4.2]) is None
    assert "rtol" in refusal(1.5, rtol=1)


def test_none_may_be_one_answer_among_others():
    def check(find):
        return lambda: [refcheck.same_as_solution(find, key) for key in "ab"]

    recorded = record(check({"a": 1}.get))
    assert replay(recorded, check({"a": 1}.get)) is None
    assert "should be None" in replay(recorded, check({"a": 1, "b": 0}.get))
