"""What the log says of a name or badge that the policy does not have."""

from typing import NamedTuple

from edgesig.daemon.admission import RefusalReason
from edgesig.daemon.kiosk import Kiosk
from edgesig.errors import EdgesigError
from edgesig.names import badge_name, claim_digest, user_name
from edgesig.protocol.tombstones import Withdrawn

PIN_DIGITS = 8
BADGE_BYTES = (3, 4, 7, 8)
REVERSED = "the reader sends this badge's bytes in reverse; change its `reverse_bytes` in door.toml"
HIDDEN = "the number is not shown, since it could be a PIN; see it with `edgesig door swipe`"


class Stranger(NamedTuple):
    user: str | None = None
    reason: str | None = None
    person: str | None = None
    badge: str | None = None


def identify(kiosk: Kiosk, claim: str) -> Stranger:
    """Names the owner of a withdrawn badge, or a leaver. It never gives what could be somebody's PIN."""
    try:
        text, number = user_name(claim), badge_name(claim)
    except EdgesigError:
        return Stranger()
    tombstones, policy = kiosk.ledger.tombstones, kiosk.in_service.policy
    if badges := tombstones.naming(Withdrawn.BADGE, claim_digest(text)):
        owner = next((each.person for each in reversed(badges) if each.person), None)
        return _owned(kiosk, text, owner or tombstones.leaver_behind(text), RefusalReason.BADGE_WITHDRAWN)
    if leaver := tombstones.leaver_behind(text):
        return _owned(kiosk, text, leaver, RefusalReason.REVOKED)
    if tombstones.naming(Withdrawn.CLAIM, claim_digest(text)):
        return Stranger(text, RefusalReason.REVOKED)
    if not (number.isascii() and number.isdigit()):
        return Stranger(text)
    hint = REVERSED if any(map(kiosk.enrolled, _reversals(int(number)))) else None
    if (policy is None or policy.has_pins) and _could_be_pin(int(number)):
        return Stranger(None, hint or HIDDEN)
    return Stranger(text, hint)


def _owned(kiosk: Kiosk, claim: str, person: str | None, reason: RefusalReason) -> Stranger:
    name = (kiosk.name_of(person) if person else None) or claim
    return Stranger(name, reason, person, None if name == claim else claim)


def _reversals(number: int) -> list[str]:
    return [
        str(int.from_bytes(number.to_bytes(size), "little")) for size in BADGE_BYTES if number < 256**size
    ]


def _could_be_pin(number: int) -> bool:
    """A keypad may send a PIN as a card's number, in binary or with four bits for each digit."""
    return bool(number < 10**PIN_DIGITS or (number < 16**PIN_DIGITS and f"{number:x}".isdigit()))
