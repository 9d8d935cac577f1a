"""The cost of the warping path, and a second look along it."""

import numpy as np

from edgesig.ink.samples import Array
from edgesig.matching.measures.measure import Measure, Probe
from edgesig.matching.references import References

LOCAL_REACH = 30  # frames on each side
FLOOR = 1e-3  # a copy's logarithm stays finite


class Dtw(Measure):
    """The cheapest path's cost, per frame of the reference."""

    needs_ink = needs_warp = True

    def value(self, probe: Probe) -> Array:
        distances: Array = probe.alignment.costs() / probe.alignment.lengths
        return distances


class Shape(Measure):
    """How far the probe's line strays from the reference's, once size, slant and placing are allowed for."""

    needs_ink = needs_warp = True

    def value(self, probe: Probe) -> Array:
        return np.asarray(np.log(probe.alignment.means(probe.alignment.local_misfit(LOCAL_REACH)) + FLOOR))


class Velocity(Measure):
    """The same for its velocity, at the reference's mean speed."""

    needs_ink = needs_warp = True

    def __init__(self, references: References) -> None:
        super().__init__(references)
        velocities = [signature.outline[:, 1] for signature in references.signatures]
        self._theirs = np.concatenate([each / (np.abs(each).mean() + FLOOR) for each in velocities])

    def value(self, probe: Probe) -> Array:
        alignment = probe.alignment
        ours = alignment.mapped[1]
        ours = ours / alignment.spread(alignment.means(np.abs(ours)) + FLOOR)
        return np.asarray(np.log(alignment.means(np.abs(ours - self._theirs)) + FLOOR))
