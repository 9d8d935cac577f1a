"""Error rates, in percent, with intervals over writers. Higher scores are more genuine, and ties accept."""

from dataclasses import dataclass

import numpy as np

from edgesig.ink.samples import Array
from edgesig.training.evaluation.protocol import GENUINE, RANDOM, SKILLED

RESAMPLES = 300


class Curve:
    """FRR and FAR at every threshold. Sorted once, so that reweighting the probes is cheap."""

    def __init__(self, genuine: Array, impostor: Array) -> None:
        self.thresholds, places = np.unique(
            np.concatenate([genuine, impostor, [np.inf]]), return_inverse=True
        )
        self._genuine, self._impostor = places[: len(genuine)], places[len(genuine) : -1]

    def rates(
        self, genuine_weights: Array | None = None, impostor_weights: Array | None = None
    ) -> tuple[Array, Array]:
        def below(places: Array, weights: Array | None) -> Array:
            counts = np.bincount(places, weights, len(self.thresholds))
            shares: Array = 100 * (np.cumsum(counts) - counts) / max(counts.sum(), 1)
            return shares

        return below(self._genuine, genuine_weights), 100 - below(self._impostor, impostor_weights)

    def eer(self, genuine_weights: Array | None = None, impostor_weights: Array | None = None) -> float:
        frr, far = self.rates(genuine_weights, impostor_weights)
        return float(np.interp(0, frr - far, frr))


def eer(genuine: Array, impostor: Array) -> float:
    return Curve(genuine, impostor).eer()


@dataclass(frozen=True)
class Rate:
    value: float
    low: float  # the 95% interval, bootstrapped over writers
    high: float


def error_rates(probes: Array, scores: Array, thresholds: Array) -> dict[str, Rate | None]:
    """A rate is None where there are no such probes, or no threshold. An EER is the mean over the repeats."""
    writers, owner = np.unique(probes["writer"], return_inverse=True)
    draws = np.random.default_rng(0).multinomial(
        len(writers), np.full(len(writers), 1 / len(writers)), RESAMPLES
    )
    weightings = np.vstack([np.ones(len(writers)), draws])  # the first is the sample itself
    accepted = scores >= thresholds

    def rate(values: Array) -> Rate:
        return Rate(float(values[0]), *map(float, np.percentile(values[1:], [2.5, 97.5])))

    def equal_error(kind: int) -> Rate | None:
        by_repeat = []
        for repeat in np.unique(probes["repeat"]):
            ours, theirs = ((probes["repeat"] == repeat) & (probes["kind"] == k) for k in (GENUINE, kind))
            if ours.any() and theirs.any():
                curve = Curve(scores[ours], scores[theirs])
                by_repeat.append([curve.eer(w[owner[ours]], w[owner[theirs]]) for w in weightings])
        return rate(np.mean(by_repeat, axis=0)) if by_repeat else None

    def errors_among(kind: int) -> tuple[Array, Array] | None:
        chosen = probes["kind"] == kind
        if not chosen.any() or not np.isfinite(thresholds[chosen]).all():
            return None
        wrong = accepted[chosen] != (kind == GENUINE)
        return np.bincount(owner[chosen], wrong, len(writers)), np.bincount(owner[chosen], None, len(writers))

    def share(kind: int) -> Rate | None:
        counts = errors_among(kind)
        return counts and rate(100 * (weightings @ counts[0]) / np.maximum(weightings @ counts[1], 1))

    def worst_tenth() -> Rate | None:
        if (counts := errors_among(GENUINE)) is None:
            return None
        frr = 100 * counts[0] / np.maximum(counts[1], 1)
        tenth = -(-len(writers) // 10)
        return rate(np.array([np.sort(np.repeat(frr, w.astype(int)))[-tenth:].mean() for w in weightings]))

    return {
        "skilled_eer": equal_error(SKILLED),
        "random_eer": equal_error(RANDOM),
        "frr": share(GENUINE),
        "skilled_far": share(SKILLED),
        "random_far": share(RANDOM),
        "worst_tenth_frr": worst_tenth(),
    }


def refusals(probes: Array, accepted: Array) -> list[Array]:
    """For each enrolment, whether its owner was refused, in their order of signing."""
    genuine = probes["kind"] == GENUINE
    enrolments = probes["repeat"][genuine] * (probes["writer"].max() + 1) + probes["writer"][genuine]
    return [~accepted[genuine][enrolments == each] for each in np.unique(enrolments)]


def refusals_over_time(refused: list[Array]) -> list[float]:
    """The FRR at each owner's first signature after enrolment, at their second, and so on."""
    return [
        100 * float(np.mean([own[n] for own in refused if n < len(own)]))
        for n in range(max(map(len, refused), default=0))
    ]


def three_refusals(refused: list[Array]) -> float | None:
    """The share of visits on which three tries in a row fail, if a visit may begin at any signature."""
    runs = np.concatenate([np.empty(0), *(own[:-2] & own[1:-1] & own[2:] for own in refused)])
    return 100 * float(runs.mean()) if len(runs) else None
