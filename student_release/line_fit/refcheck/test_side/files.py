"""Puts files in the student's folder, and their own out of the way, for a test or a part of it."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import Any

from ..records import CheckError
from .proxies import TEST_ERRORS
from .session import Session
from .step import report_error


def set_aside(session: Session, name: str) -> None:
    """Any file of this name is out of the way until the test ends."""
    assert session.case.at_end
    session.case.at_end.enter_context(placed(session, name, None))
    session.case.own_files.add(name)


@contextlib.contextmanager
def placed(session: Session, name: str, data: bytes | None) -> Iterator[None]:
    text = None if data is None else data.decode("latin-1")
    aside = on_file(session, "place file", name, text)
    with ending_with(lambda: on_file(session, "restore file", name, aside)):
        yield


@contextlib.contextmanager
def ending_with(undo: Callable[[], object]) -> Iterator[None]:
    is_running = True
    try:
        yield
    except BaseException as error:
        # Anything else says that the student's process is gone.
        is_running = isinstance(error, (*TEST_ERRORS, KeyboardInterrupt))
        raise
    finally:
        if is_running:
            undo()


def on_file(session: Session, action: str, name: str, *options: Any) -> Any:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or not path.name:
        raise CheckError(f"{name!r} must name a file inside the notebook's folder.")
    outcome = session.call(action, None, options=(name, *options))
    if outcome.raised:
        report_error(session, outcome.raised)
    return outcome.value
