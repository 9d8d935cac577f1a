"""Tells a copy from a new signature by its speed alone, which is all that 0.1.0 and 0.2.0 kept of one.

It catches no copy that was cut or retimed. Enrolment also finds duplicate files with it.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from edgesig.ink.points import pauses, positions
from edgesig.ink.samples import Array
from edgesig.matching import misfits

LAGS_PER_POINT, MAX_LAG_POINTS = 2, 30
STRETCH_POINTS = 20  # share one lag
SURE_MISFIT = 0.001  # no hand repeats itself this closely
NEARER, NEIGHBOUR = 4.5, 2  # a copy is this many times nearer to its original than to the third nearest
LEAST_KEPT = 0.4  # of a profile's values: with fewer, the strokes' ends are kept too
V1_REST_POINTS = 40  # how much of a rest version 1 counted


class Version(NamedTuple):
    smoothing: Array
    points_per_value: int
    drift: int  # lags
    jump: float  # the misfit that one costs
    copy_misfit: float  # a copy's is at most this


# Version 1 has the jumps between strokes in it, and always reaches 255. Version 2 never does.
V1 = Version(np.hanning(15)[1:-1], 4, drift=3, jump=0.004, copy_misfit=0.012)
V2 = Version(np.hanning(8)[1:-1], 2, drift=3, jump=0.01, copy_misfit=0.025)


class Speeds(NamedTuple):
    """The root of the smoothed speed at each point, and whether it counts."""

    values: Array
    kept: Array


def speed_profile(points: Array) -> bytes:
    """50 bytes a second, whatever the signature's place, size and turn. 0 is a value to skip."""
    values, kept = (each[:: V2.points_per_value] for each in _speeds(points))
    levels = np.maximum((values / values.max(initial=1e-30) * 254).round(), 1)
    return bytes((levels * kept).astype(np.uint8))


def is_copy(points: Array, profiles: Iterable[bytes], v1_points: Callable[[], Array] | None = None) -> bool:
    """Only the common prefix counts: an early match leaves just the start of a signature.

    `v1_points` gives the same points with rests of V1_REST_POINTS, for profiles stored in version 1.
    """
    distinct = set(profiles)
    old = [profile for profile in distinct if 255 in profile]
    if _has_original(_speeds(points), list(distinct.difference(old)), V2):
        return True
    return bool(old) and _has_original(_v1_speeds(v1_points() if v1_points else points), old, V1)


def duplicate_of(points: Array, profiles: Sequence[bytes]) -> int | None:
    """The index of the profile that was made from this very ink."""
    found = np.flatnonzero(_misfits(_speeds(points), profiles, V2, SURE_MISFIT) < SURE_MISFIT)
    return int(found[0]) if len(found) else None


def _has_original(speeds: Speeds, profiles: Sequence[bytes], version: Version) -> bool:
    nearest = _misfits(speeds, profiles, version, version.copy_misfit).min(initial=np.inf)
    if nearest < SURE_MISFIT or nearest >= version.copy_misfit:
        return bool(nearest < SURE_MISFIT)
    return bool((_misfits(speeds, profiles, version, NEARER * nearest) < NEARER * nearest).sum() <= NEIGHBOUR)


def _misfits(speeds: Speeds, profiles: Sequence[bytes], version: Version, limit: float) -> Array:
    found, step, count = np.full(len(profiles), np.inf), version.points_per_value, len(speeds.values)
    if not count or not speeds.values.any():
        return found
    values = speeds.values / speeds.values.max()
    places = np.arange(-MAX_LAG_POINTS, count + MAX_LAG_POINTS, 1 / LAGS_PER_POINT)
    misfits.measure(
        np.interp(places, np.arange(count), values).astype(np.float32),
        np.append(0, values[::step][speeds.kept[::step]].cumsum().cumsum()),
        b"".join(profiles),
        np.cumsum([len(profile) for profile in profiles], dtype=np.intp),
        step * LAGS_PER_POINT,
        STRETCH_POINTS // step,
        version.drift,
        version.jump,
        limit,
        np.empty((2, 2 * MAX_LAG_POINTS * LAGS_PER_POINT + 1), np.float32),
        found,
    )
    return found


def _speeds(points: Array) -> Speeds:
    """Resampling gains or loses part of a sample at each end of a stroke, so the ends are skipped."""
    if len(points) <= len(V2.smoothing):
        return Speeds(np.empty(0), np.empty(0, bool))
    steps, lifts = np.abs(np.diff(positions(points))), pauses(points) > 0
    lifts[[0, -1]] = True
    at_end = np.convolve(lifts, np.ones(3), "same") > 0
    kept = np.convolve(at_end, V2.smoothing, "valid") < 0.1 * V2.smoothing.sum()
    if kept.mean() < LEAST_KEPT:
        at_end, kept = lifts & ~lifts.all(), np.ones_like(kept)
    steps = np.interp(np.arange(len(steps)), np.flatnonzero(~at_end), steps[~at_end])
    return Speeds(np.sqrt(np.convolve(steps, V2.smoothing, "valid")), kept)


def _v1_speeds(points: Array) -> Speeds:
    if len(points) <= len(V1.smoothing):
        return Speeds(np.empty(0), np.empty(0, bool))
    values = np.sqrt(np.convolve(np.abs(np.diff(positions(points))), V1.smoothing, "valid"))
    return Speeds(values, values * 255 > values.max() / 2)
