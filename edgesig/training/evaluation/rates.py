"""Error rates, in percent, with intervals over writers. Higher scores are more genuine, and ties accept."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from edgesig.ink.samples import Array
from edgesig.training.evaluation.protocol import GENUINE, KIND_NAMES, RANDOM, SKILLED

RESAMPLES = 300
FIXED_FARS = {SKILLED: (5, 1, 0.1), RANDOM: (1, 0.1)}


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

    def eer(self) -> float:
        return _equal_error(*self.rates())


def _equal_error(frr: Array, far: Array) -> float:
    return float(np.interp(0, frr - far, frr))


def eer(genuine: Array, impostor: Array) -> float:
    return Curve(genuine, impostor).eer()


@dataclass(frozen=True)
class Rate:
    value: float
    low: float  # the 95% interval
    high: float

    def interval(self, dash: str = "-") -> str:
        """With enough digits that a bound above zero never shows as zero."""
        digits = 1 if self.high >= 1 else 2 if self.high >= 0.1 else 3
        return f"{self.low:.{digits}f}{dash}{self.high:.{digits}f}"


class _Bootstrap:
    """Draws the writers again and again, since one writer's trials are alike."""

    def __init__(self, probes: Array) -> None:
        writers, self.owner = np.unique(probes["writer"], return_inverse=True)
        count = len(writers)
        draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
        self.weightings = np.vstack([np.ones(count), draws])  # the first is the sample itself
        self._probes = probes
        self._repeats = np.unique(probes["repeat"])

    def rate(self, values: Array, trials: float) -> Rate:
        """With no error every draw has none, so the bound then comes from the number of trials."""
        value, (low, high) = float(values[0]), np.percentile(values[1:], [2.5, 97.5]).tolist()
        # Repeats try the same signatures again, so they add no trials.
        unseen = 100 * (1 - 0.05 ** (1 / max(trials / len(self._repeats), 1)))
        return Rate(
            value, min(low, 100 - unseen) if value == 100 else low, max(high, unseen) if value == 0 else high
        )

    def count(self, kind: int) -> int:
        return int((self._probes["kind"] == kind).sum())

    def by_writer(self, kind: int, wrong: Array) -> tuple[Array, Array]:
        """Each writer's errors and trials."""
        chosen, count = self._probes["kind"] == kind, self.weightings.shape[1]
        return np.bincount(self.owner[chosen], wrong[chosen], count), np.bincount(
            self.owner[chosen], None, count
        )

    def share(self, kind: int, wrong: Array) -> Rate:
        errors, trials = self.by_writer(kind, wrong)
        return self.rate(
            100 * (self.weightings @ errors) / np.maximum(self.weightings @ trials, 1), trials.sum()
        )

    def on_curve(self, scores: Array, kind: int, read: Callable[[Array, Array], object]) -> Array | None:
        """For each draw, what `read` takes from the FRR and FAR against this kind, averaged over repeats."""
        by_repeat = []
        for repeat in self._repeats:
            in_repeat = self._probes["repeat"] == repeat
            ours, theirs = (in_repeat & (self._probes["kind"] == each) for each in (GENUINE, kind))
            if ours.any() and theirs.any():
                curve, owners, victims = (
                    Curve(scores[ours], scores[theirs]),
                    self.owner[ours],
                    self.owner[theirs],
                )
                by_repeat.append([read(*curve.rates(w[owners], w[victims])) for w in self.weightings])
        return np.array(by_repeat).mean(axis=0) if by_repeat else None


def error_rates(probes: Array, scores: Array, thresholds: Array) -> dict[str, Rate | None]:
    """A rate is None where there are no such probes, or no threshold."""
    draws = _Bootstrap(probes)
    wrong = (scores >= thresholds) != (probes["kind"] == GENUINE)

    def equal_error(kind: int) -> Rate | None:
        values = draws.on_curve(scores, kind, _equal_error)
        return None if values is None else draws.rate(values, min(draws.count(GENUINE), draws.count(kind)))

    def is_measurable(kind: int) -> bool:
        return bool(draws.count(kind) and np.isfinite(thresholds[probes["kind"] == kind]).all())

    def share(kind: int) -> Rate | None:
        return draws.share(kind, wrong) if is_measurable(kind) else None

    def worst_tenth() -> Rate:
        errors, trials = draws.by_writer(GENUINE, wrong)
        frr, tenth = 100 * errors / np.maximum(trials, 1), -(-len(trials) // 10)
        values = [np.sort(np.repeat(frr, w.astype(int)))[-tenth:].mean() for w in draws.weightings]
        return draws.rate(np.array(values), tenth * trials.mean())

    return {
        "skilled_eer": equal_error(SKILLED),
        "random_eer": equal_error(RANDOM),
        "frr": share(GENUINE),
        "skilled_far": share(SKILLED),
        "random_far": share(RANDOM),
        "worst_tenth_frr": worst_tenth() if is_measurable(GENUINE) else None,
    }


def frr_at_fixed_fars(probes: Array, scores: Array) -> dict[str, Rate | None]:
    """The lowest FRR of any threshold that keeps each FAR, or None if there are too few impostors to tell."""
    draws, rates = _Bootstrap(probes), dict[str, Rate | None]()
    for kind, fars in FIXED_FARS.items():
        impostors = draws.count(kind) / len(np.unique(probes["repeat"]))
        values = draws.on_curve(scores, kind, partial(_frr_at, fars))
        for index, far in enumerate(fars):
            rates[frr_at_key(kind, far)] = (
                draws.rate(values[:, index], draws.count(GENUINE))
                if values is not None and impostors * far >= 100
                else None
            )
    return rates


def frr_at_key(kind: int, far: float) -> str:
    return f"frr_at_{KIND_NAMES[kind]}_far_{far:g}"


def _frr_at(fars: Sequence[float], frr: Array, far: Array) -> list[float]:
    return [frr[np.argmax(far <= limit + 1e-9)] for limit in fars]


def failure_to_acquire(probes: Array, scores: Array) -> Rate | None:
    """The share of genuine probes that got no score."""
    draws = _Bootstrap(probes)
    return draws.share(GENUINE, np.isinf(scores)) if draws.count(GENUINE) else None


def proportion(count: int, total: int) -> Rate:
    """Of independent cases, with Clopper and Pearson's interval."""
    from scipy.special import betaincinv  # slow to import, and only `evaluate` needs it

    low = betaincinv(count, total - count + 1, 0.025) if count else 0
    high = betaincinv(count + 1, total - count, 0.975) if count < total else 1
    return Rate(100 * count / total, 100 * float(low), 100 * float(high))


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
