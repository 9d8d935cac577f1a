"""Weights and thresholds for one site, whose folder may hold few people and no forgeries."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from edgesig.errors import EdgesigError
from edgesig.matching.calibration import NO_EVIDENCE, Calibration
from edgesig.matching.recipe import ALLOWANCES, Recipe
from edgesig.training.calibration.fusion import fit_weights
from edgesig.training.calibration.thresholds import OPERATING_POINTS, admitting
from edgesig.training.evaluation.protocol import GENUINE, RANDOM, SKILLED
from edgesig.training.evaluation.trials import Trials

MIN_FORGED_WRITERS = 10  # forgeries of fewer can tighten a threshold, but not set it
PRIOR_WRITERS = 30  # the recipe's own calibration counts for as much as this many of the site's writers
CAUTION_WRITERS = 5  # with this many writers, a threshold aims at half the FAR, or twice the FRR

# Factors on a level's FRR, found with benchmarks/site_thresholds.py:
FRR_WITH_FORGERIES = 1 / 3  # a site's forgers may be poor, so owners' scores still set a floor
FRR_FOR_ONE_SITTING = 1 / 4  # signatures of one sitting agree far better than a later one will
FRR_FOR_ONE_MEASURE = 1.5  # a weaker method must refuse more owners to keep the same forgers out

OUTLYING_OWNERS = 5  # percent


def writers_with(trials: Trials, kind: int) -> int:
    return len(np.unique(trials.probes["writer"][trials.probes["kind"] == kind]))


def has_forgeries(trials: Trials) -> bool:
    return writers_with(trials, SKILLED) >= MIN_FORGED_WRITERS


def fit_site(recipe: Recipe, variant: str, trials: Trials, one_sitting: bool = False) -> Calibration:
    """Takes the trials of one variant. `one_sitting` is for an enrolment folder's few signatures a person."""
    prior, fitted = recipe.calibrations.get(variant), fit_weights(recipe, [trials])
    if prior is None:
        weights = fitted
    elif has_forgeries(trials):
        share = _site_share(writers_with(trials, SKILLED))
        forger, stranger = (
            _mix(prior.forger, fitted.forger, share),
            _mix(prior.stranger, fitted.stranger, share),
        )
        weights = Calibration(forger, stranger, prior.ranges or fitted.ranges)
    else:
        weights = replace(prior, ranges=prior.ranges or fitted.ranges)
    if prior is not None and not prior.thresholds:
        weights = _lifted(weights, trials)
    return replace(weights, thresholds=_thresholds(weights, trials, _frr_factor(recipe, trials, one_sitting)))


def _lifted(calibration: Calibration, trials: Trials) -> Calibration:
    """Weights made for other features may put the owners below zero, where no threshold can follow them."""
    final = ~trials.checks["at_lift"] & (trials.probes["kind"][trials.checks["probe"]] == GENUINE)
    scores = np.append(calibration.score(trials.evidence)[final], np.inf)
    lift = max(NO_EVIDENCE - float(np.percentile(scores, OUTLYING_OWNERS, method="lower")), 0)
    forger, stranger = (
        {**w, "bias": round(w["bias"] + lift, 4)} for w in (calibration.forger, calibration.stranger)
    )
    return replace(calibration, forger=forger, stranger=stranger)


def _site_share(writers: int) -> float:
    return writers / (writers + PRIOR_WRITERS)


def _mix(prior: Mapping[str, float], fitted: Mapping[str, float], share: float) -> dict[str, float]:
    """A site's trials say nothing of learnt references or slow pens, so those allowances stay whole."""
    mixed = {
        term: float(f"{(1 - share) * prior.get(term, 0) + share * fitted.get(term, 0):.5g}")
        for term in {**prior, **fitted}
    }
    return mixed | {term: prior[term] for term in ALLOWANCES if term in prior}


def _frr_factor(recipe: Recipe, trials: Trials, one_sitting: bool) -> float:
    """How many of the folder's genuine signatures to refuse, relative to the level's figure."""
    factor = (
        FRR_FOR_ONE_SITTING if one_sitting else 1 + CAUTION_WRITERS / max(writers_with(trials, GENUINE), 1)
    )
    if has_forgeries(trials):
        return min(factor, 1) * FRR_WITH_FORGERIES
    return factor * (FRR_FOR_ONE_MEASURE if len(recipe.measures) == 1 else 1)


def _thresholds(calibration: Calibration, trials: Trials, frr_factor: float) -> dict[str, float]:
    """Any thresholds that the calibration has were fitted with these weights, and are only ever raised."""
    scores, kinds = trials.scores_by(calibration), trials.probes["kind"]
    genuine = scores[(kinds == GENUINE) & np.isfinite(scores)]  # no threshold could admit the others
    if not len(genuine):
        raise EdgesigError("no genuine signature could be scored; calibration needs four or more a person")
    owners, forged = writers_with(trials, GENUINE), writers_with(trials, SKILLED)
    thresholds = {}
    for level, point in OPERATING_POINTS.items():
        frr = point.frr_without_forgeries * frr_factor
        threshold = float(np.percentile(genuine, min(frr, 50), method="higher"))
        if (known := calibration.thresholds.get(level)) is not None:
            threshold = known + _site_share(owners) * max(threshold - known, 0)
        forgers = admitting(scores[kinds == SKILLED], point.skilled_far * forged / (forged + CAUTION_WRITERS))
        strangers = admitting(scores[kinds == RANDOM], point.random_far)
        thresholds[level] = round(max(threshold, forgers, strangers), 4)
    return thresholds
