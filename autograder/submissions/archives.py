"""Zips and tars, unpacked in memory and within the limits."""

import contextlib
import io
import lzma
import re
import stat
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator

from autograder.errors import Unreadable
from autograder.submissions.files import (
    MAX_FILE_BYTES,
    Allowance,
    is_junk,
    named_as_archive,
    named_as_work,
    shown,
)

MAX_NESTING = 4
# Junk included, such as a virtual environment that was zipped along.
MAX_ENTRIES = 50_000
ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
)
_ZIP, _GZIP = b"PK\x03\x04", b"\x1f\x8b"


def is_archive(name: str, data: bytes) -> bool:
    """Workbooks and .npz files are zips too, so the name must fit as well."""
    if data.startswith((_ZIP, _GZIP)) or data[257:262] == b"ustar":
        return named_as_work(name) or "." not in name.rpartition("/")[2]
    return named_as_archive(name) and data.startswith(b"PK")


def unpack(name: str, data: bytes, allowance: Allowance) -> dict[str, bytes]:
    """The regular files in one archive, under the paths that it claims for them."""
    try:
        if data.startswith(_GZIP):
            data = zlib.decompressobj(wbits=31).decompress(data, MAX_FILE_BYTES + 1)
            allowance.spend(f"{name}, unpacked,", len(data))
            if data[257:262] != b"ustar":
                return {name.rpartition("/")[2].removesuffix(".gz"): data}
        if data.startswith(b"PK"):
            return dict(_unzip(name, data, allowance))
        return dict(_untar(name, data, allowance))
    except (*ZIP_ERRORS, tarfile.TarError) as error:
        raise damaged(name, error) from error


def damaged(name: str, error: Exception) -> Unreadable:
    if "encrypted" in str(error):
        return Unreadable(f"{shown(name)} needs a password. Hand it in without one.")
    return Unreadable(
        f"{shown(name)} is damaged or cut short, and cannot be unpacked ({shown(str(error))}). "
        "Zip it again, or hand in the notebook itself."
    )


def member_name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & 0x800:
        # macOS and Info-ZIP write UTF-8 without the flag that says so.
        with contextlib.suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return _tidy(name)


def is_link(member: zipfile.ZipInfo) -> bool:
    return stat.S_ISLNK(member.external_attr >> 16)


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """Never inflates much more than the size that the member declares."""
    with archive.open(member) as stream:
        if member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            return stream.read(member.file_size + 1)
        # zipfile bounds only deflate's output, so other methods are fed a little at a time.
        stream.MIN_READ_SIZE = 64  # type: ignore[attr-defined]
        return b"".join(iter(lambda: stream.read(64), b""))


def _tidy(name: str) -> str:
    name = unicodedata.normalize("NFC", name).replace("\\", "/")
    return re.sub(r"(?<=/)(?:\.?/)+|^(?:\./+)+", "", name)


def _check_entries(name: str, count: int) -> None:
    if count > MAX_ENTRIES:
        raise Unreadable(
            f"{shown(name)} has more than the limit of {MAX_ENTRIES:,} entries. Hand in only the "
            "notebook and the files that it needs."
        )


def _unzip(name: str, data: bytes, allowance: Allowance) -> Iterator[tuple[str, bytes]]:
    # Counted by their signature, since zipfile would first parse them all.
    _check_entries(name, data.count(b"PK\x01\x02"))
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {
            path: member
            for member in archive.infolist()
            if (path := member_name(member))
            and not (path.endswith("/") or is_link(member) or is_junk(path))
        }
        for path, member in members.items():
            allowance.spend(f"{name}/{path}", max(member.file_size, member.compress_size))
        for path, member in members.items():
            yield path, read_member(archive, member)


def _untar(name: str, data: bytes, allowance: Allowance) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
        for count, member in enumerate(archive, 1):
            _check_entries(name, count)
            path = _tidy(member.name)
            if member.isfile() and not is_junk(path):
                allowance.spend(f"{name}/{path}", member.size)
                if stream := archive.extractfile(member):
                    yield path, stream.read()
