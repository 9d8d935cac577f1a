# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
# mypy: ignore-errors
"""Cubic curves through strokes, compiled ahead of time. They keep the speed of a slow stream's bends."""

import cython


def sample_curves(
    rows: cython.double[:, ::1],
    starts: cython.Py_ssize_t[::1],
    stops: cython.Py_ssize_t[::1],
    period: cython.double,
    points: cython.double[:, ::1],
):
    """Fills `points` with each stroke at even times, and gives their number. Column 0 is the time."""
    count: cython.Py_ssize_t = 0
    stroke: cython.Py_ssize_t
    tick: cython.Py_ssize_t
    column: cython.Py_ssize_t
    for stroke in range(starts.shape[0]):
        first, last = starts[stroke], stops[stroke] - 1
        ticks = cython.cast(cython.Py_ssize_t, (rows[last, 0] - rows[first, 0]) / period + 1.501)
        b: cython.Py_ssize_t = first
        for tick in range(min(ticks, points.shape[0] - count)):
            time: cython.double = min(rows[first, 0] + tick * period, rows[last, 0])
            while b < last and rows[b + 1, 0] <= time:
                b += 1
            # The curve runs from b to c, and its tangents point from a to c and from b to d.
            a, c, d = max(b - 1, first), min(b + 1, last), min(b + 2, last)
            span: cython.double = rows[c, 0] - rows[b, 0]
            share: cython.double = (time - rows[b, 0]) / max(span, 1e-9)
            lead: cython.double = span / max(rows[c, 0] - rows[a, 0], 1e-9)
            lag: cython.double = span / max(rows[d, 0] - rows[b, 0], 1e-9)
            for column in range(rows.shape[1]):
                chord: cython.double = rows[c, column] - rows[b, column]
                leaving: cython.double = (rows[c, column] - rows[a, column]) * lead - chord
                arriving: cython.double = chord - (rows[d, column] - rows[b, column]) * lag
                bend: cython.double = (1 - share) * (leaving + share * (arriving - leaving))
                points[count, column] = rows[b, column] + share * (chord + bend)
            count += 1
    return count
