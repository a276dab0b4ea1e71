"""A reply of tiny items is refused before it is unpacked."""

import tracemalloc

import msgspec
import pytest

from autograder.engine import call_protocol, item_limit, protocol
from refcheck.calls.messages import CallResult
from refcheck.values import plain

encode = msgspec.msgpack.encode
LENGTHS = [0, 1, 2, 3, 4, 8, 16, 31, 32, 255, 256, 70_000]


def test_every_kind_of_item_counts_as_one(monkeypatch):
    items = [None, True, False, 0.5, msgspec.Raw(b"\xca\0\0\0\0"), [], {}]
    items += [sign * 2**bits for sign in (1, -1) for bits in (0, 7, 8, 16, 40)]
    items += [msgspec.Raw(first + bytes(size)) for first, size in [(b"\xdc", 2), (b"\xdd", 4)]]
    items += [msgspec.Raw(first + bytes(size)) for first, size in [(b"\xde", 2), (b"\xdf", 4)]]
    for data in map(bytes, LENGTHS):
        items += [data, data.decode(), msgspec.msgpack.Ext(1, data)]
    for item in items:
        data = encode([item, item, b"the last"])
        monkeypatch.setattr(item_limit, "MAX_ITEMS", 4)
        assert item_limit.within_item_limit(data) is data
        monkeypatch.setattr(item_limit, "MAX_ITEMS", 3)
        with pytest.raises(ValueError, match="too many"):
            item_limit.within_item_limit(data)


def test_neither_protocol_unpacks_too_many(monkeypatch):
    monkeypatch.setattr(item_limit, "MAX_ITEMS", 1000)
    lists = [[]] * 100_000
    tested, result = (
        encode(protocol.Tested(True, "", None, {"x": lists})),
        encode(CallResult(lists)),
    )
    tracemalloc.start()
    try:
        assert protocol.decode_reply(tested) is None
        with pytest.raises(ValueError, match="too many"):
            call_protocol.decode_reply(result)
        assert tracemalloc.get_traced_memory()[1] < 100_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("item", [(), {}, float("nan"), 2**70, b"", {1: 2}, "text" * 20])
def test_the_largest_value_that_can_be_sent_fits(item, monkeypatch):
    monkeypatch.setattr(item_limit, "MAX_ITEMS", item_limit.MAX_ITEMS // 1000)
    monkeypatch.setattr(plain, "MAX_ITEMS", plain.MAX_ITEMS // 1000)
    value = [1]
    with pytest.raises(plain.NotPlain):
        while True:
            value += [item] * 20
            sent = CallResult(plain.encode(value, binary=True))
    assert call_protocol.decode_reply(encode(sent)) == sent
