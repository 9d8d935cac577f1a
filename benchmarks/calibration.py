"""Weights and thresholds from several corpora, as the shipped recipes have them."""

from dataclasses import replace

import numpy as np

from benchmarks.conditions import ALLOWED_FOR, FITTED, Run
from edgesig.matching.recipe import NO_PRESSURE, PRESSURE, VARIANTS
from edgesig.training.calibration.fusion import fit_weights
from edgesig.training.calibration.thresholds import OPERATING_POINTS, admitting
from edgesig.training.evaluation.protocol import RANDOM, SKILLED

# The share of a level's FAR to aim at. No corpus here was written on a pad that really lacks pressure.
CAUTION = {PRESSURE: 1.0, NO_PRESSURE: 0.75}
FIRST_GUESS = -1.5  # of the allowance for learning, without which no life can be simulated
# Points by which an allowance lets the mean skilled FAR rise. Lives must do a little better, as other
# corpora's will differ.
SLACK = {"slow_pen": 0.75, "learnt": -0.1}


def calibrated(recipe, trials):
    """Takes trials by run and corpus. Each variant is fitted to the probes that were scored with it."""
    calibrations = {}
    for variant in VARIANTS:
        own = {key: each for key, each in trials.items() if key[0].pressure == (variant == PRESSURE)}
        groups = [each for (run, _), each in own.items() if run in FITTED]
        weights = fit_weights(recipe, groups)
        calibration = replace(weights, thresholds=thresholds(weights, groups, CAUTION[variant]))
        for term, runs in ALLOWED_FOR.items():
            if altered := {key: each for key, each in own.items() if key[0] in runs}:
                plain = [own[Run(run.pressure), name] for run, name in altered]
                calibration = allowing_for(term, calibration, plain, list(altered.values()))
        calibrations[variant] = calibration
    return replace(recipe, calibrations=calibrations)


def fitting_trials(corpora, method):
    """By run and corpus: all that a method for doors is calibrated on."""

    def trials_of(runs, calibrations=None):
        return {
            (run, name): corpora.trials(method, run, name, calibrations)
            for run in runs
            for name in corpora.names
        }

    trials = trials_of([*FITTED, *ALLOWED_FOR["slow_pen"]])
    # `neural` shares its lives with `fused`, whose scores decide what is learnt.
    first = calibrated(corpora.recipe("fused" if method == "neural" else method), trials)
    guessed = {variant: weighted(each, "learnt", FIRST_GUESS) for variant, each in first.calibrations.items()}
    return trials | trials_of(ALLOWED_FOR["learnt"], guessed)


def thresholds(weights, groups, caution):
    """The hardest group decides: a threshold fitted to easy forgers does not hold against good ones."""
    scored = [(group.scores_by(weights), group.probes["kind"]) for group in groups]
    strangers = np.concatenate([scores[kinds == RANDOM] for scores, kinds in scored])
    found = {}
    for level, point in OPERATING_POINTS.items():
        forgers = max(
            admitting(scores[kinds == SKILLED], caution * point.skilled_far) for scores, kinds in scored
        )
        found[level] = round(max(forgers, admitting(strangers, point.random_far)), 4)
    return found


def weighted(calibration, term, weight):
    return replace(
        calibration,
        forger={**calibration.forger, term: weight},
        stranger={**calibration.stranger, term: weight},
    )


def allowing_for(term, calibration, plain, altered):
    """With the least weight against `term` at which every level keeps its FAR on every corpus."""
    limits = np.array([point.skilled_far for point in OPERATING_POINTS.values()])

    def admitted(tried, groups):
        forgers = [group.scores_by(tried)[group.probes["kind"] == SKILLED] for group in groups]
        return 100 * np.array([[np.mean(each >= t) for t in tried.thresholds.values()] for each in forgers])

    # Lives are lived at `balanced`. A strict door would learn less, so it is held only to its limit.
    levels = slice(-1 if term == "learnt" else None)
    allowed = admitted(calibration, plain).mean(axis=0) + SLACK[term]
    for tenths in range(31):
        tried = weighted(calibration, term, -tenths / 10)
        after = admitted(tried, altered)
        if (after <= limits).all() and (after.mean(axis=0) <= allowed)[levels].all():
            break
    return tried
