"""Puts probes through the door's own Attempt and keeps the evidence, which any calibration can score."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from edgesig.errors import EdgesigError
from edgesig.ink.samples import Array
from edgesig.matching.attempt import ScoreCheck
from edgesig.matching.calibration import Calibration, door_score
from edgesig.matching.enrolment import EnrolmentError, build_template
from edgesig.matching.recipe import NO_PRESSURE, PRESSURE, Recipe
from edgesig.training.corpus import Writer
from edgesig.training.evaluation.lives import Life
from edgesig.training.evaluation.protocol import Episode, Protocol, episodes
from edgesig.training.parallel import run_all

PROBE = np.dtype([("writer", int), ("repeat", int), ("kind", int), ("pressure", bool)])


@dataclass(frozen=True, eq=False)
class Trials:
    probes: Array  # of PROBE
    checks: Array  # "probe" (an index), "at_lift", "too_short" and the recipe's terms; none for a slip
    unenrolled: dict[int, str]  # writer to reason

    @property
    def evidence(self) -> dict[str, Array]:
        return {term: self.checks[term] for term in self.checks.dtype.names or ()}

    def where(self, chosen: Array) -> "Trials":
        """The probes that a mask chooses."""
        checks = self.checks[chosen[self.checks["probe"]]]
        checks["probe"] = (np.cumsum(chosen) - 1)[checks["probe"]]
        return replace(self, probes=self.probes[chosen], checks=checks)

    def of_variant(self, variant: str) -> "Trials":
        return self.where(self.probes["pressure"] == (variant == PRESSURE))

    def scores_by(self, calibration: Calibration) -> Array:
        """Each probe's score; -inf for one that could not be scored, which counts as refused."""
        checks, scores = self.checks, np.full(len(self.probes), -np.inf)
        tests = door_score(calibration.score(self.evidence), checks["at_lift"], checks["too_short"])
        np.maximum.at(scores, checks["probe"], tests)
        return scores

    def scores(self, recipe: Recipe) -> Array:
        with_pressure, without = (self.scores_by(recipe.calibration(v)) for v in (PRESSURE, NO_PRESSURE))
        return np.where(self.probes["pressure"], with_pressure, without)

    def thresholds(self, recipe: Recipe) -> Array:
        """Each probe's; inf where the recipe has none."""
        levels = [
            recipe.calibration(v).thresholds.get(recipe.security, np.inf) for v in (PRESSURE, NO_PRESSURE)
        ]
        return np.where(self.probes["pressure"], *levels)


def join(parts: Iterable[Trials]) -> Trials:
    probes, checks, count = [], [], 0
    unenrolled: dict[int, str] = {}
    for part in parts:
        probes.append(part.probes)
        checks.append(part.checks.copy())
        checks[-1]["probe"] += count
        unenrolled |= part.unenrolled
        count += len(part.probes)
    return Trials(np.concatenate(probes), np.concatenate(checks), unenrolled)


def run_episode(recipe: Recipe, episode: Episode) -> Trials:
    check_type = [
        ("probe", int),
        ("at_lift", bool),
        ("too_short", bool),
        *((t, float) for t in recipe.terms),
    ]
    try:
        template = build_template(recipe, episode.usable_references())
    except EnrolmentError as error:
        return Trials(np.empty(0, PROBE), np.empty(0, check_type), {episode.writer: str(error)})
    life, probes, rows = Life(recipe, template), [], []
    for index, (kind, ink) in enumerate(episode.probes):
        checks: list[ScoreCheck] = []
        matcher = life.judge(ink, episode.learns_from(kind), checks.append).matcher
        probes.append((episode.writer, episode.repeat, kind, matcher.variant == PRESSURE))
        rows += [
            (index, r.at_lift, r.too_short, *(r.evidence[term] for term in recipe.terms)) for r in checks
        ]
    return Trials(np.array(probes, PROBE), np.array(rows, check_type), {})


def run_episodes(recipe: Recipe, planned: Sequence[Episode], label: str = "Scoring") -> Trials:
    trials = join(run_all(partial(run_episode, recipe), planned, label))
    if not len(trials.probes):
        raise EdgesigError(
            f"no writer could be enrolled and tried: {next(iter(trials.unenrolled.values()), '')}"
        )
    return trials


def run_trials(
    recipe: Recipe, writers: Sequence[Writer], protocol: Protocol, label: str = "Scoring"
) -> Trials:
    return run_episodes(recipe, list(episodes(writers, protocol)), label)
