"""Allows signals and changes to metadata only on a submission's own processes and files.

A filter sees only numbers, so it cannot tell whose process or file a call is about. It pauses
these calls, and the fork server decides here.
"""

import contextlib
import ctypes
import errno
import os
import select
import socket
from collections.abc import Iterator

from seccompy import syscall_name
from seccompy.notify import Listener, Notification, RespFlag

from autograder.engine.sandbox import seccomp_filters
from autograder.engine.sandbox.private_tmp import mount_id

_AT_FDCWD, _AT_SYMLINK_NOFOLLOW = -100, 0x100
_PATH_MAX = 4096
_TWO_TIMES_BYTES = 32


class SyscallHandler:
    """The submission's own files are those in `folders`, and those on `mounts`."""

    def __init__(
        self, listener: Listener, group: int, folders: list[str], mounts: set[int], file_bytes: int
    ) -> None:
        self.listener, self.group, self.file_bytes = listener, group, file_bytes
        self.folders, self.mounts = tuple(f"{folder}/" for folder in folders), mounts

    def serve(self, control: socket.socket) -> None:
        """Until there is something to read on `control`, or the submission is gone."""
        waiting = select.poll()
        waiting.register(control, select.POLLIN)
        waiting.register(self.listener, select.POLLIN)
        with self.listener:
            while waiting.poll() == [(self.listener.fileno(), select.POLLIN)]:
                try:
                    self._answer()
                except OSError as error:
                    # The caller may be killed or interrupted at any point, even once answered.
                    if error.errno not in (errno.ENOENT, errno.EINPROGRESS):
                        raise

    def _answer(self) -> None:
        call = self.listener.recv()
        name = syscall_name(call.nr)
        try:
            if name in seccomp_filters.SIGNALS.split():
                self._signal(name, call)
            else:
                self._change_file(name, call)
        except OSError as error:
            self.listener.respond(call.id, error=error.errno or errno.EPERM)
        except (ValueError, OverflowError):
            self.listener.respond(call.id, error=errno.EINVAL)

    def _signal(self, name: str, call: Notification) -> None:
        target = _int(call.args[0])
        process = abs(target) or call.pid
        if target == -1 or os.getpgid(process) != self.group:
            raise PermissionError(errno.EPERM, "not the submission's process")
        if target > 0 or name != "kill":
            self.listener.respond(call.id, flags=RespFlag.CONTINUE)
        else:
            # The filter only pretends to make new groups, so signal the would-be leader alone.
            self.listener.respond(call.id)
            os.kill(process, _int(call.args[1]))

    def _change_file(self, name: str, call: Notification) -> None:
        """We make the change ourselves, as the caller could swap the path once it is checked."""
        folder, path, rest, flags = _AT_FDCWD, 0, call.args[1:], 0
        if name in ("fchmod", "fchown"):
            folder = _int(call.args[0])
        elif name in ("fchmodat", "fchownat", "utimensat"):
            folder, path, rest = _int(call.args[0]), call.args[1], call.args[2:]
            flags = {"fchownat": call.args[4], "utimensat": call.args[3]}.get(name, 0)
        else:
            path = call.args[0]
        follow = name != "lchown" and not flags & _AT_SYMLINK_NOFOLLOW
        with self._file_in_scratch(call.pid, folder, path, follow) as file:
            if "chmod" in name:
                os.chmod(file, rest[0] & 0o777)
            elif name == "utimensat":
                times = _read(call.pid, rest[0], _TWO_TIMES_BYTES) if rest[0] else None
                _set_times(file, times)
            elif name == "truncate":
                if rest[0] > self.file_bytes:
                    raise OSError(errno.EFBIG, "past the limit on a file's size")
                os.truncate(file, rest[0])
            # A change of owner only seems to succeed, which lets root unpack archives.
        self.listener.respond(call.id)

    @contextlib.contextmanager
    def _file_in_scratch(self, pid: int, folder: int, address: int, follow: bool) -> Iterator[str]:
        start = f"/proc/{pid}/cwd" if folder == _AT_FDCWD else f"/proc/{pid}/fd/{folder}"
        path = os.fsdecode(_read(pid, address, _PATH_MAX).partition(b"\0")[0]) if address else ""
        if path.startswith("/proc/self/"):
            path = path.replace("self", str(pid), 1)
        if path.startswith("/"):
            # The caller may see another /tmp than we do.
            path = f"/proc/{pid}/root{path}"
        flags = os.O_PATH | (os.O_NOFOLLOW if path and not follow else 0)
        descriptor = os.open(os.path.join(start, path) if path else start, flags)
        try:
            file = f"/proc/self/fd/{descriptor}"
            is_in_folder = f"{os.readlink(file)}/".startswith(self.folders)
            if not is_in_folder and mount_id(file) not in self.mounts:
                raise PermissionError(errno.EPERM, "outside the submission's folder")
            yield file
        finally:
            os.close(descriptor)


def _int(register: int) -> int:
    return ctypes.c_int(register).value


def _read(pid: int, address: int, size: int) -> bytes:
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address)


def _set_times(file: str, times: bytes | None) -> None:
    """`os.utime` cannot say "now" or "unchanged" for just one of the two times."""
    whole = times and times.ljust(_TWO_TIMES_BYTES, b"\0")
    if ctypes.CDLL(None, use_errno=True).utimensat(_AT_FDCWD, file.encode(), whole, 0):
        raise OSError(ctypes.get_errno(), "utimensat")
