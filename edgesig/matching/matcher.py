"""One user on one pen, ready for attempts."""

import math

from edgesig.errors import EdgesigError
from edgesig.ink.limits import RATE
from edgesig.ink.samples import Array
from edgesig.matching.calibration import usual
from edgesig.matching.comparison import Comparison, summarise
from edgesig.matching.encoder import load_session
from edgesig.matching.features.catalogue import channels_of
from edgesig.matching.recipe import NO_PRESSURE, Recipe
from edgesig.matching.references import References
from edgesig.matching.template import Template, unpack_profiles


class ChannelError(EdgesigError):
    pass


def check_channels(recipe: Recipe, channels: frozenset[str]) -> None:
    """Pressure is optional, with thresholds of its own; the pen's angles are not."""
    features = recipe.features_of(recipe.variant(channels)) or recipe.features
    if missing := channels_of(features) - channels:
        raise ChannelError(
            f"the selected features need {' and '.join(sorted(missing))}, which this pen lacks"
        )


def prepare(recipe: Recipe) -> None:
    if recipe.encoder is not None:
        load_session(recipe.encoder)


class Matcher:
    def __init__(self, recipe: Recipe, template: Template, channels: frozenset[str]) -> None:
        check_channels(recipe, channels)
        variant = recipe.variant(channels) if "pressure_levels" in template else NO_PRESSURE
        self.recipe, self.variant = recipe, variant
        self.gallery = References(recipe, template, variant)
        self.calibration = recipe.calibration(variant)
        self.threshold = self.calibration.thresholds.get(recipe.security, math.inf)
        self.reference_profiles = unpack_profiles(template)
        lengths = template["lengths"]
        self.shortest = int(lengths.min())
        self._enrolment_evidence = {
            **dict(zip(map(usual, recipe.measures), template[f"{variant}/usual"].tolist(), strict=True)),
            "length": math.log(lengths.mean() / RATE),
            "fewness": 1 / len(lengths),
        }

    def evidence(self, comparison: Comparison, points: Array) -> dict[str, float]:
        distances = comparison.distances(points)
        summaries = {name: summarise(values, self.recipe.scheme) for name, values in distances.items()}
        return summaries | self._enrolment_evidence
