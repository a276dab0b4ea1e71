"""Puts a submission's files back as they were at a check, since a fork does not copy them."""

import contextlib
import os
import shutil
import stat
from collections.abc import Iterable

# Of what the notebook wrote, this much is kept. A later change to the rest can only be detected.
MAX_SAVED_BYTES = 8 << 20
# Path -> what changes when the file does; None for a folder.
Listing = dict[str, tuple[int, ...] | None]


def list_files(roots: Iterable[str]) -> Listing:
    listing: Listing = {}
    folders = list(roots)
    for folder in folders:
        with os.scandir(folder) as entries:
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    found = entry.stat(follow_symlinks=False)
                    listing[entry.path] = found.st_mode, found.st_size, found.st_mtime_ns
                elif entry.name != "__pycache__" and entry.path not in listing:
                    listing[entry.path] = None
                    folders.append(entry.path)
    return listing


class SavedFiles:
    """`given` lists the files as they were before the first cell."""

    def __init__(self, roots: Iterable[str], given: Listing) -> None:
        self._roots, self._listing = roots, list_files(roots)
        self._contents: dict[str, bytes] = {}
        room = MAX_SAVED_BYTES
        for path, facts in self._listing.items():
            if facts and facts != given.get(path) and stat.S_ISREG(facts[0]) and facts[1] <= room:
                room -= facts[1]
                with open(path, "rb") as file:
                    self._contents[path] = file.read()
        # Forks share the position in each open file.
        self._positions: dict[int, int] = {}
        for descriptor in map(int, os.listdir("/proc/self/fd")):
            with contextlib.suppress(OSError):
                self._positions[descriptor] = os.lseek(descriptor, 0, os.SEEK_CUR)

    def restore(self) -> bool:
        """False if a file has changed whose contents were not kept."""
        now = list_files(self._roots)
        for path in sorted(now.keys() - self._listing.keys(), reverse=True):
            (shutil.rmtree if now[path] is None else os.unlink)(path)
        for path, facts in self._listing.items():
            if facts is None:
                os.makedirs(path, exist_ok=True)
            elif path in self._contents:
                # In place and in any case: it may be open, and dates miss a quick second write.
                with open(path, "r+b" if path in now else "wb") as file:
                    file.write(self._contents[path])
                    file.truncate()
            elif now.get(path) != facts:
                return False
        for descriptor, position in self._positions.items():
            # Matplotlib closes its fonts in every fork.
            with contextlib.suppress(OSError):
                os.lseek(descriptor, position, os.SEEK_SET)
        return True
