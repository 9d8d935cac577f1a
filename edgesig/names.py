"""People's names and badges, in the one form that is stored and compared."""

import re
import unicodedata

from edgesig.errors import EdgesigError

MAX_NAME_LENGTH = 128
_NOT_TEXT = {"Cc", "Cs", "Zl", "Zp"}  # controls, undecodable bytes, line and paragraph breaks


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
    """A badge's one spelling, whatever read it and whatever a spreadsheet did to its zeros."""
    name = user_name(text)
    return (name.lstrip("0") or "0") if name.isascii() and name.isdigit() else name.upper()


def door_name(text: str) -> str:
    """Doors are typed in a spreadsheet and on a command line, so case does not count."""
    return user_name(text.lower())


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key that puts 2 before 10."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name
