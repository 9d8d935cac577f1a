"""Measures from the ordered mixture. Their work does not depend on the number of references."""

import math

import numpy as np

from edgesig.ink.samples import Array
from edgesig.matching import motion, viterbi
from edgesig.matching.measures.measure import Measure, Probe
from edgesig.matching.measures.warped import FLOOR, LOCAL_REACH
from edgesig.matching.ordered import FRAMES_PER_COMPONENT


class OfOrderedMixture(Measure):
    needs_ordered = True


class Centroids(OfOrderedMixture):
    """How far the mean of the probe's frames in a component is from the component's own."""

    def value(self, probe: Probe) -> float:
        return _mean(viterbi.distances(probe.decoding.averaged, probe.decoding.expected))


class ClosestQuarter(OfOrderedMixture):
    """How near the best frames come. An owner repeats some parts very closely even on a bad day."""

    def value(self, probe: Probe) -> float:
        distances = viterbi.distances(probe.decoding.frames, probe.decoding.expected)
        distances.sort()
        return _mean(distances[: max(len(distances) // 4, 1)])


class Occupancy(OfOrderedMixture):
    """What the probe's histogram over the components leaves uncovered of the references' histogram."""

    def value(self, probe: Probe) -> float:
        shared = np.minimum(probe.decoding.histogram(), probe.decoding.mixture.histogram)
        return 1 - float(motion.total(shared))


class Flatness(OfOrderedMixture):
    """How little the frames vary within a component. A careful copy lacks small, quick changes."""

    max_credit = 0.2  # or a shaky hand or a noisy pad would raise the score

    def value(self, probe: Probe) -> float:
        distances = viterbi.distances(probe.decoding.frames, probe.decoding.averaged)
        return -math.log(_mean(distances) + FLOOR)


class Damping(OfOrderedMixture):
    """The share of the components' swings that the probe does not follow."""

    max_credit = 0.05  # or exaggerating would raise the score

    def value(self, probe: Probe) -> float:
        return 1 - float(viterbi.gain(probe.decoding.frames, probe.decoding.expected))


class MeanShape(OfOrderedMixture):
    """As `Shape`, against the mean line."""

    def value(self, probe: Probe) -> float:
        misfit = probe.mean_alignment.local_misfit(LOCAL_REACH // FRAMES_PER_COMPONENT)
        return math.log(_mean(misfit) + FLOOR)


def _mean(values: Array) -> float:
    return float(motion.total(values)) / len(values)
