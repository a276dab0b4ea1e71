"""Gives a submission an account to look up, since it may not read the machine's list of users."""

import os
import sys
from collections.abc import Callable, Sequence
from typing import Any

if sys.platform != "win32":
    import grp
    import pwd

# In a user namespace, all that is not ours belongs to this id.
_NOBODY = 65534


def replace_lookups(user: int, group: int) -> None:
    """Call before importing libraries. The account matches the variables USER and HOME."""
    name, home = os.environ["USER"], os.environ["HOME"]
    users = [
        pwd.struct_passwd(entry)
        for entry in (
            (name, "x", user, group, "", home, "/bin/sh"),
            ("root", "x", 0, 0, "", "/root", "/bin/sh"),
            ("nobody", "x", _NOBODY, _NOBODY, "", "/", "/bin/false"),
        )
    ]
    groups = [grp.struct_group((each.pw_name, "x", each.pw_gid, [])) for each in users]
    vars(pwd).update(
        getpwuid=_finder(users, "pw_uid"), getpwnam=_finder(users, "pw_name"), getpwall=users.copy
    )
    vars(grp).update(
        getgrgid=_finder(groups, "gr_gid"),
        getgrnam=_finder(groups, "gr_name"),
        getgrall=groups.copy,
    )


def _finder(entries: Sequence[Any], field: str) -> Callable[[Any], Any]:
    return {getattr(entry, field): entry for entry in reversed(entries)}.__getitem__
