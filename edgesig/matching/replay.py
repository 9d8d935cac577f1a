"""Tells a copy of a signature from a new one by its speed alone, which keeps no picture."""

from collections.abc import Iterable

import numpy as np

from edgesig.ink.samples import Array, X, Y

POINTS_PER_VALUE = 4
SMOOTHING = np.hanning(15)[1:-1]
MIN_VALUES = 4
COPY_LIKENESS = 0.992

# Resampling gains or loses part of a sample at each end of a stroke, so a copy drifts against its original.
LAGS = np.arange(-32, 33) / 8  # in values
STRETCH = 5  # values that share one lag
NEXT_LAGS = np.clip(np.arange(len(LAGS))[:, None] + np.arange(-3, 4), 0, len(LAGS) - 1)


def speed_profile(points: Array) -> bytes:
    """25 bytes a second, whatever the signature's place, size and turn."""
    if len(points) < 2:
        return b""
    steps = np.hypot(np.diff(points[:, X]), np.diff(points[:, Y]))
    speeds = np.sqrt(np.convolve(steps, SMOOTHING, "valid")[::POINTS_PER_VALUE])
    return bytes((speeds / max(speeds.max(), 1e-9) * 255).round().astype(np.uint8))


def _misfits(profile: bytes, other: bytes) -> Array:
    """(stretches, lags), scaled so that a lag's sum is 1 minus a correlation over the common prefix."""
    count = min(len(profile), len(other))
    ours, theirs = (np.frombuffer(values, np.uint8).astype(np.float64) for values in (profile, other))
    ours, theirs = ((v - v[:count].mean()) / max(v[:count].std(), 1e-9) for v in (ours, theirs))
    lagged = np.interp(np.arange(count)[:, None] + LAGS, np.arange(len(theirs)), theirs)
    return np.add.reduceat((lagged - ours[:count, None]) ** 2, np.arange(0, count, STRETCH)) / (2 * count)


def resembles(profile: bytes, other: bytes, likeness: float) -> bool:
    """Only the common prefix counts: an early match leaves just the start of a signature."""
    if min(len(profile), len(other)) < MIN_VALUES:
        return profile == other
    totals = np.where(LAGS == 0, 0, np.inf)
    for misfits in _misfits(profile, other):
        totals = totals[NEXT_LAGS].min(axis=1) + misfits
        if totals.min() > 1 - likeness:
            return False
    return True


def is_copy(profile: bytes, others: Iterable[bytes]) -> bool:
    return any(resembles(profile, other, COPY_LIKENESS) for other in others)
