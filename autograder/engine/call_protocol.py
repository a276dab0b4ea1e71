"""What a reference check asks of a student's process. It travels inside `protocol.Check`."""

import msgspec

from autograder.engine.item_limit import within_item_limit
from refcheck.calls.messages import Call, CallResult

encode = msgspec.msgpack.encode
decode_request = msgspec.msgpack.Decoder(Call).decode
_decode_reply = msgspec.msgpack.Decoder(CallResult).decode


def decode_reply(data: bytes) -> CallResult:
    return _decode_reply(within_item_limit(data))
