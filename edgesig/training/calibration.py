"""Fits a recipe's weights and thresholds to trials."""

from collections.abc import Sequence
from dataclasses import replace

from edgesig.matching.recipe import VARIANTS, Recipe
from edgesig.training.corpus import Signer
from edgesig.training.fusion import fit_weights
from edgesig.training.thresholds import with_thresholds
from edgesig.training.trials import Trials


def without_pressure(signers: Sequence[Signer]) -> list[Signer]:
    angles = frozenset(["azimuth", "altitude"])
    return [
        Signer(s.name, *(tuple(ink.with_channels(angles) for ink in inks) for inks in (s.genuine, s.forged)))
        for s in signers
    ]


def calibrated(recipe: Recipe, groups: Sequence[Trials]) -> Recipe:
    """Each variant is fitted to the probes that were scored with it."""
    calibrations = {}
    for variant in VARIANTS:
        own = [part for group in groups if len((part := group.of_variant(variant)).readings)]
        if own:
            calibrations[variant] = with_thresholds(fit_weights(recipe, own), own)
    return replace(recipe, calibrations=calibrations)
