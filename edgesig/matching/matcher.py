"""One user on one pen, ready for attempts."""

import math
from collections.abc import Sequence

from edgesig.errors import EdgesigError
from edgesig.ink.limits import RATE
from edgesig.ink.samples import Array, Ink
from edgesig.ink.trace import Writing, whole_writing
from edgesig.matching.calibration import usual
from edgesig.matching.comparison import Comparison
from edgesig.matching.features.catalogue import channels_of
from edgesig.matching.fitting import fit_template, with_learnt
from edgesig.matching.measures.network import load_session
from edgesig.matching.measures.table import measures_of
from edgesig.matching.migrations import migrate_template
from edgesig.matching.patience import Patience
from edgesig.matching.recipe import NO_PRESSURE, PRESSURE, Recipe
from edgesig.matching.references import References
from edgesig.matching.signature import FramedSignature
from edgesig.matching.template import TemplateArrays, resolution_in, richest_variant, unpack_writings

CONFIRMATION_GAIN = 1.0  # the most that each confirmed signature may add to a score


class ConfirmedInk(Ink):
    """A signature that was learnt on someone's word. It may be a forger's, if they were mistaken."""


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
    """Finds out now what would fail at the first attempt."""
    if "network" in measures_of(recipe):
        load_session(recipe.network)


class Standard:
    """What ink of one resolution is held against."""

    def __init__(self, enrolled: References, learnt: Sequence[Writing]) -> None:
        self.references = with_learnt(enrolled, learnt) if learnt else enrolled
        # The usual values stay the enrolment's, so that nothing learnt can ease the threshold.
        template, measures = enrolled.template, measures_of(enrolled.recipe)
        among = {name: float(template[f"{enrolled.variant}/usual/{name}"][0]) for name in measures}
        self._floors = {name: among[name] - measure.max_credit for name, measure in measures.items()}
        self._resolution, count = resolution_in(template), len(template["lengths"])
        self._terms = {
            **{usual(name): value for name, value in among.items()},
            "length": math.log(template["lengths"].mean() / RATE),
            "inverse_count": 1 / count,
            "slow_pen": math.log(self._resolution.period * RATE) if self._resolution else 0.0,
            "learnt": math.log1p(len(learnt) / count),
        }

    def points_of(self, writing: Writing) -> Array:
        return writing.at(self._resolution)

    def evidence(self, writing: Writing, comparison: Comparison) -> dict[str, float]:
        """The distances to these references, with the terms that do not depend on the probe."""
        distances = comparison.distances(FramedSignature(self.points_of(writing), self.references.framing))
        return {name: max(value, self._floors[name]) for name, value in distances.items()} | self._terms


class Matcher:
    """Threads may share one. With `learnt` ink it rebuilds the template, which takes a few milliseconds."""

    def __init__(
        self, recipe: Recipe, template: TemplateArrays, channels: frozenset[str], learnt: Sequence[Ink] = ()
    ) -> None:
        check_channels(recipe, channels)
        template = migrate_template(template, recipe.measures)
        variant = recipe.variant(channels) if richest_variant(template) == PRESSURE else NO_PRESSURE
        self.recipe, self.template, self.variant = recipe, template, variant
        self.calibration = recipe.calibration(variant)
        self.threshold = self.calibration.thresholds.get(recipe.security, math.inf)
        self.shortest = int(template["lengths"].min())
        self.longest = int(template["lengths"].max())

        needed = channels_of(recipe.features_of(variant))
        usable = [ink for ink in learnt if recipe.learns and needed <= ink.channels]
        writings = (whole_writing(ink, recipe.rules) for ink in usable)
        self._learnt = [each for each in writings if each and len(each.points)]
        matched = [ink for ink in usable if not isinstance(ink, ConfirmedInk)]
        self._confirmations = len(usable) - len(matched)
        self._unconfirmed = Matcher(recipe, template, channels, matched) if self._confirmations else None

        self._resolution = resolution_in(template)
        self.own_standard = Standard(References(recipe, template, variant), self._learnt)
        self._standards = {self._resolution: self.own_standard}
        self.patience = Patience.of(template["lengths"], self.own_standard.references.traits)

    def standard(self, writing: Writing) -> Standard:
        """For a coarser pen, the references are made as coarse, if the template has their ink."""
        if not (self._resolution and "ink" in self.template):
            return self.own_standard
        shared = self._resolution.coarser(writing.resolution)
        if shared not in self._standards:
            coarse = fit_template(self.recipe, unpack_writings(self.template), shared, [self.variant])
            self._standards[shared] = Standard(References(self.recipe, coarse, self.variant), self._learnt)
        return self._standards[shared]

    def ceiling(self, writing: Writing) -> float:
        """The most that this ink may score: a little more than it would without the confirmed signatures."""
        if not self._unconfirmed:
            return math.inf
        standard = self._unconfirmed.standard(writing)
        score = self.calibration.score(standard.evidence(writing, Comparison(standard.references)))
        return float(score) + CONFIRMATION_GAIN * self._confirmations
