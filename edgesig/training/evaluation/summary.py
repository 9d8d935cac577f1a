"""A recipe's error rates on a folder, with all that a reader needs to judge them."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from edgesig.ink.samples import Array
from edgesig.matching.recipe import Recipe
from edgesig.training.corpus import Writer
from edgesig.training.evaluation.protocol import GENUINE, KIND_NAMES, RANDOM, SKILLED, Protocol
from edgesig.training.evaluation.rates import (
    FIXED_FARS,
    Rate,
    error_rates,
    frr_at_key,
    refusals,
    refusals_over_time,
    three_refusals,
)
from edgesig.training.world import needs_world

RATE_NAMES = {
    "skilled_eer": "EER, skilled forgeries",
    "random_eer": "EER, other writers",
    "frr": "Owners refused (FRR)",
    "skilled_far": "Forgeries admitted (FAR)",
    "random_far": "Other writers admitted (FAR)",
    "worst_tenth_frr": "FRR of the worst tenth of writers",
    **{
        frr_at_key(kind, far): f"FRR at {far:g}% FAR, {impostors}"
        for kind, impostors in ((SKILLED, "skilled forgeries"), (RANDOM, "other writers"))
        for far in FIXED_FARS[kind]
    },
    "failure_to_enrol": "Failure to enrol (FTE)",
    "failure_to_acquire": "Failure to acquire (FTA)",
}
RECIPE_KEYS = ("method", "components", "segments", "scheme", "security")
FEW_WRITERS = 10

WORLD_OF_THESE = "the world model was fitted on these writers' first signatures, so it is not held out"


@dataclass(frozen=True, eq=False)
class Evaluation:
    recipe: Recipe | None  # None for a researcher's own matcher
    protocol: Protocol
    everyone: Sequence[Writer]
    probes: Array  # each has a "kind", a "repeat" and a "writer", which is an index into `everyone`
    scores: Array
    thresholds: Array  # each probe's; inf where there is none
    unenrolled: dict[int, str]
    caveats: tuple[str, ...] = ()
    unreadable: Sequence[str] = ()  # as in `Corpus`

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
    def warnings(self) -> list[str]:
        """What makes the figures misleading or incomplete."""
        return [f"left out {fault}" for fault in self.unreadable]

    @property
    def notes(self) -> list[str]:
        notes = list(self.caveats)
        if self.protocol.choice == "random":
            notes.append("random references span visits, which flatters; an enrolment desk gets the first")
        if len(self.writers) < FEW_WRITERS:
            notes.append(f"with under {FEW_WRITERS} writers even the intervals are rough")
        return notes

    def describe(self) -> str:
        """The protocol and the number of files that were left out, in a sentence."""
        count = len(self.unreadable)
        files = f"; {count:,} unreadable file{'s' * (count > 1)} left out" if count else ""
        return self._describe_protocol() + files

    def _describe_protocol(self) -> str:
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
        level = f"; {self.recipe.security} threshold" if self.recipe and self.rates["frr"] else ""
        return f"{count} writer{'' if count == 1 else 's'}; {enrols}; probes: {tried}{level}"

    def summary(self) -> dict[str, Any]:
        """For JSON. Rates are in percent, or None where they cannot be measured."""
        recipe, protocol = self.recipe, self.protocol
        return {
            **{name: rate and round(rate.value, 3) for name, rate in self.rates.items()},
            "intervals": {n: r and [round(r.low, 3), round(r.high, 3)] for n, r in self.rates.items()},
            "three_refusals": (share := three_refusals(self.refusals)) and round(share, 3),
            "frr_over_time": [round(rate, 3) for rate in refusals_over_time(self.refusals)],
            "learn": protocol.learn,
            **{name: recipe and getattr(recipe, name) for name in RECIPE_KEYS},
            "features": recipe and list(recipe.features),
            "references": protocol.choice,
            "reference_count": protocol.references,
            "repeats": protocol.repeats,
            "writers": len(self.writers),
            "left_out_in_turn": self.left_out_in_turn,
            "probes": self._probe_counts(),
            "unscored_genuine": int(np.isinf(self.scores[self.probes["kind"] == GENUINE]).sum()),
            "unenrolled": self.unenrolled_by_name,
            "unreadable": list(self.unreadable),
            "notes": [*self.warnings, *self.notes],
        }

    def _probe_counts(self) -> dict[str, int]:
        return {name: int((self.probes["kind"] == kind).sum()) for kind, name in KIND_NAMES.items()}


def lacks_world(recipe: Recipe) -> bool:
    """A world model belongs to the settings that it was fitted with, so an edited recipe needs a new one."""
    return needs_world(recipe) and (recipe.world is None or not recipe.calibrated)


def remarks(columns: Mapping[str, Evaluation], of: Callable[[Evaluation], Sequence[str]]) -> list[str]:
    """What `of` says of these evaluations, each thing once, and with their names unless it holds for all."""
    names: dict[str, list[str]] = defaultdict(list)
    for name, evaluation in columns.items():
        for remark in of(evaluation):
            names[remark].append(name)
    return [
        remark if len(own) >= len(columns) else f"for {' and '.join(own)}, {remark}"
        for remark, own in names.items()
    ]


def rows_of(columns: Mapping[str, Evaluation]) -> dict[str, list[Rate | None]]:
    """Each rate that any of the evaluations has, by its name for readers."""
    rows = {name: [each.rates.get(key) for each in columns.values()] for key, name in RATE_NAMES.items()}
    return {name: rates for name, rates in rows.items() if any(rates)}


def table_of(columns: Mapping[str, Evaluation]) -> list[str]:
    """Evaluations side by side, then their protocol and notes, as lines of text."""
    rows = [["In percent (95% interval)", *columns]]
    for name, rates in rows_of(columns).items():
        rows.append([name, *(f"{rate.value:5.2f} ({rate.interval()})" if rate else "" for rate in rates)])
    widths = [max(map(len, cells)) + 3 for cells in zip(*rows, strict=True)]
    unenrolled = remarks(
        columns,
        lambda each: [f"could not enrol {name}: {why}" for name, why in each.unenrolled_by_name.items()],
    )
    return [
        *("".join(map(str.ljust, row, widths)).rstrip() for row in rows),
        "",
        *remarks(columns, lambda each: [each.describe()]),
        *unenrolled,
        *(f"note: {note}" for note in remarks(columns, lambda each: each.notes)),
    ]
