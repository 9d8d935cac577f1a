"""The two definitions of class, as frames for the criteria that need no classifier."""

from collections.abc import Sequence

import numpy as np

from edgesig.ink.limits import MIN_POINTS
from edgesig.ink.samples import Array, Ink
from edgesig.ink.trace import signature_points
from edgesig.matching.framing import Framing, moments
from edgesig.matching.recipe import Recipe
from edgesig.training.corpus import Writer

Problem = list[Array]  # classes to tell apart, each (frames, features); a criterion is a mean over problems

MAX_FRAMES = 3000  # of one class
TAIL = 1.0


def frames_of(recipe: Recipe, features: Sequence[str], inks: Sequence[Ink]) -> Array:
    framing = Framing(recipe, tuple(features), None)
    signatures = [signature_points(ink, recipe.rules) for ink in inks]
    parts = [
        framing.unscaled(points) for points in signatures if points is not None and len(points) >= MIN_POINTS
    ]
    frames = np.concatenate([np.empty((0, len(features))), *parts])
    return frames[:: len(frames) // MAX_FRAMES + 1]


def problems_of(
    recipe: Recipe, features: Sequence[str], writers: Sequence[Writer], classes: str
) -> list[Problem]:
    """With `users`, one problem with a class for each. With `forgeries`, each user against their forgers."""
    if classes == "users":
        problems = [[frames_of(recipe, features, writer.genuine) for writer in writers]]
    else:
        problems = [[frames_of(recipe, features, inks) for inks in (s.genuine, s.forged)] for s in writers]
    problems = [[frames for frames in problem if len(frames)] for problem in problems]
    return [problem for problem in problems if len(problem) > 1]


def normalised(problems: Sequence[Problem], tail: float = TAIL) -> list[Problem]:
    """Each feature minus its mean, over half its range; otherwise the one with the largest unit would decide.

    The range leaves out `tail` percent at each end. One spike would otherwise shrink a feature to nothing,
    and a search fills up with such features because they cannot lower the ratio.
    """
    pooled = np.concatenate([frames for problem in problems for frames in problem])
    extent = np.ptp(np.percentile(pooled, [tail, 100 - tail], axis=0), axis=0)
    mean, scale = pooled.mean(axis=0), np.maximum(extent / 2, moments(pooled)[1])
    return [[(frames - mean) / scale for frames in problem] for problem in problems]
