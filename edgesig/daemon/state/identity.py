"""The kiosk's own secret, made at its first start. No change of the site's key touches it."""

import hashlib
import os
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from edgesig.bundle.cipher import Cipher
from edgesig.bundle.keys import KioskKey, derive
from edgesig.daemon.state.errors import DamagedState, StateError
from edgesig.private import write_private
from edgesig.protocol import adoption
from edgesig.protocol.admin import Identity
from edgesig.protocol.receipts import ReceiptSigner

FILE_NAME = "identity.key"
SECRET_BYTES = 32


class OwnKeys:
    def __init__(self, secret: bytes) -> None:
        self.receipts = ReceiptSigner(Ed25519PrivateKey.from_private_bytes(derive(secret, b"receipts")))
        self.adoption_key = X25519PrivateKey.from_private_bytes(derive(secret, b"adoption"))
        self.ink_cipher = Cipher(secret, b"learnt ink")
        self.fingerprint = adoption.fingerprint(self.identity(None))

    def identity(self, key: KioskKey | None) -> Identity:
        return Identity(
            self.receipts.public_jwk,
            self.adoption_key.public_key().public_bytes_raw(),
            key.fingerprint if key else None,
            key.door_id.hex() if key else None,
        )


def load_own_keys(path: Path) -> OwnKeys:
    """The file is the secret and its SHA-256."""
    try:
        if not path.exists():
            secret = os.urandom(SECRET_BYTES)
            write_private(path, secret + hashlib.sha256(secret).digest())
        content = path.read_bytes()
    except OSError as error:
        raise StateError(f"{path}: the state cannot be stored: {error.strerror}") from None
    if hashlib.sha256(content[:SECRET_BYTES]).digest() != content[SECRET_BYTES:]:
        raise DamagedState(path, "the kiosk's own key fails its checksum")
    return OwnKeys(content[:SECRET_BYTES])
