"""Tells a plain figure, which anyone can draw from its name, from a signature.

Length does not tell them apart: some real signatures take less ink than a circle. But a figure hardly turns,
or repeats itself, turned or mirrored: a circle, loops, a wave, a zigzag, a square.
"""

import numpy as np

from edgesig.ink.points import pauses, positions
from edgesig.ink.samples import Array

STEPS = 72  # along the whole path
SHIFTS = np.arange(STEPS // 6, STEPS // 2 + 1)  # any period up to half the path has a multiple among these
# The corpora's writers reach 0.80 and 0.91, and turn at least 1.6 times.
REPEATS_BY_LENGTH, REPEATS_BY_TURNING = 0.86, 0.96
FEWEST_TURNS = 1.0

_SMOOTHING = np.array([1, 2, 3, 2, 1]) / 9


def is_plain_figure(signatures: list[Array]) -> bool:
    """Of one person's points, by the middle one of them."""
    traits = np.sort([_traits(points) for points in signatures], axis=0)
    turns, by_length, by_turning = traits[len(traits) // 2]
    return bool(turns < FEWEST_TURNS or by_length > REPEATS_BY_LENGTH or by_turning > REPEATS_BY_TURNING)


def _traits(points: Array) -> tuple[float, float, float]:
    """Its turns, and how well it repeats: along its length, and allowing for parts of unequal size."""
    steps = np.diff(positions(points)) * (pauses(points) == 0)
    path = np.append(0, np.convolve(steps, _SMOOTHING).cumsum())
    lengths = np.append(0, np.abs(np.diff(path)).cumsum())

    def headings(count: int) -> Array:
        return _units(np.diff(np.interp(np.linspace(0, lengths[-1], count + 1), lengths, path)))

    fine = headings(3 * STEPS)
    turned = np.append(0, _bends(fine).cumsum())
    progress = turned / max(turned[-1], 1e-9) + np.linspace(0, 1, len(fine))
    by_turning = _units(np.interp(np.linspace(0, progress[-1], STEPS), progress, fine))
    turns = float(_bends(headings(STEPS // 3)).sum()) / (2 * np.pi)
    return turns, _repetition(headings(STEPS)), _repetition(by_turning)


def _repetition(headings: Array) -> float:
    """1 if some shift along the path lays it on itself, turned or mirrored."""
    turned, mirrored = (np.correlate(headings, other, "full") for other in (headings, headings.conj()))
    return float((np.maximum(abs(turned), abs(mirrored))[STEPS - 1 + SHIFTS] / (STEPS - SHIFTS)).max())


def _bends(headings: Array) -> Array:
    bends: Array = np.abs(np.angle(headings[1:] * headings[:-1].conj()))
    return bends


def _units(vectors: Array) -> Array:
    units: Array = vectors / np.maximum(np.abs(vectors), np.finfo(float).tiny)
    return units
