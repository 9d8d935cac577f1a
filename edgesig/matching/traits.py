"""How a signature was written, in a few numbers for the whole of it."""

from typing import NamedTuple

import numpy as np

from edgesig.ink.samples import Array
from edgesig.ink.segmentation import quantiles
from edgesig.matching import motion

TINY = 1e-6
COUNTED_PAUSE_SECONDS = 0.5
THOUGHT_SECONDS = 0.8  # one pause longer than this is to think, and is held against nobody
AIR_FLOOR_SECONDS = 0.3
MAX_SPEED = 4  # times the median; a few leaps are no tremor


class Traits(NamedTuple):
    """Templates store these in this order, so a new one goes last."""

    air_time: float  # seconds between strokes
    sluggishness: float  # how long the velocity takes to change
    plainness: float  # size over the length of the line
    tremor: float  # the quick part of the speed's changes
    longest_pause: float
    pause_count: float


def _gaussian(deviation: float) -> Array:
    weights = np.exp(-0.5 * (np.arange(-round(3 * deviation), round(3 * deviation) + 1) / deviation) ** 2)
    return np.asarray(weights / weights.sum())


_FINE, _MEDIUM, _COARSE = map(_gaussian, (1, 1.5, 3))  # in points


def traits_of(path: Array, pauses: Array) -> Traits:
    across, along, lengths = motion.inked_steps(path, pauses)
    size, change = motion.size_and_change(motion.smoothed(across, _MEDIUM), motion.smoothed(along, _MEDIUM))
    breaks = pauses[pauses > 0].tolist()
    longest = max(breaks, default=0.0)
    counted = sum(min(seconds, COUNTED_PAUSE_SECONDS) for seconds in breaks)
    return Traits(
        air_time=counted - COUNTED_PAUSE_SECONDS * (longest > THOUGHT_SECONDS) + AIR_FLOOR_SECONDS,
        sluggishness=size / (change + TINY),
        plainness=1 / (motion.total(lengths) + TINY),
        tremor=_tremor(lengths),
        longest_pause=longest,
        pause_count=len(breaks),
    )


def _tremor(lengths: Array) -> float:
    if not len(lengths):
        return 0.0
    speed = motion.smoothed(lengths, _FINE)
    speed = np.minimum(speed, MAX_SPEED * quantiles(speed, 0.5)[0] + TINY)
    return float(motion.total(np.abs(speed - motion.smoothed(speed, _COARSE))) / (motion.total(speed) + TINY))
