"""Which answer each marker's tab has open, so that markers are given different ones."""

import secrets
import socket
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from os import getpid

import psutil
from filelock import FileLock

from autograder.gradebook.folder import ResultsFolder
from autograder.model.storage import CorruptFileError, from_json, to_json, write_atomically

CLAIMS_VERSION = 1
# Nothing tells us when a tab is closed.
CLAIM_SECONDS = 15 * 60

# A question's name and an answer's digest.
AnswerKey = tuple[str, str]


@dataclass(frozen=True)
class _Claim:
    answer: AnswerKey
    since: float = field(default_factory=time.time)
    # The `mark` that serves the tab.
    host: str = field(default_factory=socket.gethostname)
    pid: int = field(default_factory=getpid)

    @property
    def holds(self) -> bool:
        running = self.host != socket.gethostname() or psutil.pid_exists(self.pid)
        return running and time.time() - self.since < CLAIM_SECONDS


@dataclass(frozen=True)
class _Claims:
    version: int
    tabs: dict[str, _Claim]


def new_tab() -> str:
    return secrets.token_hex(4)


def claim_first(folder: ResultsFolder, tab: str, answers: Iterable[AnswerKey]) -> AnswerKey | None:
    """The first of `answers` that no other tab has open."""
    with _editing(folder, tab) as claims:
        taken = {each.answer for each in claims.values()}
        if answer := next((each for each in answers if each not in taken), None):
            claims[tab] = _Claim(answer)
    return answer


def claim(folder: ResultsFolder, tab: str, answer: AnswerKey) -> bool:
    """Returns whether another tab has it open too."""
    with _editing(folder, tab) as claims:
        shared = any(each.answer == answer for each in claims.values())
        claims[tab] = _Claim(answer)
    return shared


def release(folder: ResultsFolder, tab: str) -> None:
    claim_first(folder, tab, [])


@contextmanager
def _editing(folder: ResultsFolder, tab: str) -> Iterator[dict[str, _Claim]]:
    """The claims of other tabs. Whatever the block leaves in it is stored."""
    path, tabs = folder.path / ".claims.json", {}
    with FileLock(folder.path / ".claims.lock"):
        with suppress(FileNotFoundError, CorruptFileError):
            tabs = from_json(path.read_bytes(), _Claims, version=CLAIMS_VERSION, source=path).tabs
        tabs = {other: each for other, each in tabs.items() if other != tab and each.holds}
        yield tabs
        write_atomically(path, to_json(_Claims(CLAIMS_VERSION, tabs)))
