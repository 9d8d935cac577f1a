"""A receipt: a compact JWS by which a kiosk states that this person signed, with this ink, for this."""

import warnings
from collections.abc import Mapping
from hashlib import sha256
from typing import Any

import msgspec
import numpy as np
from joserfc import jws
from joserfc.errors import JoseError, SecurityWarning
from joserfc.jwk import OKPKey

from edgesig.errors import EdgesigError
from edgesig.ink.samples import PRESSURE, Ink, T

# RFC 9864 prefers the name Ed25519, which most JOSE libraries do not know yet.
ALGORITHM = "EdDSA"
warnings.filterwarnings("ignore", ALGORITHM, SecurityWarning)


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


def ink_hash(ink: Ink) -> str:
    """Over each sample's t (from the first), x, y, down and pressure, in millionths, as 64-bit floats."""
    rows = ink.rows[:, : PRESSURE + 1].copy()
    rows[:, T] -= rows[:1, T]
    return sha256((np.rint(rows * 1e6) + 0.0).astype("<f8").tobytes()).hexdigest()  # adding drops a -0


def sign_receipt(claims: Claims, key: OKPKey) -> str:
    header = {"alg": ALGORITHM, "kid": key.kid}
    return jws.serialize_compact(header, msgspec.json.encode(claims), key, algorithms=[ALGORITHM])


def read_receipt(receipt: str, public_key: Mapping[str, Any]) -> Claims:
    """The claims, if the kiosk with this JWK signed them."""
    try:
        key = OKPKey.import_key(dict(public_key))
    except (JoseError, ValueError, TypeError, KeyError):
        raise ReceiptError("the public key is not an Ed25519 JWK") from None
    try:
        payload = jws.deserialize_compact(receipt, key, algorithms=[ALGORITHM]).payload
        return msgspec.json.decode(payload, type=Claims)
    except (JoseError, ValueError, TypeError, KeyError):
        raise ReceiptError("not genuine: it was changed, is no receipt, or is another kiosk's") from None
