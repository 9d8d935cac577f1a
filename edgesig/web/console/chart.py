"""Entries over time as stacked bars, measured in per cent so that the page can give them any size."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from edgesig.web.console.words import outcome_of

MAX_BARS = 92
SERIES = ("admitted", "refused", "other")  # from the bottom up
BAR_SHARE = 0.7  # of its slot
MAX_BAR_WIDTH = 6


@dataclass(frozen=True)
class Block:
    series: str
    top: float
    height: float


@dataclass(frozen=True)
class Bar:
    day: date
    left: float
    counts: Counter[str]
    blocks: list[Block]


@dataclass(frozen=True)
class Chart:
    first: date
    last: date
    days_per_bar: int
    ceiling: int
    bar_width: float
    bars: list[Bar]  # without the empty ones
    totals: dict[str, int]


def start_of(day: date) -> float:
    return datetime.combine(day, time.min).timestamp()


def chart_of(
    days: Mapping[date, Mapping[str, int]], first: date, last: date, with_other: bool = False
) -> Chart:
    """`days` count the log's outcomes."""
    span = max((last - first).days + 1, 1)
    days_per_bar = 1 if span <= MAX_BARS else 7 * math.ceil(span / 7 / MAX_BARS)
    slots: dict[int, Counter[str]] = {}
    for day, outcomes in days.items():
        for code, count in outcomes.items() if first <= day <= last else ():
            if (series := outcome_of(code).series) != "other" or with_other:
                slots.setdefault((day - first).days // days_per_bar, Counter())[series] += count
    ceiling = _round_above(max((counts.total() for counts in slots.values()), default=0))
    slot_width = 100 / math.ceil(span / days_per_bar)
    width = min(BAR_SHARE * slot_width, MAX_BAR_WIDTH)
    bars = [
        Bar(
            first + timedelta(slot * days_per_bar),
            (slot + 0.5) * slot_width - width / 2,
            counts,
            _stacked(counts, ceiling),
        )
        for slot, counts in sorted(slots.items())
    ]
    totals = {series: total for series in SERIES if (total := sum(bar.counts[series] for bar in bars))}
    return Chart(first, last, days_per_bar, ceiling, width, bars, totals)


def _stacked(counts: Counter[str], ceiling: int) -> list[Block]:
    blocks, top = [], 100.0
    for series in SERIES:
        if height := 100 * counts[series] / ceiling:
            top -= height
            blocks.append(Block(series, top, height))
    return blocks


def _round_above(count: int) -> int:
    """A round number whose half is whole."""
    step = max(2, int(10 ** len(str(count))) // 50)
    return max(math.ceil(count / step), 1) * step
