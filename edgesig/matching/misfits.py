# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
# mypy: ignore-errors
"""How badly stored speed profiles fit a probe. It is compiled, and `replay_speeds.py` sizes the buffers.

Each is slid along the probe by a lag, which may drift a little at every stretch and at every skipped value
(a 0), or jump anywhere at a price. The probe has `fine` values for each stored one, and is padded by half
of the lags at each end.
"""

import cython

NEVER = cython.declare(cython.float, 1e30)


@cython.cfunc
@cython.exceptval(check=False)
def _drift(
    totals: cython.p_float, before: cython.p_float, lags: cython.int, drift: cython.int, ceiling: cython.float
) -> cython.void:
    lag: cython.int
    step: cython.int
    for lag in range(lags):
        before[lag] = totals[lag]
        totals[lag] = min(totals[lag], ceiling)
    for step in range(1, drift + 1):
        for lag in range(lags - step):
            totals[lag] = min(totals[lag], before[lag + step])
        for lag in range(lags - step):
            totals[lag + step] = min(totals[lag + step], before[lag])


def measure(
    probe: cython.float[::1],
    sums: cython.double[::1],
    stored: cython.const[cython.uchar][::1],
    ends: cython.Py_ssize_t[::1],
    fine: cython.int,
    stretch: cython.int,
    drift: cython.int,
    jump: cython.float,
    limit: cython.float,
    scratch: cython.float[:, ::1],
    misfits: cython.double[::1],
):
    """Sets those `misfits` that are under `limit`: about 1 minus a correlation, over the common prefix.

    `sums[n]` gives the probe's scale: the sum of its first n values that are not skipped, weighted from n
    down to 1, so that it hardly matters where the prefix ends.
    """
    lags: cython.int = scratch.shape[1]
    totals: cython.p_float = cython.address(scratch[0, 0])
    start: cython.Py_ssize_t = 0
    index: cython.Py_ssize_t
    at: cython.Py_ssize_t
    lag: cython.int
    for index in range(ends.shape[0]):
        length: cython.Py_ssize_t = min(ends[index] - start, (probe.shape[0] - lags) // fine + 1)
        count: cython.Py_ssize_t = 0
        total: cython.double = 0
        tapered: cython.double = 0
        squares: cython.double = 0
        for at in range(length):
            if count == sums.shape[0] - 1:
                length = at
                break
            count += stored[start + at] > 0
            total += stored[start + at]
            tapered += total if stored[start + at] else 0
            squares += stored[start + at] * stored[start + at]
        if count >= 4:
            gain: cython.float = sums[count] / tapered
            # Even a profile that is level has some spread, or every rounding would be a misfit.
            unit: cython.double = 2 * gain * gain * (squares - 0.997 * total * total / count)
            best: cython.float = 0
            for lag in range(lags):
                totals[lag] = NEVER
            totals[lags // 2] = 0
            for at in range(length):
                value: cython.float = stored[start + at] * gain
                if at % stretch == 0 or value == 0:
                    ceiling: cython.float = best + jump * unit if at % stretch == 0 else NEVER
                    _drift(totals, cython.address(scratch[1, 0]), lags, drift, ceiling)
                if value > 0:
                    lagged: cython.p_float = cython.address(probe[at * fine])
                    for lag in range(lags):
                        totals[lag] += (lagged[lag] - value) * (lagged[lag] - value)
                if (at + 1) % stretch == 0 or at + 1 == length:
                    best = NEVER
                    for lag in range(lags):
                        best = min(best, totals[lag])
                    if best > limit * unit:
                        break
            if best < limit * unit:
                misfits[index] = best / unit
        start = ends[index]
