"""Frames: the selected features of a signature's points, normalised."""

from dataclasses import dataclass

import numpy as np

from edgesig.ink.samples import ALTITUDE, AZIMUTH, PRESSURE, Array, X, Y
from edgesig.matching import motion
from edgesig.matching.features.catalogue import compute, reach_of
from edgesig.matching.pose import adapted
from edgesig.matching.recipe import Recipe
from edgesig.matching.scale import scale_free

SQUASH = 2.0  # arcsinh turns logarithmic at about 1 / SQUASH deviations
MIN_DEVIATION = 1e-6


def moments(frames: Array) -> Array:
    """(2, features): mean and deviation."""
    return np.array([frames.mean(axis=0), np.maximum(frames.std(axis=0), MIN_DEVIATION)])


def _min_max(points: Array) -> Array:
    columns = [X, Y, PRESSURE, AZIMUTH, ALTITUDE]
    values, scaled = points[:, columns], points.copy()
    scaled[:, columns] = (values - values.min(axis=0)) / np.maximum(np.ptp(values, axis=0), MIN_DEVIATION)
    return scaled


@dataclass(frozen=True, eq=False)
class Framing:
    """How one user's frames are made. The last few points, whose features need more ink, get none."""

    recipe: Recipe
    features: tuple[str, ...]
    usual_progress: Array | None = None  # if the recipe adapts
    moments: Array | None = None  # of the references or of the world, if the recipe scales by those

    def unscaled(self, points: Array) -> Array:
        if self.recipe.normalisation == "scale-free":
            points = scale_free(points)
        elif self.usual_progress is not None:
            points = adapted(points, self.usual_progress)
        elif self.recipe.normalisation == "minmax":
            points = _min_max(points)
        return compute(points, self.features)[: len(points) - reach_of(self.features)]

    def scaled(self, frames: Array) -> Array:
        by = moments(frames) if self.recipe.scaling == "signature" else self.moments
        if by is None:
            return frames.astype(np.float32)
        scaled: Array = (
            motion.squashed(frames, by, SQUASH)
            if self.recipe.scaling == "references"
            else ((frames - by[0]) / by[1]).astype(np.float32)
        )
        return scaled

    def frames(self, points: Array) -> Array:
        return self.scaled(self.unscaled(points))
