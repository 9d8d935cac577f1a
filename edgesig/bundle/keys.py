"""KEY, which signs and opens all of a site's bundles, and the kiosk keys that derive from it."""

import hashlib
import json
import re
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from edgesig.bundle.errors import BundleError
from edgesig.names import door_name

KEY_VERSION = 1
DOOR_ID_BYTES = 16
_MAX_KEY_FILE_BYTES = 4096
_KEY_LINE = re.compile(r"^\s*edgesig-(site|kiosk)-key-([0-9]{1,4}):(\S*)", re.MULTILINE)
_KEY_BYTES = {"site": 32, "kiosk": 32 + DOOR_ID_BYTES + 32}


@dataclass(frozen=True)
class KioskKey:
    """Verifies and decrypts one door's bundles. It cannot sign."""

    public: bytes  # Ed25519; the same for all of a site's doors
    door_id: bytes
    secret: bytes = field(repr=False)

    @property
    def fingerprint(self) -> str:
        """Names the site: the same for KEY and every kiosk key made from it. Not a secret."""
        return hashlib.sha256(self.public).hexdigest()[:16]

    def secret_of(self, door_id: bytes) -> bytes | None:
        """None for a door that this key does not open."""
        return self.secret if door_id == self.door_id else None

    def to_text(self) -> str:
        note = "An edgesig kiosk key: it opens one door's bundles. Keep it private."
        return _key_text(note, "kiosk", self.public + self.door_id + self.secret)


@dataclass(frozen=True)
class SiteKey(KioskKey):
    """All of it derives from `master`, so that KEY alone rebuilds every door's key."""

    master: bytes = field(repr=False)

    @classmethod
    def generate(cls) -> Self:
        return cls.from_master(secrets.token_bytes(_KEY_BYTES["site"]))

    @classmethod
    def from_master(cls, master: bytes) -> Self:
        door_id = _door_id(master, None)
        public = _signer(master).public_key().public_bytes_raw()
        return cls(public, door_id, _door_secret(master, door_id), master)

    def secret_of(self, door_id: bytes) -> bytes:
        return _door_secret(self.master, door_id)

    def kiosk_key(self, door: str | None = None) -> KioskKey:
        door_id = _door_id(self.master, door)
        return KioskKey(self.public, door_id, self.secret_of(door_id))

    def sign(self, message: bytes) -> bytes:
        return _signer(self.master).sign(message)

    def to_text(self) -> str:
        note = (
            "An edgesig site key: it signs bundles for every door. Back it up, and never put it on a kiosk."
        )
        return _key_text(note, "site", self.master)


def load_kiosk_key(path: Path) -> KioskKey:
    """Takes a kiosk key or KEY, which gives a `SiteKey`."""
    return parse_key(_start_of(path), path)


def parse_key(content: bytes, path: Path | str) -> KioskKey:
    """`path` names it in messages."""
    match = _key_line(content)
    if not match:
        raise BundleError(f"{path}: not an edgesig key")
    kind, version, digits = match.groups()
    if int(version) != KEY_VERSION:
        raise BundleError(f"{path}: key format {version} needs a newer edgesig")
    digits = digits.lower()
    if not re.fullmatch(f"[0-9a-f]{{{2 * _KEY_BYTES[kind] + 8}}}", digits):
        raise BundleError(f"{path}: the key is truncated or damaged; copy it again")
    material = bytes.fromhex(digits[:-8])
    if digits[-8:] != _checksum(material):
        raise BundleError(f"{path}: the key is damaged; copy it again")
    if kind == "site":
        return SiteKey.from_master(material)
    return KioskKey(material[:32], material[32:-32], material[-32:])


def load_site_key(path: Path) -> SiteKey:
    key = load_kiosk_key(path)
    if not isinstance(key, SiteKey):
        raise BundleError(f"{path}: a kiosk key cannot sign; give the site's key, which has no .kiosk ending")
    return key


def is_key_file(path: Path) -> bool:
    return path.is_file() and _key_line(_start_of(path)) is not None


def derive(secret: bytes, purpose: bytes) -> bytes:
    return HKDF(SHA256(), length=32, salt=None, info=b"edgesig " + purpose).derive(secret)


def _signer(master: bytes) -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(derive(master, b"signing"))


def _door_id(master: bytes, door: str | None) -> bytes:
    return derive(master, b"door id " + (b"" if door is None else door_name(door).encode()))[:DOOR_ID_BYTES]


def _door_secret(master: bytes, door_id: bytes) -> bytes:
    return derive(master, b"door secret " + door_id)


def _checksum(material: bytes) -> str:
    return hashlib.sha256(material).hexdigest()[:8]


def _key_text(note: str, kind: str, material: bytes) -> str:
    return f"# {note}\nedgesig-{kind}-key-{KEY_VERSION}:{material.hex()}{_checksum(material)}\n"


def _start_of(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            return stream.read(_MAX_KEY_FILE_BYTES)
    except OSError as error:
        raise BundleError(f"{path}: cannot read the key: {error.strerror}") from None


def _key_line(content: bytes) -> re.Match[str] | None:
    return _KEY_LINE.search(content.decode(json.detect_encoding(content), errors="replace"))
