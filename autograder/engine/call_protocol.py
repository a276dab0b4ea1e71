"""What a reference check asks of a student's process. It travels inside `protocol.Check`."""

import msgspec

from refcheck.calls.messages import Call, CallResult

encode = msgspec.msgpack.encode
decode_request = msgspec.msgpack.Decoder(Call).decode
decode_reply = msgspec.msgpack.Decoder(CallResult).decode
