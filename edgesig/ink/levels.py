# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
# mypy: ignore-errors
"""The compiled loops that count how a signature's pressure varies."""

import cython
from cython.cimports.libc.math import fabs

from edgesig.ink import samples

DOWN = cython.declare(cython.Py_ssize_t, samples.DOWN)
PRESSURE = cython.declare(cython.Py_ssize_t, samples.PRESSURE)

STEADY = cython.declare(cython.double, 0.01)  # values this close, as a share of one of them, are the same


def count_pressures(rows: cython.double[:, ::1], saturation: cython.double, enough_levels: cython.Py_ssize_t):
    """Counts the samples that touch, those at `saturation` or above, and those that differ from their
    stroke's usual pressure. The last figure is the number of different values, up to `enough_levels`."""
    touching: cython.Py_ssize_t = 0
    saturated: cython.Py_ssize_t = 0
    varying: cython.Py_ssize_t = 0
    levels: set = set()
    first: cython.Py_ssize_t = 0
    row: cython.Py_ssize_t
    for row in range(rows.shape[0]):
        if rows[row, DOWN] <= 0:
            first = row + 1
            continue
        touching += 1
        saturated += rows[row, PRESSURE] >= saturation
        if len(levels) < enough_levels:
            levels.add(rows[row, PRESSURE])
        if row + 1 == rows.shape[0] or rows[row + 1, DOWN] <= 0:
            varying += _count_varying(rows, first, row + 1)
    return touching, saturated, varying, len(levels)


def sum_changes(rows: cython.double[:, ::1]):
    """Over the samples that touch, sums the pressure, its distance from its stroke's mean, and its steps."""
    total: cython.double = 0
    spread: cython.double = 0
    steps: cython.double = 0
    stroke: cython.double = 0
    first: cython.Py_ssize_t = 0
    row: cython.Py_ssize_t
    each: cython.Py_ssize_t
    for row in range(rows.shape[0]):
        if rows[row, DOWN] <= 0:
            first, stroke = row + 1, 0
            continue
        stroke += rows[row, PRESSURE]
        if row > first:
            steps += fabs(rows[row, PRESSURE] - rows[row - 1, PRESSURE])
        if row + 1 == rows.shape[0] or rows[row + 1, DOWN] <= 0:
            total += stroke
            mean: cython.double = stroke / (row + 1 - first)
            for each in range(first, row + 1):
                spread += fabs(rows[each, PRESSURE] - mean)
    return total, spread, steps


@cython.cfunc
def _count_varying(
    rows: cython.double[:, ::1], start: cython.Py_ssize_t, stop: cython.Py_ssize_t
) -> cython.Py_ssize_t:
    """The usual pressure is found by the Boyer-Moore majority vote, which needs no sorting."""
    usual: cython.double = 0
    votes: cython.Py_ssize_t = 0
    varying: cython.Py_ssize_t = 0
    row: cython.Py_ssize_t
    for row in range(start, stop):
        if not votes:
            usual = rows[row, PRESSURE]
        votes += 1 if fabs(rows[row, PRESSURE] - usual) <= STEADY * usual else -1
    for row in range(start, stop):
        varying += fabs(rows[row, PRESSURE] - usual) > STEADY * usual
    return varying
