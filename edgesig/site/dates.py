"""Dates as people type them and programs write them. Without a `zone` they are in the workstation's."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone, tzinfo
from functools import lru_cache

from edgesig.bundle.schedule import Schedule
from edgesig.errors import EdgesigError

ORDERS = {"day-first": "%d/%m/", "month-first": "%m/%d/"}
YEARS = range(1971, 3000)  # Windows converts no others; 9999-12-31 is how databases say "never"

_NO_DATE = {"", "-", "–", "—", "n/a", "none", "null"}
_NO_END = {"never", "permanent", "indefinite"}
_OFFSET = r"[+-](?P<zone_hours>\d\d?):?(?P<zone_minutes>\d\d)?"
_ZONE = rf"(?P<zone>z|utc|gmt|(utc|gmt)?{_OFFSET})?( ?(utc|\(.*\)|\[.*\]))?$"
_TIME = re.compile(
    r"(?<=\d)(t|,? (at )?)(?P<hour>\d\d?):(?P<minute>\d\d)(:(?P<second>\d\d)([.,]\d+)?)?"
    rf" ?(?P<half>[ap]\.?m\.?)? ?{_ZONE}"
)
_COMPACT_TIME = re.compile(rf"(?<=^\d{{8}})t?(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)([.,]\d+)?{_ZONE}")
_FILLER = re.compile(r"(?<=\d)(st|nd|rd|th)\b|\bof\b|^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=sep)t\b")
_PLAIN = ("%Y/%m/%d", *(f"{a}{y}" for a in ("%d/%b/", "%d/%B/", "%b/%d/", "%B/%d/") for y in ("%Y", "%y")))


@lru_cache(maxsize=4096)
def read_period(start: str, until: str, order: str | None = None, zone: tzinfo | None = None) -> Schedule:
    """Both days count. `order` is one of `ORDERS`, for dates such as 01/02/2027."""
    period = Schedule(_moment(start, order, zone, is_end=False), _moment(until, order, zone, is_end=True))
    if period.start and period.has_ended(period.start):
        raise EdgesigError(f"'{until}' is before '{start}'")
    return period


def first_day(start: float, zone: tzinfo | None = None) -> str:
    return f"{datetime.fromtimestamp(start, zone):%Y-%m-%d %H:%M}".removesuffix(" 00:00")


def last_day(end: float, zone: tzinfo | None = None) -> str:
    """As it would be typed under `until`."""
    text = first_day(end, zone)
    return text if " " in text else f"{datetime.fromtimestamp(end - 1, zone):%Y-%m-%d}"


def local_time(moment: float) -> str:
    return datetime.fromtimestamp(moment).isoformat(" ", "seconds")


def _moment(typed: str, order: str | None, zone: tzinfo | None, is_end: bool) -> float | None:
    text = " ".join(typed.lower().split()).lstrip("'")
    if text in _NO_DATE or (is_end and text in _NO_END):
        return None
    clock = _TIME.search(text) or _COMPACT_TIME.search(text)
    days = _days(text[: clock.start()] if clock else text, order)
    if len(days) > 1:
        readings = " or ".join(f"{day:%Y-%m-%d}" for day in days)
        raise EdgesigError(
            f"'{typed}' may be {readings}; type it as one of those, "
            'or put dates = "day-first" or "month-first" in site.toml'
        )
    with suppress(ValueError, IndexError):
        day = days[0].replace(tzinfo=zone)
        if is_end and day.year >= YEARS.stop:
            return None
        if clock:
            day = _at_time(day, clock)
        if day.year in YEARS:
            # Spreadsheets add 00:00 to a date. A time with its own zone is an instant, at midnight too.
            is_whole_day = day.time() == datetime.min.time() and not (clock and clock["zone"])
            return (day + timedelta(days=is_end and is_whole_day)).timestamp()
    raise EdgesigError(f"'{typed}' is not a date; type it as in 2027-03-31")


def _at_time(day: datetime, clock: re.Match[str]) -> datetime:
    half = (clock.groupdict().get("half") or "").replace(".", "")
    time = datetime.strptime(f"{clock['hour']}:{clock['minute']}{half}", "%I:%M%p" if half else "%H:%M")
    day = day.replace(hour=time.hour, minute=time.minute, second=int(clock["second"] or 0))
    if not clock["zone"]:
        return day
    offset = timedelta(hours=int(clock["zone_hours"] or 0), minutes=int(clock["zone_minutes"] or 0))
    return day.replace(tzinfo=timezone(-offset if "-" in clock["zone"] else offset))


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
