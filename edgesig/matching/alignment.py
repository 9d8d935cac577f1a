"""A probe beside its references: the warping paths, and the probe's outline laid along each."""

from functools import cached_property

import numpy as np

from edgesig.ink.samples import Array
from edgesig.matching.dtw import Paths, Warp
from edgesig.matching.references import References
from edgesig.matching.signature import Signature

RIDGE = 1e-4  # keeps the map finite for ink that is one straight line


class Alignment:
    """Arrays along the references have a value for each of their frames, laid end to end."""

    def __init__(self, probe: Signature, references: References, warp: Warp) -> None:
        self.probe, self.references, self._warp = probe, references, warp
        self.lengths = references.tracks.lengths
        self.starts = np.cumsum(self.lengths) - self.lengths

    def costs(self) -> Array:
        return self._warp.costs()

    @cached_property
    def paths(self) -> Paths:
        return self._warp.paths()

    def means(self, along: Array) -> Array:
        """One for each reference."""
        means: Array = np.add.reduceat(along, self.starts) / self.lengths
        return means

    def spread(self, each: Array) -> Array:
        """The reverse: a value for each reference, at each of its frames."""
        return np.repeat(each, self.lengths)

    @cached_property
    def _laid(self) -> tuple[Array, Array]:
        position, velocity = self.paths.onto_references(self.probe.outline.view(float)).view(complex).T
        return position - self.spread(self.means(position)), velocity

    @cached_property
    def _products(self) -> tuple[Array, Array, Array, Array]:
        ours, theirs = self._laid[0], self.references.outlines[:, 0]
        mirrored = ours.conj()
        return (
            self.means(ours * mirrored).real + RIDGE,
            self.means(ours * ours),
            self.means(mirrored * theirs),
            self.means(ours * theirs),
        )

    def likeness(self) -> Array:
        """Complex correlations of position: near 1 in size for the same shape, with the turn as angle."""
        power, _, direct, _ = self._products
        likeness: Array = direct / np.sqrt(power)
        return likeness

    @cached_property
    def mapped(self) -> tuple[Array, Array]:
        """The probe's position and velocity, under the linear map that best fits it to each reference."""
        power, skew, direct, mirror = self._products
        determinant = power**2 - np.abs(skew) ** 2
        kept = self.spread((power * direct - skew.conj() * mirror) / determinant)
        flipped = self.spread((power * mirror - skew * direct) / determinant)
        position, velocity = (kept * values + flipped * values.conj() for values in self._laid)
        return position, velocity

    @cached_property
    def misfit(self) -> Array:
        misfit: Array = self.references.outlines[:, 0] - self.mapped[0]
        return misfit

    def local_misfit(self, reach: int) -> Array:
        """Its length, less its moving mean: a stroke that was only placed elsewhere costs little."""
        sums, places = np.append(0, np.cumsum(self.misfit)), np.arange(len(self.misfit))
        low = np.maximum(places - reach, self.spread(self.starts))
        high = np.minimum(places + reach + 1, self.spread(self.starts + self.lengths))
        return np.asarray(np.abs(self.misfit - (sums[high] - sums[low]) / (high - low)))
