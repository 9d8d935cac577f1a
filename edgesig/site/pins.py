"""PINs, for someone who cannot sign. The site keeps only a salted, slow hash."""

import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from msgspec.structs import replace

from edgesig.bundle.pins import Pin, hash_pin
from edgesig.errors import EdgesigError
from edgesig.protocol.tombstones import Withdrawn
from edgesig.site.access_history import note_grantor
from edgesig.site.database import Site
from edgesig.site.dates import last_day, read_period
from edgesig.site.model import Person
from edgesig.site.opening import open_site
from edgesig.site.operations import changing
from edgesig.site.people import Directory
from edgesig.site.results import Refusal
from edgesig.site.withdrawing import withdraw

DIGITS = 8
DEFAULT_DAYS = 30
MAX_DAYS = 3660


@dataclass(frozen=True)
class DrawnPin:
    user: str
    pin: str
    last_day: str


def draw_pin(folder: Path, user: str, days: int = DEFAULT_DAYS) -> DrawnPin:
    """It replaces any that they had. It ends with the day `days` from now, or with their own last day."""
    if not 1 <= days <= MAX_DAYS:
        raise EdgesigError(f"a PIN lasts from 1 to {MAX_DAYS} days")
    digits = f"{secrets.randbelow(10**DIGITS):0{DIGITS}}"
    with open_site(folder, may_create=True) as site, changing(site) as reading:
        person = Directory(site).one(user)
        if site.tombstones.has_left(person.id) and not person.readmission:
            raise Refusal(
                f"{person.name}: has left, and must be admitted again first", "use `revoke --lift --site`"
            )
        zone = (reading.rules.settings or site.state.settings).zone
        until = read_period("", str(datetime.now(zone).date() + timedelta(days)), None, zone).end or 0
        ends = [
            each.end
            for each in (person.proposal.access if person.proposal else person.granted).doors.values()
        ]
        if ends and all(ends):
            until = min(until, max(filter(None, ends)))
        _set_pin(site, person, hash_pin(digits, until), f"new PIN, until {last_day(until, zone)}")
    return DrawnPin(person.latest_entry.name, digits, last_day(until, zone))


def remove_pin(folder: Path, user: str) -> str:
    """Gives their name. A door takes the PIN until its next sync."""
    with open_site(folder, may_create=True) as site, changing(site):
        if (person := Directory(site).one(user)).granted.pin:
            _set_pin(site, person, None, "PIN withdrawn")
    return person.name


def _set_pin(site: Site, person: Person, pin: Pin | None, reason: str) -> None:
    if person.granted.pin:
        withdraw(site, Withdrawn.PIN, person.granted.pin.id, person.id)
    site.people.put(person.id, replace(person, granted=replace(person.granted, pin=pin)))
    if pin:
        note_grantor(site, person.id, person.granted.doors)
    site.audit(person.granted.doors or site.doors, "pin", person, reason)
