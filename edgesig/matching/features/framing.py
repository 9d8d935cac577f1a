"""Frames: the selected features of a signature's points, normalised."""

from dataclasses import dataclass

import numpy as np

from edgesig.ink.samples import ALTITUDE, AZIMUTH, COLUMNS, PRESSURE, Array, X, Y
from edgesig.matching.features.catalogue import compute, reach_of
from edgesig.matching.features.local_features import HISTORY
from edgesig.matching.features.pose import Pose
from edgesig.matching.recipe import Recipe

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
    usual_progress: Array | None  # for Pose, if the recipe adapts
    moments: Array | None = None  # of the references or of the world, if the recipe scales by those

    def unscaled(self, points: Array) -> Array:
        if self.usual_progress is not None:
            points = Pose(self.usual_progress).correct(points)
        elif self.recipe.normalisation == "minmax":
            points = _min_max(points)
        return compute(points, self.features)[: len(points) - reach_of(self.features)]

    def scaled(self, frames: Array) -> Array:
        by = moments(frames) if self.recipe.scaling == "signature" else self.moments
        if by is not None:
            frames = (frames - by[0]) / by[1]
        if self.recipe.scaling == "references":
            frames = np.arcsinh(frames * SQUASH) / np.arcsinh(SQUASH)
        return frames.astype(np.float32)

    def frames(self, points: Array) -> Array:
        return self.scaled(self.unscaled(points))


class FrameStream:
    """Gives the frames of `Framing.frames` as their points arrive. Only for recipes that stream."""

    def __init__(self, framing: Framing) -> None:
        self._framing = framing
        self._pose = None if framing.usual_progress is None else Pose(framing.usual_progress)
        self._reach = reach_of(framing.features)
        self._window = np.empty((0, len(COLUMNS)))
        self._done = 0  # points of the window whose frames have been given

    def push(self, points: Array) -> Array:
        window = np.concatenate([self._window, self._pose.correct(points) if self._pose else points])
        ready = max(len(window) - self._reach, 0)
        frames = compute(window, self._framing.features)[self._done : ready]
        forget = max(ready - HISTORY, 0)
        self._window, self._done = window[forget:], ready - forget
        return self._framing.scaled(frames)
