"""Replaces a TOML file in place, since the daemon may write its settings but not their folder.

While it is being replaced, the file ends with a mark and a copy of the new content. No TOML parser takes the
mark, so a power cut never leaves a part that passes for the whole, and `read` still finds one whole version.
"""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

MARK = b"\0\xff"
CHECKSUM_BYTES = 4


def read(path: Path) -> bytes:
    """The file's content or, if a replacement was interrupted, its old or its new content."""
    start, _, rest = path.read_bytes().partition(MARK)
    checksum, copy = rest[:CHECKSUM_BYTES], rest[CHECKSUM_BYTES:]
    return copy if checksum == _checksum(copy) else start


@contextmanager
def replacing(path: Path, content: bytes) -> Iterator[None]:
    """Takes the space at once, and replaces the file when the block ends. If it fails, nothing changes."""
    is_new = not path.exists()
    with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT), "r+b", buffering=0) as file:
        if is_new:
            os.fchmod(file.fileno(), 0o644)
        elif MARK in file.read():
            _settle(file, read(path))
        size = file.seek(0, os.SEEK_END)
        place = max(size, len(content))  # of the mark, which lies past both versions
        copy = MARK + _checksum(content) + content
        try:
            # Blank lines change no file's meaning, but a new file must not pass for an empty one.
            _write(file, size, b"\n" * (place - size) + (MARK if is_new else b"").ljust(len(copy), b"\n"))
            yield
        except BaseException:
            file.truncate(size)
            if is_new:
                path.unlink()
            raise
        _write(file, place, MARK)
        _write(file, place, copy)
        _settle(file, content)


def _checksum(content: bytes) -> bytes:
    # Not hashlib: this module is loaded before `serve` has told that to do without OpenSSL.
    return zlib.crc32(MARK + content).to_bytes(CHECKSUM_BYTES)


def _settle(file: BinaryIO, content: bytes) -> None:
    _write(file, 0, content)
    file.truncate(len(content))
    os.fsync(file)


def _write(file: BinaryIO, place: int, content: bytes) -> None:
    file.seek(place)
    while content:
        content = content[file.write(content) :]
    os.fsync(file)
