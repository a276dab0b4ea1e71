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

from autograder.gradebook.folder import ResultsFolder, read_stored
from autograder.model.storage import CorruptFileError, to_json, write_atomically

# The server cannot tell when a tab is closed, so a claim expires.
CLAIM_SECONDS = 15 * 60

# A question's name and an answer's digest.
AnswerKey = tuple[str, str]


@dataclass(frozen=True)
class _OpenAnswer:
    answer: AnswerKey
    since: float = field(default_factory=time.time)
    # The `mark` process that serves the tab.
    host: str = field(default_factory=socket.gethostname)
    pid: int = field(default_factory=getpid)

    @property
    def is_current(self) -> bool:
        running = self.host != socket.gethostname() or psutil.pid_exists(self.pid)
        return running and time.time() - self.since < CLAIM_SECONDS


@dataclass(frozen=True)
class _OpenAnswers:
    version: int = 1
    tabs: dict[str, _OpenAnswer] = field(default_factory=dict)


def new_tab() -> str:
    return secrets.token_hex(4)


def claim_first(folder: ResultsFolder, tab: str, answers: Iterable[AnswerKey]) -> AnswerKey | None:
    """Claims and returns the first of `answers` that no other tab has open."""
    with _editing(folder, tab) as claims:
        taken = {each.answer for each in claims.values()}
        if answer := next((each for each in answers if each not in taken), None):
            claims[tab] = _OpenAnswer(answer)
    return answer


def claim(folder: ResultsFolder, tab: str, answer: AnswerKey) -> bool:
    """Returns whether another tab has it open too."""
    with _editing(folder, tab) as claims:
        shared = any(each.answer == answer for each in claims.values())
        claims[tab] = _OpenAnswer(answer)
    return shared


def release(folder: ResultsFolder, tab: str) -> None:
    claim_first(folder, tab, [])


@contextmanager
def _editing(folder: ResultsFolder, tab: str) -> Iterator[dict[str, _OpenAnswer]]:
    """The claims of other tabs. Whatever the block leaves in it is stored."""
    path, tabs = folder.path / ".claims.json", {}
    with FileLock(folder.path / ".claims.lock"):
        with suppress(CorruptFileError):
            tabs = read_stored(path, _OpenAnswers).tabs
        tabs = {other: each for other, each in tabs.items() if other != tab and each.is_current}
        yield tabs
        write_atomically(path, to_json(_OpenAnswers(tabs=tabs)))
