"""The log's hash chain. Each entry's hash covers the one before, so an edit or a removal shows.

What names a person enters only through a salted hash, so that erasing them leaves the chain whole.
"""

import json
import os
from hashlib import sha256

from msgspec.structs import replace

from edgesig.protocol.admin import Entry

NAMES = ("user", "badge", "partner", "reference", "receipt", "salt")
IDS = ("person", "partner_person")
PERSONAL = (*NAMES, *IDS)
RANDOM_DIGITS = 24  # of a salt
PUBLIC = ("previous", "number", "time", "peer", "action", "outcome", "reason", "attempt", "personal")


def chained(entry: Entry, number: int, previous: str) -> Entry:
    """`entry` as the one after the entry whose hash is `previous`."""
    entry = replace(entry, number=number, previous=previous, salt=os.urandom(RANDOM_DIGITS // 2).hex())
    entry = replace(entry, salt=_salt_with_ids(entry))
    entry = replace(entry, personal=_hash(entry, NAMES))
    return replace(entry, hash=_hash(entry, PUBLIC))


def anonymous(entry: Entry) -> Entry:
    return replace(entry, **dict.fromkeys(PERSONAL))


def erased(entry: Entry) -> Entry:
    return replace(anonymous(entry), erased=True)


def is_intact(entry: Entry) -> bool:
    """Whether it is as it was written. It follows another if its `previous` is that one's `hash`."""
    is_as_named = entry.personal == _hash(entry, NAMES) and entry.salt == _salt_with_ids(entry)
    personal = entry == erased(entry) or (is_as_named and not entry.erased)
    return personal and entry.hash == _hash(entry, PUBLIC)


def _salt_with_ids(entry: Entry) -> str:
    """The ids enter the chain through the salt, so that entries from before there were ids verify alike."""
    random = (entry.salt or "")[:RANDOM_DIGITS]
    if entry.person is None and entry.partner_person is None:
        return random
    return random + _hash(replace(entry, salt=random), ("salt", *IDS))


def _hash(entry: Entry, fields: tuple[str, ...]) -> str:
    return sha256(json.dumps([getattr(entry, name) for name in fields]).encode()).hexdigest()[:32]
