"""Opens a bundle: the index at once, and a person's record only when it is asked for."""

import os
import threading
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Self

import msgspec
import numpy as np
from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from edgesig.bundle import layout, migrations
from edgesig.bundle.contents import Manifest, Person
from edgesig.bundle.errors import BundleError
from edgesig.bundle.keys import KioskKey
from edgesig.bundle.layout import FOOTER, HEADER
from edgesig.errors import Code, EdgesigError
from edgesig.matching.recipe import Recipe
from edgesig.matching.template import Template
from edgesig.names import badge_name, user_name
from edgesig.private import private_file

__all__ = ["Bundle", "BundleError", "erase_users", "is_bundle"]

MAX_BADGE_DIGITS = 32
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
        return (person.name for person in self.people())

    def people(self) -> Iterator[Person]:
        return (self._person(slot) for slot in self._directory.slots())

    def authenticate(self) -> None:
        """Checks the bytes that opening did not: every record."""
        for slot in self._directory.slots():
            self._sealed_record(slot)

    def find(self, name_or_badge: str) -> Person | None:
        found = self._locate(name_or_badge)
        return found[1] if found else None

    def resolve(self, name_or_badge: str) -> str | None:
        person = self.find(name_or_badge)
        return person.name if person else None

    def spelling_of(self, swiped: str) -> str:
        """A reader's badge as this bundle spells it, if one person's differs only in zeros or case."""
        if self.find(swiped):
            return swiped
        bare = badge_name(swiped)
        padded = map(bare.zfill, range(len(bare), MAX_BADGE_DIGITS + 1))
        spellings = padded if bare.isdigit() else (bare, bare.lower())
        holders = {each: person for each in spellings if (person := self.find(each))}
        found = {
            person.name: each for each, person in holders.items() if each in person.badges or each.isdigit()
        }
        return found.popitem()[1] if len(found) == 1 else swiped

    def template(self, user: str) -> Template:
        person = self.find(user)
        if person is None:
            raise BundleError(f"{self.path}: that user is not enrolled")  # no name: this reaches system logs
        if not person.signs:
            raise BundleError(f"{self.path}: that user has a PIN and no signatures")
        return person.template()

    def copy_without(self, users: Collection[str], stream: BinaryIO) -> None:
        """The signature still holds, since it covers the records' digests and not the records."""
        directory = self._directory.without([found[0] for found in map(self._locate, users) if found])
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
        _, self.version, public, door_id, salt = HEADER.unpack(self._header)
        self._require(self.version > 0)
        if self.version > layout.VERSION:
            raise BundleError(
                f"{self.path}: bundle format {self.version} needs a newer edgesig; this one reads up to"
                f" {layout.VERSION}",
                Code.BUNDLE_TOO_NEW,
            )
        if public != key.public:
            raise BundleError(
                f"{self.path}: wrong key: the bundle was signed with another site's key", Code.WRONG_KEY
            )
        secret = key.secret_of(door_id)
        if secret is None:
            raise BundleError(
                f"{self.path}: wrong key: the bundle was exported for another door", Code.WRONG_KEY
            )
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

        fields, network = layout.split(zlib.decompress(self._cipher.unseal(self._manifest, b"manifest")))
        manifest = msgspec.convert(migrations.manifest(fields, self.version), Manifest)
        self.sequence, self.door, self.made = manifest.sequence, manifest.door, manifest.made
        self.settings = manifest.settings
        try:
            self.recipe = Recipe.from_json(manifest.recipe, network or None)
        except EdgesigError as error:  # it is signed, so whatever this release does not know is a later one's
            raise BundleError(
                f"{self.path}: this edgesig cannot use the bundle's recipe: {error}", Code.BUNDLE_TOO_NEW
            ) from None

    def _locate(self, name_or_badge: str) -> tuple[int, Person] | None:
        try:
            alias = user_name(name_or_badge)
        except EdgesigError:
            return None
        for slot in self._directory.candidates(alias):
            person = self._person(slot)
            if alias in person.aliases:
                return slot, person
        return None

    def _person(self, slot: int) -> Person:
        fields, template = layout.split(self._cipher.unseal(self._sealed_record(slot), b"record"))
        return Person.from_parts(migrations.person(fields, template, self.version), template)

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
            raise BundleError(f"{self.path}: {_DAMAGED}", Code.BUNDLE_DAMAGED)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise BundleError(f"{self.path}: {error.strerror or error}") from None
        except (InvalidSignature, InvalidTag, ValueError):
            raise BundleError(f"{self.path}: {_DAMAGED}", Code.BUNDLE_DAMAGED) from None


def erase_users(path: Path, key: KioskKey, users: Collection[str]) -> bool:
    """Rewrites the bundle without their names, badges and templates. False if none was in it."""
    with Bundle(path, key) as bundle:
        if not any(map(bundle.find, users)):
            return False
        with private_file(path) as stream:
            bundle.copy_without(users, stream)
            bundle.close()  # Windows replaces no open file
    return True


def is_bundle(path: Path) -> bool:
    """Whether the file claims to be one, under whatever key."""
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return stream.read(len(layout.MAGIC)) == layout.MAGIC
