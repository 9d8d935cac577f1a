"""How a signature was written, as one number for the whole of it. These need no alignment."""

import math
from abc import abstractmethod

import numpy as np

from edgesig.ink.samples import PRESSURE, Array
from edgesig.matching.measures.measure import Measure, Probe
from edgesig.matching.recipe import NO_PRESSURE
from edgesig.matching.references import References
from edgesig.matching.signature import Signature

TINY = 1e-6
MAX_PRESSURE_GAP = 0.2  # bounded, as a new pen changes it too
COUNTED_PAUSE_SECONDS = 0.5
THOUGHT_SECONDS = 0.8  # one pause longer than this is to think, and is held against nobody
AIR_FLOOR_SECONDS = 0.3


def _gaussian(deviation: float) -> Array:
    weights = np.exp(-0.5 * (np.arange(-round(3 * deviation), round(3 * deviation) + 1) / deviation) ** 2)
    return np.asarray(weights / weights.sum())


_FINE, _MEDIUM, _COARSE = map(_gaussian, (1, 1.5, 3))  # in points


def _smoothed(values: Array, weights: Array) -> Array:
    reach = len(weights) // 2
    padded = np.concatenate([values[:1].repeat(reach), values, values[-1:].repeat(reach)])
    return np.convolve(padded, weights, "valid")


class Trait(Measure):
    """Compares the logarithms of a quantity. A forger errs one way, so the other way earns little."""

    needs_ink, centring = True, 0.0
    bounds = (-np.inf, np.inf)

    def __init__(self, references: References) -> None:
        super().__init__(references)
        self._theirs = np.array([self._logarithm(signature) for signature in references.signatures])

    @staticmethod
    @abstractmethod
    def quantity(signature: Signature) -> float: ...

    def value(self, probe: Probe) -> Array:
        gaps = self._gaps(probe)
        return np.array([min(max(gaps.sum() / len(gaps), self.bounds[0]), self.bounds[1])])

    def _gaps(self, probe: Probe) -> Array:
        return np.asarray(self._logarithm(probe.signature) - self._theirs)

    def _logarithm(self, signature: Signature) -> float:
        if type(self) not in signature.traits:
            signature.traits[type(self)] = math.log(self.quantity(signature) + TINY)
        return signature.traits[type(self)]


class AirTime(Trait):
    """Forgers are slower, above all between strokes."""

    bounds = (0.0, 0.5)

    @staticmethod
    def quantity(signature: Signature) -> float:
        counted = np.minimum(signature.pauses, COUNTED_PAUSE_SECONDS).sum()
        forgiven = COUNTED_PAUSE_SECONDS * (signature.pauses.max() > THOUGHT_SECONDS)
        return float(counted - forgiven + AIR_FLOOR_SECONDS)


class Sluggishness(Trait):
    """How long the velocity takes to change: a copied line turns more lazily than a practised one."""

    bounds = (-0.1, 0.5)

    @staticmethod
    def quantity(signature: Signature) -> float:
        velocity = _smoothed(signature.steps, _MEDIUM)
        return float(np.abs(velocity).sum() / (np.abs(velocity[1:] - velocity[:-1]).sum() + TINY))


class Plainness(Trait):
    """Size over the length of the line: forgers leave small turns out."""

    bounds = (-0.05, 0.3)

    @staticmethod
    def quantity(signature: Signature) -> float:
        return float(1 / (np.abs(signature.steps).sum() + TINY))


class Tremor(Trait):
    """The quick part of the speed's changes. More of it, or less, is unlike the owner."""

    centring = 1.0

    @staticmethod
    def quantity(signature: Signature) -> float:
        speed = _smoothed(np.abs(signature.steps[signature.pauses == 0]), _FINE)
        speed = np.minimum(speed, 4 * np.sort(speed)[len(speed) // 2] + TINY)
        return float(np.abs(speed - _smoothed(speed, _COARSE)).sum() / (speed.sum() + TINY))

    def value(self, probe: Probe) -> Array:
        return np.minimum(np.abs(self._gaps(probe)), 1)


class PressureLevel(Measure):
    """Frames have the level of pressure taken out, so it is evidence of its own."""

    def value(self, probe: Probe) -> Array:
        if self.references.variant == NO_PRESSURE:
            return np.zeros(1)
        levels = self.references.template["pressure_levels"][self.references.enrolled].tolist()
        levels += [pressure_level(s.points) for s in self.references.signatures[len(levels) :]]
        gap = abs(pressure_level(probe.signature.points) - sum(levels) / len(levels))
        return np.array([min(gap, MAX_PRESSURE_GAP)])


def pressure_level(points: Array) -> float:
    return float(np.log(max(points[:, PRESSURE].sum() / len(points), 0) + 0.001))
