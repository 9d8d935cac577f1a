"""The cost of the warping path, and a second look along it."""

from functools import cached_property

import numpy as np

from edgesig.ink.samples import Array
from edgesig.matching.features.feature import delta
from edgesig.matching.measures.measure import Measure, Probe
from edgesig.matching.scale import MAX_STEP
from edgesig.matching.signature import FramedSignature

LOCAL_REACH = 30  # frames on each side
FLOOR = 1e-3  # a copy's logarithm stays finite


class Dtw(Measure):
    """The cheapest path's cost, per frame of the reference."""

    needs_warp = True

    def value(self, probe: Probe) -> Array:
        distances: Array = probe.warp.costs() / self.references.tracks.lengths
        return distances


class Shape(Measure):
    """How far the probe's line strays from the reference's, once size, slant and placing are allowed for."""

    needs_warp = True

    def value(self, probe: Probe) -> Array:
        misfit = probe.alignment.local_misfit(LOCAL_REACH // self.references.recipe.warp_stride)
        return np.asarray(np.log(probe.alignment.means(misfit) + FLOOR))


class Velocity(Measure):
    """The same for its velocity, at the reference's mean speed. Recipes of 0.2.0 name it."""

    needs_warp = True

    @cached_property
    def _theirs(self) -> Array:
        velocities = map(_velocity, self.references.signatures)
        return np.concatenate([each / (np.hypot(*each.T).mean() + FLOOR) for each in velocities])

    def value(self, probe: Probe) -> Array:
        alignment = probe.alignment
        laid = alignment.paths.onto_references(_velocity(probe.signature))
        ours = np.einsum("ij,ijk->ik", laid, alignment.spread(alignment.maps))
        ours /= alignment.spread(alignment.means(np.hypot(*ours.T)) + FLOOR)[:, None]
        return np.asarray(np.log(alignment.means(np.hypot(*(ours - self._theirs).T)) + FLOOR))


def _velocity(signature: FramedSignature) -> Array:
    """(frames, 2), with the jumps between strokes cut short."""
    steps = np.diff(signature.path, axis=0, prepend=signature.path[:1])
    lengths = np.hypot(*steps.T)
    longest = MAX_STEP * lengths[1:][signature.pauses == 0].sum() / len(signature.pauses) + 1e-9
    shortened = np.cumsum(steps / np.maximum(lengths / longest, 1)[:, None], axis=0)
    return signature.warped(np.column_stack([delta(part) for part in shortened.T])[: len(signature.frames)])
