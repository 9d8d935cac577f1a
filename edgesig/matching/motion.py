# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False, infer_types=True
# mypy: ignore-errors
"""The loops from points to frames and traits, compiled ahead of time."""

import cython
import numpy as np
from cython.cimports.libc.math import copysignf, logf, sqrt, sqrtf

from edgesig.ink import samples

X = cython.declare(cython.int, samples.X)
Y = cython.declare(cython.int, samples.Y)
PRESSURE = cython.declare(cython.int, samples.PRESSURE)

Table = cython.typedef(cython.const[cython.double][:, :])
Values = cython.typedef(cython.const[cython.double][:])


def divide_by_running_means(
    points: cython.double[:, ::1],
    pauses: Values,
    settling: cython.Py_ssize_t,
    max_step: cython.double,
    least_pressure: cython.double,
):
    """Divides each step by the mean inked step so far, and each pressure by the mean so far, in place.

    The points up to `settling` share that point's means. No step comes out longer than `max_step`.
    """
    count: cython.Py_ssize_t = points.shape[0]
    running: cython.double[:, ::1] = np.zeros((count, 5))  # a step, its length, the mean step and pressure
    line: cython.double = 0
    pressed: cython.double = 0
    inked: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t
    for i in range(count):
        if i:
            across, along = points[i, X] - points[i - 1, X], points[i, Y] - points[i - 1, Y]
            running[i, 0], running[i, 1], running[i, 2] = across, along, sqrt(across * across + along * along)
            if pauses[i - 1] == 0:
                line += running[i, 2]
                inked += 1
        pressed += points[i, PRESSURE]
        running[i, 3], running[i, 4] = line / max(inked, 1), pressed / (i + 1)
    x: cython.double = 0
    y: cython.double = 0
    for i in range(count):
        settled: cython.Py_ssize_t = max(i, min(settling, count - 1))
        pace: cython.double = max(running[settled, 3], running[i, 2] / max_step, 1e-300)
        x += running[i, 0] / pace
        y += running[i, 1] / pace
        points[i, X], points[i, Y] = x, y
        points[i, PRESSURE] /= max(running[settled, 4], 0) + least_pressure


def slopes(values: Values, rate: cython.double):
    """The change per second by five-point regression, with the first and the last value repeated."""
    found = np.empty(values.shape[0])
    slope: cython.double[::1] = found
    last: cython.Py_ssize_t = values.shape[0] - 1
    i: cython.Py_ssize_t
    for i in range(last + 1):
        near = values[min(i + 1, last)] - values[max(i - 1, 0)]
        far = values[min(i + 2, last)] - values[max(i - 2, 0)]
        slope[i] = (near + 2 * far) * (rate / 10)
    return found


def squashed(frames: Table, moments: Table, gain: cython.double):
    """arcsinh(gain * z) / arcsinh(gain) in single precision, where z is standardised by `moments`."""
    found = np.empty((frames.shape[0], frames.shape[1]), dtype=np.float32)
    values: cython.float[:, ::1] = found
    unit: cython.float = 1 / logf(gain + sqrt(gain * gain + 1))
    i: cython.Py_ssize_t
    f: cython.Py_ssize_t
    for f in range(frames.shape[1]):
        mean, factor = moments[0, f], gain / moments[1, f]
        for i in range(frames.shape[0]):
            z: cython.float = (frames[i, f] - mean) * factor
            values[i, f] = copysignf(logf(abs(z) + sqrtf(z * z + 1)), z) * unit
    return found


def unit_path(points: Table):
    """(points, 2): the positions, centred, with a root mean square radius of 1."""
    count: cython.Py_ssize_t = points.shape[0]
    found = np.empty((count, 2))
    path: cython.double[:, ::1] = found
    x: cython.double = 0
    y: cython.double = 0
    power: cython.double = 0
    i: cython.Py_ssize_t
    for i in range(count):
        x += points[i, X]
        y += points[i, Y]
    for i in range(count):
        path[i, 0], path[i, 1] = points[i, X] - x / count, points[i, Y] - y / count
        power += path[i, 0] * path[i, 0] + path[i, 1] * path[i, 1]
    scale: cython.double = sqrt(count / power)
    for i in range(count):
        path[i, 0] *= scale
        path[i, 1] *= scale
    return found


def lengths(across: Values, along: Values):
    found = np.empty(across.shape[0])
    length: cython.double[::1] = found
    i: cython.Py_ssize_t
    for i in range(across.shape[0]):
        length[i] = sqrt(across[i] * across[i] + along[i] * along[i])
    return found


def swings(values: Values, span: cython.Py_ssize_t):
    """Each value less the mean of the last `span`, with the first one repeated before them."""
    found = np.empty(values.shape[0])
    swing: cython.double[::1] = found
    total: cython.double = span * values[0] if values.shape[0] else 0
    i: cython.Py_ssize_t
    for i in range(values.shape[0]):
        total += values[i] - values[max(i - span, 0)]
        swing[i] = values[i] - total / span
    return found


def inked_steps(path: Table, pauses: Values):
    """Each step's two parts, which are 0 for a jump to the next stroke, and the other steps' lengths."""
    found = np.zeros((3, pauses.shape[0]))
    steps: cython.double[:, ::1] = found
    inked: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t
    for i in range(pauses.shape[0]):
        if pauses[i] == 0:
            across, along = path[i + 1, 0] - path[i, 0], path[i + 1, 1] - path[i, 1]
            steps[0, i], steps[1, i], steps[2, inked] = across, along, sqrt(across * across + along * along)
            inked += 1
    return found[0], found[1], found[2, :inked]


def smoothed(values: Values, weights: Values):
    """The moving mean under these weights, with the first and the last value repeated."""
    count: cython.Py_ssize_t = values.shape[0]
    room: cython.double[::1] = np.empty(count + weights.shape[0])
    found = np.zeros(count + 1)
    result: cython.double[::1] = found
    padded, means = cython.address(room[0]), cython.address(result[0])
    i: cython.Py_ssize_t
    k: cython.Py_ssize_t
    for i in range(room.shape[0] if count else 0):
        padded[i] = values[min(max(i - weights.shape[0] // 2, 0), count - 1)]
    for k in range(weights.shape[0]):
        weight: cython.double = weights[k]
        for i in range(count):
            means[i] += weight * padded[i + k]
    return found[:count]


def size_and_change(across: Values, along: Values):
    """The summed length of these vectors, and that of the differences from each to the next."""
    size: cython.double = 0
    change: cython.double = 0
    i: cython.Py_ssize_t
    for i in range(across.shape[0]):
        size += sqrt(across[i] * across[i] + along[i] * along[i])
        if i:
            x, y = across[i] - across[i - 1], along[i] - along[i - 1]
            change += sqrt(x * x + y * y)
    return size, change


def total(values: Values):
    """Their sum. On a few hundred values, numpy's own takes several times as long."""
    found: cython.double = 0
    i: cython.Py_ssize_t
    for i in range(values.shape[0]):
        found += values[i]
    return found
