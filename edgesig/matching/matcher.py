"""One user on one pen, ready for attempts."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from edgesig.errors import EdgesigError
from edgesig.ink.limits import RATE
from edgesig.ink.resolution import Resolution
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
from edgesig.matching.template import Template

HURRIED_SAMPLE = 5  # references whose usual distances are worked out again while someone waits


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


class Standard(NamedTuple):
    """What ink of one resolution is held against."""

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
        self.enrolled = References(recipe, template, variant)
        needed = channels_of(self.enrolled.features)
        writings = (whole_writing(ink, recipe.air) for ink in learnt if needed <= ink.channels)
        self._learnt = [each for each in writings if each and len(each.points)] if recipe.learns else []
        self.shortest = int(template["lengths"].min())
        self.longest = int(template["lengths"].max())
        self.patience = Patience.of(template["lengths"], [each.points for each in self.enrolled.signatures])
        # A template without one has no times by which to tell its strokes apart, or was fitted to its own.
        self._resolution = Resolution(*template["resolution"].tolist()) if "resolution" in template else None
        self._standards: dict[Resolution | None, Standard] = {}
        self.own_standard = self.standard(Writing())  # now, while nobody waits for a verdict

    def standard(self, writing: Writing) -> Standard:
        shared = self._shared(writing)
        if shared not in self._standards:
            self._standards[shared] = self._standard(shared)
        return self._standards[shared]

    def points_of(self, writing: Writing) -> Array:
        return writing.at(self._shared(writing))

    def _shared(self, writing: Writing) -> Resolution | None:
        return self._resolution and self._resolution.coarser(writing.resolution)

    def _standard(self, resolution: Resolution | None) -> Standard:
        references, stored = self.enrolled, f"{self.variant}/usual"
        if self._resolution and resolution != self._resolution:
            enrolled = [Writing(each.points, self._resolution) for each in references.signatures]
            references = references.with_signatures([self._signature(resolution, each) for each in enrolled])
            among = usual_distances(references, references.signatures[:HURRIED_SAMPLE])
        else:
            among = {name: float(self.template[f"{stored}/{name}"][0]) for name in self.recipe.measures}
        if self._learnt:
            learnt = [self._signature(resolution, writing) for writing in self._learnt]
            references = references.with_signatures([*references.signatures, *learnt])
        lengths = self.template["lengths"]
        evidence = {
            **{usual(name): value for name, value in among.items()},
            "length": math.log(lengths.mean() / RATE),
            "inverse_count": 1 / len(lengths),
            "slow_pen": math.log(resolution.period * RATE) if resolution else 0.0,
            "learnt": math.log1p(len(self._learnt) / len(lengths)),
        }
        return Standard(references, evidence)

    def _signature(self, resolution: Resolution | None, writing: Writing) -> Signature:
        return Signature(writing.at(resolution), self.enrolled.framing)
