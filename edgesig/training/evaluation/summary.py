"""A recipe's error rates on a folder, with all that a reader needs to judge them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from edgesig.errors import EdgesigError
from edgesig.ink.samples import Array, without_pressure
from edgesig.matching.recipe import Recipe
from edgesig.training.corpus import Writer
from edgesig.training.evaluation.protocol import GENUINE, RANDOM, SKILLED, Protocol
from edgesig.training.evaluation.rates import Rate, error_rates, refusals, refusals_over_time, three_refusals
from edgesig.training.evaluation.trials import run_trials
from edgesig.training.world import needs_world, with_world

KIND_NAMES = {GENUINE: "genuine", SKILLED: "skilled", RANDOM: "random"}
RATE_NAMES = {
    "skilled_eer": "EER, skilled forgeries",
    "random_eer": "EER, other writers",
    "frr": "Owners refused (FRR)",
    "skilled_far": "Forgeries admitted (FAR)",
    "random_far": "Other writers admitted (FAR)",
    "worst_tenth_frr": "FRR of the worst tenth of writers",
}
FEW_WRITERS = 10

WORLD_OF_THESE = "the world model was fitted on these writers' first signatures, so it is not held out"
NO_THRESHOLD = "these settings have no threshold, so no FRR or FAR; `edgesig calibrate` fits one"
FITTED_ELSEWHERE = (
    "the figures are held out only if the recipe was not fitted on these writers; "
    "shipped recipes were fitted on MCYT 0000-0049, SVC2004 Task 2 and SUSIG Visual"
)


@dataclass(frozen=True, eq=False)
class Evaluation:
    recipe: Recipe
    protocol: Protocol
    everyone: Sequence[Writer]
    probes: Array  # of trials.PROBE; a writer is an index into `everyone`
    scores: Array
    thresholds: Array  # each probe's; inf where there is none
    unenrolled: dict[int, str]
    caveats: tuple[str, ...] = ()

    @cached_property
    def rates(self) -> dict[str, Rate | None]:
        return error_rates(self.probes, self.scores, self.thresholds)

    @cached_property
    def refusals(self) -> list[Array]:
        return refusals(self.probes, self.scores >= self.thresholds) if self.rates["frr"] else []

    @property
    def writers(self) -> list[int]:
        return sorted(set(self.probes["writer"].tolist()))

    @property
    def left_out_in_turn(self) -> int:
        return sum(len(self.everyone[writer].genuine) <= self.protocol.references for writer in self.writers)

    @property
    def unenrolled_by_name(self) -> dict[str, str]:
        reasons = {}
        for writer, reason in self.unenrolled.items():
            person = self.everyone[writer]
            spared = 0 < len(person.genuine) <= self.protocol.references
            reasons[person.name] = f"with one signature left out to try, {reason}" if spared else reason
        return reasons

    @property
    def notes(self) -> list[str]:
        notes = list(self.caveats)
        if self.protocol.choice == "random":
            notes.append("random references span visits, which flatters; an enrolment desk gets the first")
        if len(self.writers) < FEW_WRITERS:
            notes.append(f"with under {FEW_WRITERS} writers even the intervals are rough")
        return notes

    def describe(self) -> str:
        """The protocol, in a sentence."""
        protocol, count, short = self.protocol, len(self.writers), self.left_out_in_turn
        enrols = f"the first {protocol.references} signatures enrol"
        if protocol.choice == "random":
            enrols = f"{protocol.references} random signatures enrol"
            enrols += f", {protocol.repeats} times over" if protocol.repeats > 1 else ""
        if short == count:
            enrols = "each signature is tried against the writer's others"
        elif short:
            enrols += f" ({short} with no more have each left out in turn)"
        enrols += ", and matches are learnt" if protocol.learn else ""
        tried = ", ".join(f"{number:,} {kind}" for kind, number in self._probe_counts().items())
        return f"{count} writer{'' if count == 1 else 's'}; {enrols}; probes: {tried}"

    def summary(self) -> dict[str, Any]:
        """For JSON. Rates are in percent, or None where they cannot be measured."""
        recipe, protocol = self.recipe, self.protocol
        return {
            **{name: rate and round(rate.value, 3) for name, rate in self.rates.items()},
            "intervals": {n: r and [round(r.low, 3), round(r.high, 3)] for n, r in self.rates.items()},
            "three_refusals": (share := three_refusals(self.refusals)) and round(share, 3),
            "frr_over_time": [round(rate, 3) for rate in refusals_over_time(self.refusals)],
            "learn": protocol.learn,
            "method": recipe.method,
            "features": list(recipe.features),
            "components": recipe.components,
            "segments": recipe.segments,
            "scheme": recipe.scheme,
            "security": recipe.security,
            "references": protocol.choice,
            "reference_count": protocol.references,
            "repeats": protocol.repeats,
            "writers": len(self.writers),
            "left_out_in_turn": self.left_out_in_turn,
            "probes": self._probe_counts(),
            "unscored_genuine": int(np.isinf(self.scores[self.probes["kind"] == GENUINE]).sum()),
            "unenrolled": self.unenrolled_by_name,
            "notes": self.notes,
        }

    def _probe_counts(self) -> dict[str, int]:
        return {name: int((self.probes["kind"] == kind).sum()) for kind, name in KIND_NAMES.items()}


def on_a_pad_without_pressure(writers: Sequence[Writer]) -> list[Writer]:
    return [
        Writer(s.name, *(tuple(map(without_pressure, inks)) for inks in (s.genuine, s.forged)))
        for s in writers
    ]


def lacks_world(recipe: Recipe) -> bool:
    """A world model belongs to the settings that it was fitted with, so an edited recipe needs a new one."""
    return needs_world(recipe) and (recipe.world is None or not recipe.calibrated)


def evaluate(recipe: Recipe, writers: Sequence[Writer], protocol: Protocol, **settings: Any) -> Evaluation:
    """`settings` replace the recipe's. They must leave its frames as they are, as its world model stays."""
    caveat = FITTED_ELSEWHERE
    if lacks_world(recipe):
        recipe, caveat = with_world(recipe, writers), WORLD_OF_THESE
    recipe = recipe.changed(**settings)
    if protocol.learn and not (recipe.learns and recipe.calibrated):
        raise EdgesigError(
            "this recipe does not learn; the shipped fused, neural and dtw do, at their own settings"
        )
    trials = run_trials(recipe, writers, protocol)
    scores, thresholds = trials.scores(recipe), trials.thresholds(recipe)
    caveats = (caveat,) if np.isfinite(thresholds).all() else (caveat, NO_THRESHOLD)
    return Evaluation(
        recipe, protocol, writers, trials.probes, scores, thresholds, trials.unenrolled, caveats
    )
