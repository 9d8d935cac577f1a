"""Searches among subsets of features, which are known here only by their columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations

Subset = tuple[int, ...]  # in order of inclusion
Criterion = Callable[[Subset], float]  # higher is better


@dataclass(frozen=True)
class Step:
    feature: int
    added: bool
    subset: Subset  # after the step
    value: float


@dataclass(frozen=True)
class Search:
    steps: list[Step]
    best: dict[int, Step]  # by size


def floating_search(criterion: Criterion, candidates: Sequence[int], size: int, start: Subset = ()) -> Search:
    """Sequential forward floating search (Pudil, Novovičová and Kittler), until it holds `size` features.

    It adds the best feature, then removes features for as long as that beats the best known set of the
    smaller size. From a `start` none is known, so it first goes all the way down.
    """
    unordered = cache(criterion)
    steps: list[Step] = []
    best: dict[int, Step] = {}

    def value_of(subset: Subset) -> float:
        return unordered(tuple(sorted(subset)))

    def beats_best(step: Step) -> bool:
        return len(step.subset) not in best or step.value > best[len(step.subset)].value

    def take(step: Step) -> Subset:
        steps.append(step)
        if beats_best(step):
            best[len(step.subset)] = step
        return step.subset

    def best_step(options: dict[int, Subset], added: bool) -> Step:
        feature = max(options, key=lambda option: value_of(options[option]))
        return Step(feature, added, options[feature], value_of(options[feature]))

    subset = take(Step(start[-1], True, start, value_of(start))) if start else start
    while True:
        while len(subset) > 1:
            removal = best_step({f: tuple(g for g in subset if g != f) for f in subset}, added=False)
            if not beats_best(removal):
                break
            subset = take(removal)
        if len(subset) >= min(size, len(candidates)):
            return Search(steps, best)
        subset = take(best_step({f: (*subset, f) for f in candidates if f not in subset}, added=True))


def all_subsets(features: Subset) -> list[Subset]:
    """4,095 of twelve."""
    return [subset for size in range(1, len(features) + 1) for subset in combinations(features, size)]


def exhaustive_search(criterion: Criterion, features: Subset) -> Subset:
    """The best subset; the smallest of equals."""
    return max(all_subsets(features), key=criterion)
