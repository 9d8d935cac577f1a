"""What each door should hold. It follows from the database and the date, and from nothing else."""

from collections.abc import Iterator
from functools import cache, reduce
from operator import and_

from msgspec.structs import replace

from edgesig.bundle.policy import (
    DoorFiles,
    Grant,
    Part,
    Policy,
    SiteSettings,
    grant_name,
    grant_names,
    person_of,
)
from edgesig.bundle.schedule import Schedule
from edgesig.site.database import Site
from edgesig.site.model import Door, Person, Scoring, template_key


class Policies:
    """Of all doors at one moment. What has ended is left out, so that no wrong clock can bring it back."""

    def __init__(self, site: Site, now: float, scoring: Scoring | None = None) -> None:
        """`scoring` stands in for the site's."""
        self.site, self.now, self.scoring = site, now, scoring or site.state.scoring
        self.grants: dict[bytes, Grant] = {}  # by `grant_name`
        self._names: dict[str | None, list[bytes]] = {None: []}
        self._settings, self._timezone = site.state.settings, site.state.timezone
        self._readmitted = tuple(sorted(key for key, each in site.withdrawals.items() if each.is_lifted))
        self._doors = tuple(sorted(door.name for door in site.doors.each() if door.is_published))
        self._refuses_pins = cache(self._settings.refuses_pins)
        for person in site.people.each():
            self._add(person)

    def of(self, door: str | None, published: bool = True) -> Policy:
        """For no door in particular, it has everyone who has a door, at the times that all theirs allow."""
        rules = self._settings
        settings = SiteSettings(
            rules.learning,
            rules.log_days,
            rules.hold_log,
            published,
            rules.language,
            self._timezone,
            rules.holidays,
            self._doors if published else (),
        )
        files = self.site.doors[door].files if published and door else DoorFiles()
        names = b"".join(self._names.get(door, ()) if door else self._for_any_door())
        recipe, builder = (self.scoring.recipe, self.scoring.builder) if self.scoring else (b"", "")
        return Policy(door, names, recipe, settings, files, self._readmitted, builder)

    def grants_of(self, policy: Policy) -> list[Grant]:
        return [self.grants[name] for name in grant_names(policy.grants)]

    def is_pending(self, door: Door) -> bool:
        """Whether the door, as it was last found, holds anything else than it should."""
        status = door.status
        if status is None or status.narrowed or status.tombstones != self.site.tombstones.digest:
            return True
        return self.site.acknowledged.get(door.name) != self.of(door.name)

    def pending_people(self, door: str) -> tuple[set[str], set[str]]:
        """The ids of those whose grant the door holds but should not, and of those whose grant it lacks."""
        acknowledged, wanted = self.site.acknowledged.get(door), {*self._names.get(door, ())}
        held = {*grant_names(acknowledged.grants)} if acknowledged else set()
        return {*map(person_of, held - wanted)}, {*map(person_of, wanted - held)}

    def _add(self, person: Person) -> None:
        if (whole := self._credentials(person)) is None:
            return
        last, name = None, None
        for door, schedule in person.access.doors.items():
            if (terms := (schedule, not self._refuses_pins(door))) != last:  # most doors have the same
                last, name = terms, self._name(whole, *terms)
            if name:
                self._names.setdefault(door, []).append(name)

    def _for_any_door(self) -> Iterator[bytes]:
        for person in self.site.people.each():
            doors = person.access.doors
            if doors and (whole := self._credentials(person)):
                takes_pins = not any(map(self._refuses_pins, doors))
                if name := self._name(whole, reduce(and_, doors.values()), takes_pins):
                    yield name

    def _credentials(self, person: Person) -> Grant | None:
        access = person.access
        enrolment, template, pin = access.enrolment, None, access.pin
        if self.scoring:
            built = self.site.templates.get(template_key(self.scoring.builder, enrolment))
            enrolment, template = (enrolment, built.digest) if built and built.digest else (None, None)
        if pin and pin.until is not None and pin.until <= self.now:
            pin = None
        grant = Grant(person.id, person.name, access.badges, enrolment=enrolment, template=template, pin=pin)
        return self.site.tombstones.remainder(grant)

    def _name(self, whole: Grant, schedule: Schedule, takes_pins: bool) -> bytes | None:
        grant = replace(whole, schedule=schedule, pin=whole.pin if takes_pins else None)
        if schedule.has_ended(self.now) or not (grant.enrolment or grant.pin):
            return None
        name = grant_name(grant.person, Part.of(grant).digest)
        self.grants[name] = grant
        return name
