"""The proposed sets meet the real scorer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from edgesig.ink.samples import Array
from edgesig.matching.recipe import Recipe
from edgesig.training.corpus import Writer
from edgesig.training.evaluation.protocol import GENUINE, Protocol, episodes
from edgesig.training.evaluation.rates import eer
from edgesig.training.evaluation.trials import Trials, run_episodes
from edgesig.training.selection.proposals import IMPOSTOR_OF, Proposals, SearchOptions
from edgesig.training.selection.proxy import with_impostors
from edgesig.training.world import with_world

CLEAR_GAIN, CLEAR_GAIN_POINTS = 0.1, 0.4  # a smaller fall in EER, as a share or in points, is mostly luck


@dataclass(frozen=True)
class Finalist:
    recipe: Recipe
    criterion: float
    eer: float | None  # on the selecting writers; only the criterion `eer` measures it


@dataclass(frozen=True)
class Finals:
    finalists: list[Finalist]  # the best first
    default_eer: float | None

    @property
    def clearly_beat_default(self) -> bool:
        best, default = self.finalists[0].eer, self.default_eer
        if best is None or default is None:
            return False
        return default - best >= max(CLEAR_GAIN * default, CLEAR_GAIN_POINTS)


def with_features(default: Recipe, features: Sequence[str], writers: Sequence[Writer]) -> Recipe:
    """It has no thresholds, and a world model of these writers if it needs one."""
    if set(features) == set(default.features):
        return default
    weights = {name: weight for name, weight in default.feature_weights.items() if name in features}
    return with_world(default.changed(features=tuple(features), feature_weights=weights), writers)


def comparable_scores(trials: Trials, recipe: Recipe) -> Array:
    """Without the caps on unusual enrolments: they cost some EER, and only a calibrated recipe has them."""
    uncapped = {variant: replace(each, ranges={}) for variant, each in recipe.calibrations.items()}
    return trials.scores(replace(recipe, calibrations=uncapped))


def run_finals(
    default: Recipe,
    proposals: Proposals,
    writers: Sequence[Writer],
    protocol: Protocol,
    request: SearchOptions,
) -> Finals:
    impostor = IMPOSTOR_OF[request.classes]

    def real_eer(recipe: Recipe, label: str) -> float | None:
        if request.criterion != "eer":
            return None
        trials = run_episodes(recipe, with_impostors(episodes(writers, protocol), impostor), label)
        scores, kinds = comparable_scores(trials, recipe), trials.probes["kind"]
        return eer(scores[kinds == GENUINE], scores[kinds == impostor])

    finalists = []
    for number, subset in enumerate(proposals.subsets, 1):
        recipe = with_features(default, proposals.names(subset), writers)
        error = real_eer(recipe, f"Finalist {number} of {len(proposals.subsets)}")
        finalists.append(Finalist(recipe, proposals.criterion(subset), error))
    finalists.sort(key=lambda finalist: (finalist.eer, -finalist.criterion))
    return Finals(finalists, real_eer(default, "Default features"))
