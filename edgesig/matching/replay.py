"""Tells a copy of a signature from a new one by its speed alone, which keeps no picture."""

from collections.abc import Iterable

import numpy as np

from edgesig.matching.ink import Array, X, Y

POINTS_PER_VALUE = 4
SMOOTHING = np.hanning(11)[1:-1]
MIN_VALUES = 4
COPY_CORRELATION = 0.996


def speed_profile(points: Array) -> bytes:
    """25 bytes a second, whatever the signature's place, size and turn."""
    if len(points) < 2:
        return b""
    steps = np.hypot(np.diff(points[:, X]), np.diff(points[:, Y]))
    speeds = np.sqrt(np.convolve(steps, SMOOTHING, "valid")[::POINTS_PER_VALUE])
    return bytes((speeds / max(speeds.max(), 1e-9) * 255).round().astype(np.uint8))


def likeness(profile: bytes, other: bytes) -> float:
    """The correlation over the common prefix: an early match leaves only the start of a signature."""
    count = min(len(profile), len(other))
    if count < MIN_VALUES:
        return 0.0
    ours, theirs = (np.frombuffer(values, np.uint8, count).astype(np.float64) for values in (profile, other))
    ours, theirs = ours - ours.mean(), theirs - theirs.mean()
    norm = np.sqrt((ours @ ours) * (theirs @ theirs))
    return float(ours @ theirs / norm) if norm else float(profile[:count] == other[:count])


def is_copy(profile: bytes, others: Iterable[bytes]) -> bool:
    return any(likeness(profile, other) >= COPY_CORRELATION for other in others)
