"""Every feature, by name."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from edgesig.ink.samples import Array
from edgesig.matching.features.feature import Signals
from edgesig.matching.features.global_features import GLOBAL_FEATURES
from edgesig.matching.features.local_features import LOCAL_FEATURES

CATALOGUE = {feature.name: feature for feature in [*LOCAL_FEATURES, *GLOBAL_FEATURES]}


def compute(points: Array, names: Sequence[str]) -> Array:
    """(points, features) for local features; (1, features) for global ones."""
    signals = Signals(points, CATALOGUE)
    return np.array([signals[name] for name in names], dtype=np.float64).reshape(len(names), -1).T


@lru_cache(maxsize=256)
def channels_of(names: tuple[str, ...]) -> frozenset[str]:
    return frozenset().union(*(CATALOGUE[name].channels for name in names))


@lru_cache(maxsize=256)
def reach_of(names: tuple[str, ...]) -> int:
    return max(CATALOGUE[name].reach for name in names)
