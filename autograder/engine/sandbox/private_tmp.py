"""Shows a submission a folder of its own at /tmp, /var/tmp and /dev/shm, where Linux allows it.

The fork server prepares one mount namespace, and each fork joins it. Our own folders and Python
may lie in the real /tmp, so that moves to an empty folder such as /mnt, where Landlock's rules
hold as before. Were they mounted inside the new /tmp, they would share its right to be written.
"""

import ctypes
import os
import sys
from pathlib import Path

from autograder.engine.sandbox import allowed_paths

SHARED = ("/tmp", "/var/tmp", "/dev/shm")
# Mounting on one that is empty hides nothing.
_USUALLY_EMPTY = ("/mnt", "/media", "/srv", "/dev/mqueue")
_NEW_MOUNTS, _NEW_USERS = 0x20000, 0x10000000
_BIND, _RECURSIVE, _SLAVE = 0x1000, 0x4000, 0x80000


class PrivateTmp:
    """Making one changes this process's namespaces for good, so use `create`."""

    def __init__(self, folder: str, needed: set[Path], may_map_user: bool) -> None:
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._shared = {Path(path).resolve() for path in SHARED if os.path.isdir(path)}
        self._aside = next(filter(_is_empty_folder, _USUALLY_EMPTY))
        self.folder = self.moved(folder)
        self._links = {
            step.name: self.moved(str(step))
            for path in needed
            for step in (path, *path.parents)
            if step.parent in self._shared
        }

        self._leave_namespace(may_map_user)
        self._mount("none", "/", _RECURSIVE | _SLAVE)
        self._mount("none", self._aside, 0, b"tmpfs")
        umask = os.umask(0o022)
        for path in self._shared:
            os.makedirs(f"{self._aside}{path}", exist_ok=True)
            self._mount(path, f"{self._aside}{path}", _BIND | _RECURSIVE)
        os.umask(umask)

        # The fork server keeps the real /tmp, or a submission could swap the code that it imports.
        ours, working_folder = _open_namespace(), os.getcwd()
        self._call("unshare", _NEW_MOUNTS)
        for path in self._shared:
            self._mount(self.folder, path, _BIND)
        self.mounts = {mount_id(path) for path in self._shared}
        self._theirs = _open_namespace()
        self._join(ours)
        os.chdir(working_folder)

    @classmethod
    def create(cls, folder: str, may_map_user: bool) -> "PrivateTmp | None":
        """None where Linux refuses. Call this before any thread starts.

        A fork tries it first, since AppArmor refuses only halfway, when there is no way back.
        """
        needed = _needed_paths()
        if (pid := os.fork()) == 0:
            try:
                existing = list(filter(os.path.exists, needed))
                cls(folder, needed, may_map_user).enter()
                os._exit(0 if all(map(os.path.exists, existing)) else 1)
            finally:
                os._exit(1)
        works = os.waitpid(pid, 0)[1] == 0
        for link in Path(folder).iterdir():
            link.unlink()
        return cls(folder, needed, may_map_user) if works else None

    def moved(self, path: str) -> str:
        """A path to the same file that works for the fork server and its forks alike."""
        return path if self._shared.isdisjoint(Path(path).parents) else self._aside + path

    def enter(self) -> None:
        """Called in the fork, while it still has its capabilities and the folder is empty."""
        self._join(self._theirs)
        for name, target in self._links.items():
            os.symlink(target, os.path.join(self.folder, name))

    def _leave_namespace(self, may_map_user: bool) -> None:
        user, group = os.geteuid(), os.getegid()
        try:
            self._call("unshare", _NEW_MOUNTS)
        except PermissionError:
            if not may_map_user:
                raise
            self._call("unshare", _NEW_MOUNTS | _NEW_USERS)
            Path("/proc/self/setgroups").write_text("deny")
            Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
            Path("/proc/self/gid_map").write_text(f"{group} {group} 1")

    def _join(self, namespace: int) -> None:
        self._call("setns", namespace, _NEW_MOUNTS)
        os.close(namespace)

    def _mount(self, source: str | Path, target: str | Path, flags: int, kind: bytes = b"") -> None:
        paths = os.fsencode(source), os.fsencode(target)
        self._call("mount", *paths, kind, ctypes.c_ulong(flags), b"mode=755")

    def _call(self, name: str, *arguments: object) -> None:
        if getattr(self._libc, name)(*arguments):
            raise OSError(ctypes.get_errno(), f"{name} failed")


def mount_id(path: str | Path) -> int:
    """Tells the new /tmp from the real one, whose files have the same paths."""
    descriptor = os.open(path, os.O_PATH)
    try:
        facts = Path(f"/proc/self/fdinfo/{descriptor}").read_text().split()
    finally:
        os.close(descriptor)
    return int(facts[facts.index("mnt_id:") + 1])


def _needed_paths() -> set[Path]:
    """What Python reads by name, with and without its links resolved."""
    names = [*sys.path, sys.executable, sys.base_prefix, os.environ["MPLCONFIGDIR"]]
    names += os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    paths = set(map(Path, filter(os.path.isabs, names)))
    return paths | {path.resolve() for path in paths} | allowed_paths.roots()


def _is_empty_folder(path: str) -> bool:
    is_folder = os.path.isdir(path) and not os.path.islink(path)
    return is_folder and os.access(path, os.R_OK) and not os.listdir(path)


def _open_namespace() -> int:
    return os.open("/proc/self/ns/mnt", os.O_RDONLY)
