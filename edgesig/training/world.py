"""Fits a recipe's world model to many writers' frames."""

from collections.abc import Sequence

import numpy as np

from edgesig.ink.samples import Ink
from edgesig.matching.building import start_template
from edgesig.matching.enrolment import EnrolmentError, usable_references
from edgesig.matching.framing import Framing, moments
from edgesig.matching.mixture import fit_mixture
from edgesig.matching.recipe import Recipe
from edgesig.matching.world import World
from edgesig.training.corpus import Writer

REFERENCES = 5
MAX_FRAMES = 20_000


def needs_world(recipe: Recipe) -> bool:
    return "world" in recipe.measures or recipe.scaling == "world"


def with_world(recipe: Recipe, writers: Sequence[Writer]) -> Recipe:
    """The recipe with a world model of these writers' first signatures, if it uses one, and no thresholds."""
    if not needs_world(recipe):
        return recipe.changed(world=None)
    enrolments: list[list[Ink]] = []
    for writer in writers:
        try:
            enrolments.append(
                usable_references({str(n): ink for n, ink in enumerate(writer.genuine[:REFERENCES])})[0]
            )
        except EnrolmentError:
            continue  # the trials report who cannot be enrolled
    if not enrolments:
        raise EnrolmentError("no writer has the three usable signatures that a world model needs")
    # Writers without pressure are left out if others have it; their pens use the model's marginal.
    enrolments = [e for e in enrolments if all("pressure" in ink.channels for ink in e)] or enrolments

    unscaled, scaled = [], []
    for references in enrolments:
        enrolled, points = start_template(recipe, references)
        own = [Framing(recipe, enrolled.features, enrolled.usual_progress).unscaled(each) for each in points]
        unscaled += own
        if recipe.scaling != "world":
            scaled += [enrolled.framing.scaled(frames) for frames in own]
    overall = moments(np.concatenate(unscaled))
    frames = np.concatenate(scaled or [(each - overall[0]) / overall[1] for each in unscaled])
    sample = frames[np.random.default_rng(0).permutation(len(frames))[:MAX_FRAMES]]
    world = World(
        enrolled.features, overall, fit_mixture(sample, recipe.world_components, recipe.variance_floor)
    )
    return recipe.changed(world=World.from_dict(world.to_dict()))  # rounded as its file will be
