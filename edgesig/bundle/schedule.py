"""When a person may open a door: between two dates, and within weekly hours."""

from datetime import datetime
from math import inf

import msgspec

MINUTES_IN_A_DAY = 24 * 60
MINUTES_IN_A_WEEK = 7 * MINUTES_IN_A_DAY

# Spans of minutes from Monday 00:00 in the site's time zone. They are in order, and do not touch.
Hours = tuple[tuple[int, int], ...]


class Schedule(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """Times are in seconds since 1970, and `end` is the first moment without access."""

    start: float | None = None
    end: float | None = None
    hours: Hours | None = None  # None: at any time, holidays included

    def __and__(self, other: "Schedule") -> "Schedule":
        """The times that both allow."""
        starts = [start for start in (self.start, other.start) if start is not None]
        ends = [end for end in (self.end, other.end) if end is not None]
        return Schedule(max(starts, default=None), min(ends, default=None), _overlap(self.hours, other.hours))

    def includes(self, other: "Schedule") -> bool:
        return self & other == other

    def has_begun(self, now: float) -> bool:
        return (self.start or -inf) <= now

    def has_ended(self, now: float) -> bool:
        return self.end is not None and self.end <= now

    def is_within_hours(self, local_time: datetime) -> bool:
        minute = local_time.weekday() * MINUTES_IN_A_DAY + local_time.hour * 60 + local_time.minute
        return self.hours is None or any(first <= minute < last for first, last in self.hours)


ALWAYS = Schedule()


def _overlap(ours: Hours | None, theirs: Hours | None) -> Hours | None:
    if ours is None or theirs is None:
        return theirs if ours is None else ours
    spans = ((max(a[0], b[0]), min(a[1], b[1])) for a in ours for b in theirs)
    return tuple((first, last) for first, last in spans if first < last)
