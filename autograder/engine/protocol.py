"""What the supervisor and a student's process say to each other.

Each request but a `Notice` gets one reply. A running cell also says which statement it starts, and
may ask for a check. Messages are MessagePack behind a four-byte length. Replies are untrusted, so
they are bounded in size and decoded against these types.
"""

import struct
from typing import Any, Literal

import msgspec

from autograder.engine.item_limit import within_item_limit
from refcheck.calls.messages import Raised

LENGTH = struct.Struct("!I")
LackKind = Literal["module", "magic", "file", "keyboard", "network", "access", "memory", "time"]
# When an ordinary test reports its values, by which a known mistake is recognised.
Watching = Literal["never", "on failure", "always"]


class Message(msgspec.Struct, tag=True, frozen=True, array_like=True):
    pass


class Notice(Message, frozen=True):
    """A request with no reply. It travels with the next one, since waking a process is slow."""


class Lack(Message, frozen=True):
    """What the code needed and did not get, though the student's machine may have it."""

    kind: LackKind
    # The module or file, or the error's own words.
    name: str = ""


class Begin(Message, frozen=True):
    seed: int
    # Otter's `seed` and `seed_variable`.
    cell_seed: int | None
    seed_variable: str | None
    output: Literal["none", "text", "figures"]


class RunCell(Message, frozen=True):
    source: str
    # The instructor's cell, unchanged, so what it defines is not the student's.
    given: bool = False
    # The places of the statements to leave out.
    left_out: tuple[str, ...] = ()


class Resume(Message, frozen=True):
    """The check that the cell asked for is over. These numbers cover its public tests only."""

    passed: bool = True
    score: float = 0.0
    possible: float = 0.0


class Remember(Message, frozen=True):
    """Keep what these names hold at a check of this question."""

    question: str
    names: list[str]


class Substitute(Notice, frozen=True):
    """Until the next such request, the question's names hold what they did at its check.

    Those in `own` hold the student's last definition.
    """

    question: str
    own: tuple[str, ...]


class Check(Message, frozen=True):
    """A request of a reference check: see `call_protocol`."""

    body: bytes


class RunDoctest(Message, frozen=True):
    question: str
    name: str
    body: str
    watching: Watching = "never"


class RunTest(Message, frozen=True):
    question: str
    source: str
    index: int
    # The first test of a check. As in otter, each check executes the test file again.
    first: bool
    watching: Watching = "never"


class KeepGenerators(Notice, frozen=True):
    """Keep the state of the global random generators under this key, or put it back."""

    key: tuple[str, str]
    restore: bool = False


class TakeSnapshot(Message, frozen=True):
    """Leave a paused copy of this process. Of the earlier copies, keep only these."""

    keep: list[int]


class WakeSnapshot(Message, frozen=True):
    """End this process, and let that copy answer from now on."""

    pid: int


class Ready(Message, frozen=True):
    pass


class Started(Message, frozen=True):
    """A statement of the cell begins."""

    # Its number in the cell, after that of any statement that it runs inside: "3" or "0.3".
    place: str
    line: int
    code: str
    # How many threads and child processes there are.
    background: int


class CellDone(Message, frozen=True):
    # The names that the student's `def` and `class` statements have bound since the last report.
    defined: list[str]
    # The error that ended the cell, or else the first that it went on after.
    raised: Raised | None
    # By place, the statements that failed, and for want of what.
    failed: dict[str, Lack | None]
    text: str
    figures: list[bytes]
    background: int
    out_of_memory: bool


class CheckAsked(Message, frozen=True):
    defined: list[str]
    question: str


class Remembered(Message, frozen=True):
    # The names that hold a value, rather than a function, a class or nothing yet.
    values: list[str]
    # The names that the student had defined, and that hold something else now.
    overwritten: list[str]


class Checked(Message, frozen=True):
    body: bytes
    lack: Lack | None = None


class Tested(Message, frozen=True):
    passed: bool
    message: str
    lack: Lack | None = None
    values: dict[str, Any] = {}


class Snapshot(Message, frozen=True):
    """The copy that was made or woken. None if it would not hold the state of the check."""

    pid: int | None


Request = (
    Begin
    | RunCell
    | Resume
    | Remember
    | Substitute
    | Check
    | RunDoctest
    | RunTest
    | KeepGenerators
    | TakeSnapshot
    | WakeSnapshot
)
Reply = Ready | Started | CellDone | CheckAsked | Remembered | Checked | Tested | Snapshot

decode_request = msgspec.msgpack.Decoder(Request).decode
_decode_reply = msgspec.msgpack.Decoder(Reply).decode


def frame(message: Message) -> bytes:
    data = msgspec.msgpack.encode(message)
    return LENGTH.pack(len(data)) + data


def decode_reply(data: bytes) -> Reply | None:
    """None for anything that is not a reply."""
    try:
        reply: Reply = _decode_reply(within_item_limit(data))
    except (msgspec.DecodeError, ValueError, TypeError, OverflowError, RecursionError):
        return None
    return reply
