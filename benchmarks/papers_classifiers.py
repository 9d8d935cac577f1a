"""The selection paper's two classifiers, fast enough to try on thousands of subsets."""

import numpy as np

from edgesig.matching.framing import moments
from edgesig.matching.mixture import ITERATIONS, fit_mixture
from edgesig.training.evaluation.rates import eer
from edgesig.training.selection.classes import frames_of

REFERENCES = 5
GLOBAL_RUNS = 5
WORLD_FRAMES = 20_000
PROBE_STRIDE = 3  # neighbouring frames say much the same


def _joint(frames, weights, means, variances):
    """(..., components, frames) log densities, for any stack of diagonal mixtures."""
    precisions, columns = 1 / variances, np.swapaxes(frames, -1, -2)
    constants = np.log(weights) - (np.log(2 * np.pi * variances) + means**2 * precisions).sum(axis=-1) / 2
    return (means * precisions) @ columns - (precisions / 2) @ columns**2 + constants[..., None]


def fit_pairs(points, variance_floor):
    """A mixture of two for each of (users, points, features) at once, from a point and its farthest."""
    farthest = ((points - points[:, :1]) ** 2).sum(axis=2).argmax(axis=1)
    means = np.stack([points[:, 0], points[np.arange(len(points)), farthest]], axis=1)
    mixtures = np.full(means.shape[:2], 0.5), means, np.full(means.shape, variance_floor)
    for _ in range(ITERATIONS):
        joint = _joint(points, *mixtures)
        posteriors = np.exp(joint - np.logaddexp(joint[:, :1], joint[:, 1:]))
        counts = posteriors.sum(axis=2, keepdims=True) + 1e-15
        means = posteriors @ points / counts
        mixtures = (
            counts[..., 0] / points.shape[1],
            means,
            posteriors @ points**2 / counts - means**2 + variance_floor,
        )
    return mixtures


class GlobalClassifier:
    """Refits every user's mixture and the world's for each subset. Writers need equally many signatures."""

    def __init__(self, recipe, features, writers):
        self._recipe = recipe
        genuine, forged = (
            _stacked([frames_of(recipe, features, getattr(writer, kind)) for writer in writers])
            for kind in ("genuine", "forged")
        )
        mean, deviation = moments(genuine[:, :REFERENCES].reshape(-1, len(features)))
        self._world_frames = ((genuine[:, :REFERENCES] - mean) / deviation).reshape(-1, len(features))
        random = np.random.default_rng(0)
        shuffled = np.array([[random.permutation(own) for own in genuine] for _ in range(GLOBAL_RUNS)])
        signatures = np.concatenate(
            [shuffled.reshape(-1, *genuine.shape[1:]), np.tile(forged, (GLOBAL_RUNS, 1, 1))], axis=1
        )
        self._references, self._probes = np.split((signatures - mean) / deviation, [REFERENCES], axis=1)
        self._genuine = genuine.shape[1] - REFERENCES

    def eer(self, subset):
        floor, probes = self._recipe.variance_floor, self._probes[..., subset]
        world = fit_mixture(self._world_frames[:, subset], self._recipe.world_components, floor)
        own = _joint(probes, *fit_pairs(self._references[..., subset], floor))
        everyone = world.explain(probes.reshape(-1, len(subset)))[0].reshape(probes.shape[:2])
        runs = np.split(np.logaddexp(own[:, 0], own[:, 1]) - everyone, GLOBAL_RUNS)
        return np.mean(
            [eer(run[:, : self._genuine].ravel(), run[:, self._genuine :].ravel()) for run in runs]
        )


def _stacked(tables):
    return np.array([table[: min(map(len, tables))] for table in tables])


class LocalClassifier:
    """Fits its mixtures once, to all the features. A subset gets their marginals, unless `refit`."""

    def __init__(self, recipe, features, writers):
        self._recipe, self._writers = recipe, []
        random = np.random.default_rng(0)
        for writer in writers:
            genuine = [writer.genuine[index] for index in random.permutation(len(writer.genuine))]
            references = frames_of(recipe, features, genuine[:REFERENCES])
            probes = [
                [frames[::PROBE_STRIDE] for ink in inks if len(frames := frames_of(recipe, features, [ink]))]
                for inks in (genuine[REFERENCES:], writer.forged)
            ]
            self._writers.append((references, probes))
        everyone = np.concatenate([references for references, _ in self._writers])
        self._moments = moments(everyone)
        self._world_frames = random.permutation(everyone)[:WORLD_FRAMES]
        self._mixtures = self._fit(list(range(len(features))))

    def _scaled(self, frames, subset):
        return ((frames - self._moments[0]) / self._moments[1])[:, subset]

    def _fit(self, subset):
        recipe = self._recipe
        sources = [(self._world_frames, recipe.world_components)]
        sources += [(references, recipe.components) for references, _ in self._writers]
        return [
            fit_mixture(self._scaled(frames, subset), count, recipe.variance_floor)
            for frames, count in sources
        ]

    def eer(self, subset, refit=False):
        subset = list(subset)
        world, *users = (
            self._fit(subset) if refit else [mixture.marginal(subset) for mixture in self._mixtures]
        )
        scores = [], []
        for user, (_, probes) in zip(users, self._writers, strict=True):
            for kind, signatures in enumerate(probes):
                frames, lengths = (
                    self._scaled(np.concatenate(signatures), subset),
                    np.array([*map(len, signatures)]),
                )
                ratios = user.explain(frames)[0] - world.explain(frames)[0]
                scores[kind].extend(np.add.reduceat(ratios, np.cumsum(lengths) - lengths) / lengths)
        return eer(*map(np.array, scores))
