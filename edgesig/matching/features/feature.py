"""What a feature is, and the arithmetic that features share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgesig.ink.limits import RATE
from edgesig.ink.samples import COLUMNS, Array
from edgesig.matching import motion

DELTA_REACH = 2


@dataclass(frozen=True)
class Feature:
    name: str
    definition: str
    compute: Callable[["Signals"], Any]  # a value per point, or one value if the feature is global
    channels: frozenset[str] = frozenset()  # what it needs beyond x and y
    reach: int = 0  # how many later points a value depends on
    source: str = "edgesig"  # the paper, and the feature's number there
    is_global: bool = False


class Signals:
    """Features of a run of points by name, each computed once and only if asked for."""

    def __init__(self, points: Array, features: Mapping[str, Feature]) -> None:
        self.points = points
        self._features = features
        self._values: dict[str, Array] = {}

    def __getitem__(self, name: str) -> Array:
        if name not in self._values:
            self._values[name] = self._features[name].compute(self)
        return self._values[name]

    def column(self, name: str) -> Array:
        return self.points[:, COLUMNS.index(name)]


def delta(values: Array) -> Array:
    """Change per second, by five-point regression."""
    slopes: Array = motion.slopes(values, RATE)
    return slopes


def difference(values: Array) -> Array:
    return np.diff(values, append=values[-1:])
