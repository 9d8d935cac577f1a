"""Changes what a person was granted: with its audit entries, and with tombstones for what it replaces."""

from collections.abc import Iterable

from msgspec.structs import replace

from edgesig.names import badge_name, claim_digest
from edgesig.protocol.records import INK
from edgesig.protocol.tombstones import LEAVING, Withdrawn
from edgesig.site.access_history import note_grantor
from edgesig.site.changes import person_changes
from edgesig.site.database import Site
from edgesig.site.importing.revisions import note_entry
from edgesig.site.importing.signatures import enrolment_id
from edgesig.site.model import Access, Person, Proposal, RosterEntry
from edgesig.site.people import claim_signatures
from edgesig.site.results import Change
from edgesig.site.withdrawing import are_replacements, lift, withdraw


def proposed_changes(site: Site, person: Person) -> list[Change]:
    """What granting their proposal would change."""
    if (proposal := person.proposal) is None:
        return []
    has_left = site.tombstones.has_left(person.id)
    access = replace(proposal.access, pin=person.granted.pin)
    return person_changes(person, proposal.entry.name, access, site.state.settings.zone, has_left)


def grant(site: Site, people: Iterable[Person]) -> list[Change]:
    """Grants their proposals. One readmits a leaver, and gives back a badge or signatures that it names."""
    proposals = [(person, person.proposal) for person in people if person.proposal]
    changes = [change for person, proposal in proposals for change in _give(site, person, proposal)]
    # The withdrawals come last, since each one makes the site index its tombstones again at the next look.
    for person, proposal in proposals:
        _withdraw_what_it_replaces(site, person, proposal)
    return changes


def grant_only_losses(site: Site, people: Iterable[Person]) -> list[Change]:
    """Takes away the doors, times and badges that their proposals lack. All else stays proposed."""
    proposals = [(person, person.proposal) for person in people if person.proposal]
    narrowed = []
    for person, proposal in proposals:
        access = replace(person.granted.within(proposal.access), enrolment=person.granted.enrolment)
        if access != person.granted:
            entry = RosterEntry(person.name, person.entry.rows or proposal.entry.rows)  # a PIN needs a row
            narrowed.append(replace(person, proposal=Proposal(entry, access, person.folder, person.files)))
    changes = grant(site, narrowed)
    for person, proposal in proposals:
        site.people.put(person.id, replace(site.people[person.id], proposal=proposal))
    return changes


def _give(site: Site, person: Person, proposal: Proposal) -> list[Change]:
    changes = proposed_changes(site, person)
    was_leaver = site.tombstones.has_left(person.id)
    _lift_what_it_names(site, person, proposal, was_leaver)
    if is_enrolled := proposal.access.enrolment not in (None, person.granted.enrolment):
        site.audit(proposal.access.doors, "enroll", person)
    had = {} if was_leaver or is_enrolled else person.granted.doors
    wider = (
        door
        for door, times in proposal.access.doors.items()
        if not (door in had and had[door].includes(times))
    )
    note_grantor(site, person.id, wider)
    is_known = bool(proposal.entry.rows or proposal.folder)
    dropped = {*person.granted.badges} - {*proposal.access.badges}
    person = replace(
        with_entry(site, person, proposal.entry),
        granted=replace(proposal.access, pin=person.granted.pin if is_known else None),
        folder=proposal.folder,
        files=proposal.files or person.files,
        proposal=None,
        former_badges=tuple(sorted({*person.former_badges, *dropped})),
        readmission=None,
    )
    site.people.put(person.id, person)
    claim_signatures(site, person.id, proposal.files)
    if was_leaver:
        site.audit(site.doors, "readmit", person)
    for change in changes:
        site.audit([change.door], "publish", person, change.text)
    return changes


def with_entry(site: Site, person: Person, entry: RosterEntry) -> Person:
    """The caller stores the result."""
    if entry == person.entry:
        return person
    former_names = tuple(sorted({*person.former_names, person.name} - {entry.name}))
    note_entry(site, person := replace(person, entry=entry, former_names=former_names))
    return person


def give_back_badges(site: Site, person: Person, badges: set[str]) -> None:
    """Those that were only replaced, and not reported lost."""
    for badge in badges:
        if are_replacements(site, against := site.tombstones.against_badge(badge, person.id)):
            lift(site, against)


def _lift_what_it_names(site: Site, person: Person, proposal: Proposal, was_leaver: bool) -> None:
    give_back_badges(site, person, {*proposal.access.badges} - {*person.granted.badges})
    tombstones = site.tombstones
    against = tombstones.naming(Withdrawn.ENROLMENT, proposal.access.enrolment or "")
    if was_leaver:
        own = [each for each in against if each.person == person.id]
        if own and _left_with_other_signatures(site, person, own[0].key):
            own = []
        lift(site, own + [each for kind in LEAVING for each in tombstones.naming(kind, person.id)])
    elif are_replacements(site, against) and proposal.access.enrolment != person.granted.enrolment:
        lift(site, against)


def _left_with_other_signatures(site: Site, person: Person, enrolment: str) -> bool:
    """Then this is an older copy of the site, and `enrolment` had been replaced before they left."""
    own = [each for each in site.tombstones.of_kind(Withdrawn.ENROLMENT) if each.person == person.id]
    replaced = {each.key for each in own if are_replacements(site, [each])}
    return bool({each.key for each in own} - replaced - {enrolment})


def _withdraw_what_it_replaces(site: Site, person: Person, proposal: Proposal) -> None:
    old: Access = person.granted
    # Someone who only loses their row may come back with the same badge.
    if old.doors and proposal.entry.rows:
        kept = {*map(badge_name, proposal.access.badges)}
        for badge in old.badges:
            if badge_name(badge) not in kept:
                withdraw(site, Withdrawn.BADGE, claim_digest(badge), person.id, is_replacement=True)
    if person.files and proposal.files and {*person.files}.isdisjoint(proposal.files):
        withdraw(site, Withdrawn.ENROLMENT, enrolment_id(person.files), person.id, is_replacement=True)
    if old.pin and not (proposal.entry.rows or proposal.folder):
        withdraw(site, Withdrawn.PIN, old.pin.id, person.id)
    if old.enrolment != proposal.access.enrolment:
        site.db.execute("DELETE FROM records WHERE person = ? AND kind IN (?, ?)", (person.id, *INK))
