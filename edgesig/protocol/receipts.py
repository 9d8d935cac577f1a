"""A receipt: a compact JWS by which a kiosk states that this person signed, with this ink, for this."""

import base64
import unicodedata
import warnings
from collections.abc import Mapping
from hashlib import sha256
from typing import Any

import msgspec
import numpy as np
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from edgesig.errors import EdgesigError
from edgesig.ink.samples import PRESSURE, Ink, T

# RFC 9864 prefers the name Ed25519, which most JOSE libraries do not know yet.
ALGORITHM = "EdDSA"
warnings.filterwarnings("ignore", f"{ALGORITHM} is deprecated")


class ReceiptError(EdgesigError):
    pass


class Claims(msgspec.Struct, frozen=True):
    user: str
    reference: str | None
    ink_sha256: str
    kiosk: str  # its fingerprint
    door: str | None
    time: str  # ISO 8601 in UTC, by the kiosk's clock
    attempt: str
    person: str | None = None  # the id of `user`; the first receipts had none
    text_sha256: str | None = None  # the `text_hash` of the words that were shown, if any


def ink_hash(ink: Ink) -> str:
    """Over each sample's t (from the first), x, y, down and pressure, in millionths, as 64-bit floats."""
    rows = ink.rows[:, : PRESSURE + 1].copy()
    rows[:, T] -= rows[:1, T]
    return sha256((np.rint(rows * 1e6) + 0.0).astype("<f8").tobytes()).hexdigest()  # adding drops a -0


def text_hash(text: str) -> str:
    """Over UTF-8 in the form NFC, with LF between lines and no white space at either end.

    So a text keeps its hash when an editor saves it.
    """
    lines = unicodedata.normalize("NFC", text).replace("\r\n", "\n").replace("\r", "\n")
    return sha256(lines.strip().encode(errors="surrogatepass")).hexdigest()


class ReceiptSigner:
    """Signs without the JOSE library that checks, whose import would cost the daemon 3 MB."""

    def __init__(self, key: Ed25519PrivateKey) -> None:
        self._key = key
        jwk = {"crv": "Ed25519", "kty": "OKP", "x": _base64url(key.public_key().public_bytes_raw())}
        thumbprint = _base64url(sha256(msgspec.json.encode(jwk, order="sorted")).digest())  # RFC 7638
        self.public_jwk = jwk | {"kid": thumbprint}

    def sign(self, claims: Claims) -> str:
        header = {"alg": ALGORITHM, "kid": self.public_jwk["kid"]}
        signed = ".".join(_base64url(msgspec.json.encode(part)) for part in (header, claims))
        return f"{signed}.{_base64url(self._key.sign(signed.encode()))}"


def read_receipt(receipt: str, public_key: Mapping[str, Any]) -> Claims:
    """The claims, if the kiosk with this JWK signed them."""
    from joserfc import jws
    from joserfc.errors import JoseError
    from joserfc.jwk import OKPKey

    try:
        key = OKPKey.import_key(dict(public_key))
    except (JoseError, ValueError, TypeError, KeyError):
        raise ReceiptError("the public key is not an Ed25519 JWK") from None
    try:
        payload = jws.deserialize_compact(receipt, key, algorithms=[ALGORITHM]).payload
        return msgspec.json.decode(payload, type=Claims)
    except (JoseError, ValueError, TypeError, KeyError):
        raise ReceiptError("not genuine: it was changed, is no receipt, or is another kiosk's") from None


def _base64url(content: bytes) -> str:
    return base64.urlsafe_b64encode(content).rstrip(b"=").decode()
