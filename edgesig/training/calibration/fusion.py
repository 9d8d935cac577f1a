"""Fits the weights that turn evidence into log-likelihood ratios."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from edgesig.ink.samples import Array
from edgesig.matching.calibration import Calibration, usual
from edgesig.matching.measures.network import NetworkMeasure
from edgesig.matching.measures.table import measures_of
from edgesig.matching.recipe import Recipe
from edgesig.training.evaluation.protocol import GENUINE, RANDOM, SKILLED
from edgesig.training.evaluation.trials import Trials

RIDGE = 0.01  # holds back the side terms, which would learn how the corpora differ
MAIN_RIDGE = 3e-4
NETWORK_WEIGHT = 1.0  # at which its output is added to the other measures' logit
ORDINARY = 95  # the percentile of enrolments past which variety or simplicity buys nothing more
FAR_OUT = 1e9
MIN_INVERSE_COUNT_SPREAD = 0.02  # a dropped reference here and there cannot tell what their number is worth

Input = tuple[dict[str, float], float | None]  # a sum of terms, and the lower bound of its weight


def fit_weights(recipe: Recipe, groups: Sequence[Trials]) -> Calibration:
    """Each group, such as a corpus, counts equally. Without forgeries, strangers stand in for forgers."""
    ranges = _ranges(
        recipe, {term: np.concatenate([g.checks[term] for g in groups]) for term in recipe.terms}
    )
    clipping = Calibration({}, {}, ranges)
    inputs = _inputs(recipe, np.concatenate([group.checks["inverse_count"] for group in groups]))
    fits = {kind: _fit(inputs, groups, kind, clipping) for kind in (SKILLED, RANDOM)}
    if "network" in recipe.measures and (linear := fits[kind := SKILLED if fits[SKILLED] else RANDOM]):
        # A fitted share would favour the network on the writers that it knows, and slight it on others.
        added = linear | {"network": -NETWORK_WEIGHT}
        fits[kind] = _fit([(added, 0.0)], groups, kind, clipping)
    plain = recipe.calibration("").forger
    return Calibration(fits[SKILLED] or fits[RANDOM] or plain, fits[RANDOM] or fits[SKILLED] or plain, ranges)


def _ranges(recipe: Recipe, checks: dict[str, Array]) -> dict[str, tuple[float, float]]:
    # A histogram alone varies so much among honest short signatures that a lower cap would lock them out.
    cap = ORDINARY if len(recipe.measures) > 1 else 100
    ranges = {usual(m): (-FAR_OUT, np.percentile(checks[usual(m)], cap)) for m in recipe.measures}
    ranges["length"] = tuple(np.percentile(checks["length"], [100 - ORDINARY, ORDINARY]))
    ranges["inverse_count"] = checks["inverse_count"].min(), checks["inverse_count"].max()
    return {term: (round(float(low), 4), round(float(high), 4)) for term, (low, high) in ranges.items()}


def _inputs(recipe: Recipe, inverse_count: Array) -> list[Input]:
    """A greater distance may never raise the score. A method of one measure keeps that measure's ranking."""
    inputs: list[Input] = [
        ({name: -1.0, usual(name): recipe.centring * measure.centring}, 0.0)
        for name, measure in measures_of(recipe).items()
        if measure is not NetworkMeasure
    ]
    if inverse_count.std() > MIN_INVERSE_COUNT_SPREAD:
        inputs.append(({"inverse_count": 1.0}, None))
    if len(recipe.measures) > 1:
        inputs += [({usual(recipe.measures[0]): -1.0}, 0.0), ({"length": 1.0}, None)]
    return inputs


def _fit(
    inputs: Sequence[Input], groups: Sequence[Trials], kind: int, clipping: Calibration
) -> dict[str, float] | None:
    tables, signs, shares = [], [], []
    for group in groups:
        kinds = group.probes["kind"][group.checks["probe"]]
        final = ~group.checks["at_lift"] & ~group.checks["too_short"]
        clipped = dict(zip(clipping.terms, clipping.clipped(group.evidence).T, strict=True))
        evidence = group.evidence | clipped | {"bias": 1.0}
        table = np.column_stack([sum(w * evidence[t] for t, w in terms.items()) for terms, _ in inputs])
        ours, theirs = table[final & (kinds == GENUINE)], table[final & (kinds == kind)]
        if len(ours) and len(theirs):
            for sign, rows in ((1, ours), (-1, theirs)):
                tables.append(rows)
                signs.append(np.full(len(rows), sign))
                shares.append(np.full(len(rows), 1 / len(rows)))
    if not tables:
        return None
    slopes, bias = _logistic(
        np.vstack(tables), np.concatenate(signs), np.concatenate(shares), [b for _, b in inputs]
    )
    weights = {"bias": bias}
    for (terms, _), slope in zip(inputs, slopes, strict=True):
        for term, factor in terms.items():
            weights[term] = weights.get(term, 0.0) + factor * slope
    return {term: float(f"{weight:.5g}") for term, weight in weights.items()}


def _logistic(
    table: Array, signs: Array, shares: Array, lower_bounds: list[float | None]
) -> tuple[Array, float]:
    mean, deviation = table.mean(axis=0), table[signs > 0].std(axis=0)  # impostors' outliers would swamp it
    deviation[deviation < 1e-6] = np.inf  # a constant input gets no weight
    signed = np.column_stack([(table - mean) / deviation, np.ones(len(table))]) * signs[:, None]
    shares = shares / shares.sum()
    ridge = np.array([MAIN_RIDGE, *[RIDGE] * (table.shape[1] - 1), 0])

    def loss(weights: Array) -> tuple[float, Array]:
        margins = signed @ weights
        gradient = 2 * ridge * weights - (shares * expit(-margins)) @ signed
        return shares @ np.logaddexp(0, -margins) + ridge @ weights**2, gradient

    bounds = [(bound, None) for bound in [*lower_bounds, None]]
    found = minimize(loss, np.zeros(len(ridge)), jac=True, bounds=bounds).x
    slopes = found[:-1] / deviation
    return slopes, float(found[-1] - slopes @ mean)
