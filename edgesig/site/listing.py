"""Who can open what, and until when, in words."""

import time
from dataclasses import dataclass
from pathlib import Path

from edgesig.errors import EdgesigError
from edgesig.site.access import ANY_DOOR, Access, Person
from edgesig.site.dates import Period, first_day, last_day
from edgesig.site.overview import overview
from edgesig.site.results import Report


@dataclass(frozen=True)
class Dates:
    start: str | None
    until: str | None


@dataclass(frozen=True)
class Listed:
    name: str
    state: str
    badges: tuple[str, ...]
    doors: dict[str, Dates]  # empty for anyone who is out for good, or until something is mended
    start: str | None  # the earliest at any door
    until: str | None  # the latest
    pin_until: str | None


def list_people(folder: Path) -> tuple[list[Listed], Report[None]]:
    """The report has what is unclear in the folder, and notes where the doors differ from it."""
    if not folder.is_dir():
        raise EdgesigError(f"{folder}: no such folder")
    seen, now = overview(folder, read_signatures=True), time.time()
    report = Report[None](problems=seen.problems, notes=list(seen.access.warnings))
    if seen.changes:
        report.note("some of this has not been published; `edgesig status --site` shows what")
    if behind := [door for door, state in seen.doors.items() if state.owed]:
        report.note(f"some of this has not reached {', '.join(behind)}; `edgesig status --site` shows what")
    people = seen.access.people.values() if seen.access.is_readable else ()
    return [_listed(seen.access, person, now) for person in people], report


def _listed(access: Access, person: Person, now: float) -> Listed:
    names = access.site.doors or person.doors or [ANY_DOOR]
    periods = {door: period for door in names if (period := person.period_at(door)) is not None}
    starts, ends = [each.start for each in periods.values()], [each.end for each in periods.values()]
    whole = _dates(
        Period(
            min(filter(None, starts)) if starts and all(starts) else None,
            max(filter(None, ends)) if ends and all(ends) else None,
        )
    )
    doors = {door: _dates(period) for door, period in periods.items() if not period.has_ended(now)}
    pin_until = last_day(person.pin.until) if person.pin and person.pin.until else None
    state = _state(person, list(periods.values()), now)
    return Listed(person.name, state, person.badges, doors, whole.start, whole.until, pin_until)


def _state(person: Person, periods: list[Period], now: float) -> str:
    has_pin = person.pin is not None and not Period(end=person.pin.until).has_ended(now)
    states = {
        "revoked": person.left,
        "kept out": person.withheld,
        "not enrolled": person.enrolment is None and not has_pin,
        "no door": not periods,
        "ended": all(period.has_ended(now) for period in periods),
        "not yet": not any(period.holds(now) for period in periods),
    }
    return next((state for state, applies in states.items() if applies), "active")


def _dates(period: Period) -> Dates:
    return Dates(
        first_day(period.start) if period.start else None, last_day(period.end) if period.end else None
    )
