"""Calibrates a recipe on a site's folder, and measures the result on writers whom the fit did not see."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from edgesig.errors import EdgesigError
from edgesig.ink.samples import Array, without_pressure
from edgesig.matching.calibration import Calibration
from edgesig.matching.recipe import NO_PRESSURE, PRESSURE, VARIANTS, Recipe
from edgesig.matching.screening import screen
from edgesig.training.calibration.folds import cross_validated, folds_of
from edgesig.training.calibration.site_thresholds import (
    MIN_FORGED_WRITERS,
    fit_site,
    has_forgeries,
    writers_with,
)
from edgesig.training.corpus import Writer, fitted_to
from edgesig.training.evaluation.protocol import GENUINE, SKILLED, Episode, Protocol, episodes
from edgesig.training.evaluation.summary import WORLD_OF_THESE, Evaluation, lacks_world
from edgesig.training.evaluation.trials import Trials, run_episodes
from edgesig.training.world import with_world

MIN_WRITERS = 2
MAX_WRITERS = 200  # more would add time and no precision that matters
PLENTY = 10  # signatures a writer; with fewer, each is left out in turn
ENROLMENT_FOLDER = Protocol(references=PLENTY - 1)
WORLD_WRITERS = 20


@dataclass(frozen=True)
class Calibrated:
    recipe: Recipe
    held_out: dict[str, Evaluation]  # by variant, the folder's own kind of pad first


def plan(writers: Sequence[Writer]) -> tuple[list[Writer], Protocol]:
    """The writers to use, and how."""
    by_forgeries = sorted(
        np.random.default_rng(0).permutation(len(writers)), key=lambda index: not writers[index].forged
    )
    sample = [writers[index] for index in sorted(by_forgeries[:MAX_WRITERS])]
    if np.median([len(writer.genuine) for writer in sample]) >= PLENTY:
        return sample, Protocol()
    return list(map(_screened, sample)), ENROLMENT_FOLDER


def _screened(writer: Writer) -> Writer:
    """A file that export would drop is no genuine probe: its low score would ease the threshold."""
    dropped = screen({str(number): ink for number, ink in enumerate(writer.genuine[:PLENTY])})
    return replace(
        writer, genuine=tuple(ink for n, ink in enumerate(writer.genuine) if str(n) not in dropped)
    )


def channels_in(writers: Sequence[Writer]) -> frozenset[str]:
    """Those that every signature has."""
    pens = {ink.channels for writer in writers for ink in (*writer.genuine, *writer.forged)}
    return frozenset.intersection(*pens) if pens else frozenset()


def on_both_pens(recipe: Recipe, episode: Episode) -> Episode:
    """Adds each probe again without its pressure, if the enrolment uses pressure."""
    if any(recipe.variant(ink.channels) == NO_PRESSURE for ink in episode.references):
        return episode
    stripped = [
        (kind, without_pressure(ink))
        for kind, ink in episode.probes
        if "pressure" in ink.channels and recipe.features_of(NO_PRESSURE)
    ]
    return replace(episode, probes=(*episode.probes, *stripped))


def prepared(recipe: Recipe, writers: Sequence[Writer]) -> tuple[Recipe, list[str]]:
    """An edited recipe made ready for trials on these writers, and what that took."""
    caveats = []
    has_pressure = any("pressure" in ink.channels for writer in writers for ink in writer.genuine)
    pressure_free = recipe.features_of(NO_PRESSURE)
    if not (has_pressure or recipe.calibrated or recipe.network) and pressure_free not in (
        (),
        recipe.features,
    ):
        recipe = recipe.changed(features=pressure_free)
        caveats.append("the folder has no pressure, so the features that need it were left out")
    if lacks_world(recipe):
        recipe = with_world(recipe, writers)
        caveats += [WORLD_OF_THESE, *small_world(recipe, len(writers))]
    return recipe, caveats


def small_world(recipe: Recipe, writers: int) -> list[str]:
    """A warning, if one is due: ink far from everyone in a world model scores well, whoever wrote it."""
    if recipe.measures != ("world",) or writers >= WORLD_WRITERS:
        return []
    return [f"a world model of {writers} writers protects anyone else poorly; it needs {WORLD_WRITERS}"]


def calibrate(recipe: Recipe, writers: Sequence[Writer], unreadable: Sequence[str] = ()) -> Calibrated:
    """`unreadable` is only reported with the figures."""
    sample, protocol = plan(writers)
    recipe, caveats = prepared(recipe, sample)
    if len(sample) < len(writers):
        caveats.append(f"used a sample of {len(sample)} of the {len(writers)} writers")
    planned = [on_both_pens(recipe, episode) for episode in episodes(sample, protocol)]
    return fit_trials(recipe, run_episodes(recipe, planned), sample, protocol, caveats, unreadable)


def fit_trials(
    recipe: Recipe,
    trials: Trials,
    writers: Sequence[Writer],
    protocol: Protocol,
    caveats: Sequence[str] = (),
    unreadable: Sequence[str] = (),
) -> Calibrated:
    """A variant that too few writers show keeps the recipe's thresholds, if it has any."""
    calibrations = {variant: known for variant, known in recipe.calibrations.items() if known.thresholds}
    held_out = {}
    for variant in VARIANTS:
        own = trials.of_variant(variant)
        if writers_with(own, GENUINE) >= MIN_WRITERS:
            fit = partial(fit_site, recipe, variant, one_sitting=protocol == ENROLMENT_FOLDER)
            calibrations[variant] = fit(own)
            scores, thresholds = _cross_validated(fit, own, recipe.security)
            notes = (*caveats, *_caveats(own, protocol))
            held_out[variant] = Evaluation(
                recipe,
                protocol,
                writers,
                own.probes,
                scores,
                thresholds,
                trials.unenrolled,
                notes,
                unreadable,
            )
    if not held_out:
        raise EdgesigError(
            f"calibration needs at least {MIN_WRITERS} writers with four usable signatures each"
        )
    if PRESSURE not in calibrations and recipe.variant(frozenset(["pressure"])) == PRESSURE:
        raise EdgesigError("the recipe uses pressure, but too few of these writers' signatures have it")
    return Calibrated(fitted_to(replace(recipe, calibrations=calibrations), writers), held_out)


def _cross_validated(
    fit: Callable[[Trials], Calibration], trials: Trials, security: str
) -> tuple[Array, Array]:
    folds = folds_of(trials)
    return cross_validated(lambda fold: fit(trials.where(folds != fold)), trials, folds, security)


def _caveats(trials: Trials, protocol: Protocol) -> list[str]:
    caveats = ["each writer's figures come from weights and thresholds fitted to the other writers"]
    if not has_forgeries(trials):
        found = (
            f"under {MIN_FORGED_WRITERS} writers have" if writers_with(trials, SKILLED) else "there are no"
        )
        caveats.append(
            f"{found} forgeries, so the thresholds come from genuine scores and err on the strict side"
        )
    if protocol == ENROLMENT_FOLDER:
        caveats.append("signatures from one sitting flatter: expect more owners to be refused at the door")
    return caveats
