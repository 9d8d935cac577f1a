"""The one place where ink is cleaned, whether it came from a pen, a file, a socket or a program."""

import numpy as np

from edgesig.ink.clock import with_sound_clock
from edgesig.ink.errors import InkError
from edgesig.ink.leaps import find_leaps
from edgesig.ink.limits import MAX_VALUE
from edgesig.ink.pressure import with_pressure_in_range, without_pseudo_pressure
from edgesig.ink.samples import Ink, X

MAX_ROUNDS = 8


def clean(ink: Ink) -> Ink:
    """Repairs the known faults of a whole signature, and raises `InkError` for those that have no repair.

    Ink that needs no repair is returned as it is, so cleaning twice changes nothing.
    """
    if not len(ink):
        return ink
    _check_numbers(ink)
    if not (ink.rows.flags.c_contiguous and ink.rows.flags.writeable):  # as the compiled loops need them
        ink = Ink(ink.rows.copy(), ink.channels)
    for _ in range(MAX_ROUNDS):  # one repair can lay bare another fault, as a far leap hides a near one
        before, ink = ink, with_sound_clock(_without_leaps(ink))
        if ink is before:
            break
    return without_pseudo_pressure(with_pressure_in_range(ink))


def _without_leaps(ink: Ink) -> Ink:
    if not (leaps := find_leaps(ink.rows)):
        return ink
    return Ink(np.delete(ink.rows, leaps, axis=0), ink.channels)


def _check_numbers(ink: Ink) -> None:
    largest = np.abs(ink.rows).max()
    if not np.isfinite(largest):
        raise InkError("a sample holds NaN or infinity")
    if largest > MAX_VALUE and np.abs(ink.rows[:, X:]).max() > MAX_VALUE:  # a clock may start anywhere
        raise InkError(f"a sample holds a number above the limit of {MAX_VALUE:g}")
