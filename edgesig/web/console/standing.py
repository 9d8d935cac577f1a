"""Where a person or a door stands, in a word."""

import time
from collections import Counter
from math import inf
from typing import NamedTuple

from edgesig.protocol import admin
from edgesig.site.alarms import faults_of
from edgesig.site.model import Access, Doubt, Person
from edgesig.site.overview import AccessStatus, DoorOverview, Overview
from edgesig.site.results import Change
from edgesig.web.console.words import listed


class Tag(NamedTuple):
    label: str
    tone: str


LOCKED = Tag("Locked", "bad")
WAITING = Tag("Change waiting", "warn")
SHUTTING_OUT = Tag("Being shut out", "warn")
TAGS = {
    AccessStatus.ACTIVE: Tag("Active", "good"),
    AccessStatus.NOT_ENROLLED: Tag("Not enrolled", "warn"),
    AccessStatus.NOT_YET: Tag("Starts later", ""),
    AccessStatus.ENDED: Tag("Ended", "plain"),
    AccessStatus.NO_DOOR: Tag("No doors", "plain"),
    AccessStatus.KEPT_OUT: Tag("Needs correcting", "bad"),
    AccessStatus.REVOKED: Tag("Shut out", "plain"),
}
ALL_TAGS = (*TAGS.values(), LOCKED, WAITING, SHUTTING_OUT)


class Standings:
    def __init__(self, view: Overview) -> None:
        self.view, self.now = view, time.time()
        self.locks: dict[str, dict[str, float]] = {}  # by person and door: until when
        for name, door in view.doors.items():
            for person, until in locks_at(door).items():
                self.locks.setdefault(person, {})[name] = until
        self._namesakes = namesakes(view)
        self._known: dict[str, AccessStatus] = {}
        pending = {person for door in view.doors.values() for person in door.pending}
        self._waiting = pending | {change.person for change in to_review(view) if change.widens}

    def of(self, person: Person) -> AccessStatus:
        if person.id not in self._known:
            self._known[person.id] = self.view.standing(person)
        return self._known[person.id]

    def name(self, person: Person) -> str:
        return self._namesakes.get(person.id, person.name)

    def tag(self, person: Person) -> Tag:
        standing = self.of(person)
        if person.id in self._waiting:
            return SHUTTING_OUT if standing is AccessStatus.REVOKED and not person.readmission else WAITING
        return LOCKED if standing is AccessStatus.ACTIVE and person.id in self.locks else TAGS[standing]


def namesakes(view: Overview) -> dict[str, str]:
    """By id, the name and badges of everyone whose name somebody else has too."""

    def with_badges(person: Person) -> str:
        badges = listed(sorted(person.badges))
        return f"{person.name} (badge {badges})" if badges else f"{person.name} (no badge)"

    counts = Counter(person.name.casefold() for person in view.people.values())
    return {id: with_badges(each) for id, each in view.people.items() if counts[each.name.casefold()] > 1}


def locks_at(door: DoorOverview) -> dict[str, float]:
    """When each person's lock ends. A final lock never does."""
    status, contact = door.door.status, door.door.last_contact or 0
    locks = (lock for lock in (status.locks if status else ()) if lock.final or lock.seconds > 0)
    ends = {lock.person: inf if lock.final else contact + lock.seconds for lock in locks}
    return {person: end for person, end in ends.items() if end > time.time()}


def proposed_access(person: Person) -> Access:
    """What they have once all that the folder says of them is confirmed."""
    return person.proposal.access if person.proposal else person.granted


def door_tag(door: DoorOverview) -> Tag:
    if is_offline(door):
        return Tag("Offline", "bad")
    status = door.door.status
    if door.door.fault or faults_at(door) or (status and status.alarms):
        return Tag("Needs attention", "bad")
    if status is None:
        return Tag("Not contacted yet", "plain")
    if status.lockdown:
        return Tag("Locked down", "bad")
    return Tag("Behind", "warn") if door.is_pending else Tag("Online", "good")


def faults_at(door: DoorOverview) -> list[admin.Problem]:
    return faults_of(door.door.status) if door.door.status else []


def is_working(door: DoorOverview) -> bool:
    return door.door.status is not None and not (is_offline(door) or faults_at(door))


def is_offline(door: DoorOverview) -> bool:
    return door.door.fault is not None and not door.door.answered


def may_be_older(view: Overview) -> bool:
    """Than what the doors have. Such a folder gives them nothing until someone accepts it."""
    return view.state.is_restored or any(each.door.is_ahead for each in view.doors.values())


def to_review(view: Overview) -> list[Change]:
    """The folder's changes that confirming would apply. The others wait for a file to be corrected."""

    def is_clear(change: Change) -> bool:
        proposal = view.people[change.person].proposal if change.person else None
        return proposal is None or proposal.doubt is not Doubt.UNCLEAR

    return list(filter(is_clear, view.proposed)) if view.doors else []


def told(changes: list[Change], view: Overview) -> list[tuple[str, str]]:
    """Who changes and how, once for all the doors at which it happens. A door's own change names the door."""
    doors: dict[tuple[str, str | None, str], list[str]] = {}
    shared = namesakes(view)
    for change in changes:
        user = shared.get(change.person or "", change.user or "")
        doors.setdefault((user, change.person, change.text), []).append(change.door)
    lines = []
    for (user, _, text), at in sorted(doors.items(), key=lambda item: item[0][0].casefold()):
        names = listed(["every door" if door == "*" else door for door in at])
        if not user:
            lines.append((names, text))
        else:
            lines.append(
                (user, text.replace("this door", names) if "this door" in text else f"{text} at {names}")
            )
    return lines
