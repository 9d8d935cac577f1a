"""How finely a pen reports, and points as a coarser one would have given them.

A coarse pen blurs quick movement, so two signatures compare fairly only at the coarser one's resolution.
"""

import math
from typing import NamedTuple

import numpy as np

from edgesig.ink import scans
from edgesig.ink.limits import MIN_POINTS, RATE
from edgesig.ink.points import extent, pauses, positions, resample
from edgesig.ink.samples import Array
from edgesig.ink.segmentation import EVEN_RATIO, Strokes, quantiles, runs

PERIOD_STEP = 0.005  # pens whose periods round to the same multiple of this count as equally fast
MAX_PERIOD = 0.05
MAX_STEP_SECONDS = 0.15  # a longer one is a rest, and tells nothing of the rate
MIN_SPACING = 0.012  # of the signature's extent; less thinning does no harm
MAX_SPACING = 0.06  # references are blurred no further, or coarse enough ink would match anyone
SPACING_RATIO = 1.25  # spacings are rounded to powers of this
THINNED_SHARE = 0.3  # a thinned stream's short steps are at least this share of its usual one


class Resolution(NamedTuple):
    period: float = 1 / RATE  # seconds from one sample to the next
    spacing: float = 0.0  # the least distance between thinned points, over the signature's extent

    def coarser(self, other: "Resolution") -> "Resolution":
        return Resolution(max(self.period, other.period), max(self.spacing, other.spacing))


def resolution_of(rows: Array, strokes: Strokes) -> Resolution:
    within, steps = scans.steps_within(rows, strokes.starts, strokes.stops, MAX_STEP_SECONDS)
    if not len(steps):
        return Resolution(MAX_PERIOD)
    period, spacing = float(steps.sum()) / len(steps), 0.0
    quick, slow = quantiles(steps, 0.15, 0.9)
    if slow > EVEN_RATIO * quick:
        short, usual = quantiles(np.abs(np.diff(positions(rows)))[within], 0.15, 0.5)
        share = short / _extent(rows[within])
        if share > MIN_SPACING and short > THINNED_SHARE * usual:
            period, spacing = (
                quick,
                SPACING_RATIO ** math.floor(math.log(min(share, MAX_SPACING), SPACING_RATIO)),
            )
    return Resolution(
        min(max(round(period / PERIOD_STEP - 0.1) * PERIOD_STEP, 1 / RATE), MAX_PERIOD), spacing
    )


def coarsened(points: Array, own: Resolution, wanted: Resolution) -> Array:
    if len(points) < MIN_POINTS or (
        wanted.period <= own.period and wanted.spacing <= SPACING_RATIO**2 * own.spacing
    ):
        return points
    starts, stops = runs(pauses(points) == 0)
    # Half a step is lost at each end of a stroke, as a pen's clock does not wait for the tip.
    inset = np.minimum(round((wanted.period * RATE - 1) / 2 - 0.01), (stops - starts - 1) // 2)
    least = wanted.spacing * _extent(points)
    coarse = [
        _thinned(
            resample(points[start:stop], Strokes(np.array([0]), np.array([stop - start])), wanted.period),
            least,
        )
        for start, stop in zip(starts + inset, stops - inset, strict=True)
    ]
    stops = np.cumsum([len(stroke) for stroke in coarse])
    found = resample(np.concatenate(coarse), Strokes(np.append(0, stops[:-1]), stops)).copy()
    return found if len(found) >= MIN_POINTS else points


def _thinned(stroke: Array, least: float) -> Array:
    path, kept = positions(stroke).tolist(), [0]
    for index, position in enumerate(path[1:], 1):
        if abs(position - path[kept[-1]]) >= least or index == len(path) - 1:
            kept.append(index)
    return stroke[kept]


def _extent(rows: Array) -> float:
    return extent(rows) or math.inf
