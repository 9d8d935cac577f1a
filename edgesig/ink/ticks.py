# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
# mypy: ignore-errors
"""The compiled loops that tell a stalled, coarse or jittery clock, and even it out."""

import cython
from cython.cimports.libc.math import INFINITY, fabs

from edgesig.ink import samples

T = cython.declare(cython.Py_ssize_t, samples.T)
X = cython.declare(cython.Py_ssize_t, samples.X)
Y = cython.declare(cython.Py_ssize_t, samples.Y)
DOWN = cython.declare(cython.Py_ssize_t, samples.DOWN)

MANY_REPEATS = cython.declare(cython.double, 0.1)  # of the steps
REST_SECONDS = cython.declare(cython.double, 0.15)
SPAN = cython.declare(cython.Py_ssize_t, 6)  # wobble is measured over one step, and drift over this many
LEAST_WOBBLE = cython.declare(cython.double, 0.15)  # of a step
MOST_DRIFT = cython.declare(cython.double, 2)  # times the wobble
BURST = cython.declare(cython.double, 4)  # a stalled clock's steps are this many times shorter than the pace
SHORTEST_STALL = cython.declare(cython.Py_ssize_t, 3)  # steps
SWEEPS = cython.declare(cython.Py_ssize_t, 100)
OVERSHOOT = cython.declare(cython.double, 1.8)  # moving each time past its goal settles them far sooner


def count_ticks(t: cython.const[cython.double][:], slow: cython.double):
    """The number of steps forward, the number of those that are over `slow`, and their sum."""
    ticks: cython.Py_ssize_t = 0
    slow_ticks: cython.Py_ssize_t = 0
    seconds: cython.double = 0
    row: cython.Py_ssize_t
    for row in range(1, t.shape[0]):
        step: cython.double = t[row] - t[row - 1]
        if step > 0:
            ticks += 1
            slow_ticks += step > slow
            seconds += step
    return ticks, slow_ticks, seconds


def find_stalls(rows: cython.double[:, ::1]):
    """The runs of rows that an otherwise fine clock stamped all at once, beside the gap that they belong in.

    Gives each run's first and last row, and the times that those should have.
    """
    stalls = []
    pace: cython.double = _steady_pace(rows)
    first: cython.Py_ssize_t = 0
    last: cython.Py_ssize_t
    for last in range(rows.shape[0] if pace else 0):
        after: cython.double = rows[last + 1, T] - rows[last, T] if last + 1 < rows.shape[0] else INFINITY
        if fabs(after) < pace / BURST:
            continue
        if last - first >= SHORTEST_STALL:
            stalls += _spread_into_gap(rows, first, last, after, pace)
        first = last + 1
    return stalls


@cython.cfunc
def _spread_into_gap(
    rows: cython.double[:, ::1],
    first: cython.Py_ssize_t,
    last: cython.Py_ssize_t,
    after: cython.double,
    pace: cython.double,
):
    """Samples that queued were stamped late, and belong before. Those of a frozen clock belong after."""
    steps: cython.Py_ssize_t = last - first
    begin: cython.double = rows[first, T]
    end: cython.double = rows[last, T]
    before: cython.double = begin - rows[first - 1, T] if first else INFINITY
    needed: cython.double = steps * pace / 2
    lands: cython.bint = first == 0 or rows[first - 1, DOWN] <= 0
    gap_follows: cython.bint = needed < after < INFINITY and rows[last + 1, DOWN] > 0
    if before > needed and not (lands and gap_follows):  # the gap before a landing is only a pause
        return [(first, last, end - steps * min(pace, (end - begin + before) / (steps + 1)), end)]
    if after > needed:
        return [(first, last, begin, begin + steps * min(pace, (end - begin + after) / (steps + 1)))]
    return []


