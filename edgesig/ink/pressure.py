"""The pressure that came with some ink: its range, and whether it was measured at all."""

import numpy as np

from edgesig.ink.samples import PRESSURE, Ink, InkError

FEWEST_LEVELS, FEWEST_SATURATED_LEVELS = 6, 4
STEADY = 0.01  # a value this close to its stroke's median, as a fraction of it, is the same value
LEAST_VARYING_SHARE = 0.15
SATURATED = 0.99
# Android's pressure can pass 1 on a pen that is calibrated loosely. Raw counts go far higher.
MIN_PRESSURE, MAX_PRESSURE = -0.05, 4.0
RANGE_RULE = "pressure must be from 0 to 1; divide raw counts by the pad's highest"


def with_pressure_in_range(ink: Ink) -> Ink:
    """Scales pressure that overshoots back to 1. Clipping it would flatten the peaks."""
    pressure = ink.rows[:, PRESSURE]
    lowest, highest = pressure.min(), pressure.max()
    if lowest >= 0 and highest <= 1:
        return ink
    if lowest < MIN_PRESSURE or highest > MAX_PRESSURE:
        raise InkError(RANGE_RULE)
    rows = ink.rows.copy()
    rows[:, PRESSURE] = pressure.clip(0) / max(highest, 1)
    return Ink(rows, ink.channels)


def without_pseudo_pressure(ink: Ink) -> Ink:
    """Mice, fingers and pads without a sensor report a few stand-in values, which any forger matches."""
    if "pressure" not in ink.channels or _is_measured(ink):
        return ink
    return ink.with_channels(ink.channels - {"pressure"})


def _is_measured(ink: Ink) -> bool:
    """A sensor gives many levels, and they vary within strokes unless a heavy hand saturates it."""
    touching = np.flatnonzero(ink.down)
    pressure = ink.rows[touching, PRESSURE]
    if not len(pressure):
        return True
    ordered = np.sort(pressure)
    levels = 1 + np.count_nonzero(ordered[1:] != ordered[:-1])
    if ordered[len(ordered) // 2] >= SATURATED:
        return bool(levels >= FEWEST_SATURATED_LEVELS)
    if levels < min(FEWEST_LEVELS, len(pressure) // 2):
        return False
    stroke = touching - np.arange(len(touching))  # the count of pen-up samples so far names the stroke
    middle = (stroke.searchsorted(stroke, "left") + stroke.searchsorted(stroke, "right")) // 2
    median = pressure[np.lexsort((pressure, stroke))][middle]
    varying = np.count_nonzero(np.abs(pressure - median) > STEADY * median)
    return bool(varying >= LEAST_VARYING_SHARE * len(pressure))
