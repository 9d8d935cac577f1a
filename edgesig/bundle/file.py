"""What the formats share: the header, and reading the bytes after it."""

import os
import threading
from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from edgesig.bundle import layout
from edgesig.bundle.cipher import Cipher
from edgesig.bundle.errors import BundleError
from edgesig.bundle.keys import KioskKey
from edgesig.errors import Code


class BundleFile:
    """An open file whose header fits `key`. Threads may share it. Its errors do not name the file."""

    def __init__(self, path: Path, key: KioskKey) -> None:
        self._lock = threading.Lock()
        self._file = path.open("rb", buffering=0)
        try:
            self._open_header(key)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._file.close()

    def read(self, offset: int, size: int) -> bytes:
        require(offset >= layout.HEADER.size and size <= layout.MAX_PART_BYTES and offset + size <= self.size)
        with self._lock:
            self._file.seek(offset)
            content = self._file.read(size)
        require(len(content) == size)
        return content

    def unseal(self, sealed: bytes, role: bytes) -> bytes:
        if (plain := self.cipher.unseal_if_intact(sealed, role)) is None:
            raise _damaged()
        return plain

    def check_signature(self, signature: bytes, *signed: bytes) -> None:
        """The signature covers the header, and the digest of each of `signed`."""
        try:
            self._public.verify(signature, self.header + b"".join(map(layout.digest, signed)))
        except InvalidSignature:
            raise _damaged() from None

    def _open_header(self, key: KioskKey) -> None:
        self.size = os.fstat(self._file.fileno()).st_size
        self.header = self._file.read(layout.HEADER.size)
        if not self.header.startswith(layout.MAGIC):
            raise BundleError("not an edgesig bundle" if self.header else "the file is empty")
        require(len(self.header) == layout.HEADER.size)
        _, self.version, public, door_id, salt = layout.HEADER.unpack(self.header)
        require(self.version > 0)
        if self.version > layout.VERSION:
            raise BundleError(
                f"bundle format {self.version} needs a newer edgesig; this one reads up to {layout.VERSION}",
                Code.BUNDLE_TOO_NEW,
            )
        if public != key.public:
            raise BundleError("wrong key: the bundle was signed with another site's key", Code.WRONG_KEY)
        secret = key.secret_of(door_id)
        if secret is None:
            raise BundleError("wrong key: the bundle was exported for another door", Code.WRONG_KEY)
        self.cipher = Cipher(secret, salt)
        self._public = Ed25519PublicKey.from_public_bytes(public)


def require(intact: object) -> None:
    if not intact:
        raise _damaged()


def _damaged() -> BundleError:
    return BundleError(
        "the bundle is truncated, damaged or changed; export or copy it again", Code.BUNDLE_DAMAGED
    )
