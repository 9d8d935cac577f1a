"""A stream under a passphrase, in the age format (age-encryption.org/v1).

It is written here since pyrage's passphrase mode holds the whole file in memory, and stretches the
passphrase anew for each file, in 512 MB or more.
"""

import base64
import hmac
import io
import re
import secrets
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, Self

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from edgesig.errors import EdgesigError
from edgesig.site.recovery import format_1

MIN_PASSPHRASE = 8
WORK_FACTOR = 16  # scrypt then takes 64 MiB, which the smallest Pi can spare
MAX_WORK_FACTOR = 20  # 1 GiB; another age program may have written the file
CHUNK_BYTES = 64 << 10
_TAG_BYTES = _NONCE_BYTES = 16
_BEGINNING = b"age-encryption.org/v1\n-> scrypt "
_HEADER = re.compile(
    re.escape(_BEGINNING)
    + rb"([A-Za-z0-9+/]{22}) ([1-9][0-9]?)\n([A-Za-z0-9+/]{43})\n--- [A-Za-z0-9+/]{43}\n"
)

OpenChunk = Callable[[int, bool, bytes], bytes]  # takes a chunk's number, whether it is the last, and it


class WrongPassphrase(EdgesigError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path}: wrong passphrase")


class Damaged(EdgesigError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path}: the file is damaged or cut short; use another copy")


@dataclass(frozen=True)
class Secret:
    """A file's key, and the header that holds it under a passphrase.

    Stretching a passphrase is slow on purpose, so the versions of one file share a header. Each has a nonce
    of its own, and so is encrypted under a key of its own.
    """

    header: bytes
    file_key: bytes = field(repr=False)
    format_1_key: bytes | None = field(default=None, repr=False)

    @classmethod
    def new(cls, passphrase: str) -> Self:
        if len(passphrase.strip()) < MIN_PASSPHRASE:
            raise EdgesigError(
                f"a passphrase needs at least {MIN_PASSPHRASE} characters; five random words make a good one"
            )
        return cls(*_new_header(passphrase))

    @classmethod
    def of_file(cls, path: Path, passphrase: str) -> Self:
        """It opens the file, and encrypts its next version."""
        header = check_header(path)
        if isinstance(header, format_1.Header):
            if (key := header.file_key(passphrase)) is None:
                raise WrongPassphrase(path)
            return cls(*_new_header(passphrase), key)
        salt, wrapped = (base64.b64decode(header[part] + b"==") for part in (1, 3))
        try:
            file_key = _wrapping(passphrase, salt, int(header[2])).decrypt(bytes(12), wrapped, None)
        except InvalidTag:
            raise WrongPassphrase(path) from None
        if not hmac.compare_digest(header[0], _with_mac(header[0].rpartition(b" ")[0], file_key)):
            raise Damaged(path)
        return cls(header[0], file_key)

    def cipher(self, nonce: bytes) -> ChaCha20Poly1305:
        return ChaCha20Poly1305(HKDF(SHA256(), 32, nonce, b"payload").derive(self.file_key))


def is_encrypted(path: Path) -> bool:
    """Whether edgesig wrote it. Other programs' age files have a higher work factor."""
    try:
        header = check_header(path)
    except EdgesigError as error:
        return isinstance(error, Damaged)
    return isinstance(header, format_1.Header) or int(header[2]) == WORK_FACTOR


def check_header(path: Path) -> re.Match[bytes] | format_1.Header:
    """Spares someone typing a passphrase for a file that none would open."""
    with path.open("rb") as stream:
        start = stream.read(200)
    if not start.startswith((_BEGINNING, format_1.MAGIC)):
        raise EdgesigError(f"{path}: not an edgesig backup or sealed site, or its beginning is damaged")
    header = _HEADER.match(start) or format_1.read_header(start)
    if header is None:
        raise Damaged(path)
    if isinstance(header, re.Match) and int(header[2]) > MAX_WORK_FACTOR:
        raise EdgesigError(f"{path}: its passphrase would need over 1 GiB of memory; open it with age")
    return header


