# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False, infer_types=True
# mypy: ignore-errors
"""The loops over samples and points, compiled ahead of time. Their callers hold the rules' constants."""

import cython
import numpy as np
from cython.cimports.libc.math import floor, isfinite, sqrt

from edgesig.ink import samples

T = cython.declare(cython.int, samples.T)
X = cython.declare(cython.int, samples.X)
Y = cython.declare(cython.int, samples.Y)
DOWN = cython.declare(cython.int, samples.DOWN)

Rows = cython.typedef(cython.const[cython.double][:, :])


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _distance(rows: Rows, i: cython.Py_ssize_t, j: cython.Py_ssize_t) -> cython.double:
    across, along = rows[i, X] - rows[j, X], rows[i, Y] - rows[j, Y]
    return sqrt(across * across + along * along)


@cython.ccall
def extent(rows: Rows, start: cython.Py_ssize_t, stop: cython.Py_ssize_t) -> cython.double:
    """The width or the height of these rows, whichever is larger."""
    left = right = rows[start, X]
    low = high = rows[start, Y]
    i: cython.Py_ssize_t
    for i in range(start, stop):
        left, right = min(left, rows[i, X]), max(right, rows[i, X])
        low, high = min(low, rows[i, Y]), max(high, rows[i, Y])
    return max(right - left, high - low)


def are_plausible(rows: Rows, largest: cython.double):
    """Whether every time is finite, and no other value is NaN or beyond `largest`."""
    i: cython.Py_ssize_t
    column: cython.Py_ssize_t
    for i in range(rows.shape[0]):
        if not isfinite(rows[i, T]):
            return False
        for column in range(X, rows.shape[1]):
            if not abs(rows[i, column]) <= largest:
                return False
    return True


def keep_samples(
    new: Rows,
    began: cython.double,
    air: cython.bint,
    least_step: cython.double,
    last_time: cython.double,
    kept: cython.double[:, ::1],
    count: cython.Py_ssize_t,
):
    """Adds to the `count` rows of `kept` those that touch, lift or come a step later, timed from `began`.

    Gives the new count, the time of the last landing if there was one, and whether any ink did not fit.
    """
    time: cython.double = kept[count - 1, T] if count else 0
    was_down: cython.bint = count > 0 and kept[count - 1, DOWN] > 0
    tick: cython.double = floor(time / least_step + 0.01)
    landed, overran = None, False
    i: cython.Py_ssize_t
    column: cython.Py_ssize_t
    for i in range(new.shape[0]):
        time = max(time, new[i, T] - began)
        down: cython.bint = new[i, DOWN] > 0
        last_tick, tick = tick, floor(time / least_step + 0.01)
        if down and not was_down:
            landed = time
        if time > last_time:
            overran = overran or down
        elif down != was_down or (tick > last_tick and (down or air)):
            if count == kept.shape[0]:
                return count, landed, True
            for column in range(kept.shape[1]):
                kept[count, column] = new[i, column]
            kept[count, T] = time
            count += 1
        was_down = down
    return count, landed, overran


def inked_steps(rows: Rows):
    """The seconds and the length of each step that the tip makes on the pad."""
    found = np.empty((2, rows.shape[0]))
    steps: cython.double[:, ::1] = found
    count: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t
    for i in range(1, rows.shape[0]):
        if rows[i - 1, DOWN] > 0 and rows[i, DOWN] > 0:
            steps[0, count], steps[1, count] = rows[i, T] - rows[i - 1, T], _distance(rows, i, i - 1)
            count += 1
    return found[0, :count], found[1, :count]


def split_strokes(rows: Rows, silence: cython.double, jump: cython.double):
    """Each stroke's first row, the row after its last, the times of its ends, and its extent.

    A stroke ends at a lift, or at a step that both lasts over `silence` and is longer than `jump`.
    """
    strokes = []
    start: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t
    for i in range(1, rows.shape[0] + 1):
        if rows[start, DOWN] <= 0:
            start = i
        elif (
            i == rows.shape[0]
            or rows[i, DOWN] <= 0
            or (rows[i, T] - rows[i - 1, T] > silence and _distance(rows, i, i - 1) > jump)
        ):
            strokes.append((start, i, rows[start, T], rows[i - 1, T], extent(rows, start, i)))
            start = i
    return strokes


def steps_within(
    rows: Rows, starts: cython.Py_ssize_t[::1], stops: cython.Py_ssize_t[::1], limit: cython.double
):
    """The rows from which the next of the same stroke comes in under `limit` seconds, and those seconds."""
    found_rows, found_steps = np.empty(rows.shape[0], np.intp), np.empty(rows.shape[0])
    firsts: cython.Py_ssize_t[::1] = found_rows
    steps: cython.double[::1] = found_steps
    count: cython.Py_ssize_t = 0
    stroke: cython.Py_ssize_t
    i: cython.Py_ssize_t
    for stroke in range(starts.shape[0]):
        for i in range(starts[stroke], stops[stroke] - 1):
            if rows[i + 1, T] - rows[i, T] < limit:
                firsts[count], steps[count] = i, rows[i + 1, T] - rows[i, T]
                count += 1
    return found_rows[:count], found_steps[:count]


