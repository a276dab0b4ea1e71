"""Parts of messages to the instructor."""

_MAX_LISTED = 20


def listed(lines: list[str]) -> str:
    """The first of `lines`, each indented on a line of its own."""
    if len(lines) > _MAX_LISTED:
        lines = [*lines[:_MAX_LISTED], f"and {len(lines) - _MAX_LISTED} more"]
    return "".join(f"\n  {line}" for line in lines)
