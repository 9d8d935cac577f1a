"""Formats that hold only the samples with the pen down."""

import numpy as np

from edgesig.matching.ink import DOWN, PRESSURE, Array, Ink, T

LIFT_SECONDS = 0.01


def with_lifts(ink: Ink, ends_stroke: Array) -> Ink:
    """Adds a pen-up sample after each stroke, the last included, as a live pen would."""
    ends = np.append(np.flatnonzero(ends_stroke[:-1]), len(ink) - 1)
    pauses = np.diff(ink.rows[:, T], append=np.inf)[ends]
    lifts = ink.rows[ends]
    lifts[:, T] += np.minimum(LIFT_SECONDS, pauses / 2)
    lifts[:, [DOWN, PRESSURE]] = 0
    return Ink(np.insert(ink.rows, ends + 1, lifts, axis=0), ink.channels)
