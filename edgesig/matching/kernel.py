# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False, infer_types=True
# mypy: ignore-errors
"""The loops of dynamic time warping and along its paths, compiled ahead of time.

`dtw.py` and `alignment.py` own the buffers and check them.

A row interleaves the references: cell `j * count + r` is frame `j` of reference `r`. Each pass over a row is
then one flat loop, and the scan's chain of dependence is `count` times shorter.

A step tells how a cell was reached: 0 diagonally, 1 from above, 2 or 3 from the left.
"""

import cython
import numpy as np
from cython.cimports.libc.math import sqrt


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _add_larger(
    costs: cython.p_float, frame: cython.p_float, columns: cython.p_float, width: cython.Py_ssize_t
) -> cython.void:
    """Four features at a time, which saves loading and storing the sums."""
    a, b, c, d = frame[0], frame[1], frame[2], frame[3]
    k: cython.Py_ssize_t
    for k in range(width):
        costs[k] += (max(a, columns[k]) + max(b, columns[width + k])) + (
            max(c, columns[2 * width + k]) + max(d, columns[3 * width + k])
        )


def advance(
    frames: cython.float[:, ::1],
    columns: cython.float[:, ::1],
    halves: cython.float[::1],
    count: cython.Py_ssize_t,
    row: cython.float[::1],
    scratch: cython.float[:, ::1],
    steps: cython.uchar[:, ::1],
):
    """Moves `row` on by `frames`, and notes in `steps` how each cell was reached.

    Costs are half the Manhattan distance, as |a - b| / 2 = max(a, b) - a / 2 - b / 2 takes fewer
    instructions. `halves` holds each column's half sum, and `row` begins with one border cell a reference.
    """
    width: cython.Py_ssize_t = columns.shape[1]
    features: cython.Py_ssize_t = columns.shape[0]
    costs: cython.p_float = cython.address(scratch[0, 0])
    entries: cython.p_float = cython.address(scratch[1, 0])
    before: cython.p_float = cython.address(row[0])
    cells: cython.p_float = before + count
    column_halves: cython.p_float = cython.address(halves[0])
    step: cython.p_uchar
    half: cython.float
    i: cython.Py_ssize_t
    j: cython.Py_ssize_t
    f: cython.Py_ssize_t
    k: cython.Py_ssize_t
    for i in range(frames.shape[0]):
        half = 0
        for f in range(features):
            half -= frames[i, f] / 2
        for k in range(width):
            costs[k] = half - column_halves[k]
        for f in range(0, features, 4):
            _add_larger(costs, cython.address(frames[i, f]), cython.address(columns[f, 0]), width)
        step = cython.address(steps[i, 0])
        for k in range(width):
            entries[k] = min(before[k], cells[k])
        for k in range(width):
            step[k] = cells[k] < before[k]
        for k in range(count):
            before[k] = float("inf")
        for j in range(width // count):  # as one loop, each load would straddle two stores, and stall
            for k in range(j * count, (j + 1) * count):
                cells[k] = costs[k] + min(entries[k], before[k])
        for k in range(width):
            step[k] |= 2 * (before[k] < entries[k])


def trace(
    steps: cython.uchar[:, ::1],
    first_frame: cython.Py_ssize_t,
    places: cython.int[::1],
    firsts: cython.int[:, ::1],
    lasts: cython.int[:, ::1],
):
    """Walks each path back through `steps`, from the reference's frame in `places`, which it updates."""
    count: cython.Py_ssize_t = places.shape[0]
    r: cython.Py_ssize_t
    i: cython.Py_ssize_t
    j: cython.int
    for r in range(count):
        j = places[r]
        for i in range(steps.shape[0] - 1, -1, -1):
            lasts[r, first_frame + i] = j
            while j > 0 and steps[i, j * count + r] >= 2:
                j -= 1
            firsts[r, first_frame + i] = j
            if j > 0 and steps[i, j * count + r] == 0:
                j -= 1
        places[r] = j


def average(
    values: cython.double[:, ::1],
    firsts: cython.int[:, ::1],
    lasts: cython.int[:, ::1],
    means: cython.double[:, ::1],
):
    """For each frame of each reference, laid end to end, the mean of the values that are matched with it."""
    r: cython.Py_ssize_t
    i: cython.Py_ssize_t
    j: cython.Py_ssize_t
    column: cython.Py_ssize_t
    start: cython.Py_ssize_t = 0
    for r in range(firsts.shape[0]):
        latest: cython.Py_ssize_t = -1
        matched: cython.int = 0
        for i in range(firsts.shape[1]):
            for j in range(start + firsts[r, i], start + lasts[r, i] + 1):
                matched = matched + 1 if j == latest else 1
                share: cython.double = 1.0 / matched
                latest = j
                for column in range(values.shape[1]):
                    means[j, column] += (values[i, column] - means[j, column]) * share
        start = latest + 1


def fit_maps(
    ours: cython.double[:, ::1], theirs: cython.double[:, ::1], lengths: cython.int[::1], ridge: cython.double
):
    """Fits a linear map from each run of `ours` to that of `theirs`. Both are positions, laid end to end.

    Gives the maps, (runs, 2, 2), and each run's complex correlation. It leaves the misfits in `ours`.
    """
    found, likeness = np.empty((lengths.shape[0], 2, 2)), []
    maps: cython.double[:, :, ::1] = found
    stop: cython.Py_ssize_t = 0
    r: cython.Py_ssize_t
    j: cython.Py_ssize_t
    for r in range(lengths.shape[0]):
        count: cython.Py_ssize_t = lengths[r]
        start, stop = stop, stop + count
        mean_x = mean_y = xu = xv = yu = yv = xy = 0.0
        xx = yy = ridge * count / 2
        for j in range(start, stop):
            mean_x += ours[j, 0]
            mean_y += ours[j, 1]
        mean_x, mean_y = mean_x / count, mean_y / count
        for j in range(start, stop):
            x, y, u, v = ours[j, 0] - mean_x, ours[j, 1] - mean_y, theirs[j, 0], theirs[j, 1]
            xx, xy, yy = xx + x * x, xy + x * y, yy + y * y
            xu, xv, yu, yv = xu + x * u, xv + x * v, yu + y * u, yv + y * v
        determinant = xx * yy - xy * xy
        maps[r, 0, 0], maps[r, 0, 1] = (yy * xu - xy * yu) / determinant, (yy * xv - xy * yv) / determinant
        maps[r, 1, 0], maps[r, 1, 1] = (xx * yu - xy * xu) / determinant, (xx * yv - xy * xv) / determinant
        for j in range(start, stop):
            x, y = ours[j, 0] - mean_x, ours[j, 1] - mean_y
            ours[j, 0] = theirs[j, 0] - x * maps[r, 0, 0] - y * maps[r, 1, 0]
            ours[j, 1] = theirs[j, 1] - x * maps[r, 0, 1] - y * maps[r, 1, 1]
        likeness.append(complex(xu + yv, xv - yu) / sqrt((xx + yy) * count))
    return found, likeness


def local_lengths(vectors: cython.double[:, ::1], lengths: cython.int[::1], reach: cython.Py_ssize_t):
    """The length of each vector, less the mean of those within `reach` of it in its own run."""
    found = np.empty(vectors.shape[0])
    local: cython.double[::1] = found
    stop: cython.Py_ssize_t = 0
    r: cython.Py_ssize_t
    j: cython.Py_ssize_t
    for r in range(lengths.shape[0]):
        start: cython.Py_ssize_t = stop
        low: cython.Py_ssize_t = start
        high: cython.Py_ssize_t = start
        stop += lengths[r]
        sum_x = sum_y = 0.0
        for j in range(start, stop):
            while high < min(j + reach + 1, stop):
                sum_x, sum_y, high = sum_x + vectors[high, 0], sum_y + vectors[high, 1], high + 1
            if low < j - reach:
                sum_x, sum_y, low = sum_x - vectors[low, 0], sum_y - vectors[low, 1], low + 1
            share: cython.double = 1.0 / (high - low)
            x, y = vectors[j, 0] - sum_x * share, vectors[j, 1] - sum_y * share
            local[j] = sqrt(x * x + y * y)
    return found
