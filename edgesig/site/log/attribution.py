"""Finds the people in entries that carry no id: old ones, and those of a door that did not know a badge."""

from collections import defaultdict

from msgspec.structs import replace

from edgesig.site.database import Site
from edgesig.site.log.entries import LogEntry
from edgesig.site.log.tables import alias_of
from edgesig.site.model import Person


class Directory:
    """Names and badges as the site has them now. Use it inside a transaction."""

    def __init__(self, site: Site) -> None:
        self._tombstones = site.tombstones
        self._by_name: dict[str, list[tuple[int, Person]]] = defaultdict(list)
        self._by_badge: dict[str, list[tuple[int, Person]]] = defaultdict(list)
        for person in site.people.each():
            if self._tombstones.is_erased(person.id):
                continue
            rank = int(self._tombstones.has_left(person.id))  # a present holder comes before a past one
            for name in {person.name, *person.former_names}:
                self._by_name[name].append((0 if name == person.name else 2, person))
            for badge in {*person.granted.badges, *person.former_badges}:
                self._by_badge[alias_of(badge)].append(
                    (rank if badge in person.granted.badges else 2, person)
                )

    def attributed(self, entry: LogEntry) -> LogEntry:
        if (
            entry.partner
            and not entry.partner_person
            and (partner := _best(self._by_name.get(entry.partner)))
        ):
            entry = replace(entry, partner_person=partner.id)
        if entry.person or not entry.user:
            return entry
        if person := _best(self._by_name.get(entry.user)):
            return replace(entry, person=person.id)
        if not entry.badge and (person := _best(self._by_badge.get(alias_of(entry.user)))):
            return replace(entry, person=person.id, user=person.name, badge=entry.user)
        return entry

    def why_refused(self, entry: LogEntry, person: Person) -> str:
        """The reason why a door that did not know this person was right to refuse them."""
        if self._tombstones.has_left(person.id):
            return "revoked"
        if entry.badge and alias_of(entry.badge) not in map(alias_of, person.access.badges):
            return "this badge was withdrawn"
        if (schedule := person.access.doors.get(entry.door)) is None:
            return "no access to this door"
        return "access has ended" if schedule.has_ended(entry.time) else "not yet published to this door"


def _best(holders: list[tuple[int, Person]] | None) -> Person | None:
    """Nobody, if two people have an equal right to it."""
    first = min((rank for rank, _ in holders or ()), default=0)
    best = {person.id: person for rank, person in holders or () if rank == first}
    return next(iter(best.values())) if len(best) == 1 else None