@cython.cfunc
def _steady_pace(rows: cython.double[:, ::1]) -> cython.double:
    """The mean of the ordinary steps within strokes. It is 0 unless most are ordinary, as on a fine clock."""
    seconds: cython.double = 0
    steps: cython.Py_ssize_t = 0
    row: cython.Py_ssize_t
    for row in range(1, rows.shape[0]):
        if rows[row - 1, DOWN] > 0 and rows[row, DOWN] > 0:
            seconds += min(max(rows[row, T] - rows[row - 1, T], 0), REST_SECONDS)
            steps += 1
    mean: cython.double = seconds / max(steps, 1)
    ordinary: cython.Py_ssize_t = 0
    seconds = 0
    for row in range(1, rows.shape[0]):
        step: cython.double = rows[row, T] - rows[row - 1, T]
        if rows[row - 1, DOWN] > 0 and rows[row, DOWN] > 0 and mean / BURST < step < mean * BURST:
            seconds += step
            ordinary += 1
    return seconds / ordinary if 2 * ordinary > steps else 0


def is_coarse(rows: cython.double[:, ::1]):
    """Whether an even stream of samples was stamped by a clock that rounds or jitters.

    Such stamps often repeat. If not, they wobble from step to step but never drift, and the path is smoother
    without them. The times of a stream that was thinned, or that lost frames, drift.
    """
    steps: cython.Py_ssize_t = 0
    repeats: cython.Py_ssize_t = 0
    run: cython.Py_ssize_t = 0  # samples since the last lift or rest
    seconds: cython.double = 0
    wobble: cython.double = 0
    drift: cython.double = 0
    row: cython.Py_ssize_t
    for row in range(1, rows.shape[0]):
        step: cython.double = rows[row, T] - rows[row - 1, T]
        if rows[row - 1, DOWN] <= 0 or rows[row, DOWN] <= 0 or fabs(step) > REST_SECONDS:
            run = 0
            continue
        run += 1
        steps += 1
        repeats += step <= 0
        if run >= 2 * SPAN:
            seconds += step
            wobble += fabs(rows[row - SPAN + 1, T] - 2 * rows[row - SPAN, T] + rows[row - SPAN - 1, T])
            drift += fabs(rows[row, T] - 2 * rows[row - SPAN, T] + rows[row - 2 * SPAN, T])
    if repeats > MANY_REPEATS * steps:
        return True
    return wobble > LEAST_WOBBLE * seconds and drift < MOST_DRIFT * wobble and _is_smoother_if_even(rows)


@cython.cfunc
def _is_smoother_if_even(rows: cython.double[:, ::1]) -> cython.bint:
    gain: cython.double = 0
    row: cython.Py_ssize_t
    for row in range(1, rows.shape[0] - 1):
        if rows[row - 1, DOWN] > 0 and rows[row, DOWN] > 0 and rows[row + 1, DOWN] > 0:
            before, after = rows[row, T] - rows[row - 1, T], rows[row + 1, T] - rows[row, T]
            x0, x1 = rows[row, X] - rows[row - 1, X], rows[row + 1, X] - rows[row, X]
            y0, y1 = rows[row, Y] - rows[row - 1, Y], rows[row + 1, Y] - rows[row, Y]
            gain += _change(x0 * after, y0 * after, x1 * before, y1 * before) - _change(x0, y0, x1, y1)
    return gain > 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _change(x0: cython.double, y0: cython.double, x1: cython.double, y1: cython.double) -> cython.double:
    """From one velocity to the next, as a share of both."""
    return (fabs(x1 - x0) + fabs(y1 - y0)) / (fabs(x0) + fabs(x1) + fabs(y0) + fabs(y1) + 1e-300)


def even_out(
    times: cython.double[::1],
    stamps: cython.double[::1],
    joined: cython.uchar[::1],
    period: cython.double,
    slack: cython.double,
):
    """Moves each of `times` towards one `period` from the neighbours that it is joined to.

    None moves further than `slack` from its stamp. `joined[i]` tells of the step from row i to the next.
    """
    row: cython.Py_ssize_t
    for _ in range(SWEEPS):
        for row in range(times.shape[0]):
            pull: cython.double = 0
            neighbours: cython.int = 0
            if row > 0 and joined[row - 1]:
                pull += times[row - 1] + period - times[row]
                neighbours += 1
            if row < joined.shape[0] and joined[row]:
                pull += times[row + 1] - period - times[row]
                neighbours += 1
            if neighbours:
                moved: cython.double = times[row] + OVERSHOOT * pull / neighbours
                times[row] = min(max(moved, stamps[row] - slack), stamps[row] + slack)
