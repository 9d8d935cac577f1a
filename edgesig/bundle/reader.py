"""Opens a bundle: the index at once, and a person's record only when it is asked for."""

import os
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np
from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from edgesig.bundle import layout
from edgesig.bundle.errors import BundleError
from edgesig.bundle.keys import KioskKey
from edgesig.bundle.layout import FOOTER, HEADER, Record
from edgesig.errors import EdgesigError
from edgesig.matching.recipe import Recipe
from edgesig.matching.template import Template
from edgesig.names import user_name
from edgesig.private import private_file

__all__ = ["Bundle", "BundleError", "erase_user", "is_bundle"]

_DAMAGED = "the bundle is truncated, damaged or changed; export or copy it again"


class Bundle:
    """Holds the file open, so it goes on serving after `path` is replaced. Threads may share it."""

    def __init__(self, path: Path, key: KioskKey) -> None:
        self.path = path
        self._lock = threading.Lock()
        with self._reporting():
            self._file = path.open("rb", buffering=0)
            try:
                self._open_header(key)
                self._open_tail(key)
            except BaseException:
                self.close()
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._file.close()

    @property
    def user_count(self) -> int:
        return len(self._directory.slots())

    def users(self) -> Iterator[str]:
        return (record.name for record in self.records())

    def records(self) -> Iterator[Record]:
        return (self._record(slot) for slot in self._directory.slots())

    def authenticate(self) -> None:
        """Checks the bytes that opening did not: every record."""
        for slot in self._directory.slots():
            self._sealed_record(slot)

    def find(self, name_or_badge: str) -> Record | None:
        found = self._locate(name_or_badge)
        return found[1] if found else None

    def resolve(self, name_or_badge: str) -> str | None:
        record = self.find(name_or_badge)
        return record.name if record else None

    def template(self, user: str) -> Template:
        record = self.find(user)
        if record is None:
            raise BundleError(f"{self.path}: that user is not enrolled")  # no name: this reaches system logs
        return record.template()

    def copy_without(self, user: str, stream: BinaryIO) -> None:
        """The signature still holds, since it covers the records' digests and not the records."""
        found = self._locate(user)
        directory = self._directory.without(found[0]) if found else self._directory
        stream.write(self._header)
        for slot in directory.slots():
            stream.write(self._sealed_record(slot))
        stream.write(layout.tail(self._manifest, self._digests, directory, self._signature, self._cipher))

    def _open_header(self, key: KioskKey) -> None:
        self._header = self._file.read(HEADER.size)
        if not self._header.startswith(layout.MAGIC):
            raise BundleError(
                f"{self.path}: {'not an edgesig bundle' if self._header else 'the file is empty'}"
            )
        self._require(len(self._header) == HEADER.size)
        _, version, public, door_id, salt = HEADER.unpack(self._header)
        if version != layout.VERSION:
            raise BundleError(f"{self.path}: bundle format {version} needs a newer edgesig, or is damage")
        if public != key.public:
            raise BundleError(f"{self.path}: wrong key: the bundle was signed with another site's key")
        secret = key.secret_of(door_id)
        if secret is None:
            raise BundleError(f"{self.path}: wrong key: the bundle was exported for another door")
        self._cipher = layout.Cipher(secret, salt)

    def _open_tail(self, key: KioskKey) -> None:
        footer_start = os.fstat(self._file.fileno()).st_size - FOOTER.size
        *sizes, self._signature = FOOTER.unpack(self._read(footer_start, FOOTER.size))
        self._require(max(sizes) <= layout.MAX_PART_BYTES)
        start = footer_start - sum(sizes)
        self._manifest = self._read(start, sizes[0])
        self._digests = self._read(start + sizes[0], sizes[1])
        message = layout.signed_message(self._header, self._manifest, self._digests)
        Ed25519PublicKey.from_public_bytes(key.public).verify(self._signature, message)

        directory = self._cipher.unseal(self._read(footer_start - sizes[2], sizes[2]), b"directory")
        self._directory = layout.Directory.from_bytes(directory, len(self._digests) // layout.DIGEST_BYTES)
        self._offsets = np.cumsum(np.append(HEADER.size, self._directory.lengths), dtype=np.int64)
        self._require(self._offsets[-1] == start and (self._directory.lengths <= layout.MAX_PART_BYTES).all())
        self._require(np.isin(self._directory.lookup["slot"], self._directory.slots()).all())

        fields, encoder = layout.split(zlib.decompress(self._cipher.unseal(self._manifest, b"manifest")))
        self.sequence: int = fields["sequence"]
        self.door: str | None = fields["door"]
        try:
            self.recipe = Recipe.from_json(fields["recipe"], encoder or None)
        except EdgesigError as error:
            raise BundleError(f"{self.path}: this edgesig cannot use the bundle's recipe: {error}") from None

    def _locate(self, name_or_badge: str) -> tuple[int, Record] | None:
        try:
            alias = user_name(name_or_badge)
        except EdgesigError:
            return None
        for slot in self._directory.candidates(alias):
            record = self._record(slot)
            if alias in record.aliases:
                return slot, record
        return None

    def _record(self, slot: int) -> Record:
        return Record.from_bytes(self._cipher.unseal(self._sealed_record(slot), b"record"))

    def _sealed_record(self, slot: int) -> bytes:
        with self._reporting():
            sealed = self._read(int(self._offsets[slot]), int(self._directory.lengths[slot]))
        start = slot * layout.DIGEST_BYTES
        self._require(layout.digest(sealed) == self._digests[start : start + layout.DIGEST_BYTES])
        return sealed

    def _read(self, offset: int, size: int) -> bytes:
        self._require(offset >= HEADER.size)
        with self._lock:
            self._file.seek(offset)
            part = self._file.read(size)
        self._require(len(part) == size)
        return part

    def _require(self, intact: object) -> None:
        if not intact:
            raise BundleError(f"{self.path}: {_DAMAGED}")

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise BundleError(f"{self.path}: {error.strerror or error}") from None
        except (InvalidSignature, InvalidTag, ValueError):
            raise BundleError(f"{self.path}: {_DAMAGED}") from None


def erase_user(path: Path, key: KioskKey, user: str) -> bool:
    """Rewrites the bundle without the person's name, badges and template. False if they were not in it."""
    with Bundle(path, key) as bundle:
        if bundle.resolve(user) is None:
            return False
        with private_file(path) as stream:
            bundle.copy_without(user, stream)
            bundle.close()  # Windows replaces no open file
    return True


def is_bundle(path: Path) -> bool:
    """Whether the file claims to be one, under whatever key."""
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return stream.read(len(layout.MAGIC)) == layout.MAGIC
