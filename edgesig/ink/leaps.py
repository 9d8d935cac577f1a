# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
# mypy: ignore-errors
"""Finds the samples that leap away from a stroke, as a second finger or a glitch makes them do.

A hand gathers speed, so a leap is a step that is far longer than the pen's step before it. Steps are
compared by length and not by speed, because the clock may be faulty too.
"""

import cython
from cython.cimports.libc.math import INFINITY, sqrt

from edgesig.ink import samples

T = cython.declare(cython.Py_ssize_t, samples.T)
X = cython.declare(cython.Py_ssize_t, samples.X)
Y = cython.declare(cython.Py_ssize_t, samples.Y)
DOWN = cython.declare(cython.Py_ssize_t, samples.DOWN)

SUDDEN = cython.declare(cython.double, 3)  # a leap is this many times as long as the step before it,
USUAL_STEPS = cython.declare(cython.double, 4)  # and as this many of the signature's usual steps,
LEAST_SHARE = cython.declare(cython.double, 0.08)  # and is at least this share of the signature's extent
# In extents a second squared. Between a slow pen's samples a hand can go a long way.
HAND_ACCELERATION = cython.declare(cython.double, 300)
LONGEST_DETOUR = cython.declare(cython.Py_ssize_t, 40)  # samples
LONGEST_END = cython.declare(cython.Py_ssize_t, 8)  # samples that move, at the start or end of a stroke
AT_AN_END = cython.declare(cython.double, 3)  # times as long again, since a pen lands and leaves at speed
# A slow pen's least leap allows for that already, and three times it would be wider than the signature.
SLOW_SECONDS = cython.declare(cython.double, 0.015)
SUDDEN_IF_SLOW = cython.declare(cython.double, 6)
# A hand cannot stop dead, so a finger that rests gives itself away by a smaller leap, however long it stays.
STILL = cython.declare(cython.double, 12)  # it keeps this many times closer to one spot than it leapt
SHORTEST_REST = cython.declare(cython.Py_ssize_t, 2)  # samples
SILENT_SECONDS = cython.declare(cython.double, 0.06)  # after this long the pen could be anywhere


def find_leaps(rows: cython.double[:, ::1]):
    """The indices of the rows that are not the pen's, as a list."""
    found = []
    least: cython.double = _least_leap(rows)
    first: cython.Py_ssize_t = 0
    row: cython.Py_ssize_t
    for row in range(rows.shape[0]):
        if rows[row, DOWN] <= 0:
            first = row + 1
        elif row + 1 == rows.shape[0] or rows[row + 1, DOWN] <= 0:
            found += (
                _detours(rows, first, row, least)
                or _resting_ends(rows, first, row, least)
                or _stray_end(rows, first, row, 1, least)
                or _stray_end(rows, row, first, -1, least)
            )
    return found


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _distance(rows: cython.double[:, ::1], a: cython.Py_ssize_t, b: cython.Py_ssize_t) -> cython.double:
    x: cython.double = rows[a, X] - rows[b, X]
    y: cython.double = rows[a, Y] - rows[b, Y]
    return sqrt(x * x + y * y)


@cython.cfunc
def _least_leap(rows: cython.double[:, ::1]) -> cython.double:
    """Leaps must hardly raise the usual step, so it is a mean of roots, and a step may skip one sample."""
    left: cython.double = INFINITY
    top: cython.double = INFINITY
    right: cython.double = -INFINITY
    bottom: cython.double = -INFINITY
    roots: cython.double = 0
    seconds: cython.double = 0
    steps: cython.Py_ssize_t = 0
    row: cython.Py_ssize_t
    for row in range(1, rows.shape[0]):
        if rows[row, DOWN] > 0 and rows[row - 1, DOWN] > 0:
            left, right = min(left, rows[row, X]), max(right, rows[row, X])
            top, bottom = min(top, rows[row, Y]), max(bottom, rows[row, Y])
            roots += sqrt(min(_distance(rows, row - 1, row), _distance(rows, max(row - 2, 0), row)))
            seconds += min(max(rows[row, T] - rows[row - 1, T], 0), SILENT_SECONDS)
            steps += 1
    if steps < 2 * LONGEST_END:
        return INFINITY
    share: cython.double = max(LEAST_SHARE, HAND_ACCELERATION * (seconds / steps) * (seconds / steps))
    return max(USUAL_STEPS * (roots / steps) * (roots / steps), share * max(right - left, bottom - top))


@cython.cfunc
def _detours(
    rows: cython.double[:, ::1], first: cython.Py_ssize_t, last: cython.Py_ssize_t, least: cython.double
):
    """The runs of a stroke's rows that begin with a leap away and end with a leap back."""
    found = []
    pace: cython.double = 0  # the pen's latest step
    at: cython.Py_ssize_t = first
    while at < last:
        following: cython.Py_ssize_t = at + 1
        step: cython.double = _distance(rows, at, following)
        if step > least:
            following = _return_from_rest(rows, at, last, least)
            if following == at + 1 and (step > SUDDEN * pace or _is_spike(rows, first, at, last)):
                following = _return_from_leap(rows, at, last, least)
            found += range(at + 1, following)
            step = _distance(rows, at, following) / (following - at)
        at, pace = following, step
    return found


