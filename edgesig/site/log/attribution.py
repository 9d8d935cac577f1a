"""Whom an entry names. Old entries carry no id, nor do those of a door that did not know a badge."""

from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache

from msgspec.structs import replace

from edgesig.site.database import Site
from edgesig.site.log.entries import LogEntry
from edgesig.site.log.tables import alias_of
from edgesig.site.model import Person
from edgesig.site.people import Directory


class Attribution:
    """Goes by the names and badges that the site has now. Use it inside a transaction."""

    def __init__(self, site: Site) -> None:
        self._site, self._directory = site, Directory(site)
        self._by_former_badge: dict[str, list[Person]] = defaultdict(list)
        for person in site.people.each():
            for badge in {*map(alias_of, person.former_badges)}:
                self._by_former_badge[badge].append(person)
        done = [
            each.tombstone for each in site.withdrawals.each() if each.is_log_erased and not each.is_lifted
        ]
        erasures = [erasure for erasure in done if not (erasure.hold or erasure.key in site.people)]
        self._erased = {each.key for each in erasures}, {alias for each in erasures for alias in each.aliases}
        self._owner_of = lru_cache(20_000)(self._find_owner)

    def attributed(self, entry: LogEntry) -> LogEntry:
        """With its people's ids, and without anyone who was erased before it arrived."""
        return without(self._with_ids(entry), *self._erased)

    def why_refused(self, entry: LogEntry, person: Person) -> str:
        """The true reason, for a door that did not know this person."""
        if self._site.tombstones.has_left(person.id):
            return "revoked"
        if entry.badge and alias_of(entry.badge) not in map(alias_of, person.badges):
            return "badge_withdrawn"
        doors = person.access.doors
        schedules = [doors[entry.door]] if entry.door in doors else doors.values()
        if schedules and all(schedule.has_ended(entry.time) for schedule in schedules):
            return "expired"
        return "not yet published to this door" if entry.door in doors else "no access to this door"

    def _with_ids(self, entry: LogEntry) -> LogEntry:
        if entry.partner and not entry.partner_person and (partner := self._owner_of(entry.partner)):
            entry = replace(entry, partner_person=partner.id)
        if entry.person or not entry.user or (person := self._owner_of(entry.user)) is None:
            return entry
        if entry.user in (person.name, person.latest_entry.name, *person.former_names):
            return replace(entry, person=person.id)
        return entry if entry.badge else replace(entry, person=person.id, user=person.name, badge=entry.user)

    def _find_owner(self, claim: str) -> Person | None:
        """Nobody, if it may be either of two people."""
        found = self._directory.named(claim) or self._by_former_badge.get(alias_of(claim), [])
        found = self._directory.without_leavers(found) or found
        return found[0] if len(found) == 1 else None


def without(entry: LogEntry, people: Collection[str], aliases: Collection[str]) -> LogEntry:
    """Erases the people with these ids or, where the entry has none, with these `claim_digest`s."""

    def is_erased(person: str | None, claim: str | None) -> bool:
        return person in people if person else bool(claim and aliases and alias_of(claim) in aliases)

    if is_erased(entry.partner_person, entry.partner):
        entry = replace(entry, partner=None, partner_person=None, partner_erased=True, erased=True)
    if is_erased(entry.person, entry.user):
        blanks = dict.fromkeys(["user", "person", "badge", "attempt", "reference", "receipt"])
        reason = entry.reason if entry.number else None  # the site's own may give a badge
        entry = replace(entry, **blanks, reason=reason, erased=True)
    return entry
