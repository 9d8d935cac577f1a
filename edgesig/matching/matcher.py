"""One user on one pen, ready for attempts."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from edgesig.errors import EdgesigError
from edgesig.ink.limits import MIN_POINTS, RATE
from edgesig.ink.points import as_sampled_every
from edgesig.ink.samples import Array, Ink
from edgesig.ink.trace import Writing, whole_writing
from edgesig.matching.calibration import usual
from edgesig.matching.comparison import usual_distances
from edgesig.matching.features.catalogue import channels_of
from edgesig.matching.measures.network import load_session
from edgesig.matching.measures.table import measures_of
from edgesig.matching.migrations import migrate_template
from edgesig.matching.patience import Patience
from edgesig.matching.recipe import NO_PRESSURE, Recipe
from edgesig.matching.references import References
from edgesig.matching.signature import Signature
from edgesig.matching.template import Template, unpack_profiles

PERIOD_STEP = 0.005  # pens whose periods round to the same multiple of this count as equally fast
MAX_PERIOD = 0.05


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


def rounded_period(period: float) -> float:
    return min(max(round(period / PERIOD_STEP - 0.1) * PERIOD_STEP, 1 / RATE), MAX_PERIOD)


class Standard(NamedTuple):
    """What ink of one rate is held against."""

    references: References
    evidence: dict[str, float]  # the terms that do not depend on the probe


class Matcher:
    def __init__(
        self, recipe: Recipe, template: Template, channels: frozenset[str], learnt: Sequence[Ink] = ()
    ) -> None:
        check_channels(recipe, channels)
        template = migrate_template(template, recipe.measures)
        variant = recipe.variant(channels) if "pressure_levels" in template else NO_PRESSURE
        self.recipe, self.template, self.variant = recipe, template, variant
        self.calibration = recipe.calibration(variant)
        self.threshold = self.calibration.thresholds.get(recipe.security, math.inf)
        self.reference_profiles = unpack_profiles(template)
        self.enrolled = References(recipe, template, variant)
        needed = channels_of(self.enrolled.features)
        writings = (whole_writing(ink, recipe.air) for ink in learnt if needed <= ink.channels)
        self._learnt = [each for each in writings if each and len(each.points)] if recipe.learns else []
        self.shortest = int(template["lengths"].min())
        self.longest = int(template["lengths"].max())
        self.patience = Patience.of(template["lengths"], [each.points for each in self.enrolled.signatures])
        # Without a period, the template has no times by which to tell its strokes apart.
        self._period = rounded_period(float(template["period"][0])) if "period" in template else None
        self._standards: dict[float | None, Standard] = {}
        self.standard(0)  # now, while nobody waits for a verdict

    def standard(self, period: float) -> Standard:
        """A slow pen blurs quick movement, so both sides are brought to the slower one's rate."""
        shared = self._period and max(self._period, rounded_period(period))
        if shared not in self._standards:
            self._standards[shared] = self._standard(shared)
        return self._standards[shared]

    def points_of(self, writing: Writing) -> Array:
        return at_period(self._period, writing)

    def _standard(self, period: float | None) -> Standard:
        references, recipe = self.enrolled, self.recipe
        if period == self._period:
            among = {
                name: float(self.template[f"{self.variant}/usual/{name}"][0]) for name in recipe.measures
            }
        else:
            slowed = [self._signature(period, Writing(each.points)) for each in references.signatures]
            references = references.with_signatures(slowed)
            among = usual_distances(references, slowed)
        if self._learnt:
            learnt = [self._signature(period, writing) for writing in self._learnt]
            references = references.with_signatures([*references.signatures, *learnt])
        lengths = self.template["lengths"]
        evidence = {
            **{usual(name): value for name, value in among.items()},
            "length": math.log(lengths.mean() / RATE),
            "inverse_count": 1 / len(lengths),
            "slow_pen": math.log(period * RATE) if period else 0.0,
            "learnt": math.log1p(len(self._learnt) / len(lengths)),
        }
        return Standard(references, evidence)

    def _signature(self, period: float | None, writing: Writing) -> Signature:
        return Signature(at_period(period, writing), self.enrolled.framing)


def at_period(period: float | None, writing: Writing) -> Array:
    if period and period > rounded_period(writing.period) and len(writing.points):
        slowed = as_sampled_every(period, writing.points)
        return slowed if len(slowed) >= MIN_POINTS else writing.points
    return writing.points
