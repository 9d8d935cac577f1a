"""The running distances between one signature and a user's references."""

import numpy as np

from edgesig.ink.limits import MAX_POINTS
from edgesig.ink.samples import PRESSURE, Array
from edgesig.matching.dtw import Warp, cosine, manhattan
from edgesig.matching.features.framing import FrameStream
from edgesig.matching.histogram import chi_squared, histogram
from edgesig.matching.recipe import MIXTURE_MEASURES, NO_PRESSURE
from edgesig.matching.references import References

# Pose removes the level of pressure, so it is evidence of its own: bounded, as a new pen changes it too.
MAX_PRESSURE_LEVEL = 0.2


class _FrameMeasures:
    """The measures that read frames. Each gives a distance per reference, or one for them all."""

    def __init__(self, gallery: References) -> None:
        self._gallery = gallery
        self._wanted = wanted = set(gallery.recipe.measures)
        self._count = 0
        self._log_density = self._world_log_density = 0.0
        if "dtw" in wanted:
            self._warp = Warp(gallery.tracks, manhattan(gallery.tracks, gallery.feature_weights))
        if "encoder" in wanted:
            self._encoder = gallery.new_encoder()
            self._encoded_warp = Warp(gallery.encoded_tracks, cosine(gallery.encoded_tracks))
        if "histogram" in wanted:
            self._posteriors = np.empty((MAX_POINTS, len(gallery.mixture.weights)), dtype=np.float32)

    def push(self, frames: Array) -> None:
        wanted, start = self._wanted, self._count
        self._count += len(frames)
        if "dtw" in wanted:
            self._warp.push(frames)
        if "encoder" in wanted:
            self._encoded_warp.push(self._encoder.push(frames))
        if wanted & MIXTURE_MEASURES:
            log_densities, posteriors = self._gallery.mixture.explain(frames)
            self._log_density += log_densities.sum()
            if "histogram" in wanted:
                self._posteriors[start : self._count] = posteriors
        if "world" in wanted:
            self._world_log_density += self._gallery.world.mixture.explain(frames)[0].sum()

    def distances(self) -> dict[str, Array]:
        wanted, recipe, found = self._wanted, self._gallery.recipe, {}
        if "dtw" in wanted:
            found["dtw"] = self._warp.distances()
        if "encoder" in wanted:
            found["encoder"] = self._encoded_warp.distances()
        if "histogram" in wanted:
            counts = histogram(self._posteriors[: self._count], recipe.segments, recipe.overlap)
            found["histogram"] = chi_squared(counts, self._gallery.histograms)
        if "likelihood" in wanted:
            found["likelihood"] = np.array([-self._log_density / self._count])
        if "world" in wanted:
            found["world"] = np.array([(self._world_log_density - self._log_density) / self._count])
        return found


class Comparison:
    """Both methods take all the points so far. A recipe that cannot stream does its work in `distances`."""

    def __init__(self, gallery: References) -> None:
        self._gallery = gallery
        self._stream = FrameStream(gallery.framing)
        self._measures = _FrameMeasures(gallery)
        self._seen = 0

    def catch_up(self, points: Array) -> None:
        if self._gallery.recipe.streams and len(points) > self._seen:
            self._measures.push(self._stream.push(points[self._seen :]))
            self._seen = len(points)

    def distances(self, points: Array) -> dict[str, Array]:
        gallery, template = self._gallery, self._gallery.template
        self.catch_up(points)
        if not gallery.recipe.streams:
            self._measures = _FrameMeasures(gallery)
            self._measures.push(gallery.framing.frames(points))
        found = self._measures.distances()
        if "pressure_level" in gallery.recipe.measures:
            found["pressure_level"] = np.zeros(1)
            if gallery.variant != NO_PRESSURE:
                gap = abs(pressure_level(points) - template["pressure_levels"].mean())
                found["pressure_level"] = np.array([min(gap, MAX_PRESSURE_LEVEL)])
        return found


def pressure_level(points: Array) -> float:
    return float(np.log(max(points[:, PRESSURE].mean(), 0) + 0.001))


def summarise(distances: Array, scheme: str) -> float:
    """One distance from those to each reference. `blend` lies halfway between the mean and the minimum."""
    values = distances.tolist()
    mean = sum(values) / len(values)
    return float(
        {"blend": (mean + min(values)) / 2, "mean": mean, "minimum": min(values), "maximum": max(values)}[
            scheme
        ]
    )
