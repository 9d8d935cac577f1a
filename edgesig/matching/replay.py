"""The replay check: tells a copy of an earlier signature from a new one. docs/replays.md has the method.

However steady a writer is, a new signature is about as far from the nearest earlier one as from the next few.
A copy is far nearer to its original.
"""

from collections.abc import Callable, Iterable, Sequence
from math import copysign
from statistics import median_low

import numpy as np

from edgesig.ink.limits import MIN_POINTS
from edgesig.ink.points import pauses, positions
from edgesig.ink.samples import Array
from edgesig.matching import replay_speeds
from edgesig.matching.replay_index import Index
from edgesig.matching.replay_lines import DrawnLine
from edgesig.matching.replay_speeds import V1_REST_POINTS as V1_REST_POINTS
from edgesig.matching.template import TemplateArrays, unpack_ink, unpack_profiles

MAX_HISTORY = 1100  # accepted signatures of one person: three a day for a year. The oldest go first.

# An entry is this mark, the keys of six pieces of the line, and their steps. Earlier releases stored speed
# profiles, which are too smooth to begin like this.
MARK = b"\xff\x00\xff\x03"
ENTRY_BYTES = 376
KEYS, STEPS = slice(4, 100), slice(100, ENTRY_BYTES)

# The entries with the nearest keys are fitted: two for the original, and then three to compare it with.
SUSPECTS, CANDIDATES = 2, 5
TRIED_SHARE, MIN_TRIED, MAX_TRIED = 1 / 8, 16, 128  # of the probe's keys, for each stored one
# A distance is a harmonic mean over the pieces, so the few that survive a cut decide it. These floors are
# added first, or one plain piece that fits by chance would decide it alone.
KEY_FLOOR, MISFIT_FLOOR = 8, 0.08

# Misfits are in percent of a piece's length.
SURE_MISFIT, SURE_PIECES = 0.025, 3  # no hand repeats so many pieces so closely
MAX_COPY_MISFIT = 0.42
# A copy's distance to its original is at most this share of the median distance to the candidates. Among
# few entries, one is more often much the nearest by chance, so the share grows with their number.
RATIO_ENTRIES, RATIOS = (3, 10, 100), (0.35, 0.44, 0.5)

# A smoothed copy has lost the corners by which its original is looked up, so a smooth line is tried again,
# sharpened by about as much as undoes a moving mean of 6 points. Leaving out rough lines only saves time.
MAX_ROUGHNESS, SHARPEN_BEHIND, SHARPEN_AHEAD = 0.07, 2.0, -0.5
# A delay between the axes shows in the misfits. While it does, it is undone by one more of these, in points.
LAG_CORRELATION, LAG_STEPS = 0.2, (0.7, 0.3)
RETRY_SHARE = 0.9  # of RATIOS: each retry is another chance to take a fresh signature for a copy


def history_entry(points: Array) -> bytes:
    """What a history keeps of one signature. It shows parts of it, so store it as you would store ink."""
    return MARK + _line(points).stored() if len(points) >= MIN_POINTS else b""


def enrolled_entries(template: TemplateArrays) -> list[bytes]:
    """The entries of a template's enrolled signatures. An earlier release's also get lines, from its ink."""
    entries = unpack_profiles(template)
    if "ink" in template and not any(map(_is_line, entries)):
        entries += map(history_entry, unpack_ink(template))
    return entries


def originals_of(template: TemplateArrays, accepted: Sequence[bytes]) -> "History":
    """An earlier release's speed profiles need those of the enrolled signatures to be compared with."""
    enrolled = enrolled_entries(template)
    if "ink" in template and all(map(_is_line, enrolled)) and not all(map(_is_line, accepted)):
        enrolled += map(replay_speeds.speed_profile, unpack_ink(template))
    return History([*enrolled, *accepted])


def _is_line(entry: bytes) -> bool:
    return len(entry) == ENTRY_BYTES and entry.startswith(MARK)


class History:
    """One person's entries, of any release and in any order. It never changes, so threads may share it."""

    def __init__(self, entries: Iterable[bytes]) -> None:
        entries = list(entries)
        lines = list(filter(_is_line, entries))
        table = np.frombuffer(b"".join(lines), np.uint8).reshape(len(lines), ENTRY_BYTES)
        self._keys, self._steps = table[:, KEYS], table[:, STEPS].view(np.int8)
        self._speed_profiles = set(entries).difference(lines) if len(lines) < len(entries) else set()

    def has_original_of(self, points: Array, v1_points: Callable[[], Array] | None = None) -> bool:
        """Whether these points, which may be only the start of a signature, are a copy of an entry.

        `v1_points` gives the same points with rests of V1_REST_POINTS, for entries that 0.1.0 stored.
        """
        if len(points) < MIN_POINTS:
            return False
        if len(self._keys) and self._has_line_of(points):
            return True
        return bool(self._speed_profiles) and replay_speeds.is_copy(points, self._speed_profiles, v1_points)

    def _has_line_of(self, points: Array) -> bool:
        line = _line(points)
        is_copy, correlation = self._compare(line, 1)
        if not is_copy and line.roughness() < MAX_ROUGHNESS:
            is_copy, _ = self._compare(_line(points, behind=SHARPEN_BEHIND, ahead=SHARPEN_AHEAD), RETRY_SHARE)
        lag = 0.0
        for step in LAG_STEPS:
            if is_copy or abs(correlation) < LAG_CORRELATION:
                break
            lag += copysign(step, correlation)
            is_copy, correlation = self._compare(_line(points, y_lag=lag), RETRY_SHARE)
        return is_copy

    def _compare(self, line: DrawnLine, share: float) -> tuple[bool, float]:
        """Whether the line is a copy by this share of RATIOS, and how well a lag would explain its misfit."""
        keys = line.keys()
        index = Index(keys)

        def fits_of(rows: Array) -> list[tuple[list[float], float]]:
            fits: list[tuple[list[float], float]] = line.misfits(
                self._steps[rows], index.nearest(self._keys[rows])
            )
            return fits

        tried = min(max(round(TRIED_SHARE * len(keys)), MIN_TRIED), MAX_TRIED)
        candidates = (-index.likeness(self._keys, tried, KEY_FLOOR)).argsort()[:CANDIDATES]
        suspects = fits_of(candidates[:SUSPECTS])
        nearest, correlation = min((_distance(misfits), correlation) for misfits, correlation in suspects)
        if any(sorted(misfits)[SURE_PIECES - 1] < SURE_MISFIT for misfits, _ in suspects):
            return True, correlation
        if nearest >= MAX_COPY_MISFIT:
            return False, correlation
        # As a set, so that an entry which is held twice counts once.
        distances = {_distance(misfits) for misfits, _ in suspects + fits_of(candidates[SUSPECTS:])}
        ratio = share * float(np.interp(len(self._keys), RATIO_ENTRIES, RATIOS))
        return nearest < ratio * median_low(distances), correlation


def _distance(misfits: list[float]) -> float:
    return len(misfits) / sum(1 / (misfit + MISFIT_FLOOR) for misfit in misfits) - MISFIT_FLOOR


def _line(points: Array, **unfilter: float) -> DrawnLine:
    return DrawnLine(positions(points), (pauses(points) > 0).view(np.uint8), **unfilter)
