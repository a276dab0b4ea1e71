"""Tells an error that is due to this machine from one that the code would raise anywhere."""

import errno
import os
import socket
import subprocess

from autograder.engine.protocol import Lack
from refcheck.calling import clip

MAX_CHAIN = 20
MAX_NAME = 200
_DENIED = {errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOSYS, errno.ENOTSUP, errno.EXDEV}
# Libraries that raise errors of their own, with no OSError behind them.
_MISSING_FILE_TEXTS = ("unable to open database file", "nltk.download(", "Can't find model")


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
        name = clip(str(error.filename), MAX_NAME) if error.filename else _text(error)
        if isinstance(error, socket.gaierror | ConnectionError):
            return Lack("network")
        if error.errno in _DENIED:
            return Lack("network") if "socket.py" in _files(error) else Lack("access", name)
        # pandas reports a missing folder with a plain OSError.
        is_plain = type(error) is OSError and not error.errno and _comes_from_a_library(error)
        return Lack("file", name) if is_plain or isinstance(error, FileNotFoundError) else None
    if isinstance(error, subprocess.CalledProcessError):
        return Lack("access", _text(error))
    if any(text in str(error.args) for text in _MISSING_FILE_TEXTS):
        return Lack("file", _text(error))
    return None


def _text(error: BaseException) -> str:
    return clip(str(error), MAX_NAME)


def _files(error: BaseException) -> str:
    """The paths of the code that the error passed through, one on each line."""
    paths, trace = [], error.__traceback__
    while trace:
        paths.append(trace.tb_frame.f_code.co_filename)
        trace = trace.tb_next
    return "\n".join(paths)


def _comes_from_a_library(error: BaseException) -> bool:
    last = _files(error).rpartition("\n")[2]
    return "-packages" in last or last.startswith(os.path.dirname(os.__file__))
