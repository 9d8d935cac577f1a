"""From what a reader sends to a badge's one spelling: all its data bits, as one decimal number."""

import re
from dataclasses import dataclass

from edgesig.door.settings import CARD_BITS, Badges
from edgesig.names import badge_name

MAX_TYPED = 64
FACILITY_AND_CARD = re.compile(r"([0-9]+)[,.-]([0-9]+)")


@dataclass(frozen=True)
class Badge:
    name: str
    frame: str | None = None  # the bits that a panel expects, as ones and zeros

    @property
    def fields(self) -> tuple[int, int] | None:
        """Facility and card, in the formats that have them."""
        card_bits = CARD_BITS.get(len(self.frame or ""))
        return divmod(int(self.name), 1 << card_bits) if card_bits else None


@dataclass(frozen=True)
class Misread:
    """A swipe that gives no badge of this site. The reason goes to the journal, so it names no badge."""

    reason: str


def wiegand_frame(number: int, bits: int) -> str:
    """Even parity over the first half of the data, and odd over the last. A middle bit is in both."""
    data = f"{number:0{bits - 2}b}"
    half = (len(data) + 1) // 2
    return f"{data[:half].count('1') % 2}{data}{1 - data[-half:].count('1') % 2}"


def badge_from_frame(frame: str, rules: Badges) -> Badge | Misread:
    if len(frame) not in CARD_BITS:
        return Misread(f"{len(frame)} bits are no badge that edgesig knows; set the reader to 26, 34 or 37")
    number = int(frame[1:-1], 2)
    if frame != wiegand_frame(number, len(frame)):
        return Misread(f"the parity of {len(frame)} bits is wrong; are D0 and D1 swapped?")
    return _checked(Badge(str(number), frame), rules)


def badge_from_serial_number(frame: str, rules: Badges) -> Badge | Misread:
    """A card's own number, which has no parity: only for a bus that has a checksum."""
    return _checked(Badge(str(int(frame, 2)), frame), rules)


def badge_from_typing(text: str, in_hex: bool, rules: Badges) -> Badge | Misread:
    if len(text) > MAX_TYPED:
        return Misread(f"the reader typed over {MAX_TYPED} characters")
    if in_hex:
        if not re.fullmatch(r"[0-9A-F]+", text):
            return Misread("hex is set, but the reader typed something else")
        text = str(int(text, 16))
    elif fields := FACILITY_AND_CARD.fullmatch(text):
        facility, card, cards = int(fields[1]), int(fields[2]), 1 << CARD_BITS[rules.bits or 26]
        if card < cards:
            text = str(facility * cards + card)
    name = badge_name(text)
    if rules.bits is None:
        return Badge(name)
    if not name.isdigit() or int(name) >> (rules.bits - 2):
        return Misread(f"what the reader typed does not fit badges.bits, which is {rules.bits}")
    return _checked(Badge(name, wiegand_frame(int(name), rules.bits)), rules)


def _checked(badge: Badge, rules: Badges) -> Badge | Misread:
    if rules.bits not in (None, bits := len(badge.frame or "")):
        return Misread(f"the badge has {bits} bits, and badges.bits is {rules.bits}")
    if rules.facilities and badge.fields and badge.fields[0] not in rules.facilities:
        return Misread(f"facility {badge.fields[0]} is not in badges.facilities")
    return badge
