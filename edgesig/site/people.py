"""Finds people by what someone types: a name, a badge or an id."""

import re
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from itertools import count

from edgesig.errors import Code, EdgesigError
from edgesig.names import badge_name, first_person_id, name_digest, user_name
from edgesig.protocol.tombstones import Tombstone, Withdrawn
from edgesig.site.database import Site
from edgesig.site.likely import Spellings, did_you_mean
from edgesig.site.model import Person, RosterEntry


class Directory:
    """Everyone in the site at this moment, by the names and badges that they have or are about to get."""

    def __init__(self, site: Site) -> None:
        self.site, self.people = site, dict(site.people.all)

    @cached_property
    def by_name(self) -> dict[str, list[Person]]:
        found = defaultdict(list)
        for person in self.people.values():
            for name in {person.name, person.latest_entry.name}:
                found[name].append(person)
        return dict(found)

    @cached_property
    def by_badge(self) -> dict[str, list[Person]]:
        """A leaver counts only if the badge has not been given to anyone else."""
        found = defaultdict(list)
        for person in self.people.values():
            for badge in {*map(badge_name, person.badges)}:
                found[badge].append(person)
        return {badge: self.without_leavers(holders) or holders for badge, holders in found.items()}

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings({name: [b for p in own for b in p.badges] for name, own in self.by_name.items()})

    def named(self, text: str) -> list[Person]:
        """By their id, exact name, badge or, failing those, a former name."""
        with suppress(EdgesigError):
            name = user_name(text)
            if (typed_id := re.fullmatch(r"p?([0-9a-f]{16})(-\d+)?", name)) and typed_id[1] in self.people:
                return [self.people[typed_id[1]]]
            found = self.by_name.get(name) or self.by_badge.get(badge_name(name))
            return found or [person for person in self.people.values() if name in person.former_names]
        return []

    def one(self, text: str, leaver_first: bool = False) -> Person:
        """A name that a leaver shares with someone else means the other, unless `leaver_first`."""
        found = self.named(text)
        staying = self.without_leavers(found)
        preferred = [person for person in found if person not in staying] if leaver_first else staying
        return self.only(text, preferred or found)

    def only(self, text: str, found: list[Person]) -> Person:
        if len(found) == 1:
            return found[0]
        if found:
            each = (f"p{person.id} ({', '.join([person.name, *sorted(person.badges)])})" for person in found)
            raise EdgesigError(f"{text}: that may be {' or '.join(each)}; give the id", Code.AMBIGUOUS_PERSON)
        hint = did_you_mean(self.spellings.likely(text)) or "; nothing was changed"
        raise EdgesigError(
            f"{text}: nobody in {self.site.folder} has that name or badge{hint}", Code.UNKNOWN_PERSON
        )

    def without_leavers(self, people: list[Person]) -> list[Person]:
        return [person for person in people if not self.site.tombstones.has_left(person.id)]


def people_named(site: Site, text: str) -> list[Person]:
    with site.reading():
        return Directory(site).named(text)


def new_person(site: Site, name: str, wanted_id: str | None = None) -> Person:
    """Someone without access. Their id is the first for their name that nobody has had."""

    def is_free(person: str) -> bool:
        return person not in site.people and not site.tombstones.has_left(person)

    later = (name_digest(f"{name}\0{number}") for number in count(2))
    candidates = filter(is_free, filter(None, [wanted_id, first_person_id(name)]))
    person = Person(next(candidates, None) or next(filter(is_free, later)), RosterEntry(name))
    site.people.put(person.id, person)
    return person


def erasures(site: Site) -> list[Tombstone]:
    return [each for each in site.tombstones.by_id.values() if each.kind is Withdrawn.ERASED]
