"""From references that have been screened to their template."""

from collections.abc import Sequence

import numpy as np

from edgesig.errors import EdgesigError
from edgesig.ink.samples import Array, Ink
from edgesig.ink.trace import whole_writing
from edgesig.matching.comparison import usual_distances
from edgesig.matching.features.catalogue import channels_of
from edgesig.matching.framing import Framing, moments
from edgesig.matching.matcher import ChannelError, check_channels
from edgesig.matching.measures.manner import pressure_level
from edgesig.matching.measures.table import measures_of
from edgesig.matching.mixture import fit_mixture
from edgesig.matching.recipe import NO_PRESSURE, PRESSURE, Recipe
from edgesig.matching.references import References
from edgesig.matching.replay import history_entry
from edgesig.matching.signature import Signature
from edgesig.matching.template import Template, pack_ink, pack_mixture, pack_profiles


class EnrolmentError(EdgesigError):
    pass


def start_template(recipe: Recipe, inks: Sequence[Ink]) -> tuple[References, list[Array]]:
    """References that can make frames, though not yet score them, and their points."""
    channels = frozenset.intersection(*(ink.channels for ink in inks))
    try:
        check_channels(recipe, channels)
    except ChannelError as error:
        raise EnrolmentError(str(error)) from error
    variant, measures = recipe.variant(channels), measures_of(recipe).values()
    writings = [found for ink in inks if (found := whole_writing(ink, recipe.air))]
    template = pack_profiles([history_entry(writing.points) for writing in writings])
    resolution = None
    if any(measure.needs_ink for measure in measures) and not any(m.needs_mixture for m in measures):
        resolution = sorted(writing.resolution for writing in writings)[len(writings) // 2]
        template["resolution"] = np.array(resolution)
    points = [writing.at(resolution) for writing in writings]
    template["lengths"] = np.array([len(each) for each in points], dtype=np.uint16)
    if variant == PRESSURE:
        template["pressure_levels"] = np.array([pressure_level(each) for each in points], dtype=np.float32)
    references = References(recipe, template, variant)
    if any(measure.needs_ink for measure in measures) or recipe.normalisation == "adapt":
        template |= pack_ink(points, channels_of(references.features))
    if recipe.scaling == "references":
        framing = Framing(recipe, references.features, references.usual_progress)
        frames = np.concatenate([framing.unscaled(each) for each in points])
        template["moments"] = moments(frames).astype(np.float32)
    return references, points


def build_template(recipe: Recipe, inks: Sequence[Ink]) -> Template:
    """With pressure, the template also serves pens that have none."""
    richest, points = start_template(recipe, inks)
    template, measures = richest.template, measures_of(recipe)
    if any(measure.needs_mixture for measure in measures.values()):
        frames = np.concatenate([richest.framing.frames(each) for each in points])
        template |= pack_mixture(fit_mixture(frames, recipe.components, recipe.variance_floor))
    for variant in dict.fromkeys([richest.variant, NO_PRESSURE]):
        if recipe.features_of(variant):
            references = References(recipe, template, variant)
            signatures = references.signatures or [Signature(each, references.framing) for each in points]
            for measure in measures.values():
                template |= measure(references).enrol(signatures)
            for name, value in usual_distances(references, signatures).items():
                template[f"{variant}/usual/{name}"] = np.array([value], dtype=np.float32)
    return template
