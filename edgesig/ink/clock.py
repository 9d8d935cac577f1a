"""The times of samples: their unit is checked, and their faults are repaired."""

import numpy as np

from edgesig.ink.errors import InkError
from edgesig.ink.samples import Array, Ink, T
from edgesig.ink.segmentation import quantiles
from edgesig.ink.ticks import count_ticks, even_out, find_stalls, is_coarse

MAX_JITTER_SECONDS = 0.1  # a longer step back is a clock that was set or that wrapped
MIN_PACE_SECONDS, MAX_PACE_SECONDS = 0.0002, 0.25  # beyond any pen, and short of a mistaken unit
SLACK = 0.6  # of a coarse clock's tick: how far a time may be from its stamp
_FALLBACK_STEP_SECONDS = 0.01
_WRONG_STAMPS = 4  # more in a row are a clock that was set
_WRONG_STEPS = 2.5  # a stamp that is out by fewer of the usual steps only jitters
_DOT_SAMPLES = 10  # too few to judge a clock by


def with_sound_clock(ink: Ink) -> Ink:
    """The same ink with times that always rise, and that a coarse or jittery clock has not made uneven."""
    given, t = ink, ink.rows[:, T]
    check_pace(t, "t must be in seconds")
    if not (t[1:] > t[:-1]).all():
        _check_ticks(t[ink.down])
        ink = _with_times(ink, _without_resets(_without_wrong_stamps(t, ink.down)))
    if stalls := find_stalls(ink.rows):
        ink = _with_times(ink, _without_stalls(ink.rows[:, T], stalls))
    if len(t) > _DOT_SAMPLES and is_coarse(ink.rows):
        ink = _with_times(ink, _evened(ink.rows[:, T], ink.down))
    return ink if ink is given else _with_times(ink, _rising(ink.rows[:, T]))


def check_pace(t: Array, remedy: str) -> None:
    """Catches seconds taken for milliseconds, and the reverse."""
    ticks, slow_ticks, seconds = count_ticks(np.asarray(t, float), MAX_PACE_SECONDS)
    if len(t) <= _DOT_SAMPLES or not ticks:
        return
    # Pauses stretch the mean and bursts shrink the median, so each judges only the other direction.
    too_slow = 2 * slow_ticks > ticks
    if too_slow or seconds < MIN_PACE_SECONDS * ticks:
        usual = _usual_step(t[1:] - t[:-1])
        if too_slow and 2 * ticks < len(t) - 1:
            raise InkError(f"its clock ticks only every {usual:.3g} s; use a finer one, and {remedy}")
        raise InkError(f"its samples would lie {usual:.3g} s apart; {remedy}")


def _check_ticks(t: Array) -> None:
    """Takes the samples that touch, because readers make up the times of lifts."""
    if len(t) > _DOT_SAMPLES and t.min() == t.max():
        raise InkError("all of its samples have the same time; use a clock that ticks more often")


def _with_times(ink: Ink, t: Array) -> Ink:
    if np.array_equal(t, ink.rows[:, T]) and (t[1:] > t[:-1]).all():
        return ink
    rows = ink.rows.copy()
    rows[:, T] = t
    return Ink(rows, ink.channels)


def _without_wrong_stamps(t: Array, down: Array) -> Array:
    """A few stamps that lie ahead or behind, between two that agree, are no reset of the clock."""
    steps = t[1:] - t[:-1]
    usual, t = _usual_step(steps), t.copy()
    for back in np.flatnonzero(steps < -min(_WRONG_STEPS * usual, MAX_JITTER_SECONDS)).tolist():
        for count in range(1, _WRONG_STAMPS + 1):
            # The wrong stamps either end with the step back or begin with it.
            around = [(back - count, back + 1), (back, back + count + 1)]
            if agreeing := [(t[b] - t[a], a, b) for a, b in around if a >= 0 and b < len(t) and t[a] <= t[b]]:
                span, a, b = min(agreeing)
                offsets = np.arange(1, count + 1) * min(usual, span / (count + 1))
                t[a + 1 : b] = t[a] + offsets if down[a] else t[b] - offsets[::-1]  # a pause stays in the air
                break
    return t


def _without_stalls(t: Array, stalls: list[tuple[int, int, float, float]]) -> Array:
    t = t.copy()
    for first, last, begin, end in stalls:
        t[first : last + 1] = np.linspace(begin, end, last + 1 - first)
    return t


def _without_resets(t: Array) -> Array:
    steps = t[1:] - t[:-1]
    if len(t) > _DOT_SAMPLES and (steps < 0).mean() > 1 / 3:
        raise InkError("its times run backwards; put the samples in the order that they were written")
    lost = np.where(steps < -MAX_JITTER_SECONDS, _usual_step(steps) - steps, 0)
    repaired: Array = t + np.append(0, np.cumsum(lost))
    return repaired


def _evened(t: Array, down: Array) -> Array:
    """Spaces the samples as evenly as their stamps allow, which keeps the pauses."""
    stamps = t - t[0]
    steps = stamps[1:] - stamps[:-1]
    written = np.sort(steps[down[1:] & down[:-1]].clip(0, MAX_PACE_SECONDS))
    # Half of the time passes in steps that are no longer than this one, however many take next to none.
    usual = written[written.cumsum().searchsorted(written.sum() / 2)]
    shortest, longest = quantiles(written, 0.03, 0.97)
    tick = min(usual, longest - shortest) if shortest else usual
    joined = (down[:-1] | ~down[1:]) & (steps < usual + 1.5 * tick)
    if not (in_stroke := joined & down[1:]).any():
        return t
    times = stamps.copy()
    even_out(times, stamps, joined.view(np.uint8), steps[in_stroke].mean(), SLACK * tick)
    evened: Array = times - times[0] + t[0]
    return evened


def _rising(t: Array) -> Array:
    """Sound times stay as they are; the others are spread evenly between them."""
    index = np.arange(len(t))
    sound = np.append(True, t[1:] > np.maximum.accumulate(t)[:-1])
    last_sound = np.maximum.accumulate(index * sound)
    # A repeat just before a pause keeps the usual pace, and does not spread into the pause.
    at_usual_pace = t[last_sound] + (index - last_sound) * _usual_step(t[1:] - t[:-1])
    repaired: Array = np.minimum(np.interp(index, index[sound], t[sound], right=np.inf), at_usual_pace)
    return repaired


def _usual_step(steps: Array) -> float:
    return _median(steps[steps > 0]) if (steps > 0).any() else _FALLBACK_STEP_SECONDS


def _median(values: Array) -> float:
    """numpy's own is ten times slower on so few, and imports numpy.ma."""
    ordered = np.sort(values)
    return float(ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2
