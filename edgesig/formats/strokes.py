"""Formats that hold only the samples with the pen down."""

import numpy as np

from edgesig.ink.samples import DOWN, PRESSURE, Array, Ink, T

LIFT_SECONDS = 0.01


def with_lifts(ink: Ink, ends_stroke: Array) -> Ink:
    """Adds a pen-up sample after each stroke, the last included, as a live pen would."""
    ends = np.flatnonzero(ends_stroke[:-1])
    copies = np.ones(len(ink), int)
    copies[ends] = copies[-1] = 2
    rows = ink.rows.repeat(copies, axis=0)
    lifts = np.flatnonzero(copies == 2) + np.arange(1, len(ends) + 2)
    rows[lifts[:-1], T] += np.minimum(LIFT_SECONDS, (ink.rows[ends + 1, T] - ink.rows[ends, T]) / 2)
    rows[-1, T] += LIFT_SECONDS
    rows[lifts, DOWN] = rows[lifts, PRESSURE] = 0
    return Ink(rows, ink.channels)
