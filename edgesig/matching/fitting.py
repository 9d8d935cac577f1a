"""From references' points to the arrays of their template. Enrolment and learning both come through here."""

from collections.abc import Sequence

import numpy as np

from edgesig.ink.resolution import Resolution
from edgesig.ink.samples import Array
from edgesig.ink.trace import Writing
from edgesig.matching.comparison import usual_distances
from edgesig.matching.features.catalogue import channels_of
from edgesig.matching.framing import Framing, moments
from edgesig.matching.measures.manner import pressure_level
from edgesig.matching.measures.table import measures_of, needs_of
from edgesig.matching.mixture import fit_mixture
from edgesig.matching.ordered import OrderedMixture, fit_ordered
from edgesig.matching.recipe import PRESSURE, Recipe
from edgesig.matching.references import References
from edgesig.matching.signature import FramedSignature
from edgesig.matching.template import (
    TemplateArrays,
    pack_ink,
    pack_mixture,
    pack_ordered,
    resolution_in,
    unpack_writings,
)


def framed_references(recipe: Recipe, points: Sequence[Array], variant: str) -> References:
    """References that can make frames, though not yet score them."""
    template = _sizes(points, variant)
    references = References(recipe, template, variant)
    if needs_of(recipe).warp or recipe.normalisation == "adapt":
        template |= pack_ink(points, channels_of(references.features))
    if recipe.scaling == "references":
        framing = Framing(recipe, references.features, references.usual_progress)
        frames = np.concatenate([framing.unscaled(each) for each in points])
        template["moments"] = moments(frames).astype(np.float32)
    return references


def fit_template(
    recipe: Recipe, writings: Sequence[Writing], resolution: Resolution | None, variants: Sequence[str]
) -> TemplateArrays:
    """A template for these kinds of pen, of which the first is the richest."""
    points = [writing.at(resolution) for writing in writings]
    richest = _modelled(recipe, points, resolution, variants[0])
    template = richest.template
    for references in (richest, *(References(recipe, template, variant) for variant in variants[1:])):
        signatures = _signatures(references, points)
        for measure in measures_of(recipe).values():
            template |= measure(references).enrol(signatures)
        for name, value in usual_distances(references, signatures).items():
            template[f"{references.variant}/usual/{name}"] = np.array([value], dtype=np.float32)
    return template


def with_learnt(enrolled: References, learnt: Sequence[Writing]) -> References:
    """The references built again with the learnt signatures among them. They have no usual values.

    Without the enrolled ink, the scaling stays, and the mixture gains the learnt frames.
    """
    recipe, template, variant = enrolled.recipe, enrolled.template, enrolled.variant
    resolution = resolution_in(template)
    points = [writing.at(resolution) for writing in learnt]
    if needs_of(recipe).warp:
        points = [*(writing.points for writing in unpack_writings(template)), *points]
        return _modelled(recipe, points, resolution, variant)
    signatures = [FramedSignature(each, enrolled.framing) for each in points]
    rows = _sizes(points, variant) | _traits(signatures)
    grown = References(recipe, template | {n: np.concatenate([template[n], rows[n]]) for n in rows}, variant)
    grown.framing = enrolled.framing
    grown.ordered = OrderedMixture(sum(map(enrolled.ordered.tally, signatures), enrolled.ordered.totals))
    return grown


def _modelled(
    recipe: Recipe, points: Sequence[Array], resolution: Resolution | None, variant: str
) -> References:
    references = framed_references(recipe, points, variant)
    template, signatures = references.template, _signatures(references, points)
    template |= _traits(signatures)
    if resolution:
        template["resolution"] = np.array(resolution)
    if needs_of(recipe).ordered:
        template |= pack_ordered(fit_ordered(signatures))
    if needs_of(recipe).mixture:
        frames = np.concatenate([references.framing.frames(each) for each in points])
        template |= pack_mixture(fit_mixture(frames, recipe.components, recipe.variance_floor))
    return references


def _signatures(references: References, points: Sequence[Array]) -> list[FramedSignature]:
    """Of the ink as it is stored, if it is."""
    return references.signatures or [FramedSignature(each, references.framing) for each in points]


def _sizes(points: Sequence[Array], variant: str) -> TemplateArrays:
    """Each reference's length, and its level of pressure if that is used."""
    sizes: TemplateArrays = {"lengths": np.array([len(each) for each in points], dtype=np.uint16)}
    if variant == PRESSURE:
        sizes["pressure_levels"] = np.array([pressure_level(each) for each in points], dtype=np.float32)
    return sizes


def _traits(signatures: Sequence[FramedSignature]) -> TemplateArrays:
    return {"traits": np.array([each.traits for each in signatures], dtype=np.float16)}
