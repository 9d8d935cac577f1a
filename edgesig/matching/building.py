"""From references that have been screened to their template."""

from collections.abc import Sequence

from edgesig.errors import EdgesigError
from edgesig.ink.resolution import Resolution
from edgesig.ink.samples import Array, Ink
from edgesig.ink.trace import Writing, whole_writing
from edgesig.matching.fitting import fit_template, framed_references
from edgesig.matching.matcher import ChannelError, check_channels
from edgesig.matching.measures.table import needs_of
from edgesig.matching.recipe import NO_PRESSURE, Recipe
from edgesig.matching.references import References
from edgesig.matching.replay import history_entry
from edgesig.matching.template import TemplateArrays, pack_profiles


class EnrolmentError(EdgesigError):
    pass


def start_template(recipe: Recipe, inks: Sequence[Ink]) -> tuple[References, list[Array]]:
    """References that can make frames, though not yet score them, and their points."""
    variant, writings = _written(recipe, inks)
    resolution = _resolution(recipe, writings)
    points = [writing.at(resolution) for writing in writings]
    return framed_references(recipe, points, variant), points


def build_template(recipe: Recipe, inks: Sequence[Ink]) -> TemplateArrays:
    """With pressure, the template also serves pens that have none."""
    richest, writings = _written(recipe, inks)
    variants = [variant for variant in dict.fromkeys([richest, NO_PRESSURE]) if recipe.features_of(variant)]
    template = fit_template(recipe, writings, _resolution(recipe, writings), variants)
    return template | pack_profiles([history_entry(writing.points) for writing in writings])


def _resolution(recipe: Recipe, writings: Sequence[Writing]) -> Resolution | None:
    """The middle one of their pens'. None for the papers' methods, which take each signature as it comes."""
    if needs_of(recipe).mixture:
        return None
    return sorted(writing.resolution for writing in writings)[len(writings) // 2]


def _written(recipe: Recipe, inks: Sequence[Ink]) -> tuple[str, list[Writing]]:
    """The variant that all of these inks can serve, and what counts of each."""
    channels = frozenset.intersection(*(ink.channels for ink in inks))
    try:
        check_channels(recipe, channels)
    except ChannelError as error:
        raise EnrolmentError(str(error)) from error
    return recipe.variant(channels), [found for ink in inks if (found := whole_writing(ink, recipe.rules))]
