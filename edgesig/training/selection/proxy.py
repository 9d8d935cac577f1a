"""A verifier whose distance is a sum over features, so that any subset is scored in microseconds.

For local features it aligns a probe with each reference once, on the recipe's own features, and keeps each
candidate's cost along that path. For global ones it is one Gaussian for the user against one for everybody.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import expit

from edgesig.errors import EdgesigError
from edgesig.ink.limits import MIN_POINTS
from edgesig.ink.samples import Array, Ink
from edgesig.ink.trace import signature_points
from edgesig.matching.building import start_template
from edgesig.matching.dtw import Tracks, Warp
from edgesig.matching.enrolment import EnrolmentError, usable_references
from edgesig.matching.features.catalogue import CATALOGUE
from edgesig.matching.framing import moments
from edgesig.matching.recipe import Recipe
from edgesig.training.evaluation.protocol import GENUINE, Episode
from edgesig.training.evaluation.rates import Curve
from edgesig.training.parallel import run_all
from edgesig.training.selection.classes import frames_of
from edgesig.training.selection.search import Subset

STRIDE = 2  # every other frame is a quarter of the work
SOFTNESS = 0.2  # of the genuine scores' deviation

Costs = tuple[Array, Array]  # (probes, features), and whether each probe is genuine


def with_impostors(planned: Iterable[Episode], kind: int) -> list[Episode]:
    """The episodes without their other kind of impostor."""
    return [replace(e, probes=tuple(p for p in e.probes if p[0] in (GENUINE, kind))) for e in planned]


class ProxyVerifier:
    def __init__(
        self, recipe: Recipe, features: Sequence[str], planned: Sequence[Episode], impostor: int
    ) -> None:
        planned = with_impostors(planned, impostor)
        if CATALOGUE[features[0]].is_global:
            everyone = frames_of(recipe, features, [ink for episode in planned for ink in episode.references])
            work = partial(_global_costs, recipe, features, moments(everyone))
        else:
            work = partial(_aligned_costs, recipe, features)
        costs, genuine = map(np.concatenate, zip(*run_all(work, planned, "Comparing features"), strict=True))
        if genuine.all() or not genuine.any():
            raise EdgesigError(
                "too few writers have four usable signatures and impostors to try against them"
            )
        self._weights = np.array([recipe.feature_weights.get(name, 1.0) for name in features])
        self._genuine, self._impostor = costs[genuine], costs[~genuine]

    def _scores(self, subset: Subset) -> tuple[Array, Array]:
        weights = -self._weights[list(subset)]
        return self._genuine[:, subset] @ weights, self._impostor[:, subset] @ weights

    def eer(self, subset: Subset) -> float:
        return Curve(*self._scores(subset)).eer()

    def __call__(self, subset: Subset) -> float:
        """Minus the EER. Probes near the threshold count in part, or a search would chase single errors."""
        genuine, impostor = self._scores(subset)
        curve = Curve(genuine, impostor)
        frr, far = curve.rates()
        crossing = np.clip(np.searchsorted(frr - far, 0), 1, len(curve.thresholds) - 2)
        threshold = curve.thresholds[crossing - 1 : crossing + 1].mean()
        width = SOFTNESS * genuine.std() + 1e-9
        return float(
            -50 * (expit((threshold - genuine) / width).mean() + expit((impostor - threshold) / width).mean())
        )


def _usable(episode: Episode) -> list[Ink]:
    try:
        return usable_references({str(number): ink for number, ink in enumerate(episode.references)})[0]
    except EnrolmentError:
        return []  # the real scorer reports who cannot be enrolled


def _global_costs(recipe: Recipe, features: Sequence[str], world: Array, episode: Episode) -> Costs:
    rows, genuine = [], []
    if references := _usable(episode):
        own = (frames_of(recipe, features, references) - world[0]) / world[1]
        mean, variance = own.mean(axis=0), own.var(axis=0) + recipe.variance_floor
        for kind, ink in episode.probes:
            for probe in (frames_of(recipe, features, [ink]) - world[0]) / world[1]:
                rows.append(
                    (probe - mean) ** 2 / variance + np.log(variance) - probe**2 / (1 + recipe.variance_floor)
                )
                genuine.append(kind == GENUINE)
    return np.reshape(rows, (-1, len(features))), np.array(genuine, dtype=bool)


def _aligned_costs(recipe: Recipe, features: Sequence[str], episode: Episode) -> Costs:
    rows, genuine = [], []
    if references := _usable(episode):
        wide = Recipe(
            "dtw",
            tuple(features),
            air=recipe.air,
            dot_share=recipe.dot_share,
            normalisation=recipe.normalisation,
        )
        enrolled, points = start_template(wide, references)
        own = [enrolled.framing.frames(each)[::STRIDE] for each in points]
        guide = np.array(
            [recipe.feature_weights.get(name, 1.0) * (name in recipe.features) for name in features]
        )
        usual = np.concatenate([_path_costs(own[n], own[:n], guide) for n in range(1, len(own))]).mean(axis=0)
        for kind, ink in episode.probes:
            probe = signature_points(ink, recipe.rules)
            if probe is not None and len(probe) >= MIN_POINTS:
                rows.append(
                    _path_costs(enrolled.framing.frames(probe)[::STRIDE], own, guide).mean(axis=0) - usual
                )
                genuine.append(kind == GENUINE)
    return np.reshape(rows, (-1, len(features))), np.array(genuine, dtype=bool)


def _path_costs(frames: Array, references: Sequence[Array], guide: Array) -> Array:
    """(references, features): each feature's cost along the cheapest path under the weights `guide`."""
    used = guide > 0
    warp = Warp(Tracks([reference[:, used] for reference in references], guide[used]))
    warp.push(frames[:, used])
    costs = []
    for reference, firsts, lasts in zip(references, *warp.paths(), strict=True):
        spans = lasts - firsts + 1
        ours = np.repeat(np.arange(len(frames)), spans)
        theirs = np.arange(len(ours)) + np.repeat(lasts + 1 - np.cumsum(spans), spans)
        costs.append(np.abs(frames[ours] - reference[theirs]).sum(axis=0) / len(reference))
    return np.array(costs)
