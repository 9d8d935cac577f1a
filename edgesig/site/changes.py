"""Says how access changes, door by door."""

import tomllib
from collections.abc import Iterator
from datetime import tzinfo

from edgesig.bundle.policy import Grant
from edgesig.bundle.schedule import Schedule
from edgesig.names import badge_name
from edgesig.site.dates import first_day, last_day
from edgesig.site.hours import describe_hours
from edgesig.site.model import Access, Person
from edgesig.site.results import Change


def grant_of(person: str, name: str, access: Access, door: str) -> Grant | None:
    """Without its template."""
    if door not in access.doors:
        return None
    return Grant(person, name, access.badges, access.doors[door], access.enrolment, pin=access.pin)


def person_changes(
    person: Person, name: str, access: Access, zone: tzinfo | None, has_left: bool
) -> list[Change]:
    """From what the person was granted, which is nothing if they have left, to this name and access."""
    before = Access() if has_left else person.granted
    changes = []
    for door in {**before.doors, **access.doors}:
        old, new = grant_of(person.id, person.name, before, door), grant_of(person.id, name, access, door)
        changes += grant_changes(door, old, new, zone)
    return changes


def grant_changes(door: str, old: Grant | None, new: Grant | None, zone: tzinfo | None) -> list[Change]:
    if old == new or not (grant := new or old):
        return []
    return [Change(door, grant.name, *each, grant.person) for each in _differences(old, new, zone)]


def describe_schedule(schedule: Schedule, zone: tzinfo | None = None) -> str:
    parts = [
        schedule.start and f"from {first_day(schedule.start, zone)}",
        schedule.end and f"until {last_day(schedule.end, zone)}",
        schedule.hours is not None and describe_hours(schedule.hours),
    ]
    return " ".join(part for part in parts if isinstance(part, str))


def _differences(
    old: Grant | None, new: Grant | None, zone: tzinfo | None
) -> Iterator[tuple[str, bool, bool]]:
    """Each with whether it widens access, and whether it narrows it."""
    if new is None:
        yield "loses this door", False, True
        return
    if old is None:
        yield f"gains this door {describe_schedule(new.schedule, zone)}".strip(), True, False
        return
    if old.name != new.name:
        yield f"renamed from {old.name}", True, False
    had, has = ({badge_name(badge): badge for badge in grant.badges} for grant in (old, new))
    yield from ((f"badge {had[badge]} withdrawn", False, True) for badge in had if badge not in has)
    yield from ((f"badge {has[badge]} added", True, False) for badge in has if badge not in had)
    if old.schedule != new.schedule:
        text = f"now {describe_schedule(new.schedule, zone) or 'without dates or hours'}"
        yield text, not old.schedule.includes(new.schedule), not new.schedule.includes(old.schedule)
    pins = [grant.pin.id if grant.pin else None for grant in (old, new)]
    for what, before, after in ("signatures", old.enrolment, new.enrolment), ("PIN", *pins):
        if before != after:
            yield f"new {what}" if after else f"{what} withdrawn", after is not None, before is not None


def describe_edit(old: str | None, new: str) -> str:
    """The settings that a TOML file gains and loses. It goes into the log, so keys stay out."""
    before, after = _settings_in(old or ""), _settings_in(new)
    texts = [f"{name} removed" for name in before if name not in after]
    texts += [
        f"{name} changed" if "key" in name else f"{name} = {value}"
        for name, value in after.items()
        if before.get(name) != value
    ]
    return ", ".join(texts) or "only its comments or layout changed"


def _settings_in(text: str) -> dict[str, object]:
    def flat(value: object, name: str) -> Iterator[tuple[str, object]]:
        if isinstance(value, dict) and value:
            for key, inner in value.items():
                yield from flat(inner, f"{name}.{key}".lstrip("."))
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            for number, inner in enumerate(value, start=1):
                yield from flat(inner, f"{name} {number}")
        elif name:
            yield name, value

    try:
        return dict(flat(tomllib.loads(text), ""))
    except ValueError:
        return {"unreadable text": "yes"}
