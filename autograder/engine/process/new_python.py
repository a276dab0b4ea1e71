"""Starts a function of this package in a new Python process."""

import json
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from autograder.engine.sandbox.allowed_paths import PACKAGE

_BOOTSTRAP = """import json, pkgutil, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)  # The parent may have ignored it.
if sys.argv[1] not in sys.path: sys.path.append(sys.argv[1])
function, arguments = sys.argv[2], json.loads(sys.argv[3])
del sys.argv[1:]
pkgutil.resolve_name(function)(*arguments)"""


def start_python(
    function: Callable[..., Any], *arguments: Any, **options: Any
) -> "subprocess.Popen[bytes]":
    """`arguments` must suit JSON, and `options` go to `Popen`. Ctrl-C reaches only the parent."""
    name = f"{function.__module__}:{function.__name__}"
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _BOOTSTRAP, str(PACKAGE.parent), name, json.dumps(arguments)],
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        **options,
    )
