"""Where a person or a door stands, in a word."""

import time
from math import inf
from typing import NamedTuple

from edgesig.site.access import Person
from edgesig.site.grants import Change
from edgesig.site.overview import DoorState, Overview
from edgesig.site.register import RESTORED
from edgesig.web.console.words import listed


class Standing(NamedTuple):
    label: str
    tone: str


ACTIVE = Standing("Active", "good")
NOT_ENROLLED = Standing("Not enrolled", "warn")
LOCKED = Standing("Locked", "bad")
WAITING = Standing("Change waiting", "warn")
NOT_YET = Standing("Starts later", "")
ENDED = Standing("Ended", "plain")
NO_DOORS = Standing("No doors", "plain")
KEPT_OUT = Standing("Needs correcting", "bad")
SHUTTING_OUT = Standing("Being shut out", "warn")
SHUT_OUT = Standing("Shut out", "plain")
STANDINGS = (
    ACTIVE,
    NOT_ENROLLED,
    LOCKED,
    WAITING,
    NOT_YET,
    ENDED,
    NO_DOORS,
    KEPT_OUT,
    SHUTTING_OUT,
    SHUT_OUT,
)


class Standings:
    def __init__(self, view: Overview) -> None:
        self.now = time.time()
        self.locks: dict[str, dict[str, float]] = {}  # by person and door: until when
        for name, door in view.doors.items():
            for lock in door.status.locks if door.status else ():
                if (until := (door.last_contact or 0) + lock.seconds) > self.now and lock.seconds > 0:
                    self.locks.setdefault(lock.user, {})[name] = until
        owed = {user for door in view.doors.values() for user in door.owed_people}
        self._waiting = owed | {change.user for change in view.changes}

    def of(self, person: Person) -> Standing:
        if person.name in self._waiting:
            return SHUTTING_OUT if person.left else WAITING
        if person.left or person.withheld:
            return SHUT_OUT if person.left else KEPT_OUT
        if not person.doors:
            return NO_DOORS
        if all(period.has_ended(self.now) for period in person.doors.values()):
            return ENDED
        if not (person.enrolled or (person.pin and (person.pin.until or inf) > self.now)):
            return NOT_ENROLLED
        if not any(period.holds(self.now) for period in person.doors.values()):
            return NOT_YET
        return LOCKED if person.name in self.locks else ACTIVE


def door_standing(door: DoorState) -> Standing:
    if is_offline(door):
        return Standing("Offline", "bad")
    if door.status is None:
        return Standing("Not contacted yet", "plain")
    if door.fault or door.status.problems:
        return Standing("Needs attention", "bad")
    return Standing("Behind", "warn") if door.owed else Standing("Online", "good")


def is_offline(door: DoorState) -> bool:
    return door.fault is not None and not door.answered


def may_be_older(view: Overview) -> bool:
    """Than what the doors have. Such a folder gives them nothing until someone accepts it."""
    return any(door.is_ahead for door in view.doors.values()) or (view.access.site.folder / RESTORED).exists()


def told(changes: list[Change]) -> list[tuple[str, str]]:
    """Each person with what happens to them, once for all the doors at which it does."""
    doors: dict[tuple[str, str], list[str]] = {}
    for change in changes:
        doors.setdefault((change.user, change.text), []).append(change.door)
    return [
        (user, text.replace("this door", listed(at)) if "this door" in text else f"{text} at {listed(at)}")
        for (user, text), at in sorted(doors.items(), key=lambda item: item[0][0].casefold())
    ]
