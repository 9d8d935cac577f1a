"""Encrypts and authenticates what a site or a door stores."""

import secrets

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from edgesig.bundle.keys import derive

_NONCE_BYTES = 12


class Cipher:
    """AES-GCM under a key made from `secret` and `salt`. A part opens only in the `role` it was given."""

    def __init__(self, secret: bytes, salt: bytes) -> None:
        self._aes = AESGCM(derive(secret, b"bundle " + salt))

    def seal(self, plain: bytes, role: bytes) -> bytes:
        nonce = secrets.token_bytes(_NONCE_BYTES)
        return nonce + self._aes.encrypt(nonce, plain, role)

    def unseal(self, sealed: bytes, role: bytes) -> bytes:
        return self._aes.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], role)

    def unseal_if_intact(self, sealed: bytes, role: bytes) -> bytes | None:
        """None if it was changed, or sealed under another key or in another role."""
        try:
            return self.unseal(sealed, role)
        except (InvalidTag, ValueError):
            return None
