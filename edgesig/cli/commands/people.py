"""`edgesig people`."""

import time
from datetime import tzinfo
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from edgesig.bundle.schedule import Schedule
from edgesig.cli.admin import as_text, conclude, folder_argument, json_option, say, table
from edgesig.names import natural_order
from edgesig.site.changes import describe_schedule
from edgesig.site.dates import first_day, last_day
from edgesig.site.hours import describe_hours
from edgesig.site.importing.proposals import import_files
from edgesig.site.importing.roster import written_id
from edgesig.site.model import Access, Person
from edgesig.site.opening import open_folder
from edgesig.site.overview import AccessStatus, Overview, overview
from edgesig.site.results import SiteReport


def access_once_published(person: Person) -> Access:
    proposal = person.proposal
    return (
        replace(proposal.access, pin=person.granted.pin) if proposal and not proposal.doubt else person.access
    )


def open_doors(seen: Overview, person: Person) -> dict[str, Schedule]:
    if seen.tombstones.has_left(person.id):
        return {}
    return {
        door: own
        for door, own in access_once_published(person).doors.items()
        if not own.has_ended(time.time())
    }


def dates_of(schedule: Schedule, zone: tzinfo | None) -> dict[str, str | None]:
    return {
        "from": first_day(schedule.start, zone) if schedule.start else None,
        "until": last_day(schedule.end, zone) if schedule.end else None,
    }


def as_data(seen: Overview, person: Person, zone: tzinfo | None) -> dict[str, Any]:
    access, doors = access_once_published(person), open_doors(seen, person)
    standing = seen.standing(person, access)
    schedules = [] if standing is AccessStatus.REVOKED else list(access.doors.values())
    starts, ends = [each.start for each in schedules], [each.end for each in schedules]
    widest = Schedule(
        min(filter(None, starts), default=None) if all(starts) else None,
        max(filter(None, ends), default=None) if all(ends) else None,
    )
    return {
        "id": written_id(person.id),
        "user": person.latest_entry.name,
        "state": standing,
        "badges": [badge for badge in access.badges if not seen.tombstones.against_badge(badge, person.id)],
        "doors": list(doors),
        **dates_of(widest, zone),
        "dates": {door: dates_of(own, zone) for door, own in doors.items()},
        "hours": {door: describe_hours(own.hours) for door, own in doors.items() if own.hours is not None},
        "pin_until": last_day(access.pin.until, zone) if access.pin and access.pin.until else None,
    }


def as_row(seen: Overview, person: Person, zone: tzinfo | None) -> list[object]:
    """A door's own dates and hours stand beside it, where the other columns cannot give them."""
    data, doors = as_data(seen, person, zone), open_doors(seen, person)
    are_plain = len({*doors.values()}) < 2 and not data["hours"]
    listed = (
        door if are_plain else f"{door} {describe_schedule(own, zone)}".strip() for door, own in doors.items()
    )
    badges = ", ".join(data["badges"]) or None
    return [
        data["user"],
        data["state"],
        badges,
        "; ".join(listed) or None,
        data["from"],
        data["until"],
        data["pin_until"],
    ]


@click.command()
@folder_argument
@json_option
def command(folder: Path, as_json: bool) -> None:
    """Show who can open what, and when, by the enrolment folder DIR. It asks no door."""
    with open_folder(folder) as site, site.transaction():
        reading, seen = import_files(site), overview(site)
    zone = (reading.rules.settings or seen.state.settings).zone
    known = (p for p in seen.people.values() if p.latest_entry.rows or p.id in reading.identities.folders)
    people = (
        sorted(known, key=lambda person: natural_order(person.latest_entry.name)) if reading.roster else []
    )
    outcome = SiteReport[None](problems=reading.problems, notes=reading.warnings)
    if seen.proposed and not site.is_temporary:
        outcome.note("some of this has not been published; `edgesig status --site` shows what")
    if behind := [name for name, door in seen.doors.items() if door.pending and door.door.is_published]:
        outcome.note(f"some of this has not reached {', '.join(behind)}; `edgesig status --site` shows what")
    if as_json:
        problems = [*map(str, outcome.problems)]
        say([as_text({"people": [as_data(seen, person, zone) for person in people], "problems": problems})])
    else:
        header = ["user", "state", "badges", "doors", "from", "until", "PIN until"]
        say(table(header, (as_row(seen, person, zone) for person in people)))
    conclude(outcome)
