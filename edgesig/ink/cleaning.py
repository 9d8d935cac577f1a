"""The one place where ink is cleaned, whether it came from a pen, a file, a socket or a program."""

import numpy as np

from edgesig.ink.clock import with_sound_clock
from edgesig.ink.errors import InkError
from edgesig.ink.leaps import find_leaps
from edgesig.ink.limits import MAX_VALUE
from edgesig.ink.pressure import with_pressure_in_range, without_pseudo_pressure
from edgesig.ink.samples import Ink, InterruptedInk, T
from edgesig.ink.scans import are_plausible
from edgesig.ink.strays import find_strays

MAX_ROUNDS = 8
LONGEST_BRIDGE_SECONDS = 0.125  # with more of a stroke missing, many owners would be refused
GLITCH_SAMPLES = 2  # if so few leapt, a long gap is the pen's own rest or a coarse clock's tick


def clean(ink: Ink) -> Ink:
    """Repairs the known faults of a whole signature, and raises `InkError` for those that have no repair.

    Ink that needs no repair is returned as it is, so cleaning twice changes nothing.
    """
    if not len(ink):
        return ink
    _check_numbers(ink)
    interrupted = isinstance(ink, InterruptedInk)
    if not (ink.rows.flags.c_contiguous and ink.rows.flags.writeable):  # as the compiled loops need them
        ink = Ink(ink.rows.copy(), ink.channels)
    for _ in range(MAX_ROUNDS):  # one repair can lay bare another fault, as a far leap hides a near one
        before = ink
        if leaps := find_leaps(ink.rows):
            interrupted |= _hides_writing(ink, leaps)
            ink = _without(ink, leaps)
        if strays := find_strays(ink.rows):  # before the clock's repair, which would hide an overlap
            ink = _without(ink, strays)
        ink = with_sound_clock(ink)
        if ink is before:
            break
    ink = without_pseudo_pressure(with_pressure_in_range(ink))
    if interrupted and not isinstance(ink, InterruptedInk):
        return InterruptedInk(ink.rows, ink.channels)
    return ink


def _without(ink: Ink, rows: list[int]) -> Ink:
    return Ink(np.delete(ink.rows, rows, axis=0), ink.channels)


def _hides_writing(ink: Ink, leaps: list[int]) -> bool:
    """Whether a run of these rows took the pen's place within a stroke, for too long to bridge."""
    kept = np.delete(np.arange(len(ink)), leaps)
    down = ink.down[kept]
    long_gaps = np.diff(ink.rows[kept, T]) > LONGEST_BRIDGE_SECONDS
    return bool((down[:-1] & down[1:] & long_gaps & (np.diff(kept) > GLITCH_SAMPLES + 1)).any())


def _check_numbers(ink: Ink) -> None:
    if are_plausible(ink.rows, MAX_VALUE):  # a clock may start anywhere
        return
    if not np.isfinite(ink.rows).all():
        raise InkError("a sample holds NaN or infinity")
    raise InkError(f"a sample holds a number above the limit of {MAX_VALUE:g}")
