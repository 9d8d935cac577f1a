"""Every measure, by the name that recipes know it by."""

from functools import lru_cache
from typing import NamedTuple

from edgesig.matching.measures.manner import AirTime, Plainness, PressureLevel, Sluggishness, Tremor
from edgesig.matching.measures.measure import Measure
from edgesig.matching.measures.mixtures import AgainstWorld, Histogram, Likelihood
from edgesig.matching.measures.network import NetworkMeasure
from edgesig.matching.measures.ordered import (
    Centroids,
    ClosestQuarter,
    Damping,
    Flatness,
    MeanShape,
    Occupancy,
)
from edgesig.matching.measures.warped import Dtw, Shape, Velocity
from edgesig.matching.recipe import Recipe, RecipeError

MEASURES: dict[str, type[Measure]] = {
    "dtw": Dtw,
    "shape": Shape,
    "velocity": Velocity,
    "centroids": Centroids,
    "closest_quarter": ClosestQuarter,
    "occupancy": Occupancy,
    "flatness": Flatness,
    "damping": Damping,
    "mean_shape": MeanShape,
    "air_time": AirTime,
    "sluggishness": Sluggishness,
    "plainness": Plainness,
    "tremor": Tremor,
    "pressure_level": PressureLevel,
    "histogram": Histogram,
    "likelihood": Likelihood,
    "world": AgainstWorld,
    "network": NetworkMeasure,
}


def measures_of(recipe: Recipe) -> dict[str, type[Measure]]:
    if unknown := set(recipe.measures) - MEASURES.keys():
        raise RecipeError(f"there is no measure {min(unknown)!r} in this edgesig; it may need a newer one")
    return {name: MEASURES[name] for name in recipe.measures}


class Needs(NamedTuple):
    """Whether any of a recipe's measures needs each of these."""

    warp: bool
    ordered: bool
    mixture: bool


@lru_cache(maxsize=16)
def needs_of(recipe: Recipe) -> Needs:
    kinds = measures_of(recipe).values()
    return Needs(
        any(kind.needs_warp for kind in kinds),
        any(kind.needs_ordered for kind in kinds),
        any(kind.needs_mixture for kind in kinds),
    )
