"""Parts of messages to the instructor."""

import re


def printable(text: str) -> str:
    """`text` without the control characters that would steer a terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)


def listed(lines: list[str], *, inline: bool = False) -> str:
    """The first of `lines`, each indented on a line of its own, or `inline` with commas."""
    limit = 4 if inline else 20
    if len(lines) > limit:
        lines = [*lines[:limit], f"and {len(lines) - limit} more"]
    return ", ".join(lines) if inline else "".join(f"\n  {line}" for line in lines)
