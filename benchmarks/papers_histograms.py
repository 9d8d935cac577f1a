"""Sharma and Sundaram's tables.

As in the paper, a signature is scored once, at its end. One mixture serves every number of segments and
every scheme, and tests/selection/test_papers.py holds the scores to those of the door's scorer.
"""

from dataclasses import replace
from functools import partial
from itertools import groupby

import numpy as np

from edgesig.formats.recipes import shipped_recipe
from edgesig.ink.limits import MIN_POINTS
from edgesig.ink.trace import signature_points
from edgesig.matching.building import start_template
from edgesig.matching.calibration import usual
from edgesig.matching.comparison import summarise
from edgesig.matching.enrolment import EnrolmentError, usable_references
from edgesig.matching.features.local_features import SHARMA_LOCAL
from edgesig.matching.measures.histogram import chi_squared, histogram
from edgesig.matching.mixture import fit_mixture
from edgesig.matching.recipe import Recipe
from edgesig.matching.template import pack_mixture, unpack_mixture
from edgesig.training.evaluation.protocol import GENUINE, Protocol, episodes
from edgesig.training.evaluation.rates import eer
from edgesig.training.parallel import run_all

METHODS = ("gmm-like", "gmm-hist1", "gmm-hist2")
PUBLISHED = {
    2: (20.42, 14.96, 13.90),
    4: (18.69, 11.65, 9.16),
    8: (16.94, 8.96, 6.63),
    16: (14.94, 6.77, 5.11),
    32: (12.82, 5.53, 4.48),
    64: (11.61, 4.97, 3.72),
    128: (12.94, 5.62, 4.49),
}
PUBLISHED_SCHEMES = {
    "mean": (4.97, 3.72),
    "minimum": (5.26, 4.39),
    "maximum": (7.72, 5.81),
    "blend": (None, None),
}
COMPONENTS = 64
DEPARTURE_REPEATS = 3


def literal(method):
    """What the slides say, with scikit-learn's variance floor and two segments where they say nothing."""
    return Recipe(
        method,
        tuple(feature.name for feature in SHARMA_LOCAL),
        air=True,
        dot_share=shipped_recipe(method).dot_share,
        normalisation="minmax",
        scaling="none",
        components=COMPONENTS,
        variance_floor=1e-6,
        segments=2 if method == "gmm-hist2" else 1,
        centred=False,
    )


def departures(method):
    """From the literal reading to the shipped recipe, one change at a time."""
    ours, recipe = shipped_recipe(method), literal(method)
    no_angles = tuple(name for name in recipe.features if name not in ("step_azimuth", "step_altitude"))
    changes = {
        "The literal reading": {},
        "Histogram distances less 0.9 of their mean among the references": {"centred": ours.centred},
        "No Δazimuth or Δaltitude": {"features": no_angles},
        "Features standardised by the references and squashed, with a floor on variances": {
            "scaling": ours.scaling,
            "variance_floor": ours.variance_floor,
        },
        "No min-max normalisation": {"normalisation": ours.normalisation},
        "No samples in the air": {"air": ours.air},
        "Our features": {"features": ours.features},
        "Halfway between the mean and the minimum over references": {"scheme": ours.scheme},
        "Three overlapping segments for `gmm-hist2`": {"segments": ours.segments, "overlap": ours.overlap},
    }
    return {words: (recipe := replace(recipe, **change)) for words, change in changes.items()}


def _frame_settings(recipe):
    return recipe.features, recipe.rules, recipe.normalisation, recipe.scaling


def _mixture_settings(recipe):
    return *_frame_settings(recipe), recipe.components, recipe.variance_floor


