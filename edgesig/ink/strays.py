"""Finds whole strokes that cannot be the pen's: those beyond any pad, and taps made while it was writing."""

import math
from itertools import pairwise

import numpy as np

from edgesig.ink import scans
from edgesig.ink.samples import Array, X, Y
from edgesig.ink.segmentation import DOT_SHARE

FARTHEST = 100  # times the largest stroke: a wide pad, even if the letters are 3 mm high and not joined
LEAST_OVERLAP_SECONDS = 0.02  # less may be the clock's jitter


def find_strays(rows: Array) -> list[int]:
    """The indices of their rows, with the lift that ends each."""
    strokes = scans.split_strokes(rows, math.inf, math.inf)
    if len(strokes) < 2:
        return []
    starts, stops, begins, ends, extents = zip(*strokes, strict=True)
    largest, strays = max(extents), set()
    if 0 < FARTHEST * largest < scans.extent(rows, 0, len(rows)):
        strays.update(_far_strokes(rows[starts, X] + 1j * rows[starts, Y], np.array(extents)))
    for first, second in pairwise(range(len(strokes))):
        if begins[first] < begins[second] < ends[first] - LEAST_OVERLAP_SECONDS:
            strays.update(each for each in (first, second) if extents[each] < DOT_SHARE * largest)
    return [row for each in strays for row in range(starts[each], min(stops[each] + 1, len(rows)))]


def _far_strokes(places: Array, extents: Array) -> list[int]:
    """The writing is where most of the ink is, so it holds the median stroke by extent."""
    order = np.abs(places - places[0]).argsort()
    middle = order[extents[order].cumsum().searchsorted(extents.sum() / 2)]
    far: list[int] = np.flatnonzero(np.abs(places - places[middle]) > FARTHEST * extents.max()).tolist()
    return far
