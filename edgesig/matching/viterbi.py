# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False, infer_types=True
# mypy: ignore-errors
"""The loops of the ordered mixture, compiled ahead of time. `ordered.py` owns the buffers and checks them."""

import cython
import numpy as np
from cython.cimports.libc.math import fabsf

Frames = cython.typedef(cython.const[cython.float][:, :])

PADDING = 4  # cells before a row's first: a step moves on by at most this many components
MAX_COST = cython.declare(cython.float, 10)  # beyond it a density is as good as 0, and must not underflow


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _add_gaps(
    costs: cython.p_float,
    frame: cython.p_float,
    means: cython.p_float,
    precisions: cython.p_float,
    count: cython.Py_ssize_t,
) -> cython.void:
    """Four features at a time, which saves loading and storing the sums."""
    a, b, c, d = frame[0], frame[1], frame[2], frame[3]
    k: cython.Py_ssize_t
    for k in range(count):
        costs[k] += (
            fabsf(a - means[k]) * precisions[k] + fabsf(b - means[count + k]) * precisions[count + k]
        ) + (
            fabsf(c - means[2 * count + k]) * precisions[2 * count + k]
            + fabsf(d - means[3 * count + k]) * precisions[3 * count + k]
        )


def advance(
    frames: cython.float[:, ::1],
    means: cython.float[:, ::1],
    precisions: cython.float[:, ::1],
    constants: cython.float[::1],
    skip: cython.float,
    sharpness: cython.float,
    row: cython.float[::1],
    log_densities: cython.float[:, ::1],
    steps: cython.uchar[:, ::1],
):
    """Moves `row`, the cost of the cheapest way into each component, on by `frames`.

    It notes each frame's log density in each component, and each way's last step. Each component that a step
    leaves out costs `skip`. `means` and `precisions` are (features, components), with the features
    padded to a multiple of four.
    """
    count: cython.Py_ssize_t = means.shape[1]
    cells: cython.p_float = cython.address(row[row.shape[0] - count])
    best: cython.float[::1] = np.empty(count, dtype=np.float32)
    moves: cython.int[::1] = np.empty(count, dtype=np.int32)
    i: cython.Py_ssize_t
    f: cython.Py_ssize_t
    k: cython.Py_ssize_t
    for i in range(frames.shape[0]):
        cost: cython.p_float = cython.address(log_densities[i, 0])
        for k in range(count):
            cost[k] = constants[k]
        for f in range(0, frames.shape[1], 4):
            _add_gaps(
                cost,
                cython.address(frames[i, f]),
                cython.address(means[f, 0]),
                cython.address(precisions[f, 0]),
                count,
            )
        for k in range(count):
            by_one: cython.float = min(cells[k], cells[k - 1])
            by_two: cython.float = min(by_one, cells[k - 2] + skip)
            by_three: cython.float = min(by_two, cells[k - 3] + (skip + skip))
            least: cython.float = min(by_three, cells[k - 4] + (skip + skip + skip))
            best[k] = least
            moves[k] = (least < cells[k]) + (least < by_one) + (least < by_two) + (least < by_three)
        step: cython.p_uchar = cython.address(steps[i, 0])
        move: cython.p_int = cython.address(moves[0])
        for k in range(count):
            step[k] = move[k]
        for k in range(count):
            cells[k] = best[k] + cost[k]
        for k in range(count):
            cost[k] = -sharpness * min(cost[k], MAX_COST)


def trace(steps: cython.uchar[:, ::1]):
    """Walks back from the last component. Gives each frame's component, and the first that it passed."""
    found = np.empty((2, steps.shape[0]), dtype=np.int32)
    path: cython.int[:, ::1] = found
    k: cython.int = steps.shape[1] - 1
    i: cython.Py_ssize_t
    for i in range(steps.shape[0] - 1, -1, -1):
        before: cython.int = k - steps[i, k] if i else -1
        path[0, i], path[1, i] = k, min(before + 1, k)
        k = max(before, 0)
    return found


def posterior_shares(densities: cython.float[:, ::1], components: cython.int[::1]):
    """For each component, the summed posteriors of the frames that it was given, as a share of all."""
    found = np.zeros(densities.shape[1])
    shares: cython.double[::1] = found
    i: cython.Py_ssize_t
    k: cython.Py_ssize_t
    for i in range(densities.shape[0]):
        # Four sums side by side, as one would wait for each addition in turn.
        a: cython.float = 0
        b: cython.float = 0
        c: cython.float = 0
        d: cython.float = 0
        for k in range(0, densities.shape[1] - 3, 4):
            a, b = a + densities[i, k], b + densities[i, k + 1]
            c, d = c + densities[i, k + 2], d + densities[i, k + 3]
        for k in range(densities.shape[1] - densities.shape[1] % 4, densities.shape[1]):
            a += densities[i, k]
        shares[components[i]] += densities[i, components[i]] / ((a + b + c + d) * densities.shape[0])
    return found


def tally(values: Frames, components: cython.int[::1], count: cython.Py_ssize_t):
    """A row for each component: how many frames it has, the sums of their values, and of their squares."""
    width: cython.Py_ssize_t = values.shape[1]
    found = np.zeros((count, 1 + 2 * width))
    totals: cython.double[:, ::1] = found
    i: cython.Py_ssize_t
    f: cython.Py_ssize_t
    for i in range(components.shape[0]):
        total: cython.p_double = cython.address(totals[components[i], 0])
        total[0] += 1
        for f in range(width):
            total[1 + f] += values[i, f]
            total[1 + width + f] += values[i, f] * values[i, f]
    return found


def component_means(frames: Frames, components: cython.int[::1]):
    """For each frame, the mean of the frames that share its component. They are always neighbours."""
    found = np.empty((frames.shape[0], frames.shape[1]), dtype=np.float32)
    means: cython.float[:, ::1] = found
    start: cython.Py_ssize_t = 0
    stop: cython.Py_ssize_t
    i: cython.Py_ssize_t
    f: cython.Py_ssize_t
    for stop in range(1, frames.shape[0] + 1):
        if stop == frames.shape[0] or components[stop] != components[start]:
            for f in range(frames.shape[1]):
                total: cython.float = 0
                for i in range(start, stop):
                    total += frames[i, f]
                total /= stop - start
                for i in range(start, stop):
                    means[i, f] = total
            start = stop
    return found


def distances(frames: Frames, others: Frames):
    """The mean absolute difference between each frame and its counterpart."""
    found = np.empty(frames.shape[0])
    distance: cython.double[::1] = found
    i: cython.Py_ssize_t
    f: cython.Py_ssize_t
    for i in range(frames.shape[0]):
        total: cython.float = 0
        for f in range(frames.shape[1]):
            total += abs(frames[i, f] - others[i, f])
        distance[i] = total / frames.shape[1]
    return found


def gain(frames: Frames, expected: Frames):
    """The slope of the regression of `frames` on `expected`, as a mean over the features."""
    count: cython.Py_ssize_t = frames.shape[0]
    total: cython.double = 0
    i: cython.Py_ssize_t
    f: cython.Py_ssize_t
    for f in range(frames.shape[1]):
        x: cython.double = 0
        y: cython.double = 0
        xx: cython.double = 0
        xy: cython.double = 0
        for i in range(count):
            x += expected[i, f]
            y += frames[i, f]
            xx += expected[i, f] * expected[i, f]
            xy += expected[i, f] * frames[i, f]
        total += (xy - x * y / count) / (xx - x * x / count + 1e-3 * count)  # finite for a constant feature
    return total / frames.shape[1]
