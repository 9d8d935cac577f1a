"""How a signature was written, as one number for the whole of it. These need no alignment."""

import math
from typing import ClassVar

import numpy as np

from edgesig.ink.samples import PRESSURE, Array
from edgesig.matching import motion
from edgesig.matching.measures.measure import Measure, Probe
from edgesig.matching.recipe import NO_PRESSURE
from edgesig.matching.traits import TINY

MAX_PRESSURE_GAP = 0.2  # bounded, as a new pen changes it too


class Trait(Measure):
    """Compares the logarithms of a trait. A forger errs one way, so the other way earns little."""

    trait: ClassVar[str]
    centring = 0.0
    bounds = (-math.inf, math.inf)

    def value(self, probe: Probe) -> Array | float:
        gaps = self._gaps(probe)
        return min(max(sum(gaps) / len(gaps), self.bounds[0]), self.bounds[1])

    def _gaps(self, probe: Probe) -> list[float]:
        ours = getattr(probe.signature.traits, self.trait) + TINY
        return [math.log(ours / (getattr(theirs, self.trait) + TINY)) for theirs in self.references.traits]


class AirTime(Trait):
    """Forgers are slower, above all between strokes."""

    trait, bounds = "air_time", (0.0, 0.5)


class Sluggishness(Trait):
    """A copied line turns more lazily than a practised one."""

    trait, bounds = "sluggishness", (-0.1, 0.5)


class Plainness(Trait):
    """Forgers leave small turns out."""

    trait, bounds = "plainness", (-0.05, 0.3)


class Tremor(Trait):
    """More of it, or less, is unlike the owner."""

    trait, centring = "tremor", 1.0

    def value(self, probe: Probe) -> Array:
        return np.minimum(np.abs(self._gaps(probe)), 1)


class PressureLevel(Measure):
    """Frames have the level of pressure taken out, so it is evidence of its own."""

    def value(self, probe: Probe) -> float:
        if self.references.variant == NO_PRESSURE:
            return 0.0
        levels = self.references.stored("pressure_levels").tolist()
        gap: float = abs(pressure_level(probe.signature.points) - sum(levels) / len(levels))
        return min(gap, MAX_PRESSURE_GAP)


def pressure_level(points: Array) -> float:
    return math.log(max(motion.total(points[:, PRESSURE]) / len(points), 0) + 0.001)
