"""Confines each fork with Landlock and seccomp. The fork server prepares the rules for all."""

import ctypes
import errno
import os
import socket
import struct
import sys
from collections.abc import Iterator

from landlockpy import AccessFS, AccessNet, Ruleset, Scope, fs_for_abi, scope_for_abi
from seccompy import SeccompError
from seccompy.notify import Listener

from autograder.engine.sandbox import allowed_paths, requirements, seccomp_filters
from autograder.engine.sandbox.private_tmp import PrivateTmp
from autograder.engine.sandbox.seccomp_notify import SyscallHandler

READ_FILE = AccessFS.READ_FILE | AccessFS.EXECUTE
READ_FOLDER = READ_FILE | AccessFS.READ_DIR
# Each fork leaves a rule for its own /proc folder behind.
FORKS_PER_RULESET = 200

_PR_SET_DUMPABLE, _PR_SET_NO_NEW_PRIVS = 4, 38
_CAPABILITIES_OF_SELF = struct.pack("Ii", 0x20080522, 0)
_NO_CAPABILITIES = bytes(24)


class LinuxSandbox:
    """Applies whatever this Linux offers. With `user`, forks run as that user."""

    def __init__(self, scratch: str, abi: int, user: int | None, tmp: PrivateTmp | None) -> None:
        self.abi, self.user, self.tmp = abi, user, tmp
        self._own_folders = [scratch, tmp.folder] if tmp else [scratch]
        self.has_seccomp = requirements.has_seccomp()
        self._rules: Ruleset | None = None
        self._forks = 0
        libc = ctypes.CDLL(None, use_errno=True)
        self._capset, self._prctl = libc.capset, libc.prctl
        if abi:
            self._grants = list(read_grants())
            # A rule applies to an inode, and a /proc file keeps its inode only while it is open.
            for path, _ in self._grants:
                if path.startswith("/proc/"):
                    os.open(path, os.O_PATH)
        if self.has_seccomp:
            self._filter = (
                seccomp_filters.own_user_filter() if user else seccomp_filters.notifying_filter()
            )
            _ = self._filter.program  # Compiled once here, and not in each fork.
            seccomp_filters.base_filter().load()

    @property
    def protections(self) -> list[str]:
        separate = self.has_seccomp or self.user
        held = {
            "files": self.abi and separate,
            "network": self.has_seccomp,
            "signals": separate,
            "no privileges": True,
            "own user": self.user,
            f"landlock {self.abi}": self.abi,
        }
        return [name for name, holds in held.items() if holds]

    def prepare(self) -> None:
        """Called in the fork server before each fork."""
        if self.abi and self._forks % FORKS_PER_RULESET == 0:
            if self._rules:
                self._rules.close()
            self._rules = self._build_rules()
        self._forks += 1

    def enter(self) -> Listener | None:
        """Called in the fork. Returns the seccomp listener, which the fork must not keep."""
        if self.tmp:
            self.tmp.enter()
        if self.user:
            os.setgroups([])
            os.setresgid(self.user, self.user, self.user)
            os.setresuid(self.user, self.user, self.user)
            # Changing user hides a process's /proc folder from the process itself.
            self._prctl(_PR_SET_DUMPABLE, 1, 0, 0, 0)
        if self._capset(_CAPABILITIES_OF_SELF, _NO_CAPABILITIES):
            raise OSError(ctypes.get_errno(), "capabilities cannot be dropped")
        if self._prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0):
            raise OSError(ctypes.get_errno(), "new privileges cannot be ruled out")
        if self._rules:
            os.open("/proc/self", os.O_PATH)
            self._rules.allow_path("/proc/self", READ_FOLDER)
            self._rules.restrict()
            self._rules.close()
        # Without the standard library every submission would fail, through no fault of its own.
        os.listdir(sys.modules["encodings"].__path__[0])
        return self._load_filter() if self.has_seccomp else None

    def serve(self, listener: int, group: int, file_bytes: int, control: socket.socket) -> None:
        """Called in the fork server. Answers the fork's paused system calls until its run ends."""
        mounts = self.tmp.mounts if self.tmp else set()
        handler = SyscallHandler(Listener(listener), group, self._own_folders, mounts, file_bytes)
        handler.serve(control)

    def _load_filter(self) -> Listener | None:
        try:
            return self._filter.load()
        except SeccompError as error:
            # A process can have one listener, and WSL2's mirrored networking has taken it.
            # Kernels before 5.0 have none.
            if error.errno not in (errno.EBUSY, errno.EINVAL):
                raise
        return seccomp_filters.fallback_filter(Scope.SIGNAL in scope_for_abi(self.abi)).load()

    def _build_rules(self) -> Ruleset:
        everything = fs_for_abi(self.abi)
        rules = Ruleset(
            handled_fs=everything, handled_net=AccessNet.NONE, scoped=scope_for_abi(self.abi)
        )
        for path, access in self._grants:
            try:
                rules.allow_path(path, access)
            except (FileNotFoundError, PermissionError):
                continue  # Removed since, or closed to this user anyway.
        rules.allow_path(os.devnull, AccessFS.READ_FILE | AccessFS.WRITE_FILE)
        for folder in self._own_folders:
            rules.allow_path(folder, everything & ~(AccessFS.MAKE_CHAR | AccessFS.MAKE_BLOCK))
        return rules


def read_grants() -> Iterator[tuple[str, AccessFS]]:
    """Landlock cannot deny a path in an allowed folder, so its other entries are each allowed."""
    withheld = allowed_paths.withheld()
    holders = {str(folder) for path in withheld for folder in path.parents}
    skipped = set(map(str, withheld))
    roots = allowed_paths.roots()
    outermost = [root for root in roots if roots.isdisjoint(root.parents)]
    waiting = [(str(root), root.is_dir()) for root in outermost]
    waiting.append((os.environ["MPLCONFIGDIR"], True))
    while waiting:
        path, is_folder = waiting.pop()
        if path in holders:
            yield path, AccessFS.READ_DIR
            entries = (entry for entry in os.scandir(path) if not entry.is_symlink())
            waiting += ((entry.path, entry.is_dir()) for entry in entries)
        elif path not in skipped:
            yield path, READ_FOLDER if is_folder else READ_FILE
