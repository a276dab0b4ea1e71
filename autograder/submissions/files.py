"""Which files count, what they may be called, and how much one student may hand in."""

import json
import re
import unicodedata

from autograder.errors import Unreadable

MAX_FILE_BYTES = 100 << 20
MAX_TOTAL_BYTES = 250 << 20
MAX_FILES = 5_000
MAX_FOLDER_DEPTH = 32
MAX_PATH_BYTES = 700

# Left by operating systems, editors and tools. Virtual environments are known by site-packages.
_JUNK = re.compile(
    r"(?:^|/)(?:__MACOSX|\.DS_Store|\._[^/]*|Thumbs\.db|desktop\.ini|~\$[^/]*|\.~[^/]*|Icon\r"
    r"|[^/]*:Zone\.Identifier|\.ipynb_checkpoints|\.virtual_documents|\.Trash[^/]*|__pycache__"
    r"|\.git|\.idea|\.vscode|\.venv|\.\w+_cache|site-packages|node_modules"
    r"|\.OTTER_LOG|__zip_filename__)(?:/|$)",
    re.IGNORECASE,
)
_UNSAFE_CHARACTER = re.compile(r"[\x00-\x1f\\\ud800-\udfff]|^[A-Za-z]:")


class Allowance:
    """Counts one student's files before they are read, and refuses them past the limits."""

    files = bytes = 0

    def spend(self, name: str, size: int) -> None:
        self.files += 1
        self.bytes += size
        if size > MAX_FILE_BYTES:
            raise Unreadable(
                f"{shown(name)} is larger than the limit of {MAX_FILE_BYTES >> 20} MB for one "
                "file. Clear the notebook's outputs, leave out large data, and hand it in again."
            )
        if self.bytes > MAX_TOTAL_BYTES or self.files > MAX_FILES:
            raise Unreadable(
                f"The submission unpacks to more than the limit of {MAX_TOTAL_BYTES >> 20} MB or "
                f"{MAX_FILES:,} files. Hand in only the notebook and the files that it needs."
            )


def is_junk(name: str) -> bool:
    return bool(_JUNK.search(name))


def named_as_notebook(name: str) -> bool:
    return bool(re.search(r"(?i)\.ipynb(?: ?\(\d+\))?(?:\.json|\.txt)*$", name))


def named_as_script(name: str) -> bool:
    return bool(re.search(r"(?i)\.py(?:\.txt)?$", name))


def named_as_archive(name: str) -> bool:
    return bool(re.search(r"(?i)\.(?:zip|tar|tgz|gz)$", name))


def named_as_work(name: str) -> bool:
    return named_as_notebook(name) or named_as_script(name) or named_as_archive(name)


def named_as_scratch(name: str) -> bool:
    words = "untitled|scratch|backups?|old|draft|checkpoint"
    return bool(re.search(f"(?i)(?<![a-z])(?:{words})(?![a-z])", name))


def decode(data: bytes) -> str:
    """Text in any UTF, with or without a BOM."""
    return data.decode(json.detect_encoding(data), "replace")


def encodable(text: str) -> str:
    """`text` without lone surrogates, which JSON and file names can hold but UTF-8 cannot."""
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)


def shown(name: str) -> str:
    """A student's file name, fit for a one-line message."""
    name = re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", encodable(name))
    return name if len(name) <= 160 else f"{name[:60]}...{name[-97:]}"


def writable(files: dict[str, bytes]) -> dict[str, bytes]:
    """The files that can be written into one folder without leaving it or clashing."""
    kept: dict[str, bytes] = {}
    taken: set[str] = set()
    folders: set[str] = set()
    for name, data in files.items():
        parts = name.split("/")
        if (
            _UNSAFE_CHARACTER.search(name)
            or len(parts) > MAX_FOLDER_DEPTH
            or len(name.encode()) > MAX_PATH_BYTES
            or any(part in ("", ".", "..") or len(part.encode()) > 255 for part in parts)
        ):
            continue
        # Many file systems ignore case and how accents are composed.
        *above, own = unicodedata.normalize("NFC", name).casefold().split("/")
        parents = {"/".join(above[: depth + 1]) for depth in range(len(above))}
        key = "/".join([*above, own])
        if key not in taken and key not in folders and taken.isdisjoint(parents):
            kept[name] = data
            taken.add(key)
            folders |= parents
    return kept
