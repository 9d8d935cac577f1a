"""A stream under a passphrase, in chunks that cannot be changed, moved or cut off unnoticed."""

import io
import secrets
import struct
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, Self

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from edgesig.bundle.keys import derive
from edgesig.errors import EdgesigError

MAGIC = b"EDGESITE"
VERSION = 1
MIN_PASSPHRASE = 8
SCRYPT_COST = 2**16  # 64 MiB, which the smallest Pi can spare
CHUNK_BYTES = 1 << 20
_TAG_BYTES = 16
_HEADER = struct.Struct("<8sH16s32s16s")  # magic, version, passphrase's salt, its proof, this file's salt
_CHECKSUM = struct.Struct("<I")  # of the header, so that damage there is not taken for a wrong passphrase


class WrongPassphrase(EdgesigError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path}: wrong passphrase")


class Damaged(EdgesigError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path}: the file is damaged or cut short; use another copy")


@dataclass(frozen=True)
class Secret:
    """A stretched passphrase. Stretching is slow on purpose, so it is done once for many files."""

    salt: bytes
    stretched: bytes = field(repr=False)

    @classmethod
    def new(cls, passphrase: str) -> Self:
        if len(passphrase.strip()) < MIN_PASSPHRASE:
            raise EdgesigError(
                f"a passphrase needs at least {MIN_PASSPHRASE} characters; five random words make a good one"
            )
        return cls._stretch(passphrase, secrets.token_bytes(16))

    @classmethod
    def of_file(cls, path: Path, passphrase: str) -> Self:
        with path.open("rb") as stream:
            salt, proof, _ = _read_header(stream, path)
        secret = cls._stretch(passphrase, salt)
        if not secrets.compare_digest(proof, secret.proof):
            raise WrongPassphrase(path)
        return secret

    @classmethod
    def _stretch(cls, passphrase: str, salt: bytes) -> Self:
        typed = unicodedata.normalize("NFKC", passphrase).strip()  # keyboards compose accents differently
        return cls(salt, Scrypt(salt, length=32, n=SCRYPT_COST, r=8, p=2).derive(typed.encode()))

    @property
    def proof(self) -> bytes:
        return derive(self.stretched, b"passphrase proof")

    def cipher(self, file_salt: bytes) -> AESGCM:
        return AESGCM(derive(self.stretched, b"site file " + file_salt))


def is_encrypted(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(len(MAGIC)) == MAGIC


def check_header(path: Path) -> None:
    """Spares someone typing a passphrase for a file that none would open."""
    with path.open("rb") as stream:
        _read_header(stream, path)


@contextmanager
def encrypting(stream: BinaryIO, secret: Secret) -> Iterator[BinaryIO]:
    """What is written goes to `stream`, encrypted. If the block fails, the result does not decrypt."""
    file_salt = secrets.token_bytes(16)
    header = _HEADER.pack(MAGIC, VERSION, secret.salt, secret.proof, file_salt)
    stream.write(header + _CHECKSUM.pack(zlib.crc32(header)))
    chunks = _ChunkWriter(stream, secret.cipher(file_salt))
    with io.BufferedWriter(chunks) as plain:
        yield plain
    chunks.put(last=True)


@contextmanager
def decrypting(path: Path, secret: Secret) -> Iterator[BinaryIO]:
    """Gives no byte that is not authentic. The block ends well only if the whole file is."""
    with path.open("rb") as stream:
        *_, file_salt = _read_header(stream, path)
        with io.BufferedReader(_ChunkReader(stream, secret.cipher(file_salt), path)) as plain:
            yield plain
            while plain.read(CHUNK_BYTES):
                pass


def _read_header(stream: BinaryIO, path: Path) -> tuple[bytes, bytes, bytes]:
    header, checksum = stream.read(_HEADER.size), stream.read(_CHECKSUM.size)
    if not header.startswith(MAGIC):
        raise EdgesigError(f"{path}: not an edgesig backup or sealed site, or its beginning is damaged")
    if checksum != _CHECKSUM.pack(zlib.crc32(header)):
        raise Damaged(path)
    _, version, salt, proof, file_salt = _HEADER.unpack(header)
    if version != VERSION:
        raise EdgesigError(f"{path}: format {version} needs a newer edgesig")
    return salt, proof, file_salt


def _nonce(number: int, last: bool) -> bytes:
    return number.to_bytes(11, "little") + bytes([last])


class _ChunkWriter(io.RawIOBase):
    """Every chunk is full but the last, which may be empty."""

    def __init__(self, stream: BinaryIO, cipher: AESGCM) -> None:
        self._stream, self._cipher = stream, cipher
        self._waiting = bytearray()
        self._number = 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._waiting += data
        while len(self._waiting) >= CHUNK_BYTES:
            self.put(last=False)
        return len(data)

    def put(self, last: bool) -> None:
        chunk = bytes(self._waiting[:CHUNK_BYTES])
        self._stream.write(self._cipher.encrypt(_nonce(self._number, last), chunk, None))
        del self._waiting[:CHUNK_BYTES]
        self._number += 1


class _ChunkReader(io.RawIOBase):
    def __init__(self, stream: BinaryIO, cipher: AESGCM, path: Path) -> None:
        self._stream, self._cipher, self._path = stream, cipher, path
        self._chunk = io.BytesIO()
        self._number = 0
        self._last = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (count := self._chunk.readinto(buffer)) and not self._last:
            sealed = self._stream.read(CHUNK_BYTES + _TAG_BYTES)
            last = len(sealed) < CHUNK_BYTES + _TAG_BYTES
            try:
                self._chunk = io.BytesIO(self._cipher.decrypt(_nonce(self._number, last), sealed, None))
            except InvalidTag:
                raise Damaged(self._path) from None
            self._number, self._last = self._number + 1, last
        return count
