"""Features with one value for a whole signature: Table 2 of Richiardi, Ketabdar and Drygajlo.

The table gives 35 and 37 as "x or y", and nine numbers to eight sectors. We read 35 as two features and
37 as y alone (its x form is 11 again), which makes 46. Sectors of π/8 cover half a turn, so opposite
directions share one.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from edgesig.ink.samples import Array
from edgesig.matching.features.feature import Feature, Signals
from edgesig.matching.features.local_features import LOCAL_FEATURES

SECTORS = 8
TINY = 1e-6  # keeps ratios finite for a straight line, and signs and peaks clear of rounding

Row = tuple[str, str, str, Callable[[Signals], Any], str | None]
_CHANNELS = {feature.name: feature.channels for feature in LOCAL_FEATURES}


def _down(s: Signals) -> Array:
    return s.column("down") > 0.5


def _down_count(s: Signals) -> int:
    return max(int(_down(s).sum()), 1)


def _peak(values: Array) -> int:
    return int(np.argmax(values >= values.max() - TINY))


def _correlation(s: Signals) -> Any:
    vx, vy = s["vx"], s["vy"]
    return np.mean((vx - vx.mean()) * (vy - vy.mean())) / (vx.std() * vy.std() + TINY)


_STATISTICS: dict[str, tuple[str, Callable[[Array], Any]]] = {
    "mean": ("mean of {}", np.mean),
    "max": ("maximum of {}", np.max),
    "var": ("variance of {}", np.var),
    "rms": ("root mean square of {}", lambda values: np.sqrt(np.mean(values**2))),
    "range": ("maximum minus minimum of {}", np.ptp),
    "peak_point": ("index of the point where {} is highest", _peak),
    "positive_points": ("number of points with positive {}", lambda values: np.sum(values > TINY)),
}
_PER_DOWN_POINT: dict[str, tuple[str, Callable[[Array], Any]]] = {
    "peak_time": ("time at which {} is highest", _peak),
    "positive_share": ("number of points with positive {}", lambda values: np.sum(values > TINY)),
    "negative_share": ("number of points with negative {}", lambda values: np.sum(values < -TINY)),
}


def _of(number: int | str, statistic: str, local: str) -> Row:
    name = f"{statistic}_{local}"
    if statistic in _STATISTICS:
        words, reduce = _STATISTICS[statistic]
        return str(number), name, words.format(local), lambda s: reduce(s[local]), local
    words, reduce = _PER_DOWN_POINT[statistic]
    return (
        str(number),
        name,
        words.format(local) + " ÷ down_points",
        lambda s: reduce(s[local]) / s["down_points"],
        local,
    )


def _ratio(number: int, name: str, above: str, below: str) -> Row:
    return str(number), name, f"{above} ÷ {below}", lambda s: s[above] / (s[below] + TINY), None


def _sector(index: int) -> Row:
    def share(s: Signals) -> Any:
        return np.mean(np.floor(s["angle"][1:] / np.pi * SECTORS + TINY) % SECTORS == index)

    words = f"share of points heading between {index}π/8 and {index + 1}π/8, or the opposite way"
    return str(38 + index), f"sector_{index + 1}", words, share, None


def _down_points_before_peak(s: Signals) -> Any:
    return _down(s)[: _peak(s["speed"])].sum() / s["down_points"]


_ROWS: list[Row] = [
    ("1", "points", "number of points", lambda s: len(s.points), None),
    _of(2, "range", "y"),
    _of(3, "range", "x"),
    _ratio(4, "aspect", "range_x", "range_y"),
    _ratio(5, "points_per_width", "points", "range_x"),
    _of(6, "mean", "speed"),
    _of(7, "max", "speed"),
    _ratio(8, "mean_over_max_speed", "mean_speed", "max_speed"),
    _of(9, "mean", "vx"),
    _of(10, "var", "vx"),
    _of(11, "positive_points", "vx"),
    _of(12, "rms", "speed"),
    _of(13, "var", "speed"),
    ("14", "down_points", "number of points with the pen down", _down_count, None),
    _of(15, "peak_time", "speed"),
    _of(16, "peak_time", "vx"),
    _of(17, "rms", "acceleration"),
    _of(18, "mean", "acceleration"),
    _of(19, "var", "acceleration"),
    _of(20, "mean", "pressure"),
    _of(21, "max", "pressure"),
    _of(22, "peak_point", "pressure"),
    _of(23, "mean", "azimuth"),
    _of(24, "mean", "altitude"),
    _of(25, "mean", "vy"),
    ("26", "velocity_correlation", "correlation of vx with vy", _correlation, None),
    ("27", "first_moment", "variance of x plus variance of y", lambda s: s["x"].var() + s["y"].var(), None),
    _of(28, "range", "pressure"),
    _of(29, "max", "vx"),
    _of(30, "mean", "ax"),
    _of(31, "max", "vy"),
    _of(32, "mean", "ay"),
    _of(33, "var", "pressure"),
    ("34", "peak_place_speed", "share of pen-down points before the fastest", _down_points_before_peak, None),
    _of("35 (x)", "negative_share", "vx"),
    _of("35 (y)", "negative_share", "vy"),
    _of(36, "max", "acceleration"),
    _of("37 (y)", "positive_share", "vy"),
    *map(_sector, range(SECTORS)),
]

GLOBAL_FEATURES = [
    Feature(
        name, words, compute, _CHANNELS[local or "x"], source=f"Richiardi global {number}", is_global=True
    )
    for number, name, words, compute, local in _ROWS
]
