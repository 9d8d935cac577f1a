"""A PIN as it is stored: salted, and slow to guess."""

import hmac
import os
from dataclasses import dataclass, field, replace

ROUNDS = 210_000  # a hash that is hard on memory too would not fit in the daemon's


@dataclass(frozen=True)
class Pin:
    salt: bytes
    rounds: int
    hash: bytes = field(repr=False)
    until: float | None = None  # seconds since 1970

    @property
    def id(self) -> str:
        return self.salt[:8].hex()

    def within(self, limit: "Pin | None") -> "Pin | None":
        """This PIN for no longer than `limit` lasts, or None if `limit` is not the same PIN."""
        if limit is None or limit.id != self.id:
            return None
        ends = [until for until in (self.until, limit.until) if until is not None]
        return replace(self, until=min(ends, default=None))

    def matches(self, typed: str) -> bool:
        is_right = hmac.compare_digest(_hash(typed, self.salt, self.rounds), self.hash)
        return is_right and "\0" not in typed  # HMAC pads its key with these


NO_PIN = Pin(bytes(16), ROUNDS, bytes(32))  # refuses everything, and takes as long over it


def hash_pin(pin: str, until: float | None = None) -> Pin:
    salt = os.urandom(16)
    return Pin(salt, ROUNDS, _hash(pin, salt, ROUNDS), until)


def _hash(pin: str, salt: bytes, rounds: int) -> bytes:
    # A door controller imports this module with the client, and has no use for the library.
    from cryptography.hazmat.primitives.hashes import SHA512
    from cryptography.hazmat.primitives.kdf.pbkdf2 import PBKDF2HMAC

    return PBKDF2HMAC(SHA512(), 32, salt, rounds).derive(pin.encode(errors="replace"))
