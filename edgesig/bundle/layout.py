"""The parts of a bundle file, as docs/bundle.md describes them. Released bundles must always open."""

import hashlib
import json
import secrets
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from edgesig.bundle.keys import DOOR_ID_BYTES, derive
from edgesig.ink.samples import Array

MAGIC = b"EDGESIG\0"
VERSION = 2
SALT_BYTES = 16
DIGEST_BYTES = 32
HEADER = struct.Struct(f"<8sH32s{DOOR_ID_BYTES}s{SALT_BYTES}s")  # magic, version, public key, door, salt
FOOTER = struct.Struct("<III64s")  # bytes of the manifest, the digests and the directory; signature

MAX_USERS = 100_000
MAX_PART_BYTES = 32 * 2**20  # a record, the manifest or the directory

_NONCE_BYTES = 12
_LENGTH = struct.Struct("<I")
_LOOKUP = np.dtype([("tag", "<u8"), ("slot", "<u4")])


class Cipher:
    """AES-GCM under a key of this one bundle. A part opens only for the `role` it was sealed for."""

    def __init__(self, door_secret: bytes, salt: bytes) -> None:
        self._aes = AESGCM(derive(door_secret, b"bundle " + salt))

    def seal(self, plain: bytes, role: bytes) -> bytes:
        nonce = secrets.token_bytes(_NONCE_BYTES)
        return nonce + self._aes.encrypt(nonce, plain, role)

    def unseal(self, sealed: bytes, role: bytes) -> bytes:
        return self._aes.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], role)


@dataclass(frozen=True)
class Directory:
    """Where each record lies, and which to try for a name or a badge.

    A kiosk rewrites it to erase someone, so it is sealed but not signed. It can therefore only hide
    people: what it points to counts only if the signed record bears the name or badge asked for.
    """

    lengths: Array  # bytes of each slot's record; 0 once erased
    lookup: Array

    @classmethod
    def of(cls, lengths: Sequence[int], aliases: Sequence[tuple[str, int]]) -> Self:
        lookup = np.array([(_tag(alias), slot) for alias, slot in aliases], _LOOKUP)
        return cls(np.array(lengths, "<u4"), lookup)

    @classmethod
    def from_bytes(cls, plain: bytes, slots: int) -> Self:
        lengths = np.frombuffer(plain, "<u4", slots)
        return cls(lengths, np.frombuffer(plain, _LOOKUP, offset=lengths.nbytes))

    def to_bytes(self) -> bytes:
        return self.lengths.tobytes() + self.lookup.tobytes()

    def slots(self) -> Array:
        return np.flatnonzero(self.lengths)

    def candidates(self, alias: str) -> list[int]:
        return [int(slot) for slot in self.lookup["slot"][self.lookup["tag"] == _tag(alias)]]

    def without(self, slots: list[int]) -> Self:
        lengths = self.lengths.copy()
        lengths[slots] = 0
        return type(self)(lengths, self.lookup[lengths[self.lookup["slot"]] > 0])


def digest(part: bytes) -> bytes:
    return hashlib.sha256(part).digest()


def signed_message(header: bytes, manifest: bytes, digests: bytes) -> bytes:
    return header + digest(manifest) + digest(digests)


def tail(manifest: bytes, digests: bytes, directory: Directory, signature: bytes, cipher: Cipher) -> bytes:
    """All that follows the records."""
    sealed = cipher.seal(directory.to_bytes(), b"directory")
    return manifest + digests + sealed + FOOTER.pack(len(manifest), len(digests), len(sealed), signature)


def join(fields: dict[str, Any], blob: bytes) -> bytes:
    text = json.dumps(fields, separators=(",", ":")).encode()
    return _LENGTH.pack(len(text)) + text + blob


def split(plain: bytes) -> tuple[dict[str, Any], bytes]:
    end = _LENGTH.size + _LENGTH.unpack_from(plain)[0]
    return json.loads(plain[_LENGTH.size : end]), plain[end:]


def _tag(alias: str) -> np.uint64:
    return np.uint64(int.from_bytes(digest(alias.encode())[:8], "little"))
