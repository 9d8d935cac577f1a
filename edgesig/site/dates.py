"""Dates as people type them, in the workstation's time zone."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Self

import msgspec

from edgesig.errors import EdgesigError

ORDERS = {"day-first": "%d/%m/", "month-first": "%m/%d/"}
YEARS = range(1971, 3000)  # Windows converts no others; 9999-12-31 is how databases say "never"

_NO_DATE = {"", "-", "–", "—", "n/a", "none", "never", "permanent", "indefinite"}
_TIME = re.compile(r"(?<=\d)[ t]+(\d{1,2}:\d\d)(:\d\d)?(?:\.0+)? ?([ap]m)?$")
_FILLER = re.compile(r"(?<=\d)(st|nd|rd|th)\b|\bof\b|^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=sep)t\b")
_PLAIN = ("%Y/%m/%d", *(f"{a}{y}" for a in ("%d/%b/", "%d/%B/", "%b/%d/", "%B/%d/") for y in ("%Y", "%y")))


class Period(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """In seconds since 1970. `end` is the first moment that is outside it."""

    start: float | None = None
    end: float | None = None

    def __and__(self, other: Self) -> "Period":
        starts, ends = filter(None, [self.start, other.start]), filter(None, [self.end, other.end])
        return Period(max(starts, default=None), min(ends, default=None))

    def has_ended(self, now: float) -> bool:
        return self.end is not None and self.end <= now

    def holds(self, moment: float) -> bool:
        return (self.start or 0) <= moment and not self.has_ended(moment)


ALWAYS = Period()


@lru_cache(maxsize=4096)
def read_period(start: str, until: str, order: str | None = None) -> Period:
    """Both days count. `order` is one of `ORDERS`, for dates such as 01/02/2027."""
    period = Period(_moment(start, order, is_end=False), _moment(until, order, is_end=True))
    if period.start and period.has_ended(period.start):
        raise EdgesigError(f"'{until}' is before '{start}'")
    return period


def first_day(start: float) -> str:
    return f"{datetime.fromtimestamp(start):%Y-%m-%d %H:%M}".removesuffix(" 00:00")


def last_day(end: float) -> str:
    """As it would be typed under `until`."""
    return first_day(end) if " " in first_day(end) else f"{datetime.fromtimestamp(end - 1):%Y-%m-%d}"


def local_time(moment: float) -> str:
    return datetime.fromtimestamp(moment).isoformat(" ", "seconds")


def _moment(typed: str, order: str | None, is_end: bool) -> float | None:
    text = " ".join(typed.lower().split())
    if text in _NO_DATE:
        return None
    clock = _TIME.search(text)
    days = _days(text[: clock.start()] if clock else text, order)
    if len(days) > 1:
        readings = " or ".join(f"{day:%Y-%m-%d}" for day in days)
        raise EdgesigError(
            f"'{typed}' may be {readings}; type it as one of those, "
            'or put dates = "day-first" or "month-first" in site.toml'
        )
    with suppress(ValueError, IndexError):
        day = days[0]
        if is_end and day.year >= YEARS.stop:
            return None
        if clock:
            hour = datetime.strptime(clock[1] + (clock[3] or ""), "%I:%M%p" if clock[3] else "%H:%M")
            day = day.replace(hour=hour.hour, minute=hour.minute, second=int((clock[2] or ":0")[1:]))
        if day.year in YEARS:
            is_whole_day = day.time() == datetime.min.time()  # spreadsheets add 00:00 to a date
            return (day + timedelta(days=is_end and is_whole_day)).timestamp()
    raise EdgesigError(f"'{typed}' is not a date; type it as in 2027-03-31")


def _days(text: str, order: str | None) -> list[datetime]:
    """Every day that the text may mean."""
    parts = re.split(r"[\s,./–-]+", _FILLER.sub(" ", text).strip(" ,."))
    if len(parts) == 1 and len(text) == len("20270331"):
        parts = [text[:4], text[4:6], text[6:]]
    if order is None and re.fullmatch(r"\d+\. ?\d+\. ?\d{4}", text):
        order = "day-first"  # as everyone who writes dots does
    orders = [ORDERS[order]] if order else ORDERS.values()
    forms = [*_PLAIN, *(each + year for each in orders for year in ("%Y", "%y"))]
    if order is None and "-" in text:
        forms.append("%y/%m/%d")
    days = set()
    for form in forms:
        with suppress(ValueError):
            days.add(datetime.strptime("/".join(parts), form))
    return sorted(days)
