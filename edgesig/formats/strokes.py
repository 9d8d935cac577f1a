"""Formats that hold only the samples with the pen down."""

import numpy as np

from edgesig.ink.samples import DOWN, PRESSURE, Array, Ink, T, without_pressure

LIFT_SECONDS = 0.01


def with_lifts(ink: Ink, ends_stroke: Array) -> Ink:
    """Adds a pen-up sample after each stroke, the last included, as a live pen would."""
    ends = np.append(np.flatnonzero(ends_stroke[:-1]), len(ink) - 1)
    pauses = np.diff(ink.rows[:, T], append=np.inf)[ends]
    lifts = ink.rows[ends]
    lifts[:, T] += np.minimum(LIFT_SECONDS, pauses / 2)
    lifts[:, [DOWN, PRESSURE]] = 0
    return Ink(np.insert(ink.rows, ends + 1, lifts, axis=0), ink.channels)


def without_idle_pressure(ink: Ink) -> Ink:
    """A mouse, a finger or a pad without a sensor gives one pressure for every touch: that is no pressure."""
    if np.unique(ink.rows[ink.down, PRESSURE]).size == 1:
        return without_pressure(ink)
    return ink
