"""People's names and badges, in the one form that is stored and compared."""

import hashlib
import re
import unicodedata

from edgesig.errors import EdgesigError

MAX_NAME_LENGTH = 128
_NOT_TEXT = {"Cc", "Cs", "Zl", "Zp"}  # controls, undecodable bytes, line and paragraph breaks

CARDS_IN_A_FACILITY = 65_536  # as in the 26-bit and 34-bit formats
_INVISIBLE = re.compile("[\u200b-\u200f\u202a-\u202e\u2060\ufeff]")
_MAGNETIC_STRIPE = re.compile(r"[;%]([0-9A-Z=]+)\?")
FACILITY_AND_CARD = re.compile(r"([0-9]+) ?[,.:/-] ?([0-9]+)")
_HEXADECIMAL = re.compile(r"0X[0-9A-F]+|[0-9A-F]{2}([: -][0-9A-F]{2}){2,}|([0-9A-F]{2}){4,}")


def user_name(text: str) -> str:
    """Names that differ only in Unicode form, or in the spaces around them, are one name."""
    # Normalising is quadratic, and never shrinks text to under a quarter.
    name = unicodedata.normalize("NFC", text.strip()[: 4 * MAX_NAME_LENGTH + 1])
    if not name:
        raise EdgesigError("a name cannot be empty")
    if len(name) > MAX_NAME_LENGTH:
        raise EdgesigError(f"the name '{name[:20]}…' is longer than {MAX_NAME_LENGTH} characters")
    if not name.isprintable() and any(unicodedata.category(character) in _NOT_TEXT for character in name):
        raise EdgesigError(f"the name {name!r} holds a control character or bytes that are not text")
    return name


def badge_name(text: str) -> str:
    """A badge's one spelling, whatever read it and however it was typed.

    A number becomes plain decimal, also from hexadecimal or from a facility code and a card number.
    Any other text is taken in capitals.
    """
    if text.isascii() and text.isdigit() and len(text) <= MAX_NAME_LENGTH:  # most are, so this comes first
        return text.lstrip("0") or "0"
    typed = _INVISIBLE.sub("", unicodedata.normalize("NFKC", user_name(text))).upper()
    typed = typed.lstrip("'").strip() or text.strip()  # a spreadsheet's mark for text
    if track := _MAGNETIC_STRIPE.fullmatch(typed):
        typed = track[1].replace("=", "") or typed
    if typed.isascii() and typed.isdigit():
        return badge_name(typed)
    if _HEXADECIMAL.fullmatch(typed):
        return str(int(re.sub(r"^0X|[: -]", "", typed), 16))
    if (fields := FACILITY_AND_CARD.fullmatch(typed)) and int(fields[2]) < CARDS_IN_A_FACILITY:
        return str(int(fields[1]) * CARDS_IN_A_FACILITY + int(fields[2]))
    return typed


def loosely(text: str) -> str:
    """Without what people and spreadsheets vary: case, accents, punctuation and a number's form."""
    text = re.sub(r"(?<=\d)[.,]0+$", "", text.strip())
    letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))
    return badge_name(letters[:100]) if letters else text


def name_digest(name: str) -> str:
    """Stands for a name or badge where the text itself may not be kept. It can confirm a guess."""
    return hashlib.sha256(b"edgesig user\0" + name.encode()).hexdigest()[:16]


def claim_digest(claim: str) -> str:
    """`name_digest` of a name or badge in any of its spellings."""
    return name_digest(badge_name(claim))


def first_person_id(name: str) -> str:
    """The id of the first person who has this name.

    It follows from the name, so that copies of a site, and bundles from before there were ids, agree on it.
    """
    return name_digest(name)


def door_name(text: str) -> str:
    """Doors are typed in a spreadsheet and on a command line, so case does not count."""
    return user_name(text.lower())


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key that puts 2 before 10."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name
