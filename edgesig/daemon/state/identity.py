"""The kiosk's own secret, made at its first start. No change of the site's key touches it."""

import hashlib
import os
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from joserfc.errors import JoseError
from joserfc.jwk import OKPKey

from edgesig.bundle.keys import KioskKey, derive
from edgesig.bundle.layout import Cipher
from edgesig.daemon.state.errors import DamagedState, StateError
from edgesig.errors import Code, EdgesigError
from edgesig.private import write_private
from edgesig.protocol import adoption
from edgesig.protocol.admin import Identity

FILE_NAME = "identity.key"
SECRET_BYTES = 32


class OwnKeys:
    def __init__(self, secret: bytes) -> None:
        signing = Ed25519PrivateKey.from_private_bytes(derive(secret, b"receipts"))
        self.receipt_key = OKPKey(signing, signing)
        self.receipt_key.ensure_kid()
        exchange = X25519PrivateKey.from_private_bytes(derive(secret, b"adoption"))
        self._adoption_key = OKPKey(exchange, exchange)
        self.ink_cipher = Cipher(secret, b"learnt ink")
        self.fingerprint = adoption.fingerprint(self.identity(None))

    def identity(self, key: KioskKey | None) -> Identity:
        receipt_key, adoption_key = (
            {name: str(value) for name, value in own.as_dict(private=False).items()}
            for own in (self.receipt_key, self._adoption_key)
        )
        return Identity(
            receipt_key, adoption_key, key.fingerprint if key else None, key.door_id.hex() if key else None
        )

    def unseal_kiosk_key(self, sealed: str) -> bytes:
        from joserfc import jwe  # needed once in a kiosk's life

        try:
            algorithms = list(adoption.ENCRYPTION.values())
            return jwe.decrypt_compact(sealed, self._adoption_key, algorithms).plaintext or b""
        except (JoseError, ValueError, TypeError, KeyError):
            raise EdgesigError("the key was not sealed for this kiosk", Code.WRONG_KEY) from None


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
