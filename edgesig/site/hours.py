"""Weekly hours as people type them, such as `Mon-Fri 08:00-18:00; Sat 09:00-12:00`."""

import re
from collections.abc import Iterable
from functools import lru_cache

from edgesig.bundle.schedule import MINUTES_IN_A_DAY, MINUTES_IN_A_WEEK, Hours
from edgesig.errors import EdgesigError

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
EXAMPLE = "Mon-Fri 08:00-18:00; Sat 09:00-12:00"

_ANY_TIME = {"", "always", "any", "any time", "anytime", "24/7", "*"}
_SETS_OF_DAYS = {"daily": "mon-sun", "every day": "mon-sun", "weekdays": "mon-fri", "weekends?": "sat-sun"}
_TIME = r"(\d{1,2})(?:[:.](\d\d)(?::00)?)? ?([ap]m)?"
_PIECE = re.compile(rf"(?:(?P<days>([a-z]{{2,}})(?:-([a-z]{{2,}}))?):?|(?P<times>{_TIME}-{_TIME}))[ ,&/]*")


@lru_cache(maxsize=1024)
def read_hours(typed: str) -> Hours | None:
    """None means at any time. A span that ends before it begins runs on past midnight."""
    text = typed.lower().strip()
    if text in _ANY_TIME:
        return None
    for words, days in _SETS_OF_DAYS.items():
        text = re.sub(rf"\b{words}\b", days, text)
    text = re.sub(r"[ \t\xa0]*(?:[-‐‑–—−]|\bto\b)[ \t\xa0]*", "-", text)
    try:
        parts = [" ".join(part.split()) for part in re.split(r"[;|\n]", text) if part.strip()]
        if spans := [span for part in parts for span in _spans(part, is_alone=len(parts) == 1)]:
            return joined(spans)
    except ValueError:
        pass
    raise EdgesigError(f"'{typed}' are no hours; type them as in {EXAMPLE}, or with am and pm")


def hours_to_leave_out(typed: str) -> Hours | None:
    """For a filter, where an empty text leaves nothing out, and "always" everything."""
    return read_hours(typed) or ((0, MINUTES_IN_A_WEEK),) if typed.strip() else None


def joined(spans: Iterable[tuple[int, int]]) -> Hours:
    """Every minute that any of the spans has."""
    hours: list[tuple[int, int]] = []
    for first, last in sorted(spans):
        if hours and first <= hours[-1][1]:
            earlier = hours.pop()
            first, last = earlier[0], max(earlier[1], last)
        hours.append((first, last))
    return tuple(hours)


def describe_hours(hours: Hours) -> str:
    """As they would be typed, with a night shift cut at midnight."""
    runs: list[tuple[list[str], str]] = []
    for number, day in enumerate(DAYS):
        start = number * MINUTES_IN_A_DAY
        spans = ((max(first - start, 0), min(last - start, MINUTES_IN_A_DAY)) for first, last in hours)
        times = ", ".join(f"{_clock(first)}-{_clock(last)}" for first, last in spans if first < last)
        if not runs or runs[-1][1] != times:
            runs.append(([], times))
        runs[-1][0].append(day[:3].title())
    return (
        "; ".join(f"{'-'.join(dict.fromkeys([d[0], d[-1]]))} {times}" for d, times in runs if times)
        or "never"
    )


def _spans(part: str, is_alone: bool) -> Iterable[tuple[int, int]]:
    """Of days and then their times, perhaps several times over."""
    groups: list[tuple[list[int], list[tuple[int, int]]]] = [([], [])]
    position = 0
    while position < len(part):
        if not (piece := _PIECE.match(part, position)):
            raise ValueError
        position = piece.end()
        if piece["times"]:
            groups[-1][1].append(_times(piece.groups()[4:]))
            continue
        if groups[-1][1]:
            groups.append(([], []))
        first, last = _day(piece[2]), _day(piece[3] or piece[2])
        groups[-1][0].extend((first + step) % 7 for step in range((last - first) % 7 + 1))
    # Days without times, or times without days, are plain only if nothing stands beside them.
    if not (all(days and times for days, times in groups) or (is_alone and len(groups) == 1)):
        raise ValueError
    for days, times in groups:
        for day in days or range(7):
            for first, last in times or [(0, MINUTES_IN_A_DAY)]:
                first, last = day * MINUTES_IN_A_DAY + first, day * MINUTES_IN_A_DAY + last
                yield first, min(last, MINUTES_IN_A_WEEK)
                if last > MINUTES_IN_A_WEEK:
                    yield 0, last - MINUTES_IN_A_WEEK


def _day(typed: str) -> int:
    (number,) = (number for number, day in enumerate(DAYS) if day.startswith(typed) or f"{day}s" == typed)
    return number


def _times(fields: tuple[str | None, ...]) -> tuple[int, int]:
    first, last = _minute(*fields[:3]), _minute(*fields[3:])
    in_twelve_hours = [bool(fields[2]), bool(fields[5])]
    if first % MINUTES_IN_A_DAY == last or first == MINUTES_IN_A_DAY or len({*in_twelve_hours}) > 1:
        raise ValueError
    # 9-5 and 09:00-05:00 mean an office day, and must not be taken for a night of twenty hours.
    if not any(in_twelve_hours) and 60 <= last < first < 13 * 60:
        raise ValueError
    # 6-9 and 1:00-5:00 may mean the afternoon or evening, and must not open the door before dawn.
    is_early = fields[1] is None or 60 <= first < 7 * 60
    if not any(in_twelve_hours) and len(fields[0] or "") == 1 and is_early and last < 12 * 60:
        raise ValueError
    return first, last if last > first else last + MINUTES_IN_A_DAY


def _minute(hour: str | None, minute: str | None, half: str | None) -> int:
    hours, minutes = int(hour or 0), int(minute or 0)
    if minutes > 59 or hours * 60 + minutes > MINUTES_IN_A_DAY or (half and not 1 <= hours <= 12):
        raise ValueError
    return (hours % 12 + 12 * (half == "pm") if half else hours) * 60 + minutes


def _clock(minute: int) -> str:
    return f"{minute // 60:02}:{minute % 60:02}"
