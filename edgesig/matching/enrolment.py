"""From a user's references to their template."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from edgesig.errors import EdgesigError
from edgesig.ink.limits import MAX_REFERENCES, MIN_REFERENCES
from edgesig.ink.resampling import signature_points
from edgesig.ink.samples import Array, Ink
from edgesig.matching.comparison import Comparison, pressure_level, summarise
from edgesig.matching.features.catalogue import channels_of
from edgesig.matching.features.framing import Framing, moments
from edgesig.matching.histogram import histogram
from edgesig.matching.matcher import ChannelError, check_channels
from edgesig.matching.mixture import fit_mixture
from edgesig.matching.recipe import MIXTURE_MEASURES, NO_PRESSURE, PRESSURE, Recipe
from edgesig.matching.references import References
from edgesig.matching.replay import speed_profile
from edgesig.matching.screening import advise, screen
from edgesig.matching.template import Template, pack_ink, pack_mixture, pack_profiles


class EnrolmentError(EdgesigError):
    pass


@dataclass(frozen=True)
class Enrolment:
    template: Template
    dropped: dict[str, str]  # reference to reason
    advice: list[str]


def enrol(recipe: Recipe, references: Mapping[str, Ink]) -> Enrolment:
    kept, dropped = usable_references(references)
    advice = advise(kept)
    lacking = [
        name for name, ink in references.items() if name not in dropped and "pressure" not in ink.channels
    ]
    if 0 < len(lacking) < len(kept):
        advice.append(
            f"pressure is not used, which is less accurate, as it is missing in {', '.join(lacking)}"
        )
    return Enrolment(build_template(recipe, kept), dropped, advice)


def usable_references(references: Mapping[str, Ink]) -> tuple[list[Ink], dict[str, str]]:
    if len(references) > MAX_REFERENCES:
        raise EnrolmentError(
            f"{len(references)} signatures are over the limit of {MAX_REFERENCES}; keep the newest"
        )
    dropped = screen(references)
    kept = [ink for name, ink in references.items() if name not in dropped]
    if len(kept) < MIN_REFERENCES:
        reasons = "".join(f"; dropped {name}: {reason}" for name, reason in dropped.items())
        raise EnrolmentError(f"only {len(kept)} usable of the {MIN_REFERENCES} signatures needed{reasons}")
    return kept, dropped


def start_template(recipe: Recipe, references: Sequence[Ink]) -> tuple[References, list[Array]]:
    """A gallery that can make frames, though not yet compare them, and the references' points."""
    channels = frozenset.intersection(*(ink.channels for ink in references))
    try:
        check_channels(recipe, channels)
    except ChannelError as error:
        raise EnrolmentError(str(error)) from error
    variant = recipe.variant(channels)
    points = [found for ink in references if (found := signature_points(ink, recipe.air)) is not None]
    template = pack_profiles([speed_profile(each) for each in points])
    template["lengths"] = np.array([len(each) for each in points], dtype=np.uint16)
    if variant == PRESSURE:
        template["pressure_levels"] = np.array([pressure_level(each) for each in points], dtype=np.float32)
    gallery = References(recipe, template, variant)
    if "dtw" in recipe.measures or recipe.normalisation == "adapt":
        template |= pack_ink(points, channels_of(gallery.features))
    if recipe.scaling == "references":
        framing = Framing(recipe, gallery.features, gallery.usual_progress)
        template["moments"] = moments(np.concatenate([framing.unscaled(each) for each in points])).astype(
            np.float32
        )
    return gallery, points


def build_template(recipe: Recipe, references: Sequence[Ink]) -> Template:
    """Takes screened references. With pressure, the template also serves pens that have none."""
    richest, points = start_template(recipe, references)
    template = richest.template
    if MIXTURE_MEASURES & {*recipe.measures}:
        frames = np.concatenate([richest.framing.frames(each) for each in points])
        template |= pack_mixture(fit_mixture(frames, recipe.components, recipe.variance_floor))
    for variant in dict.fromkeys([richest.variant, NO_PRESSURE]):
        if recipe.features_of(variant):
            _add_variant(References(recipe, template, variant), points)
    return template


def _add_variant(gallery: References, references: Sequence[Array]) -> None:
    recipe, template = gallery.recipe, gallery.template
    if "histogram" in recipe.measures:
        posteriors = [gallery.mixture.explain(gallery.framing.frames(points))[1] for points in references]
        counts = [histogram(each, recipe.segments, recipe.overlap) for each in posteriors]
        template[f"{gallery.variant}/histograms"] = np.array(counts, dtype=np.float16)
    summaries = []
    for own, points in enumerate(references):
        distances = Comparison(gallery).distances(points)
        to_others = {
            name: np.delete(each, own) if len(each) > 1 else each for name, each in distances.items()
        }
        summaries.append([summarise(to_others[name], recipe.scheme) for name in recipe.measures])
    template[f"{gallery.variant}/usual"] = np.mean(summaries, axis=0).astype(np.float32)
