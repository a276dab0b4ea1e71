"""What the supervisor and a student's process say to each other: one reply to each request.

Messages are MessagePack behind a four-byte length. Replies are untrusted, so they are bounded in
size and decoded against these types; values inside them go through `refcheck.plain`.
"""

import struct
from typing import Literal

import msgspec

from refcheck.calling import Raised

LENGTH = struct.Struct("!I")


class Message(msgspec.Struct, tag=True, frozen=True, array_like=True):
    pass


class Begin(Message, frozen=True):
    seed: int
    # The names that reference checks take. The kernel counts how often each is defined.
    watched: list[str]
    # Otter's `seed` and `seed_variable`.
    cell_seed: int | None
    seed_variable: str | None
    output: Literal["none", "text", "figures"]


class RunCell(Message, frozen=True):
    source: str
    definitions_only: bool = False


class Resume(Message, frozen=True):
    """The check that the cell asked for is over. These numbers cover its public tests only."""

    passed: bool = True
    score: float = 0.0
    possible: float = 0.0


class Check(Message, frozen=True):
    """A request of a reference check: see `call_protocol`."""

    body: bytes


class RunDoctest(Message, frozen=True):
    name: str
    body: str


class RunTest(Message, frozen=True):
    source: str
    path: str
    index: int
    # The first test of a check. As in otter, each check executes the test file again.
    first: bool


class Ready(Message, frozen=True):
    pass


class CellDone(Message, frozen=True):
    # Watched name -> a number that changes whenever the name is defined anew.
    definitions: dict[str, int]
    raised: Raised | None
    text: str
    figures: list[bytes]
    # The cell left a thread or a process running.
    left_running: bool
    out_of_memory: bool


class CheckAsked(Message, frozen=True):
    definitions: dict[str, int]
    # None for `check_all`.
    question: str | None


class Checked(Message, frozen=True):
    body: bytes


class Tested(Message, frozen=True):
    passed: bool
    message: str


Request = Begin | RunCell | Resume | Check | RunDoctest | RunTest
Reply = Ready | CellDone | CheckAsked | Checked | Tested

decode_request = msgspec.msgpack.Decoder(Request).decode
_decode_reply = msgspec.msgpack.Decoder(Reply).decode


def frame(message: Message) -> bytes:
    data = msgspec.msgpack.encode(message)
    return LENGTH.pack(len(data)) + data


def decode_reply(data: bytes) -> Reply | None:
    """None for anything that is not a reply."""
    try:
        reply: Reply = _decode_reply(data)
    except (msgspec.DecodeError, ValueError, TypeError, OverflowError, RecursionError):
        return None
    return reply
