"""Tells an error that is due to this machine from one that the code would raise anywhere."""

import errno
import os
import re
import socket
import subprocess
import traceback

from autograder.engine.protocol import Lack
from refcheck.calls.messages import clip

MAX_CHAIN = 20
MAX_NAME = 200
_DENIED = {errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOSYS, errno.ENOTSUP, errno.EXDEV}
# The system's other refusals depend on the machine.
_ON_ANY_MACHINE = {
    *(errno.EEXIST, errno.EISDIR, errno.ENOTDIR, errno.ENOTEMPTY, errno.EBADF, errno.EINVAL),
}
# How libraries say that a program, a screen or some data is absent, in errors of their own.
_SAYS_ABSENT = re.compile(
    r"(?i)\binstall|not available|(could not|can't) find|permission denied|no display"
    r"|unable to open database|no such table|nltk\.download|unsupported locale|\.py'?` not found"
)


def find_lack(error: BaseException) -> Lack | None:
    """Libraries wrap such errors in their own, so the errors behind this one count too."""
    chain = [error]
    while len(chain) < MAX_CHAIN and (behind := chain[-1].__cause__ or chain[-1].__context__):
        # An error that was only handled on the way says nothing, unless a library met both.
        if not chain[-1].__cause__ and not _comes_from_a_library(chain[-1]):
            break
        chain.append(behind)
    return next(filter(None, map(_lack_of, reversed(chain))), None)


def _lack_of(error: BaseException) -> Lack | None:
    if isinstance(error, ModuleNotFoundError) and error.name:
        return Lack("module", clip(str(error.name), MAX_NAME))
    if isinstance(error, ImportError):
        return Lack("module", _text(error))
    if isinstance(error, EOFError):
        if (
            "input" in _text(error)
            or "reading a line" in _text(error)
            or "getpass" in _files(error)
        ):
            return Lack("keyboard")
        return Lack("network") if "multiprocessing" in _files(error) else None
    if isinstance(error, OSError):
        return _lack_in_system(error)
    if isinstance(error, KeyError):
        is_variable = _files(error).endswith(("<frozen os>", f"{os.sep}os.py"))
        return Lack("access", f"the environment variable {_text(error)}") if is_variable else None
    # Another system's function, such as `os.startfile`.
    is_foreign = isinstance(error, AttributeError) and error.obj is os
    says_absent = not isinstance(error, AssertionError) and _SAYS_ABSENT.search(_text(error, 2000))
    if is_foreign or says_absent or isinstance(error, subprocess.CalledProcessError):
        return Lack("access", _text(error))
    return None


def _lack_in_system(error: OSError) -> Lack | None:
    path = clip(str(error.filename), MAX_NAME) if error.filename else ""
    if isinstance(error, socket.gaierror | ConnectionError):
        return Lack("network")
    if error.errno in _DENIED:
        is_socket = "socket.py" in _files(error)
        return Lack("network") if is_socket else Lack("access", path or _text(error))
    if isinstance(error, FileNotFoundError):
        return Lack("file", path or _text(error).removesuffix(" not found."))
    # pandas reports a missing folder with a plain OSError.
    is_plain = type(error) is OSError and not error.errno and _comes_from_a_library(error)
    if is_plain or (error.errno and error.errno not in _ON_ANY_MACHINE):
        return Lack("access", _text(error))
    return None


def _text(error: BaseException, limit: int = MAX_NAME) -> str:
    """A student's error can fail to print."""
    try:
        return clip(str(error), limit)
    except Exception:
        return type(error).__name__


def _files(error: BaseException) -> str:
    """The paths of the code that the error passed through, one on each line."""
    frames = traceback.walk_tb(error.__traceback__)
    return "\n".join(frame.f_code.co_filename for frame, _ in frames)


def _comes_from_a_library(error: BaseException) -> bool:
    last = _files(error).rpartition("\n")[2]
    return "-packages" in last or last.startswith(os.path.dirname(os.__file__))