def lifts_before(rows: Rows, time: cython.double):
    """The rows at which the tip has just left the pad."""
    lifts = []
    i: cython.Py_ssize_t
    for i in range(1, rows.shape[0]):
        if rows[i - 1, DOWN] > 0 and rows[i, DOWN] <= 0 and rows[i, T] < time:
            lifts.append(i)
    return lifts


def touches_spots(stroke: Rows, least: cython.Py_ssize_t):
    """Whether the tip was in at least this many places."""
    spots = set()
    i: cython.Py_ssize_t
    for i in range(stroke.shape[0]):
        spots.add((stroke[i, X], stroke[i, Y]))
        if len(spots) >= least:
            return True
    return False


def jitter(stroke: Rows):
    """The mean length of the second differences of position. It takes three rows or more."""
    total: cython.double = 0
    i: cython.Py_ssize_t
    for i in range(2, stroke.shape[0]):
        across = stroke[i, X] - 2 * stroke[i - 1, X] + stroke[i - 2, X]
        along = stroke[i, Y] - 2 * stroke[i - 1, Y] + stroke[i - 2, Y]
        total += sqrt(across * across + along * along)
    return total / (stroke.shape[0] - 2)


def sample_curves(
    rows: Rows,
    starts: cython.Py_ssize_t[::1],
    stops: cython.Py_ssize_t[::1],
    period: cython.double,
    points: cython.double[:, ::1],
):
    """Fills `points` with each stroke at even times, and gives their number.

    The curves are cubic, which keeps the speed of a slow stream's bends.
    """
    count: cython.Py_ssize_t = 0
    stroke: cython.Py_ssize_t
    tick: cython.Py_ssize_t
    column: cython.Py_ssize_t
    for stroke in range(starts.shape[0]):
        first, last = starts[stroke], stops[stroke] - 1
        ticks = cython.cast(cython.Py_ssize_t, (rows[last, T] - rows[first, T]) / period + 1.501)
        b: cython.Py_ssize_t = first
        for tick in range(min(ticks, points.shape[0] - count)):
            time: cython.double = min(rows[first, T] + tick * period, rows[last, T])
            while b < last and rows[b + 1, T] <= time:
                b += 1
            # The curve runs from b to c, and its tangents point from a to c and from b to d.
            a, c, d = max(b - 1, first), min(b + 1, last), min(b + 2, last)
            span: cython.double = rows[c, T] - rows[b, T]
            share: cython.double = (time - rows[b, T]) / max(span, 1e-9)
            lead: cython.double = span / max(rows[c, T] - rows[a, T], 1e-9)
            lag: cython.double = span / max(rows[d, T] - rows[b, T], 1e-9)
            for column in range(rows.shape[1]):
                chord: cython.double = rows[c, column] - rows[b, column]
                leaving: cython.double = (rows[c, column] - rows[a, column]) * lead - chord
                arriving: cython.double = chord - (rows[d, column] - rows[b, column]) * lag
                bend: cython.double = (1 - share) * (leaving + share * (arriving - leaving))
                points[count, column] = rows[b, column] + share * (chord + bend)
            count += 1
    return count


def travel(points: Rows, span: cython.Py_ssize_t):
    """For each point from `span` on, how far it is from the points `span` and half of `span` before it."""
    found = np.empty(max(points.shape[0] - span, 0))
    moved: cython.double[::1] = found
    i: cython.Py_ssize_t
    for i in range(moved.shape[0]):
        moved[i] = max(_distance(points, i + span, i), _distance(points, i + span, i + span // 2))
    return found


def long_runs(marked: cython.uchar[::1], least: cython.Py_ssize_t):
    """The start and the stop of each run of at least this many marks."""
    runs = []
    start: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t
    for i in range(marked.shape[0] + 1):
        if i == marked.shape[0] or not marked[i]:
            if i - start >= least:
                runs.append((start, i))
            start = i + 1
    return runs


def lost_time(points: Rows, period: cython.double, least: cython.double):
    """By how much each step outlasts `period`, if it is over `least`; otherwise 0."""
    found = np.empty(max(points.shape[0] - 1, 0))
    lost: cython.double[::1] = found
    i: cython.Py_ssize_t
    for i in range(lost.shape[0]):
        step = points[i + 1, T] - points[i, T]
        lost[i] = step - period if step > least else 0
    return found
