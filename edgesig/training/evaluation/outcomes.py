"""What becomes of each probe of an episode, under a recipe or under a researcher's own matcher."""

import math
from collections.abc import Callable
from typing import NamedTuple

from edgesig.library.signature import Signature
from edgesig.matching.enrolment import EnrolmentError, build_template
from edgesig.matching.recipe import Recipe
from edgesig.training.evaluation.lives import Life
from edgesig.training.evaluation.protocol import Episode

# Takes a writer's references, and gives the function that scores a probe. Higher is more genuine.
OwnMatcher = Callable[[list[Signature]], Callable[[Signature], float | None]]


class TrialOutcome(NamedTuple):
    score: float  # -inf for a probe that got none, which counts as refused
    threshold: float  # inf where there is none
    reason: str | None = None


def outcomes_of_recipe(recipe: Recipe, episode: Episode) -> list[TrialOutcome] | str:
    """An outcome for each probe, as at a door, or else why the writer could not be enrolled."""
    try:
        life = Life(recipe, build_template(recipe, episode.usable_references()), check_replay=True)
    except EnrolmentError as error:
        return str(error)
    outcomes = []
    for kind, ink in episode.probes:
        judgement = life.judge(ink, episode.learns_from(kind))
        score, reason = judgement.verdict.score, judgement.verdict.reason
        outcomes.append(
            TrialOutcome(-math.inf if score is None else score, judgement.matcher.threshold, reason)
        )
    return outcomes


def outcomes_of_own(matcher: OwnMatcher, episode: Episode) -> list[TrialOutcome] | str:
    """The matcher gets the references that a recipe would get, so that both meet the same trials."""
    try:
        score_of = matcher([Signature._of(ink) for ink in episode.usable_references()])
    except EnrolmentError as error:
        return str(error)
    threshold = float(getattr(matcher, "threshold", math.inf))
    scores = (score_of(Signature._of(ink)) for _, ink in episode.probes)
    return [
        TrialOutcome(-math.inf, threshold, "the matcher gave no finite score")
        if score is None or not math.isfinite(score)
        else TrialOutcome(float(score), threshold)
        for score in scores
    ]
