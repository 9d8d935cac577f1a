"""From what a reader sends to a badge's name: all its data bits, as one decimal number."""

import re
from dataclasses import dataclass, field, replace

from edgesig.door.formats import CORPORATE_LENGTHS, FORMATS, Format, format_of
from edgesig.door.settings import MAX_BITS, BadgeRules
from edgesig.errors import EdgesigError
from edgesig.names import FACILITY_AND_CARD, badge_name

MAX_TYPED = 64
PIN_DIGITS = 8  # as the site draws them
SERIAL_NUMBER_BYTES = (4, 7, 8)


@dataclass(frozen=True)
class Badge:
    name: str
    frame: str | None = None  # the bits that a panel expects
    fields: tuple[int, int] | None = field(default=None, compare=False)  # facility and card
    reversed_name: str | None = field(default=None, compare=False)  # with its bytes in the other order


@dataclass(frozen=True)
class Misread:
    """A swipe that gives no badge of this site. The reason goes to the journal, so it names no badge."""

    reason: str
    badge: Badge | None = None


@dataclass(frozen=True)
class PinOrBadge:
    """A number from a keypad that sends a whole PIN as it would a card."""

    pin: str = field(repr=False)
    otherwise: Badge | Misread = field(repr=False)


Swipe = Badge | Misread | PinOrBadge


def badge_from_frame(frame: str, rules: BadgeRules, is_intact: bool = False) -> Swipe:
    """`is_intact` says that the frame came with a checksum, so an odd length is no fault of the wire."""
    bits = len(frame)
    if not 0 < bits <= MAX_BITS:
        return Misread(f"{bits} bits are no badge")
    if not (is_intact or bits in FORMATS or bits == rules.bits):
        return Misread(f"{bits} bits are noise, or a rare format; if every swipe has them, set badges.bits")
    layout = format_of(bits)
    number = layout.number_in(frame)
    if number is None and is_intact and bits in CORPORATE_LENGTHS:
        layout, number = Format(bits), int(frame, 2)
    if number is None:
        return Misread(f"the parity of {bits} bits is wrong; are D0 and D1 swapped?")
    badge = replace(_badge(number, layout, rules), frame=frame)
    return _or_pin(number, _checked(badge, rules), rules)


def badge_from_typing(text: str, in_hex: bool, rules: BadgeRules) -> Swipe:
    if len(text) > MAX_TYPED:
        return Misread(f"the reader typed over {MAX_TYPED} characters")
    try:
        name = _typed_name(text, in_hex, rules)
    except EdgesigError as error:
        return Misread(str(error))
    unfit = Misread(f"what the reader typed does not fit badges.bits, which is {rules.bits}")
    if not name.isdigit():
        return unfit if rules.bits else Badge(name)
    number = int(name)
    if rules.bits is None:
        size = next((size for size in SERIAL_NUMBER_BYTES if number < 256**size), None)
        return _or_pin(number, _badge(number, Format(8 * size), rules) if size else Badge(name), rules)
    layout = format_of(rules.bits)
    if number >> layout.data_bits:
        return _or_pin(number, unfit, rules)
    badge = _badge(number, layout, rules)
    return _or_pin(number, _checked(replace(badge, frame=layout.frame_of(int(badge.name))), rules), rules)


def _typed_name(text: str, in_hex: bool, rules: BadgeRules) -> str:
    """The usual spelling, unless the settings say more about the text than it does itself."""
    if in_hex:
        if not re.fullmatch(r"(0X)?[0-9A-F]+", digits := re.sub("[ .:-]", "", text)):
            raise EdgesigError("hex is set, but the reader typed something else")
        return str(int(digits, 16))
    card_bits = rules.bits and format_of(rules.bits).card_bits
    if card_bits and (fields := FACILITY_AND_CARD.fullmatch(text)) and not int(fields[2]) >> card_bits:
        return str(int(fields[1]) << card_bits | int(fields[2]))
    return badge_name(text)


def _badge(number: int, layout: Format, rules: BadgeRules) -> Badge:
    size, spare_bits = divmod(layout.data_bits, 8)
    other = None if spare_bits else int.from_bytes(number.to_bytes(size), "little")
    if rules.reverse_bytes and other is not None:
        number, other = other, number
    fields = divmod(number, 1 << layout.card_bits) if layout.card_bits else None
    return Badge(str(number), None, fields, None if other is None else str(other))


def _checked(badge: Badge, rules: BadgeRules) -> Badge | Misread:
    if rules.bits not in (None, bits := len(badge.frame or "")):
        return Misread(f"the badge has {bits} bits, and badges.bits is {rules.bits}", badge)
    if rules.facilities and not (badge.fields and badge.fields[0] in rules.facilities):
        return Misread("the badge's facility is not in badges.facilities", badge)
    return badge


def _or_pin(number: int, reading: Badge | Misread, rules: BadgeRules) -> Swipe:
    if rules.pin_as_card and number < 10**PIN_DIGITS:
        return PinOrBadge(f"{number:0{PIN_DIGITS}}", reading)
    return reading
