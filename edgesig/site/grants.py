"""What one door gives one person, and how that changes."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from math import inf

import msgspec

from edgesig.names import natural_order
from edgesig.site.dates import ALWAYS, Period, first_day, last_day


class Grant(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    badges: tuple[str, ...] = ()
    period: Period = ALWAYS
    enrolment: str | None = None  # a digest of their signatures; empty where a door cannot say which
    pin: str | None = None  # tells one PIN from the next


Grants = Mapping[str, Grant]  # by person


@dataclass(frozen=True)
class Change:
    door: str
    user: str
    text: str  # such as "gains this door" or "badge 0417 withdrawn"
    widens: bool
    narrows: bool


def changes(door: str, before: Grants, after: Grants) -> list[Change]:
    changed = [user for user in {*before, *after} if before.get(user) != after.get(user)]
    return [
        Change(door, user, *difference)
        for user in sorted(changed, key=natural_order)
        for difference in _differences(before.get(user), after.get(user))
    ]


def without_gains(before: Grants, after: Grants, users: Collection[str]) -> dict[str, Grant]:
    """`after`, but `users` gain no door, badge, day, signature or PIN that they did not have."""
    kept = dict(after)
    for user in after.keys() & {*users}:
        old, new = before.get(user, Grant()), after[user]
        kept[user] = Grant(
            tuple(badge for badge in new.badges if badge in old.badges),
            new.period & old.period,
            new.enrolment if old.enrolment in ("", new.enrolment) else None,
            new.pin if old.pin in ("", new.pin) else None,
        )
    return {user: grant for user, grant in kept.items() if grant.enrolment is not None or grant.pin}


def _differences(old: Grant | None, new: Grant | None) -> Iterator[tuple[str, bool, bool]]:
    if new is None:
        yield "loses this door", False, True
        return
    if old is None:
        yield " ".join(filter(None, ["gains this door", describe_period(new.period)])), True, False
        return
    yield from ((f"badge {badge} withdrawn", False, True) for badge in old.badges if badge not in new.badges)
    yield from ((f"badge {badge} added", True, False) for badge in new.badges if badge not in old.badges)
    if old.period != new.period:
        (old_start, old_end), (start, end) = (
            (p.start or -inf, p.end or inf) for p in (old.period, new.period)
        )
        text = f"now {describe_period(new.period) or 'without dates'}"
        yield text, start < old_start or end > old_end, start > old_start or end < old_end
    for what, had, has in ("signatures", old.enrolment, new.enrolment), ("PIN", old.pin, new.pin):
        if had != has and ("" not in (had, has) or None in (had, has)):
            yield f"{what} withdrawn" if has is None else f"new {what}", has is not None, had is not None


def describe_period(period: Period) -> str:
    start = [f"from {first_day(period.start)}"] if period.start else []
    return " ".join(start + ([f"until {last_day(period.end)}"] if period.end else []))
