"""The codec between a student's process and the supervisor."""

import json
from fractions import Fraction

import msgspec
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from autograder.engine import call_protocol, protocol
from refcheck.calls.messages import CallResult
from refcheck.comparing.compare import difference
from refcheck.comparing.differences import Tolerance
from refcheck.values import plain
from refcheck.values.showing import show

seeded = settings(derandomize=True, max_examples=200, deadline=None, database=None)
atoms = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
shapes = arrays.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=3)
tables = arrays.arrays(st.sampled_from(["?", "i8", "u8", "f8", "c16"]), shapes)
values = st.recursive(
    atoms | st.complex_numbers() | tables | st.sets(st.integers(), max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.dictionaries(st.integers() | st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=6,
)
tags = st.sampled_from(
    ["array", "dict", "set", "tuple", "int", "float", "complex", "opaque", "list"]
)
forgeries = st.recursive(
    atoms | tags | st.binary(max_size=16),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(tags, inner, max_size=1)
        | st.tuples(st.sampled_from("bifcO"), st.lists(inner, max_size=2), inner).map(
            lambda parts: {"array": list(parts)}
        )
    ),
    max_leaves=8,
)


@seeded
@given(values)
def test_values_survive_the_records_file_and_the_protocol(value):
    stored = json.dumps(plain.encode(value, exact=True), allow_nan=False)
    sent = call_protocol.encode(CallResult(plain.encode(value, binary=True)))
    received = call_protocol.decode_reply(sent)
    for copy in json.loads(stored), received.value:
        decoded = plain.decode(copy)
        assert type(decoded) is type(value)
        np.testing.assert_equal(decoded, value)


@seeded
@given(values, values)
def test_any_two_values_can_be_compared_and_shown(first, second):
    assert difference(first, first, Tolerance()) is None
    found = difference(first, second, Tolerance())
    assert found is None or (found.general and show(first))


@seeded
@given(forgeries)
def test_forged_data_is_refused_or_plain(data):
    try:
        value = plain.decode(data)
    except plain.NotPlain:
        return
    assert plain.encode(plain.decode(plain.encode(value))) == plain.encode(value)


@seeded
@given(st.integers(0, 60), st.binary(max_size=4))
def test_a_damaged_reply_is_no_reply_or_a_well_typed_one(place, noise):
    sent = protocol.frame(protocol.Checked(b"some bytes of a reply"))[4:]
    reply = protocol.decode_reply(sent[:place] + noise + sent[place + len(noise) :])
    assert reply is None or isinstance(reply, protocol.Reply)


@pytest.mark.parametrize(
    "value", [[0.5] * 99, [[0.5, np.inf]] * 99, [[0.5]] * 99 + [[]], [0.5] * 99 + [1], [[]] * 99]
)
def test_long_lists_stay_as_they_are(value):
    assert repr(plain.decode(plain.encode(value, binary=True))) == repr(value)


def test_a_deeply_nested_reply_is_no_reply():
    start = msgspec.msgpack.encode(protocol.Checked(b""))[:-2]
    assert protocol.decode_reply(start + b"\x91" * 1_000_000 + b"\xc0") is None


@pytest.mark.parametrize(
    "data",
    [
        {"array": ["f", [10**9, 0], b""]},
        {"array": ["f", [-1], bytes(8)]},
        {"array": ["O", [1], bytes(8)]},
        [0] * (plain.MAX_ITEMS + 1),
        json.loads("[" * 110 + "]" * 110),
    ],
    ids=["empty but huge", "negative", "objects", "long", "deep"],
)
def test_limits(data):
    with pytest.raises(plain.NotPlain):
        plain.decode(data)


def test_a_list_that_holds_itself_is_refused():
    loop = []
    loop.append(loop)
    with pytest.raises(plain.NotPlain):
        plain.encode(loop)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (pd.Series([1.5, 2.5]), [1.5, 2.5]),
        (Fraction(1, 4), 0.25),
        (np.float32(0.5), 0.5),
        (range(3), [0, 1, 2]),
        (np.array([1.5, 2], dtype=object), [1.5, 2]),
        (np.ma.array([1.0, 2.0]), [1.0, 2.0]),
    ],
)
def test_lookalikes_become_plain(value, expected):
    np.testing.assert_array_equal(plain.decode(plain.encode(value)), expected)
