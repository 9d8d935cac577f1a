"""Measures from the user's Gaussian mixture, as the papers have them."""

from collections.abc import Sequence

import numpy as np

from edgesig.ink.limits import MAX_POINTS
from edgesig.ink.samples import Array
from edgesig.matching.measures.histogram import chi_squared, histogram
from edgesig.matching.measures.measure import Measure, Probe
from edgesig.matching.references import References
from edgesig.matching.signature import FramedSignature
from edgesig.matching.template import TemplateArrays


class Likelihood(Measure):
    """Minus the mean log density of the frames."""

    needs_mixture = True
    _total = 0.0

    def push(self, frames: Array) -> None:
        self._total -= self.references.mixture.explain(frames)[0].sum()

    def value(self, probe: Probe) -> Array:
        return np.array([self._total / len(probe.signature.frames)])


class AgainstWorld(Likelihood):
    """The same, less everyone's."""

    def push(self, frames: Array) -> None:
        super().push(frames)
        self._total += self.references.world.mixture.explain(frames)[0].sum()


class Histogram(Measure):
    needs_mixture = True

    def __init__(self, references: References) -> None:
        super().__init__(references)
        self._stored = f"{references.variant}/histograms"
        self._posteriors = np.empty((MAX_POINTS, len(references.mixture.weights)), dtype=np.float32)
        self._count = 0

    def enrol(self, signatures: Sequence[FramedSignature]) -> TemplateArrays:
        posteriors = [self.references.mixture.explain(signature.frames)[1] for signature in signatures]
        return {self._stored: np.array([self._histogram(each) for each in posteriors], dtype=np.float16)}

    def push(self, frames: Array) -> None:
        self._posteriors[self._count : self._count + len(frames)] = self.references.mixture.explain(frames)[1]
        self._count += len(frames)

    def value(self, probe: Probe) -> Array:
        stored = self.references.stored(self._stored).astype(np.float32)
        return chi_squared(self._histogram(self._posteriors[: self._count]), stored)

    def _histogram(self, posteriors: Array) -> Array:
        return histogram(posteriors, self.references.recipe.segments, self.references.recipe.overlap)
