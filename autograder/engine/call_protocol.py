"""What a reference check asks of a student's process. It travels inside `protocol.Check`."""

from typing import Any

import msgspec

from autograder.engine.protocol import Message
from refcheck.calling import CallResult


class GetValue(Message, frozen=True):
    name: str


class Call(Message, frozen=True):
    name: str
    arguments: Any
    draws: bool


class GotValue(Message, frozen=True):
    is_callable: bool
    value: Any


class Called(Message, frozen=True):
    result: CallResult


encode = msgspec.msgpack.encode
decode_request = msgspec.msgpack.Decoder(GetValue | Call).decode
