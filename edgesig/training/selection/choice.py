"""Chooses features on some writers, tries them on the others beside the default, and calibrates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgesig.errors import EdgesigError
from edgesig.matching.features.catalogue import channels_of
from edgesig.matching.recipe import Recipe
from edgesig.training.calibration.site_calibration import (
    Calibrated,
    channels_in,
    fit_trials,
    on_both_pens,
    plan,
    prepared,
    small_world,
)
from edgesig.training.corpus import Writer
from edgesig.training.evaluation.protocol import episodes
from edgesig.training.evaluation.summary import Evaluation
from edgesig.training.evaluation.trials import Trials, run_episodes
from edgesig.training.selection.finals import Finals, comparable_scores, run_finals
from edgesig.training.selection.proposals import Proposals, SearchOptions, candidates_for, propose

MIN_WRITERS = 4  # two to select on, two to report on
HELD_OUT_EVERY = 3

HELD_OUT = "the features were selected without these writers; the default recipe may have been fitted on them"
SELECTED_ON_SOME = "these figures may include writers on whom the features were selected"


@dataclass(frozen=True)
class Selection:
    request: SearchOptions
    selecting: list[Writer]
    proposals: Proposals
    finals: Finals
    found: Evaluation  # both on the held-out writers, without thresholds
    default: Evaluation
    kept_default: bool
    calibrated: Calibrated

    @property
    def recipe(self) -> Recipe:
        return self.calibrated.recipe

    @property
    def outcome(self) -> str:
        if not self.kept_default:
            return f"selected {len(self.recipe.features)} of {len(self.proposals.candidates)} features"
        if self.finals.clearly_beat_default:
            return "kept the default features, as the best set found did no better on the held-out writers"
        return "kept the default features, as no set found was clearly better on the selecting writers"

    @property
    def warnings(self) -> list[str]:
        warnings = []
        if not self.kept_default:
            if (ours := _error(self.found)) > (theirs := _error(self.default)):
                warnings.append(
                    "these features verify worse than the default ones on the held-out writers: "
                    f"EER {ours:.2f}% against {theirs:.2f}%"
                )
            if not self.found.rates["skilled_eer"]:
                warnings.append("without forgeries, nothing shows that these features stop forgers as well")
            warnings += small_world(self.recipe, len(self.selecting))
        if angles := channels_of(self.recipe.features) - {"pressure"}:
            warnings.append(
                f"the recipe needs a pen that reports {' and '.join(sorted(angles))}; most do not"
            )
        return warnings

    def summary(self) -> dict[str, Any]:
        return {
            "features": list(self.recipe.features),
            "criterion": self.request.criterion,
            "classes": self.request.classes,
            "selecting_writers": len(self.selecting),
            "kept_default": self.kept_default,
            "outcome": self.outcome,
            "warnings": self.warnings,
            "found": self.found.summary(),
            "default": self.default.summary(),
        }


def _error(evaluation: Evaluation) -> float:
    """The skilled EER, if there are forgeries: other writers are far easier to refuse."""
    rate = evaluation.rates["skilled_eer"] or evaluation.rates["random_eer"]
    if rate is None:
        raise EdgesigError("too few of the held-out writers have four usable signatures")
    return rate.value


def has_forgeries_to_select_on(writers: Sequence[Writer]) -> bool:
    return sum(bool(writer.forged) for writer in writers) >= MIN_WRITERS


def split(writers: Sequence[Writer]) -> tuple[list[int], list[int]]:
    """Writers to select on, and writers to hold out. Those with forgeries are shared out like the rest."""
    shuffled = np.random.default_rng(0).permutation(len(writers)).tolist()
    order = sorted(shuffled, key=lambda index: not writers[index].forged)
    return sorted(set(order) - set(order[::HELD_OUT_EVERY])), sorted(order[::HELD_OUT_EVERY])


def select(
    recipe: Recipe, everyone: Sequence[Writer], request: SearchOptions, unreadable: Sequence[str] = ()
) -> Selection:
    """`unreadable` is only reported with the figures."""
    _check(recipe, everyone, request)
    writers, protocol = plan(everyone)
    seen, held_out = split(writers)
    selecting = [writers[index] for index in seen]
    channels = channels_in(writers) if request.angles else channels_in(writers) & {"pressure"}
    default = prepared(recipe, selecting)[0]
    candidates = candidates_for(default, selecting, channels)
    if (request.size or 1) > len(candidates) or not set(candidates) & set(default.features):
        raise EdgesigError(
            f"these signatures offer only {len(candidates)} distinct features to {recipe.method}"
        )
    proposals = propose(default, candidates, selecting, protocol, request)
    finals = run_finals(default, proposals, selecting, protocol, request)
    found = finals.finalists[0].recipe

    planned = list(episodes(writers, protocol))

    def calibration_trials(tried: Recipe) -> Trials:
        return run_episodes(tried, [on_both_pens(tried, episode) for episode in planned], "Calibrating")

    may_keep_default = request.criterion == "eer" and request.size is None
    chosen = default if may_keep_default and not finals.clearly_beat_default else found
    trials = calibration_trials(chosen)

    def on_held_out(tried: Recipe) -> Evaluation:
        if tried is chosen:
            own = trials.of_variant(tried.variant(channels))
            own = own.where(np.isin(own.probes["writer"], held_out))
        else:
            own = run_episodes(tried, [e for e in planned if e.writer in held_out], "Held-out writers")
        scores, none = comparable_scores(own, tried), np.full(len(own.probes), np.inf)
        return Evaluation(
            tried, protocol, writers, own.probes, scores, none, trials.unenrolled, (HELD_OUT,), unreadable
        )

    of_found, of_default = on_held_out(found), on_held_out(default)
    if _error(of_found) >= _error(of_default) and may_keep_default and chosen is not default:
        chosen, trials = default, calibration_trials(default)
    calibrated = fit_trials(chosen, trials, writers, protocol, [SELECTED_ON_SOME], unreadable)
    return Selection(
        request, selecting, proposals, finals, of_found, of_default, chosen is default, calibrated
    )


def _check(recipe: Recipe, writers: Sequence[Writer], request: SearchOptions) -> None:
    if "network" in recipe.measures:
        raise EdgesigError(f"{recipe.method} keeps the features that its network was trained on; use fused")
    if len(writers) < MIN_WRITERS:
        raise EdgesigError(f"selection needs at least {MIN_WRITERS} writers, and there are {len(writers)}")
    if request.classes == "forgeries" and not has_forgeries_to_select_on(writers):
        raise EdgesigError(
            f"--classes forgeries needs forgeries of at least {MIN_WRITERS} writers, in USER/forged/"
        )