@contextmanager
def encrypting(stream: BinaryIO, secret: Secret) -> Iterator[BinaryIO]:
    """What is written goes to `stream`, encrypted. If the block fails, the result does not decrypt."""
    stream.write(secret.header + (nonce := secrets.token_bytes(_NONCE_BYTES)))
    chunks = _ChunkWriter(stream, secret.cipher(nonce))
    with io.BufferedWriter(chunks) as plain:
        yield plain
    chunks.put(last=True)


@contextmanager
def decrypting(path: Path, secret: Secret) -> Iterator[BinaryIO]:
    """Gives no byte that is not authentic. The block ends well only if the whole file is."""
    with path.open("rb") as stream:
        if stream.read(len(secret.header)) == secret.header:
            cipher = secret.cipher(stream.read(_NONCE_BYTES))
            chunks = _ChunkReader(
                stream, path, CHUNK_BYTES, lambda n, last, chunk: cipher.decrypt(_nonce(n, last), chunk, None)
            )
        elif secret.format_1_key:
            stream.seek(format_1.HEADER_BYTES)
            chunks = _ChunkReader(stream, path, format_1.CHUNK_BYTES, format_1.opener(secret.format_1_key))
        else:
            raise Damaged(path)
        with io.BufferedReader(chunks) as plain:
            yield plain
            while plain.read(CHUNK_BYTES):
                pass


def _new_header(passphrase: str) -> tuple[bytes, bytes]:
    salt, file_key = secrets.token_bytes(16), secrets.token_bytes(16)
    wrapped = _wrapping(passphrase, salt, WORK_FACTOR).encrypt(bytes(12), file_key, None)
    start = b"%s%s %d\n%s\n---" % (_BEGINNING, _base64(salt), WORK_FACTOR, _base64(wrapped))
    return _with_mac(start, file_key), file_key


def _wrapping(passphrase: str, salt: bytes, work_factor: int) -> ChaCha20Poly1305:
    typed = unicodedata.normalize("NFC", passphrase).strip()  # keyboards compose accents differently
    scrypt = Scrypt(b"age-encryption.org/v1/scrypt" + salt, length=32, n=2**work_factor, r=8, p=1)
    return ChaCha20Poly1305(scrypt.derive(typed.encode()))


def _with_mac(start: bytes, file_key: bytes) -> bytes:
    mac = hmac.digest(HKDF(SHA256(), 32, None, b"header").derive(file_key), start, "sha256")
    return b"%s %s\n" % (start, _base64(mac))


def _base64(content: bytes) -> bytes:
    return base64.b64encode(content).rstrip(b"=")


def _nonce(number: int, last: bool) -> bytes:
    return number.to_bytes(11, "big") + bytes([last])


class _ChunkWriter(io.RawIOBase):
    """Every chunk is full but the last, which is empty only if it is the first too."""

    def __init__(self, stream: BinaryIO, cipher: ChaCha20Poly1305) -> None:
        self._stream, self._cipher = stream, cipher
        self._waiting = bytearray()
        self._number = 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._waiting += data
        while len(self._waiting) > CHUNK_BYTES:
            self.put(last=False)
        return len(data)

    def put(self, last: bool) -> None:
        chunk = bytes(self._waiting[:CHUNK_BYTES])
        self._stream.write(self._cipher.encrypt(_nonce(self._number, last), chunk, None))
        del self._waiting[:CHUNK_BYTES]
        self._number += 1


class _ChunkReader(io.RawIOBase):
    def __init__(self, stream: io.BufferedReader, path: Path, size: int, open_chunk: OpenChunk) -> None:
        self._stream, self._path, self._size, self._open_chunk = stream, path, size, open_chunk
        self._chunk = io.BytesIO()
        self._number = 0
        self._last = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (count := self._chunk.readinto(buffer)) and not self._last:
            sealed = self._stream.read(self._size + _TAG_BYTES)
            last = not self._stream.peek(1)
            try:
                self._chunk = io.BytesIO(self._open_chunk(self._number, last, sealed))
            except InvalidTag:
                raise Damaged(self._path) from None
            self._number, self._last = self._number + 1, last
        return count
