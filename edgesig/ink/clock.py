"""The times of samples: their unit is checked, and their faults are repaired."""

import numpy as np

from edgesig.ink.samples import Array, Ink, InkError, T

MAX_JITTER_SECONDS = 0.1  # a longer step back is a clock that was set or that wrapped
MIN_PACE_SECONDS, MAX_PACE_SECONDS = 0.0002, 0.25  # beyond any pen, and short of a mistaken unit
_FALLBACK_STEP_SECONDS = 0.01
_DOT_SAMPLES = 10  # too few to judge a clock by


def with_sound_clock(ink: Ink) -> Ink:
    t = ink.rows[:, T]
    check_pace(t, "t must be in seconds")
    if (repaired := rising(t)) is t:
        return ink
    rows = ink.rows.copy()
    rows[:, T] = repaired
    return Ink(rows, ink.channels)


def check_pace(t: Array, remedy: str) -> None:
    """Catches seconds taken for milliseconds, and the reverse."""
    steps = t[1:] - t[:-1]
    ticks = steps[steps > 0]
    if len(t) <= _DOT_SAMPLES or not len(ticks):
        return
    # Pauses stretch the mean and bursts shrink the median, so each judges only the other direction.
    if _median(ticks) > MAX_PACE_SECONDS or ticks.sum() / len(ticks) < MIN_PACE_SECONDS:
        raise InkError(f"its samples would lie {_median(ticks):.3g} s apart; {remedy}")


def rising(t: Array) -> Array:
    """Sound times stay as they are; the others are spread evenly between them."""
    steps = t[1:] - t[:-1]
    if (steps > 0).all():
        return t
    if len(t) > _DOT_SAMPLES and (steps < 0).mean() > 1 / 3:
        raise InkError("its times run backwards; put the samples in the order that they were written")
    if len(t) > _DOT_SAMPLES and not steps.any():
        raise InkError("all of its samples have the same time")
    usual = _median(steps[steps > 0]) if (steps > 0).any() else _FALLBACK_STEP_SECONDS
    t = t + np.append(0, np.cumsum(np.where(steps < -MAX_JITTER_SECONDS, usual - steps, 0)))
    index = np.arange(len(t))
    sound = np.append(True, t[1:] > np.maximum.accumulate(t)[:-1])
    last_sound = np.maximum.accumulate(index * sound)
    # A repeat just before a pause keeps the usual pace, and does not spread into the pause.
    at_usual_pace = t[last_sound] + (index - last_sound) * usual
    repaired: Array = np.minimum(np.interp(index, index[sound], t[sound], right=np.inf), at_usual_pace)
    return repaired


def _median(values: Array) -> float:
    """numpy's own is ten times slower on so few, and imports numpy.ma."""
    ordered = np.sort(values)
    return float(ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2
