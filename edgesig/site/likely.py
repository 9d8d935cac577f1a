"""What a slip of typing probably meant."""

import difflib
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property, lru_cache

from edgesig import names

loosely = lru_cache(16384)(names.loosely)  # of everyone's name, at each reading of the folder


def words(text: str) -> list[str]:
    return [loosely(word) for word in re.findall(r"[^\W_]+", text)]


def closest(text: str, known: Collection[str]) -> str | None:
    return next(iter(difflib.get_close_matches(text, known, n=1)), None)


class Spellings:
    """Finds people by a name or badge that is not quite theirs."""

    def __init__(self, badges: Mapping[str, Iterable[str]]) -> None:
        self._badges = badges

    @cached_property
    def _people(self) -> dict[str, set[str]]:
        return _grouped(
            (loosely(claim), user) for user, own in self._badges.items() for claim in (user, *own)
        )

    @cached_property
    def _by_word(self) -> dict[str, set[str]]:
        return _grouped((word, user) for user in self._badges for word in words(user))

    @cached_property
    def _by_digits(self) -> dict[str, set[str]]:
        """p17 is no slip for p18."""
        return _grouped((_digits(name), name) for name in map(loosely, self._badges))

    def same(self, text: str) -> set[str]:
        return self._people.get(loosely(text), set())

    def likely(self, text: str) -> list[str]:
        """Also those who are named among other words, in part, or with a wrong letter."""
        typed, parts = loosely(text), words(text)
        runs = ("".join(parts[start:end]) for end in range(len(parts) + 1) for start in range(end))
        found = (
            self.same(text)
            or (set.intersection(*(self._by_word[part] for part in parts)) if parts else set())
            or {user for run in runs for user in self.same(run)}
            or {
                user for name in _slips(typed, self._by_digits[_digits(typed)]) for user in self._people[name]
            }
        )
        return sorted(found)


def did_you_mean(likely: Collection[str]) -> str:
    return f"; did you mean {' or '.join(map(repr, sorted(likely)[:5]))}?" if likely else ""


def nearest_hint(text: str, known: Collection[str]) -> str:
    near = closest(text, known)
    return did_you_mean([near] if near else [])


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    groups = defaultdict(set)
    for key, value in pairs:
        groups[key].add(value)
    return groups


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)


def _slips(typed: str, known: Collection[str]) -> list[str]:
    """The names that are nearly this text, have its letters in another order, or differ in one letter."""
    letters = sorted(typed)
    return difflib.get_close_matches(typed, known, len(known) or 1, cutoff=0.8) + [
        name
        for name in known
        if len(name) == len(typed)
        and (sorted(name) == letters or (len(name) > 2 and sum(map(str.__ne__, typed, name)) == 1))
    ]
