"""Whether this machine can confine submissions. `linux` does the confining."""

import ctypes
import errno
import importlib.util
import os
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from autograder.engine.sandbox import allowed_paths
from autograder.errors import UsageError

ABI_VARIABLE = "AUTOGRADER_LANDLOCK_ABI"
START_VARIABLE = "AUTOGRADER_START_METHOD"
NAMESPACES_VARIABLE = "AUTOGRADER_NAMESPACES"

_LANDLOCK_CREATE_RULESET, _ASK_VERSION = 444, 1
_SECCOMP, _SET_FILTER = {"x86_64": 317, "aarch64": 277}, 1


def require_protection(secrets: Iterable[Path]) -> None:
    """Refuse to go on unless submissions can be kept from the network and from `secrets`."""
    require_confinement()
    may_use_namespaces()
    roots = allowed_paths.roots()
    for secret in (*secrets, Path(tempfile.gettempdir())):
        if exposed := roots.intersection((secret.resolve(), *secret.resolve().parents)):
            raise UsageError(
                f"Submissions could read {secret}: it lies in {min(exposed)}, which they need in "
                "order to run. Move it elsewhere. If you trust every submission, pass --unconfined."
            )


def require_importable(modules: Iterable[str]) -> None:
    """Refuse to go on if a library that works for us would fail in every submission."""
    roots = allowed_paths.roots()
    for name in sorted(modules):
        spec = None if name in sys.modules else importlib.util.find_spec(name)
        origin = Path(spec.origin).resolve() if spec and spec.has_location and spec.origin else None
        if origin and roots.isdisjoint((origin, *origin.parents)):
            raise UsageError(
                f"The assignment uses {name}, but submissions may not read {origin.parent}, so "
                "nobody was graded. Install it without -e, or add it to the bundle's files."
            )


def require_confinement() -> None:
    if sys.platform != "linux":
        lack = "this system is not Linux"
    elif not can_fork():
        lack = f"{START_VARIABLE} is spawn, and spawned processes are not confined"
    elif not landlock_abi():
        lack = "Landlock is missing from this kernel, or switched off"
    elif not has_seccomp():
        lack = "system calls can be filtered only with seccomp, on 64-bit x86 and ARM"
    else:
        return
    raise UsageError(
        f"Submissions cannot be kept from your files and the network here: {lack}. Grade on "
        "Linux 5.13 or later (Ubuntu 22.04 will do), in WSL2 or in a Linux container. If you "
        "trust every submission, pass --unconfined."
    )


def can_fork() -> bool:
    method = os.environ.get(START_VARIABLE) or "fork"
    if method not in ("fork", "spawn"):
        raise UsageError(f"{START_VARIABLE} must be fork or spawn, not {method!r}.")
    return sys.platform == "linux" and method == "fork"


def may_use_namespaces() -> bool:
    choice = os.environ.get(NAMESPACES_VARIABLE) or "1"
    if choice not in ("0", "1"):
        raise UsageError(f"{NAMESPACES_VARIABLE} must be 0 or 1, not {choice!r}.")
    return choice == "1"


def landlock_abi() -> int:
    """This machine's version of Landlock, or the user's cap on it; 0 for none."""
    cap = os.environ.get(ABI_VARIABLE)
    if cap and not cap.isdecimal():
        raise UsageError(f"{ABI_VARIABLE} must be a whole number, not {cap!r}.")
    # Asked directly, as importing the bindings would delay the start of the fork server.
    abi: int = ctypes.CDLL(None).syscall(_LANDLOCK_CREATE_RULESET, None, None, _ASK_VERSION)
    return max(0, min(abi, int(cap or abi)))


def has_seccomp() -> bool:
    """Loading a filter from a null address fails with EFAULT only if Linux supports filters."""
    call = _SECCOMP.get(os.uname().machine)
    if not call or sys.maxsize < 1 << 32:
        return False
    ctypes.CDLL(None, use_errno=True).syscall(call, _SET_FILTER, 0, None)
    return ctypes.get_errno() == errno.EFAULT
