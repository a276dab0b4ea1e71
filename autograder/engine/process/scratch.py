"""A submission's working folder and its /tmp. Both are reused, as Landlock's rules name them."""

import contextlib
import errno
import os
import shutil
import stat
import sys
from collections.abc import Mapping
from pathlib import Path

# Larger files are kept between runs, since comparing is much faster than writing.
MIN_KEPT_BYTES = 1 << 20
CHUNK_BYTES = 1 << 18
# Even an empty file uses up part of a disk.
ENTRY_BYTES = 4096
MIN_FREE_BYTES = 1 << 20
_UNUSABLE_NAME = {errno.ENAMETOOLONG, errno.EEXIST, errno.ENOTDIR, errno.EISDIR, errno.EINVAL}


class ScratchFolder:
    """`user` is the id that submissions run under, if it is not ours."""

    def __init__(self, home: Path, user: int | None) -> None:
        self.path, self._store, self.user = home / "submission", home / "kept", user
        self.tmp = home / "tmp"
        self.given_bytes = self.free_at_start = self.room_at_start = 0
        self._kept: dict[str, Path] = {}
        self._store.mkdir(0o700)
        self.clear()

    def clear(self) -> None:
        for folder in (self.path, self.tmp):
            empty(folder)
            # Nothing of a run is left for the next, not even a date.
            os.utime(folder)
            self._chown(folder)

    def fill(self, files: Mapping[str, bytes]) -> None:
        for name in self._kept.keys() - files.keys():
            _unlink(self._kept.pop(name))
        for name, data in files.items():
            try:
                self._place(name, data)
            except OSError as error:
                # The student's code cannot open a name that this disk cannot hold, either.
                if error.errno not in _UNUSABLE_NAME:
                    raise
        self.given_bytes = sum(len(data) + ENTRY_BYTES for data in files.values())
        self.free_at_start, self.room_at_start = self.require_space(), self.room()

    def _place(self, name: str, data: bytes) -> None:
        path = self.path
        *folders, last = name.split("/")
        for folder in folders:
            path /= folder
            if not path.is_dir():
                path.mkdir()
                self._chown(path)
        path /= last
        if len(data) < MIN_KEPT_BYTES or not self._link_kept_copy(name, data, path):
            # Where case is ignored, another name may have put a kept file here.
            path.unlink(missing_ok=True)
            path.write_bytes(data)
        self._chown(path)

    def _link_kept_copy(self, name: str, data: bytes, path: Path) -> bool:
        """Contents are compared, because dates miss writes through a memory map."""
        kept = self._kept.setdefault(name, self._store / os.urandom(12).hex())
        with contextlib.suppress(FileNotFoundError):
            kept.chmod(0o644)
        kept.touch()
        if not _holds(kept, data):
            kept.write_bytes(data)
        try:
            path.hardlink_to(kept)
        except OSError:
            return False
        return True

    def _chown(self, path: Path) -> None:
        if self.user:
            os.chown(path, self.user, self.user)

    def used_bytes(self) -> int:
        """Bytes that the submission added. If a folder is unreadable, all that the disk lost."""
        used, folders = -self.given_bytes, [str(self.path), str(self.tmp)]
        while folders:
            try:
                with os.scandir(folders.pop()) as entries:
                    for entry in entries:
                        used += ENTRY_BYTES + entry.stat(follow_symlinks=False).st_size
                        if _is_folder(entry):
                            folders.append(entry.path)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:
                return self.room_at_start - self.room()
        return used

    def room(self) -> int:
        """Free bytes plus free inodes, so that many empty files count too."""
        entries = os.statvfs(self._store).f_favail if hasattr(os, "statvfs") else 0
        return shutil.disk_usage(self._store).free + ENTRY_BYTES * entries

    def require_space(self) -> int:
        """The free bytes. Raises if others filled the disk, so failed writes cost no points."""
        free = shutil.disk_usage(self._store).free
        if free < MIN_FREE_BYTES and self.used_bytes() <= self.free_at_start // 2:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(self._store.parent.parent))
        return free


def empty(root: Path) -> None:
    """Make `root` an empty folder, whatever the depth and modes in it, following no link.

    Each folder's subfolders are moved up into `root` first, so that no path grows long.
    """
    if os.path.lexists(root) and not stat.S_ISDIR(root.lstat().st_mode):
        _unlink(root)
    root.mkdir(0o700, exist_ok=True)
    root.chmod(0o700)
    folders = _remove_files(root)
    while folders:
        folder = folders.pop()
        for inner in _remove_files(folder):
            folders.append(inner.rename(root / os.urandom(12).hex()))
        folder.rmdir()


def remove(root: Path) -> None:
    if os.path.lexists(root):
        empty(root)
        root.rmdir()


def _remove_files(folder: Path) -> list[Path]:
    """Returns the subfolders, which it makes readable and writable."""
    folders = []
    for entry in list(os.scandir(folder)):
        if _is_folder(entry):
            os.chmod(entry, 0o700)
            folders.append(Path(entry))
        else:
            _unlink(entry)
    return folders


def _is_folder(entry: os.DirEntry[str]) -> bool:
    """Windows calls a junction a folder, though it is a link."""
    if sys.platform == "win32" and entry.stat(follow_symlinks=False).st_reparse_tag:
        return False
    return entry.is_dir(follow_symlinks=False)


def _unlink(path: os.PathLike[str]) -> None:
    if sys.platform == "win32" and not os.path.islink(path):
        os.chmod(path, stat.S_IWRITE)
    os.unlink(path)


def _holds(path: Path, data: bytes) -> bool:
    with path.open("rb", buffering=0) as file:
        offset = 0
        while chunk := file.read(CHUNK_BYTES):
            if not data.startswith(chunk, offset):
                return False
            offset += len(chunk)
    return offset == len(data)
