"""Parts of messages to the instructor."""


def listed(lines: list[str], *, inline: bool = False) -> str:
    """The first of `lines`, each indented on a line of its own, or `inline` with commas."""
    limit = 4 if inline else 20
    if len(lines) > limit:
        lines = [*lines[:limit], f"and {len(lines) - limit} more"]
    return ", ".join(lines) if inline else "".join(f"\n  {line}" for line in lines)
