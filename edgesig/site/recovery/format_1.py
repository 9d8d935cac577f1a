"""Opens the backups and sealed sites of release 0.2.0: a header, and then chunks in AES-GCM."""

import secrets
import struct
import unicodedata
import zlib
from collections.abc import Callable
from typing import NamedTuple

from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from edgesig.bundle.keys import derive

MAGIC = b"EDGESITE\x01\x00"
CHUNK_BYTES = 1 << 20
_HEADER = struct.Struct("<10s16s32s16sI")  # it ends with a CRC of the rest
HEADER_BYTES = _HEADER.size


class Header(NamedTuple):
    salt: bytes
    proof: bytes
    file_salt: bytes

    def file_key(self, passphrase: str) -> bytes | None:
        """None for a wrong passphrase."""
        typed = unicodedata.normalize("NFKC", passphrase).strip()
        stretched = Scrypt(self.salt, length=32, n=2**16, r=8, p=2).derive(typed.encode())
        is_right = secrets.compare_digest(self.proof, derive(stretched, b"passphrase proof"))
        return derive(stretched, b"site file " + self.file_salt) if is_right else None


def read_header(start: bytes) -> Header | None:
    """None if it is damaged."""
    _, *fields, checksum = _HEADER.unpack_from(start.ljust(HEADER_BYTES))
    return Header(*fields) if checksum == zlib.crc32(start[: HEADER_BYTES - 4]) else None


def opener(file_key: bytes) -> Callable[[int, bool, bytes], bytes]:
    cipher = AESGCM(file_key)
    return lambda number, last, chunk: cipher.decrypt(
        number.to_bytes(11, "little") + bytes([last]), chunk, None
    )
