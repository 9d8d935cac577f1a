"""Who may enrol at a counter. Whatever would keep them out afterwards is said before they sign."""

import time

import msgspec

from edgesig.names import badge_name, user_name
from edgesig.site.database import Site
from edgesig.site.editing import Edit
from edgesig.site.model import Person, RosterEntry
from edgesig.site.people import Directory
from edgesig.web.terminal.refusal import CounterError


class Applicant(msgspec.Struct, forbid_unknown_fields=True):
    user: str
    badge: str = ""
    passphrase: str = ""
    replace: bool = False
    # What staff answer when someone with another badge has the name.
    is_same_person: bool = False
    is_namesake: bool = False

    def __post_init__(self) -> None:
        self.badge = self.badge.strip()


def known_person(site: Site, applicant: Applicant) -> Person | None:
    """The person who has the applicant's name. A badge tells people apart who share one."""
    directory = Directory(site)
    named = directory.by_name.get(user_name(applicant.user), [])
    staying, holders = directory.without_leavers(named), directory.named(applicant.badge)
    is_new_badge = applicant.badge and not directory.without_leavers(holders)
    if is_new_badge and any(person.badges for person in staying):
        if applicant.is_namesake:
            return None
        if not (applicant.is_same_person or applicant.replace):
            raise CounterError("has_other_badge", name=applicant.user)
    found = staying or named
    if len(found) > 1:
        found = [person for person in found if person in holders]
        if len(found) != 1:
            raise CounterError("name_shared", name=applicant.user)
    return found[0] if found else None


def check_applicant(site: Site, applicant: Applicant, person: Person | None, door: str) -> None:
    """Refuses someone whom this door would not admit, and a name or badge that is another person's."""
    directory, own_id = Directory(site), person.id if person else ""
    if person and site.tombstones.has_left(person.id) and not person.readmission:
        raise CounterError("has_left", name=person.name)
    name_as_badge = directory.by_badge.get(badge_name(applicant.user), [])
    for other in name_as_badge + directory.without_leavers(directory.named(applicant.badge)):
        if other.id != own_id:
            raise CounterError("name_taken", other=other.name)
    if applicant.badge and site.tombstones.against_badge(applicant.badge, own_id):
        raise CounterError("badge_withdrawn")
    if person and any(person.latest_entry.rows):
        schedule = (person.proposal.access if person.proposal else person.granted).doors.get(door)
        is_in_doubt = person.proposal and person.proposal.doubt
        if schedule is None or schedule.has_ended(time.time()) or is_in_doubt:
            raise CounterError("no_access", name=person.name)


def roster_edit(applicant: Applicant, person: Person | None, door: str) -> Edit:
    """A newcomer is given this door. Someone who has a row keeps their doors, dates and badges."""
    before = person.latest_entry if person else RosterEntry(applicant.user)
    rows = list(before.rows) if any(before.rows) else [{"doors": door}]
    badges = {badge_name(row["badge"]) for row in rows if "badge" in row}
    if applicant.badge and badge_name(applicant.badge) not in badges:
        with_badge = rows[0] | {"badge": applicant.badge}
        rows = [*rows, with_badge] if "badge" in rows[0] else [with_badge, *rows[1:]]
    entry = RosterEntry(before.name, tuple(rows))
    return Edit(entry, person.id, before) if person else Edit(entry, is_namesake=applicant.is_namesake)
