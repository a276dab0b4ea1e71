"""Lets an unprivileged user import from a Python that lies in a folder closed to it, like /root.

Root opens what lies just inside the closed folder, and imports go through that descriptor. No
mode changes, and the rest of the closed folder stays closed.

In Gradescope's default image `run_autograder` opens /root, and this does nothing. It is needed
wherever else root runs a bundle with such a Python, as with pyenv in a container.
"""

import os
import stat
import sys
from pathlib import Path
from typing import Any


def reach_python_by_descriptor() -> None:
    """Call before importing libraries, as they remember where their files are."""
    prefixes = {Path(prefix) for prefix in (sys.prefix, sys.base_prefix)}
    entrances = {_entrance(path) for prefix in prefixes for path in (prefix, prefix.resolve())}
    routes = {
        f"{entrance}/": f"/proc/self/fd/{os.open(entrance, os.O_PATH)}/"
        for entrance in entrances
        if entrance
    }
    if not routes:
        return

    def rerouted(path: Any) -> Any:
        for entrance in sorted(routes, reverse=True):
            if isinstance(path, str) and path.startswith(entrance):
                return routes[entrance] + path.removeprefix(entrance)
        return path

    sys.path[:] = map(rerouted, sys.path)
    for module in list(sys.modules.values()):
        if isinstance(folders := getattr(module, "__path__", None), list):
            folders[:] = map(rerouted, folders)

    resolve = os.path.realpath

    def resolve_other_paths(path: Any, **options: Any) -> Any:
        """Matplotlib resolves its fonts' paths, which would lead back to the closed folder."""
        if str(path).startswith(tuple(routes.values())):
            return os.path.normpath(path)
        return resolve(path, **options)

    os.path.realpath = resolve_other_paths  # type: ignore[assignment]


def _entrance(prefix: Path) -> Path | None:
    """The innermost folder of this path whose parent other users may not enter."""
    paths = (prefix, *prefix.parents)
    return next((path for path in paths if not path.parent.stat().st_mode & stat.S_IXOTH), None)
