"""Which samples are a signature's strokes. Lengths are shares of the ink's own size, so no unit matters."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edgesig.ink import scans
from edgesig.ink.samples import Array, T

DOT_SHARE = 0.07  # of the largest stroke
# A first or last stroke is stray if it is a dot, or if it is this brief and this far from the rest.
BRIEF_SECONDS, APART_SECONDS = 0.0995, 0.3
MIN_SPOTS = 4  # a tip that touches fewer places has only tapped
MIN_SMOOTHNESS = 2.1  # extent over jitter; a resting tip's noise gives under 2
# A silence is a lift that the pen did not report if it lasts...
SILENT_SECONDS, JUMP_STEPS = 0.3, 2.5  # ...this long, and the tip has jumped this many ordinary steps,
SILENT_STEPS = 2.5  # ...or this many steps of an even stream that reports no lifts at all
EVEN_RATIO = 1.6  # nine steps in ten of an even stream are within this of the usual one
AIR_SILENCE_SECONDS = 0.05  # a pen that is silent for this long in the air is out of range


class Strokes(NamedTuple):
    starts: Array  # each stroke's first row
    stops: Array  # and the one after its last
    size: float = 0.0  # the largest one's extent


NO_STROKES = Strokes(np.empty(0, np.intp), np.empty(0, np.intp))


def find_strokes(rows: Array, dot_share: float) -> Strokes:
    """From the first stroke of writing to the last; none if there are only dots."""
    steps, moves = scans.inked_steps(rows)
    if not len(steps):
        return NO_STROKES
    period, slow = quantiles(steps, 0.5, 0.9)
    if len(steps) == len(rows) - 1 and slow < EVEN_RATIO * period:
        silence, jump = SILENT_STEPS * period, -1.0
    else:
        # A slow or thinned stream has silences too, but its tip moves on by an ordinary step.
        silence, jump = SILENT_SECONDS, JUMP_STEPS * quantiles(moves, 0.5)[0]
    return _without_strays(rows, dot_share, *zip(*scans.split_strokes(rows, silence, jump), strict=True))


def with_air(rows: Array, strokes: Strokes) -> Strokes:
    """The same ink, joined by the pen's path in the air wherever that was reported."""
    first, last = strokes.starts[0], strokes.stops[-1]
    joined = np.diff(rows[first:last, T]) <= AIR_SILENCE_SECONDS
    for start, stop in zip(strokes.starts - first, strokes.stops - first, strict=True):
        joined[start : stop - 1] = True
    starts, stops = runs(joined)
    return strokes._replace(starts=starts + first, stops=stops + first)


def runs(joined: Array) -> tuple[Array, Array]:
    """Starts and stops of the runs of rows, given whether each row is joined to the next."""
    edges = np.concatenate([[0], np.flatnonzero(~joined) + 1, [len(joined) + 1]])
    return edges[:-1], edges[1:]


def quantiles(values: Array, *shares: float) -> list[float]:
    ordered = values.copy()
    ordered.sort()
    return [float(ordered[int(len(ordered) * share)]) for share in shares]


def _without_strays(
    rows: Array,
    dot_share: float,
    starts: Sequence[int],
    stops: Sequence[int],
    begins: Sequence[float],
    ends: Sequence[float],
    extents: Sequence[float],
) -> Strokes:
    def between_strays(dot_size: float) -> slice:
        def is_stray(index: int, pause: float) -> bool:
            is_brief = ends[index] - begins[index] < BRIEF_SECONDS
            return extents[index] < dot_size or (is_brief and pause > APART_SECONDS)

        first, last = 0, len(starts) - 1
        while first < last and is_stray(first, begins[first + 1] - ends[first]):
            first += 1
        while first < last and is_stray(last, begins[last] - ends[last - 1]):
            last -= 1
        return slice(first, last + 1)

    # A long flick must not set the size, beside which the writing would be dots.
    largest = max(range(len(starts))[between_strays(0)], key=extents.__getitem__)
    if not _is_writing(rows[starts[largest] : stops[largest]], extents[largest]):
        return NO_STROKES
    kept = between_strays(dot_share * extents[largest])
    return Strokes(np.array(starts[kept], np.intp), np.array(stops[kept], np.intp), max(extents[kept]))


def _is_writing(stroke: Array, extent: float) -> bool:
    """With nothing larger beside it, a dot is told by its jitter: writing is smooth."""
    return bool(scans.touches_spots(stroke, MIN_SPOTS) and extent > MIN_SMOOTHNESS * scans.jitter(stroke))
