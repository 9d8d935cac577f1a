"""A run of entries in one file: sealed columns, which answer queries, and then the sealed entries.

The file's name is the digest of its columns, and they hold the digest of its entries.
"""

import struct
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
from cryptography.exceptions import InvalidTag

from edgesig.bundle.layout import Cipher, digest
from edgesig.errors import EdgesigError
from edgesig.private import write_private

SUFFIX = ".sealed"
INDEXED = ("door", "user", "badge", "partner", "action", "outcome")

_LENGTH = struct.Struct("<I")


class LogEntry(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """`time` is by the door's clock, and `peer` the login or program that asked."""

    time: float
    door: str
    peer: str
    action: str
    user: str | None
    outcome: str
    reason: str | None = None
    badge: str | None = None
    partner: str | None = None
    attempt: str | None = None
    reference: str | None = None
    receipt: str | None = None
    erased: bool = False
    number: int = 0  # in the door's log; 0 for the site's own entries, and from a door that numbers none


class Columns(msgspec.Struct):
    times: bytes  # float64
    codes: bytes  # uint16: for each entry, the place in `texts` of each of `INDEXED`
    texts: list[str | None]
    entries_digest: bytes


class Altered(EdgesigError):
    pass


def write_segment(folder: Path, cipher: Cipher, entries: Sequence[LogEntry]) -> str:
    places: dict[str | None, int] = {}
    codes = [[places.setdefault(getattr(each, name), len(places)) for name in INDEXED] for each in entries]
    body = cipher.seal(msgspec.msgpack.encode(entries), b"entries")
    times = np.array([each.time for each in entries], "<f8")
    columns = Columns(times.tobytes(), np.array(codes, "<u2").tobytes(), list(places), digest(body))
    front = cipher.seal(msgspec.msgpack.encode(columns), b"columns")
    name = digest(front).hex()
    write_private(folder / f"{name}{SUFFIX}", _LENGTH.pack(len(front)) + front + body)
    return name


def read_columns(folder: Path, cipher: Cipher, name: str, check_all: bool = False) -> Columns:
    front, body = _parts(folder, name, with_body=check_all)
    columns = msgspec.msgpack.decode(_unsealed(cipher, front, b"columns", name), type=Columns)
    if digest(front).hex() != name or (check_all and digest(body) != columns.entries_digest):
        raise Altered(name)
    return columns


def read_entries(
    folder: Path, cipher: Cipher, name: str, places: Sequence[int] | None = None
) -> list[LogEntry]:
    """All of them, or those at `places`."""
    front, body = _parts(folder, name, with_body=True)
    columns = msgspec.msgpack.decode(_unsealed(cipher, front, b"columns", name), type=_Proof)
    if digest(body) != columns.entries_digest:
        raise Altered(name)
    packed = msgspec.msgpack.decode(cipher.unseal(body, b"entries"), type=list[msgspec.Raw])
    return [_ENTRY.decode(each) for each in (packed if places is None else map(packed.__getitem__, places))]


def _parts(folder: Path, name: str, with_body: bool) -> tuple[bytes, bytes]:
    try:
        with (folder / f"{name}{SUFFIX}").open("rb") as stream:
            front = stream.read(min(_LENGTH.unpack(stream.read(_LENGTH.size))[0], 1 << 26))
            return front, stream.read() if with_body else b""
    except (FileNotFoundError, struct.error):
        raise Altered(name) from None


def _unsealed(cipher: Cipher, sealed: bytes, role: bytes, name: str) -> bytes:
    try:
        return cipher.unseal(sealed, role)
    except (InvalidTag, ValueError):
        raise Altered(name) from None


class _Proof(msgspec.Struct):
    entries_digest: bytes


_ENTRY = msgspec.msgpack.Decoder(LogEntry)
