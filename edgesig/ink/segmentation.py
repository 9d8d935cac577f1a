"""Which samples are a signature's strokes. Lengths are shares of the ink's own size, so no unit matters."""

from typing import NamedTuple

import numpy as np

from edgesig.ink.samples import DOWN, Array, T, X, Y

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


def find_strokes(rows: Array) -> Strokes:
    """From the first stroke of writing to the last; none if there are only dots."""
    down = rows[:, DOWN] > 0
    joined = down[1:] & down[:-1]
    if not joined.any():
        return NO_STROKES
    steps = rows[1:, T] - rows[:-1, T]
    period, slow = quantiles(steps[joined], 0.5, 0.9)
    if down.all() and slow < EVEN_RATIO * period:
        joined &= steps <= SILENT_STEPS * period
    elif (silent := joined & (steps > SILENT_SECONDS)).any():
        # A slow or thinned stream has silences too, but its tip moves on by an ordinary step.
        moves = np.hypot(np.diff(rows[:, X]), np.diff(rows[:, Y]))
        joined &= ~silent | (moves <= JUMP_STEPS * quantiles(moves[joined], 0.5)[0])
    starts, stops = runs(joined)
    positions, inked = rows[:, X : Y + 1], down[starts]
    extents = (np.maximum.reduceat(positions, starts) - np.minimum.reduceat(positions, starts)).max(axis=1)
    return _without_strays(rows, starts[inked], stops[inked], extents[inked])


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
    ordered = np.sort(values)
    return [float(ordered[int(len(ordered) * share)]) for share in shares]


def _without_strays(rows: Array, starts: Array, stops: Array, extents: Array) -> Strokes:
    begins, ends = rows[starts, T].tolist(), rows[stops - 1, T].tolist()

    def between_strays(dots: Array) -> slice:
        def is_stray(index: int, pause: float) -> bool:
            is_brief = ends[index] - begins[index] < BRIEF_SECONDS
            return bool(dots[index] or (is_brief and pause > APART_SECONDS))

        first, last = 0, len(starts) - 1
        while first < last and is_stray(first, begins[first + 1] - ends[first]):
            first += 1
        while first < last and is_stray(last, begins[last] - ends[last - 1]):
            last -= 1
        return slice(first, last + 1)

    # A long flick must not set the size, beside which the writing would be dots.
    unhurried = between_strays(np.zeros(len(starts), dtype=bool))
    largest = unhurried.start + int(extents[unhurried].argmax())
    if not _is_writing(rows[starts[largest] : stops[largest]], extents[largest]):
        return NO_STROKES
    kept = between_strays(extents < DOT_SHARE * extents[largest])
    return Strokes(starts[kept], stops[kept], float(extents[kept].max()))


def _is_writing(stroke: Array, extent: float) -> bool:
    """With nothing larger beside it, a dot is told by its jitter: writing is smooth."""
    positions = stroke[:, X] + 1j * stroke[:, Y]
    if len(set(positions.tolist())) < MIN_SPOTS:
        return False
    bends = positions[2:] - 2 * positions[1:-1] + positions[:-2]
    return bool(extent * len(bends) > MIN_SMOOTHNESS * np.abs(bends).sum())
