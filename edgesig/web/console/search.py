"""Finds people by part of a name or a badge, however it is typed."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress

from edgesig.errors import EdgesigError
from edgesig.names import badge_name
from edgesig.site.model import Person

# Letters that Unicode does not take apart, and marks that it counts as letters.
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "ı": "i", "ʼ": "", "ʻ": ""}
)
_PUNCTUATION = re.compile(r"[^\w\s]")  # with accents, once they stand alone


def named_like(people: Iterable[Person], typed: str) -> list[Person]:
    """Those whose present or former names hold every word that was typed."""
    parts = _plain(typed.replace("-", " ")).split() or [typed]
    named = ((p, _plain(" ".join([p.name, p.latest_entry.name, *p.former_names]))) for p in people)
    return [person for person, names in named if all(part in names for part in parts)]


def matching(people: list[Person], typed: str) -> list[Person]:
    """By name or badge. A badge that was lost or replaced finds them too."""
    if not (typed := typed.strip()):
        return people
    swiped, named = "", {person.id for person in named_like(people, typed)}
    with suppress(EdgesigError):
        swiped = badge_name(typed)
    return [
        person
        for person in people
        if person.id in named
        or any(
            typed in badge or swiped == badge_name(badge) for badge in (*person.badges, *person.former_badges)
        )
    ]


def _plain(text: str) -> str:
    """So that `zoe` finds Zoë, and `obrien` finds O’Brien."""
    if not text.isascii():
        text = unicodedata.normalize("NFKD", text.replace("´", "").casefold()).translate(_PLAIN_LETTERS)
    return _PUNCTUATION.sub("", text.lower())
