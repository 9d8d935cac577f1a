"""The site as its database has it, for pages and listings. Nothing here opens a file or asks a door."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from edgesig.bundle.schedule import Schedule
from edgesig.protocol.tombstones import Tombstones
from edgesig.site.database import Site
from edgesig.site.doors import is_outdated
from edgesig.site.importing.granting import proposed_changes
from edgesig.site.model import Access, Door, Person, SiteState
from edgesig.site.policies import Policies
from edgesig.site.results import Change

MAX_CLOCK_ERROR = 300  # seconds
OUTDATED = "outdated", "runs an older edgesig, and takes no change until it is upgraded"


class AccessStatus(StrEnum):
    REVOKED = "revoked"
    KEPT_OUT = "kept out"  # until a problem in the files is mended
    NOT_ENROLLED = "not enrolled"
    NO_DOOR = "no door"
    ENDED = "ended"
    NOT_YET = "not yet"
    ACTIVE = "active"


@dataclass(frozen=True)
class DoorOverview:
    door: Door
    is_pending: bool
    pending: dict[str, str]  # what it has yet to be told of each person, by their id

    @property
    def clock_error(self) -> float | None:
        """Seconds ahead of the workstation's clock."""
        status, last_contact = self.door.status, self.door.last_contact
        return status.time - last_contact if status and status.time and last_contact else None

    def findings(self) -> Iterator[tuple[str, str]]:
        """The kinds and texts of what the site knows and the door does not."""
        if self.door.status and is_outdated(self.door.status):
            yield OUTDATED
        if self.door.is_ahead:
            yield "ahead", "has a later bundle than this folder made; is the folder an older backup?"
        if abs(error := self.clock_error or 0) > MAX_CLOCK_ERROR:
            way = "ahead of" if error > 0 else "behind"
            yield "clock", f"its clock is {abs(error) / 60:,.0f} minutes {way} this computer's"
        if self.is_pending:
            yield from (("owed", text) for text in self.pending.values() or ["its latest policy"])


@dataclass(frozen=True)
class Overview:
    state: SiteState
    people: dict[str, Person]  # by id
    tombstones: Tombstones
    doors: dict[str, DoorOverview]
    proposed: list[Change]  # what the files say and `publish` has not granted

    def standing(self, person: Person, access: Access | None = None) -> AccessStatus:
        """By the access that they have now, unless another is given."""
        access, now = access or person.access, time.time()
        schedules: list[Schedule] = list(access.doors.values())
        has_pin = access.pin and not Schedule(end=access.pin.until).has_ended(now)
        standings = {
            AccessStatus.REVOKED: self.tombstones.has_left(person.id),
            AccessStatus.KEPT_OUT: person.proposal and person.proposal.doubt and not person.access.doors,
            AccessStatus.NOT_ENROLLED: not (access.enrolment or has_pin),
            AccessStatus.NO_DOOR: not schedules,
            AccessStatus.ENDED: all(each.has_ended(now) for each in schedules),
            AccessStatus.NOT_YET: not any(
                each.has_begun(now) and not each.has_ended(now) for each in schedules
            ),
        }
        return next((standing for standing, applies in standings.items() if applies), AccessStatus.ACTIVE)


def overview(site: Site, policies: Policies | None = None) -> Overview:
    with site.reading():
        policies = policies or Policies(site, time.time())
        doors = {door.name: _door_overview(site, policies, door) for door in site.doors.each()}
        proposed = [change for person in site.people.each() for change in proposed_changes(site, person)]
        return Overview(
            site.state, dict(site.people.all), site.tombstones, doors, [*site.state.proposed, *proposed]
        )


def _door_overview(site: Site, policies: Policies, door: Door) -> DoorOverview:
    if not policies.is_pending(door):
        return DoorOverview(door, False, {})
    excess, lacking = policies.pending_people(door.name)
    pending = {}
    for person in (person for person in site.people.each() if person.id in excess or person.id in lacking):
        if person.id not in lacking:
            text = "is revoked" if site.tombstones.has_left(person.id) else "loses this door"
        elif door.status and door.status.bundle and door.name not in site.acknowledged:
            text = "is to be sent again"  # as after an upgrade, the site does not know what the door holds
        else:
            text = "has changed" if person.id in excess else "gains this door"
        pending[person.id] = f"{person.name}: {text}"
    pending |= dict.fromkeys(excess - pending.keys(), "someone is erased")
    return DoorOverview(door, True, pending)
