"""Hands a kiosk key to the one kiosk whose fingerprint was confirmed, whoever else is on the line."""

from hashlib import sha256

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from edgesig.bundle.cipher import Cipher
from edgesig.bundle.keys import KioskKey
from edgesig.errors import Code, EdgesigError
from edgesig.protocol.admin import Identity

PUBLIC_BYTES = 32
ROLE = b"kiosk key"


def fingerprint(identity: Identity) -> str:
    """Work it out from the keys: a fingerprint that the other end merely states proves nothing."""
    digits = sha256(f"{identity.receipt_key.get('x')}.{identity.adoption_key.hex()}".encode()).hexdigest()
    return "-".join(digits[start : start + 4] for start in range(0, 16, 4))


def sealed_for(identity: Identity, kiosk_key: str) -> bytes:
    """What `Adopt` takes: a throwaway X25519 key, and the text sealed as a bundle's parts are."""
    throwaway = X25519PrivateKey.generate()
    public = throwaway.public_key().public_bytes_raw()
    return public + _cipher(throwaway, identity.adoption_key).seal(kiosk_key.encode(), ROLE)


def unsealed(own_key: X25519PrivateKey, sealed: bytes) -> bytes:
    try:
        return _cipher(own_key, sealed[:PUBLIC_BYTES]).unseal(sealed[PUBLIC_BYTES:], ROLE)
    except (InvalidTag, ValueError):
        raise EdgesigError("the key was not sealed for this kiosk", Code.WRONG_KEY) from None


def proof(kiosk_key: str) -> str:
    """What only a kiosk that has read the key can answer."""
    return sha256(b"edgesig adopted " + kiosk_key.encode()).hexdigest()


def enrollers_proof(key: KioskKey) -> str:
    """What `Authenticate` takes. It goes only over a local socket, so it need not differ each time."""
    return sha256(b"edgesig enroller " + key.secret).hexdigest()


def _cipher(ours: X25519PrivateKey, theirs: bytes) -> Cipher:
    both = b"".join(sorted([ours.public_key().public_bytes_raw(), theirs]))
    return Cipher(ours.exchange(X25519PublicKey.from_public_bytes(theirs)), both)