def score_episode(recipes, episode):
    """(recipes, probes), or None for a writer who cannot be enrolled. A slip scores -inf."""
    try:
        references = usable_references(dict(enumerate(episode.references)))[0]
    except EnrolmentError:
        return None
    count, scores, points = len(references), {}, {}
    for _, same_frames in groupby(sorted(recipes, key=_mixture_settings), _frame_settings):
        first = (same_frames := list(same_frames))[0]
        if first.rules not in points:
            points[first.rules] = [signature_points(ink, first.rules) for _, ink in episode.probes]
        scorable = np.array([each is not None and len(each) >= MIN_POINTS for each in points[first.rules]])
        enrolled, own = start_template(first, references)
        probes = [each for each, kept in zip(points[first.rules], scorable, strict=True) if kept]
        frames = [enrolled.framing.frames(each) for each in (*own, *probes)]
        for _, same_mixture in groupby(same_frames, _mixture_settings):
            first = (same_mixture := list(same_mixture))[0]
            fitted = fit_mixture(np.concatenate(frames[:count]), first.components, first.variance_floor)
            explained = list(map(unpack_mixture(pack_mixture(fitted)).explain, frames))
            for recipe in same_mixture:
                distances = _distances(recipe, explained, count)
                scores[recipe] = np.full(len(scorable), -np.inf)
                main = recipe.measures[0]
                evidence = {
                    main: distances[count:],
                    usual(main): np.full(len(probes), distances[:count].mean()),
                }
                scores[recipe][scorable] = replace(recipe, calibrations={}).calibration("").score(evidence)
    return np.array([scores[recipe] for recipe in recipes])


def _distances(recipe, explained, count):
    """Each signature's, the `count` references first."""
    if recipe.method == "gmm-like":
        return np.array([-log_densities.mean() for log_densities, _ in explained])
    counts = [histogram(posteriors, recipe.segments, recipe.overlap) for _, posteriors in explained]
    stored = np.array(counts[:count], dtype=np.float16).astype(np.float32)
    to_each = [chi_squared(own, stored) for own in counts]
    to_each[:count] = [np.delete(distances, own) for own, distances in enumerate(to_each[:count])]
    return np.array([summarise(distances, recipe.scheme) for distances in to_each])


def skilled_errors(recipes, writers, repeats, label):
    """Each recipe's EER with five random references, averaged over the repeats."""
    planned = list(episodes(writers, Protocol(choice="random", repeats=repeats, strangers=0)))
    results = zip(planned, run_all(partial(score_episode, recipes), planned, label), strict=True)
    enrolled = [(episode, scores) for episode, scores in results if scores is not None]
    errors = []
    for _, repeat in groupby(enrolled, lambda result: result[0].repeat):
        tried, scores = zip(*repeat, strict=True)
        genuine = np.array([kind == GENUINE for episode in tried for kind, _ in episode.probes])
        errors.append([eer(row[genuine], row[~genuine]) for row in np.hstack(scores)])
    return dict(zip(recipes, np.mean(errors, axis=0), strict=True))


def tables(writers, repeats):
    shipped = {method: shipped_recipe(method) for method in METHODS}
    by_components = {m: [shipped[method].changed(components=m) for method in METHODS] for m in PUBLISHED}
    by_scheme = {
        scheme: [shipped[method].changed(components=COMPONENTS, scheme=scheme) for method in METHODS[1:]]
        for scheme in PUBLISHED_SCHEMES
    }
    recipes = [recipe for row in (*by_components.values(), *by_scheme.values()) for recipe in row]
    errors = skilled_errors(recipes, writers, repeats, "Components and schemes")
    steps = [departures(method) for method in METHODS]
    recipes = [recipe for column in steps for recipe in column.values()]
    errors |= skilled_errors(recipes, writers, min(repeats, DEPARTURE_REPEATS), "Departures")

    def beside(heading, methods, ours, published):
        rows = [[heading, *(cell for method in methods for cell in (f"`{method}`", "Paper"))]]
        for key, row in ours.items():
            pairs = zip(row, published[key], strict=True)
            rows.append(
                [
                    key,
                    *(
                        cell
                        for r, theirs in pairs
                        for cell in (f"**{errors[r]:.2f}**", f"{theirs:.2f}" if theirs else "")
                    ),
                ]
            )
        return rows

    return {
        "components": beside("Components", METHODS, by_components, PUBLISHED),
        "schemes": beside("Scheme", METHODS[1:], by_scheme, PUBLISHED_SCHEMES),
        "histogram departures": [
            ["Each row adds one departure", *(f"`{method}`" for method in METHODS)],
            *([words, *(f"{errors[column[words]]:.2f}" for column in steps)] for words in steps[0]),
            ["The paper", *(f"{error:.2f}" for error in PUBLISHED[COMPONENTS])],
        ],
    }
