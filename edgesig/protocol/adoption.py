"""Hands a kiosk key to the one kiosk whose fingerprint was confirmed, whoever else is on the line."""

from hashlib import sha256

from edgesig.protocol.admin import Identity

ENCRYPTION = {"alg": "ECDH-ES", "enc": "A256GCM"}


def fingerprint(identity: Identity) -> str:
    """Work it out from the keys: a fingerprint that the other end merely states proves nothing."""
    digits = sha256(f"{identity.receipt_key.get('x')}.{identity.adoption_key.get('x')}".encode()).hexdigest()
    return "-".join(digits[start : start + 4] for start in range(0, 16, 4))


def sealed_for(identity: Identity, kiosk_key: str) -> str:
    """What `Adopt` takes."""
    from joserfc import jwe, jwk  # the daemon shows its fingerprint, but never seals

    return jwe.encrypt_compact(
        dict(ENCRYPTION), kiosk_key, jwk.OKPKey.import_key(dict(identity.adoption_key))
    )


def proof(kiosk_key: str) -> str:
    """What only a kiosk that has read the key can answer."""
    return sha256(b"edgesig adopted " + kiosk_key.encode()).hexdigest()
