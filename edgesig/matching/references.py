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
from edgesig.matching.pose import usual_progress
from edgesig.matching.recipe import NO_PRESSURE, PRESSURE, Recipe
from edgesig.matching.signature import Signature
from edgesig.matching.template import Template, unpack_ink, unpack_mixture
from edgesig.matching.world import World


class References:
    """Parts are derived when first needed, so enrolment can use a template that it is still filling."""

    def __init__(self, recipe: Recipe, template: Template, variant: str) -> None:
        self.recipe, self.template, self.variant = recipe, template, variant
        self.features = recipe.features_of(variant)
        self.enrolled = list(range(len(template["lengths"])))  # those of the template that are in use
        stored = recipe.features_of(PRESSURE if "pressure_levels" in template else NO_PRESSURE)
        self._columns = [stored.index(name) for name in self.features]

    def with_signatures(self, signatures: Sequence[Signature]) -> Self:
        """The same framing and models, around other ink."""
        changed = copy(self)
        changed.signatures = list(signatures)
        for derived in ("tracks", "outlines"):
            vars(changed).pop(derived, None)
        return changed

    def without(self, index: int) -> Self:
        rest = self.with_signatures(self.signatures[:index] + self.signatures[index + 1 :])
        rest.enrolled = [other for other in self.enrolled if other != index]
        return rest

    @cached_property
    def signatures(self) -> list[Signature]:
        """None for a method that keeps no ink."""
        return [Signature(points, self.framing) for points in self._ink]

    @cached_property
    def _ink(self) -> list[Array]:
        return unpack_ink(self.template) if "ink" in self.template else []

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
            moments = self.template["moments"][:, self._columns]
        elif self.recipe.scaling == "world":
            moments = self.world.moments
        return Framing(self.recipe, self.features, self.usual_progress, moments)

    @cached_property
    def tracks(self) -> Tracks:
        weights = np.array([self.recipe.feature_weights.get(name, 1.0) for name in self.features])
        return Tracks([signature.frames for signature in self.signatures], weights / weights.sum())

    @cached_property
    def outlines(self) -> Array:
        """Each signature's, end to end."""
        return np.concatenate([signature.outline for signature in self.signatures])

    @cached_property
    def mixture(self) -> Mixture:
        return unpack_mixture(self.template).marginal(self._columns)
