"""One user's template, opened for one kind of pen."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import Self

import numpy as np

from edgesig.errors import EdgesigError
from edgesig.ink.samples import Array
from edgesig.matching.dtw import Tracks
from edgesig.matching.framing import Framing
from edgesig.matching.mixture import Mixture
from edgesig.matching.ordered import OrderedMixture
from edgesig.matching.pose import usual_progress
from edgesig.matching.recipe import Recipe
from edgesig.matching.signature import FramedSignature
from edgesig.matching.template import (
    TemplateArrays,
    richest_variant,
    unpack_ink,
    unpack_mixture,
    unpack_ordered,
)
from edgesig.matching.traits import Traits
from edgesig.matching.world import World


class References:
    """Parts are derived when first needed, so enrolment can use a template that it is still filling."""

    def __init__(self, recipe: Recipe, template: TemplateArrays, variant: str) -> None:
        self.recipe, self.template, self.variant = recipe, template, variant
        self.features = recipe.features_of(variant)
        self._in_use = list(range(len(template["lengths"])))
        stored = recipe.features_of(richest_variant(template))
        self._columns = [stored.index(name) for name in self.features]

    def stored(self, name: str) -> Array:
        """An array of the template that has a row for each reference."""
        return self.template[name].take(self._in_use, axis=0)

    def each_left_out(self, signatures: Sequence[FramedSignature]) -> list[Self]:
        """For each of the references' own signatures, the references without it."""
        has_ordered = "ordered_counts" in self.template
        tallies = [self.ordered.tally(each) for each in signatures] if has_ordered else []
        totals, found = np.sum(tallies, axis=0), []
        for own in range(len(signatures)):
            rest = copy(self)
            for derived in ("tracks", "lines", "traits"):
                vars(rest).pop(derived, None)
            rest._in_use = [index for index in self._in_use if index != own]
            rest.signatures = [signatures[index] for index in rest._in_use]
            if has_ordered:
                rest.ordered = OrderedMixture(totals - tallies[own])
            found.append(rest)
        return found

    @cached_property
    def signatures(self) -> list[FramedSignature]:
        """Empty for a method that keeps no ink."""
        return [FramedSignature(points, self.framing) for points in self._ink]

    @cached_property
    def _ink(self) -> list[Array]:
        return unpack_ink(self.template) if "ink" in self.template else []

    @cached_property
    def traits(self) -> list[Traits]:
        """Earlier releases stored none. Those of 0.2.0 come from the ink; 0.1.0's ink has no times."""
        if "traits" in self.template:
            return [Traits(*row) for row in self.stored("traits").tolist()]
        return [each.traits for each in self.signatures] if "pauses_ms" in self.template else []

    @cached_property
    def world(self) -> World:
        if self.recipe.world is None:
            raise EdgesigError("the recipe has no world model; run `edgesig calibrate`")
        return self.recipe.world.marginal(self.features)

    @cached_property
    def usual_progress(self) -> Array | None:
        return usual_progress(self._ink) if self.recipe.normalisation == "adapt" else None

    @cached_property
    def framing(self) -> Framing:
        moments = None
        if self.recipe.scaling == "references":
            moments = self.template["moments"][:, self._columns].astype(np.float64)
        elif self.recipe.scaling == "world":
            moments = self.world.moments
        return Framing(self.recipe, self.features, self.usual_progress, moments)

    @cached_property
    def tracks(self) -> Tracks:
        weights = np.array([self.recipe.feature_weights.get(name, 1.0) for name in self.features])
        return Tracks([each.warped(each.frames) for each in self.signatures], weights / weights.sum())

    @cached_property
    def lines(self) -> Array:
        """Each signature's positions at the frames that DTW takes, end to end."""
        return np.concatenate([each.warped(each.line) for each in self.signatures])

    @cached_property
    def mixture(self) -> Mixture:
        return unpack_mixture(self.template).marginal(self._columns)

    @cached_property
    def ordered(self) -> OrderedMixture:
        return unpack_ordered(self.template).marginal(self._columns)
