"""One matcher's evaluation on a whole corpus, with what ISO/IEC 19795 asks a test report to state."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property, partial
from itertools import compress
from typing import Any

import numpy as np

from edgesig import __version__
from edgesig.errors import EdgesigError
from edgesig.ink.samples import Ink
from edgesig.library.core import REPLAY
from edgesig.matching.recipe import Recipe
from edgesig.training.corpus import Corpus, fitted_among
from edgesig.training.evaluation.outcomes import OwnMatcher, TrialOutcome, outcomes_of_own, outcomes_of_recipe
from edgesig.training.evaluation.protocol import GENUINE, Episode, Protocol, episodes
from edgesig.training.evaluation.rates import (
    Rate,
    error_rates,
    failure_to_acquire,
    frr_at_fixed_fars,
    proportion,
)
from edgesig.training.evaluation.summary import WORLD_OF_THESE, Evaluation, lacks_world
from edgesig.training.parallel import run_all
from edgesig.training.world import with_world

PROBE = np.dtype([("writer", int), ("repeat", int), ("kind", int)])

NO_THRESHOLD = "these settings have no threshold, so no FRR or FAR; `edgesig calibrate` fits one"
NO_OWN_THRESHOLD = "the matcher has no `threshold` attribute, so no FRR or FAR at a threshold"
FITTED_ON_OTHERS = "none of these writers is among those that the recipe records as used in its fitting"
FITTING_UNKNOWN = (
    "the recipe does not record which writers it was fitted on; the figures are held out only if these "
    "are others. Shipped recipes were fitted on MCYT 0000-0049, SVC2004 Task 2 and SUSIG Visual"
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Assessment(Evaluation):
    corpus: Corpus
    inks: Sequence[Ink]  # of each probe
    reasons: Sequence[str | None]  # why each probe got no score, or was refused as a replay
    day: date

    @cached_property
    def rates(self) -> dict[str, Rate | None]:
        return {
            **error_rates(self.probes, self.scores, self.thresholds),
            **frr_at_fixed_fars(self.probes, self.scores),
            "failure_to_enrol": proportion(len(self.unenrolled), len({*self.writers, *self.unenrolled})),
            "failure_to_acquire": failure_to_acquire(self.probes, self.scores),
        }

    @cached_property
    def fitted_writers(self) -> int | None:
        """How many of the writers took part in fitting the recipe, or None where that is not known."""
        if not (self.recipe and self.recipe.fitted_on):
            return None
        return len(fitted_among(self.recipe, [self.everyone[writer] for writer in self.writers]))

    @property
    def warnings(self) -> list[str]:
        warnings = [f"left out {fault}" for fault in self.corpus.unreadable]
        if self.fitted_writers:
            warnings.append(
                f"the recipe was fitted or calibrated on {self.fitted_writers} of these {len(self.writers)} "
                "writers, so the figures flatter it: expect more errors on other people"
            )
        return warnings

    @property
    def notes(self) -> list[str]:
        notes = super().notes
        if self.recipe and not self.fitted_writers and WORLD_OF_THESE not in notes:
            notes.append(FITTING_UNKNOWN if self.fitted_writers is None else FITTED_ON_OTHERS)
        if replays := self._genuine_replays:
            notes.append(f"genuine signatures that were refused as copies of earlier ones: {replays}")
        return notes

    def describe(self) -> str:
        unreadable = len(self.corpus.unreadable)
        files = f"; {unreadable:,} unreadable file{'s' * (unreadable > 1)} left out" if unreadable else ""
        return f"{super().describe()}{files}; measured on {self.day} with edgesig {__version__}"

    def summary(self) -> dict[str, Any]:
        return {
            **super().summary(),
            "protocol": super().describe(),
            "date": self.day.isoformat(),
            "version": __version__,
            "unreadable": list(self.corpus.unreadable),
            "genuine_replays": self._genuine_replays,
            "fitted_writers": self.fitted_writers,
        }

    @property
    def _genuine_replays(self) -> int:
        return list(compress(self.reasons, self.probes["kind"] == GENUINE)).count(REPLAY)


def assess(recipe: Recipe, corpus: Corpus, protocol: Protocol, **settings: Any) -> Assessment:
    """`settings` replace the recipe's. They must leave its frames as they are, as its world model stays."""
    caveats = []
    if lacks_world(recipe):
        recipe, caveats = with_world(recipe, corpus.writers), [WORLD_OF_THESE]
    recipe = recipe.changed(**settings)
    if protocol.learn and not (recipe.learns and recipe.calibrated):
        raise EdgesigError(
            f"this recipe of {recipe.method} does not learn; nor do the papers' methods or changed settings"
        )
    planned = list(episodes(corpus.writers, protocol))
    results = run_all(partial(outcomes_of_recipe, recipe), planned, f"Scoring {recipe.method}")
    return _gathered(recipe, corpus, protocol, zip(planned, results, strict=True), caveats)


def assess_own(matcher: OwnMatcher, corpus: Corpus, protocol: Protocol) -> Assessment:
    """Runs in this process, so that the matcher need not be picklable and can be debugged."""
    if protocol.learn:
        raise EdgesigError("only edgesig's own methods can be evaluated with learning")
    results = ((episode, outcomes_of_own(matcher, episode)) for episode in episodes(corpus.writers, protocol))
    return _gathered(None, corpus, protocol, results, [])


def _gathered(
    recipe: Recipe | None,
    corpus: Corpus,
    protocol: Protocol,
    results: Iterable[tuple[Episode, list[TrialOutcome] | str]],
    caveats: list[str],
) -> Assessment:
    probes, inks, outcomes, unenrolled = [], [], [], {}
    for episode, result in results:
        if isinstance(result, str):
            unenrolled[episode.writer] = result
        else:
            probes += [(episode.writer, episode.repeat, kind) for kind, _ in episode.probes]
            inks += [ink for _, ink in episode.probes]
            outcomes += result
    if not probes:
        raise EdgesigError(f"no writer could be enrolled and tried: {next(iter(unenrolled.values()), '')}")
    scores, thresholds, reasons = zip(*outcomes, strict=True)
    if not np.isfinite(thresholds).all():
        caveats = [*caveats, NO_THRESHOLD if recipe else NO_OWN_THRESHOLD]
    return Assessment(
        recipe,
        protocol,
        corpus.writers,
        np.array(probes, PROBE),
        np.array(scores),
        np.array(thresholds),
        unenrolled,
        tuple(caveats),
        corpus=corpus,
        inks=inks,
        reasons=reasons,
        day=date.today(),
    )