@cython.cfunc
def _is_spike(
    rows: cython.double[:, ::1], first: cython.Py_ssize_t, at: cython.Py_ssize_t, last: cython.Py_ssize_t
) -> cython.bint:
    """Whether the pen keeps its course if the row after `at` is left out. At a sharp turn it does not."""
    if at == first or at + 2 > last:
        return False
    x: cython.double = rows[at + 2, X] - 2 * rows[at, X] + rows[at - 1, X]
    y: cython.double = rows[at + 2, Y] - 2 * rows[at, Y] + rows[at - 1, Y]
    return SUDDEN * sqrt(x * x + y * y) < _distance(rows, at, at + 1)


@cython.cfunc
def _return_from_rest(
    rows: cython.double[:, ::1], at: cython.Py_ssize_t, last: cython.Py_ssize_t, least: cython.double
) -> cython.Py_ssize_t:
    """The row with which the pen goes on from row `at`, if the rows between rest. Otherwise the next one."""
    away: cython.double = _distance(rows, at, at + 1)
    row: cython.Py_ssize_t = at + 2
    while row <= last and STILL * _distance(rows, at + 1, row) < away:
        row += 1
    if row > last or row - at <= SHORTEST_REST:
        return at + 1
    back: cython.double = _distance(rows, row - 1, row)
    comes_back: cython.bint = back > max(least, away / SUDDEN) and _distance(rows, at, row) < max(away, back)
    return row if comes_back else at + 1


@cython.cfunc
def _return_from_leap(
    rows: cython.double[:, ::1], at: cython.Py_ssize_t, last: cython.Py_ssize_t, least: cython.double
) -> cython.Py_ssize_t:
    """The row with which the pen goes on from row `at`. That is the next one, unless a leap comes back."""
    away: cython.double = _distance(rows, at, at + 1)
    wander: cython.double = 0  # the longest step since the leap
    row: cython.Py_ssize_t
    for row in range(at + 2, min(at + 1 + LONGEST_DETOUR, last) + 1):
        back: cython.double = _distance(rows, row - 1, row)
        if back > least and back > SUDDEN * wander and 2 * _distance(rows, at, row) < max(away, back):
            return row
        wander = max(wander, back)
        if SUDDEN * wander > away:
            break
    return at + 1


@cython.cfunc
def _resting_ends(
    rows: cython.double[:, ::1], first: cython.Py_ssize_t, last: cython.Py_ssize_t, least: cython.double
):
    """The rows that rest at the ends of a stroke. None if all of it does, as either may be the pen."""
    leading: cython.Py_ssize_t = _resting_count(rows, first, last, 1, least)
    trailing: cython.Py_ssize_t = _resting_count(rows, last, first, -1, least)
    if not 0 < leading + trailing <= last - first:
        return []
    return [*range(first, first + leading), *range(last + 1 - trailing, last + 1)]


@cython.cfunc
def _resting_count(
    rows: cython.double[:, ::1],
    end: cython.Py_ssize_t,
    other_end: cython.Py_ssize_t,
    inward: cython.Py_ssize_t,
    least: cython.double,
) -> cython.Py_ssize_t:
    """How many rows rest at one end of a stroke, if a leap parts them from the remainder."""
    reach: cython.double = 0
    count: cython.Py_ssize_t
    for count in range(1, (other_end - end) * inward):
        row: cython.Py_ssize_t = end + count * inward
        step: cython.double = _distance(rows, row - inward, row)
        if step > max(least, STILL * reach):
            is_sudden: cython.bint = step > SUDDEN * _distance(rows, row, row + inward)
            is_prompt: cython.bint = (rows[row, T] - rows[row - inward, T]) * inward < SILENT_SECONDS
            return count if is_sudden and is_prompt and count >= SHORTEST_REST else 0
        reach = max(reach, _distance(rows, end, row))
        if reach > least:
            break
    return 0


@cython.cfunc
def _stray_end(
    rows: cython.double[:, ::1],
    end: cython.Py_ssize_t,
    other_end: cython.Py_ssize_t,
    inward: cython.Py_ssize_t,
    least: cython.double,
):
    """The few rows at one end of a stroke that a leap parts from the rest of it."""
    wander: cython.double = 0
    count: cython.Py_ssize_t
    for count in range(1, min(LONGEST_END, ((other_end - end) * inward - 1) // 2) + 1):
        row: cython.Py_ssize_t = end + count * inward
        step: cython.double = _distance(rows, row - inward, row)
        beside: cython.double = max(wander, _distance(rows, row, row + inward))
        is_sudden: cython.bint = step > AT_AN_END * max(least, SUDDEN * beside)
        if (rows[row + inward, T] - rows[row, T]) * inward > SLOW_SECONDS:
            is_sudden = step > max(least, SUDDEN_IF_SLOW * beside)
        if is_sudden and (rows[row, T] - rows[row - inward, T]) * inward < SILENT_SECONDS:
            return list(range(end, row, inward))
        wander = max(wander, step)
    return []
