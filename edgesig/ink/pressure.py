"""The pressure that came with some ink: its range, and whether it was measured at all."""

import numpy as np

from edgesig.ink.errors import InkError
from edgesig.ink.levels import count_pressures, sum_changes
from edgesig.ink.samples import PRESSURE, Ink

FEWEST_LEVELS, FEWEST_SATURATED_LEVELS = 6, 4
LEAST_VARYING_SHARE = 0.15
SATURATED = 0.99
# Noise is rough: its steps are as large as its spread. A hand's pressure is that rough only on a slow pen,
# and then it spreads widely. So steps over spread may be at most this many times spread over level.
MOST_ROUGHNESS = 18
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
    """A sensor gives many levels, which vary by more than noise unless a heavy hand saturates it."""
    rows = np.ascontiguousarray(ink.rows)
    touching, saturated, varying, levels = count_pressures(rows, SATURATED, FEWEST_LEVELS)
    if not touching:
        return True
    if 2 * saturated >= touching:
        return bool(levels >= FEWEST_SATURATED_LEVELS)
    if levels < min(FEWEST_LEVELS, touching // 2) or varying < LEAST_VARYING_SHARE * touching:
        return False
    total, spread, steps = sum_changes(rows)
    return bool(steps * total <= MOST_ROUGHNESS * spread**2)
