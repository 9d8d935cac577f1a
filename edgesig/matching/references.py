"""One user's template, opened for one kind of pen."""

from functools import cached_property

import numpy as np

from edgesig.errors import EdgesigError
from edgesig.ink.samples import Array
from edgesig.matching.dtw import Tracks
from edgesig.matching.encoder import Encoder
from edgesig.matching.features.framing import Framing
from edgesig.matching.features.pose import usual_progress
from edgesig.matching.mixture import Mixture
from edgesig.matching.recipe import NO_PRESSURE, PRESSURE, Recipe
from edgesig.matching.template import Template, unpack_ink, unpack_mixture
from edgesig.matching.world import World


class References:
    """Parts are derived when first needed, so enrolment can use a template that it is still filling."""

    def __init__(self, recipe: Recipe, template: Template, variant: str) -> None:
        self.recipe, self.template, self.variant = recipe, template, variant
        self.features = recipe.features_of(variant)
        enrolled = recipe.features_of(PRESSURE if "pressure_levels" in template else NO_PRESSURE)
        self._columns = [enrolled.index(name) for name in self.features]

    @cached_property
    def references(self) -> list[Array]:
        return unpack_ink(self.template)

    @cached_property
    def world(self) -> World:
        if self.recipe.world is None:
            raise EdgesigError("the recipe has no world model; run `edgesig calibrate`")
        return self.recipe.world.marginal(self.features)

    @cached_property
    def usual_progress(self) -> Array | None:
        return usual_progress(self.references) if self.recipe.normalisation == "adapt" else None

    @cached_property
    def framing(self) -> Framing:
        moments = None
        if self.recipe.scaling == "references":
            moments = self.template["moments"][:, self._columns]
        elif self.recipe.scaling == "world":
            moments = self.world.moments
        return Framing(self.recipe, self.features, self.usual_progress, moments)

    @cached_property
    def frames(self) -> list[Array]:
        return [self.framing.frames(points) for points in self.references]

    @cached_property
    def tracks(self) -> Tracks:
        return Tracks(self.frames)

    @cached_property
    def feature_weights(self) -> Array:
        weights = np.array([self.recipe.feature_weights.get(name, 1.0) for name in self.features])
        shares: Array = weights / weights.sum()
        return shares

    @cached_property
    def mixture(self) -> Mixture:
        return unpack_mixture(self.template).marginal(self._columns)

    @cached_property
    def histograms(self) -> Array:
        return self.template[f"{self.variant}/histograms"].astype(np.float32)

    @cached_property
    def encoded_tracks(self) -> Tracks:
        return Tracks([self.new_encoder().push(frames) for frames in self.frames])

    def new_encoder(self) -> Encoder:
        if self.recipe.encoder is None:
            raise EdgesigError("the recipe has no encoder; `edgesig train-encoder` makes one")
        return Encoder(self.recipe.encoder, [self.recipe.features.index(name) for name in self.features])
