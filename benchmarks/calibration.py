"""Weights and thresholds from several corpora, as the shipped recipes have them."""

from dataclasses import replace

import numpy as np

from edgesig.matching.calibration import NO_EVIDENCE
from edgesig.matching.recipe import VARIANTS
from edgesig.training.calibration.fusion import fit_weights
from edgesig.training.calibration.thresholds import OPERATING_POINTS, STEP
from edgesig.training.evaluation.protocol import RANDOM, SKILLED


def calibrated(recipe, trials):
    """Takes trials by run and corpus. Each variant is fitted to the probes that were scored with it."""
    calibrations = {}
    for variant in VARIANTS:
        groups = {key: own for key, each in trials.items() if len((own := each.of_variant(variant)).probes)}
        weights = fit_weights(recipe, list(groups.values()))
        calibrations[variant] = replace(weights, thresholds=thresholds(weights, groups.values()))
    return replace(recipe, calibrations=calibrations)


def thresholds(weights, groups):
    """The hardest group decides: a threshold fitted to easy forgers does not hold against good ones."""
    scored = [(group.scores_by(weights), group.probes["kind"]) for group in groups]
    strangers = np.concatenate([scores[kinds == RANDOM] for scores, kinds in scored])
    found = {}
    for level, point in OPERATING_POINTS.items():
        forgers = max(refused(scores[kinds == SKILLED], point.skilled_far) for scores, kinds in scored)
        found[level] = round(max(forgers, refused(strangers, point.random_far), NO_EVIDENCE) + STEP, 4)
    return found


def refused(scores, percent):
    """The highest score that must be refused, to admit no more than this share."""
    return float(np.sort(scores)[-1 - int(len(scores) * percent / 100)])
