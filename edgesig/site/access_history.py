"""Who could open each door at any time, and who granted it. It follows what the doors have acknowledged."""

import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec

from edgesig.bundle.policy import Grant
from edgesig.bundle.schedule import Schedule
from edgesig.protocol.client import present_login
from edgesig.site.database import Site

_OPEN_ROW = "door = ?1 AND person = ?2 AND until IS NULL"


class Terms(msgspec.Struct, frozen=True, array_like=True):
    schedule: Schedule
    by_signature: bool
    by_pin: bool
    pin_until: float | None

    @classmethod
    def of(cls, grant: Grant) -> "Terms":
        return cls(
            grant.schedule, bool(grant.enrolment), bool(grant.pin), grant.pin.until if grant.pin else None
        )


class HeldAccess(NamedTuple):
    door: str
    person: str
    since: float
    until: float | None
    terms: Terms
    granted_by: str | None  # None if an earlier release granted it
    granted_at: float | None


def note_grantor(site: Site, person: str, doors: Iterable[str]) -> None:
    """This login has just given the person these doors, more time at them, or a new way to open them."""
    login, now = present_login(), int(time.time())
    site.db.executemany(
        "REPLACE INTO grantors VALUES (?, ?, ?, ?)", ((person, door, login, now) for door in doors)
    )


def record(site: Site, door: str, new: Iterable[Grant], dropped: set[str] | None) -> None:
    """The door has taken the `new` grants, and let go of those of the `dropped` people. None is everyone."""
    now = time.time()
    if dropped is None:
        query = "SELECT person FROM access_history WHERE door = ? AND until IS NULL"
        dropped = {person for (person,) in site.db.execute(query, (door,))}
    terms = {grant.person: msgspec.msgpack.encode(Terms.of(grant)) for grant in new}
    site.db.executemany(
        f"UPDATE access_history SET until = ?3 WHERE {_OPEN_ROW} AND terms IS NOT ?4",
        ((door, person, now, terms.get(person)) for person in dropped),
    )
    site.db.executemany(
        "REPLACE INTO access_history SELECT ?1, ?2, ?3, NULL, ?4, login, time"
        " FROM (SELECT 1) LEFT JOIN grantors ON (person, door) = (?2, ?1)"
        f" WHERE NOT EXISTS (SELECT 1 FROM access_history WHERE {_OPEN_ROW})",
        ((door, person, now, encoded) for person, encoded in terms.items()),
    )


def has_held_a_door(site: Site, person: str) -> bool:
    query = "SELECT 1 FROM access_history WHERE door = ? AND person = ?"
    return any(site.db.execute(query, (door, person)).fetchone() for door in site.doors)


def expire(site: Site, before: float) -> None:
    site.db.execute("DELETE FROM access_history WHERE until < ?", (before,))


def recorded_since(site: Site) -> float | None:
    with site.reading():
        first: float | None = site.db.execute("SELECT min(since) FROM access_history").fetchone()[0]
    return first


def held_during(site: Site, door: str, period: Schedule) -> Iterator[HeldAccess]:
    """Without access whose own dates lie outside the period."""
    query = (
        "SELECT person, since, until, terms, granted_by, granted_at FROM access_history"
        " WHERE door = ? AND since < coalesce(?, 1e18) AND coalesce(until, 1e18) > coalesce(?, 0)"
    )
    with site.reading():
        rows = site.db.execute(query, (door, period.end, period.start)).fetchall()
    for person, since, until, encoded, *grantor in rows:
        terms = msgspec.msgpack.decode(encoded, type=Terms)
        overlap = period & terms.schedule & Schedule(since, until)
        if not overlap.has_ended(overlap.start or 0):
            yield HeldAccess(door, person, since, until, terms, *grantor)
