"""Runs a criterion's search on the selecting writers, and proposes sets for the real scorer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from edgesig.errors import EdgesigError
from edgesig.ink.samples import Ink
from edgesig.matching.features.catalogue import CATALOGUE
from edgesig.matching.recipe import Recipe
from edgesig.training.corpus import Writer
from edgesig.training.evaluation.protocol import RANDOM, SKILLED, Protocol, episodes
from edgesig.training.selection.classes import frames_of, normalised, problems_of
from edgesig.training.selection.fisher import Fisher
from edgesig.training.selection.information import MutualInformation
from edgesig.training.selection.proxy import ProxyVerifier
from edgesig.training.selection.search import Criterion, Search, Subset, exhaustive_search, floating_search

IMPOSTOR_OF = {"users": RANDOM, "forgeries": SKILLED}
PAPER_SIZE = 12
ENOUGH_SIGNATURES = 10  # for the statistics of a class's local features
MAX_FREE_SIZE = 18  # each feature costs the kiosk time


@dataclass(frozen=True)
class SearchOptions:
    criterion: str  # eer, fisher or mi
    classes: str  # users or forgeries
    size: int | None  # None leaves it to the search for eer, and means twelve for the others
    angles: bool  # whether features may need the pen's azimuth and altitude


@dataclass(frozen=True)
class Proposals:
    candidates: tuple[str, ...]
    criterion: Criterion
    search: Search
    subsets: list[Subset]

    def names(self, subset: Subset) -> tuple[str, ...]:
        return tuple(self.candidates[column] for column in subset)


def candidates_for(recipe: Recipe, writers: Sequence[Writer], channels: frozenset[str]) -> tuple[str, ...]:
    """The recipe's features, then the catalogue's others of that kind, without constants and repetitions."""
    is_global = CATALOGUE[recipe.features[0]].is_global
    names = [
        name
        for name in dict.fromkeys([*recipe.features, *CATALOGUE])
        if CATALOGUE[name].is_global == is_global and CATALOGUE[name].channels <= channels
    ]
    frames = frames_of(recipe, names, [ink for writer in writers for ink in writer.genuine[:2]])
    distinct: dict[bytes, str] = {}
    for name, values in zip(names, frames.T, strict=True):
        if len(np.unique(values)) > 1:
            distinct.setdefault(values.tobytes(), name)
    return tuple(distinct.values())


def _few(inks: tuple[Ink, ...]) -> tuple[Ink, ...]:
    return inks[:: 1 + len(inks) // ENOUGH_SIGNATURES]


def propose(
    recipe: Recipe,
    candidates: tuple[str, ...],
    writers: Sequence[Writer],
    protocol: Protocol,
    request: SearchOptions,
) -> Proposals:
    columns = range(len(candidates))
    if request.criterion != "eer":
        if not CATALOGUE[candidates[0]].is_global:
            writers = [Writer(s.name, _few(s.genuine), _few(s.forged)) for s in writers]
        problems = problems_of(recipe, candidates, writers, request.classes)
        if not problems:
            raise EdgesigError("too few signatures can be used to tell two classes apart")
        criterion = (
            Fisher(normalised(problems)) if request.criterion == "fisher" else MutualInformation(problems)
        )
        search = floating_search(criterion, columns, request.size or PAPER_SIZE)
        return Proposals(candidates, criterion, search, [search.best[max(search.best)].subset])

    # A writer with few signatures is cross-validated by leaving each out; the others by a second enrolment.
    drawn = episodes(writers, replace(protocol, choice="random"))
    planned = [*episodes(writers, protocol), *(e for e in drawn if len(e.references) == protocol.references)]
    stand_in = ProxyVerifier(recipe, candidates, planned, IMPOSTOR_OF[request.classes])
    default = tuple(candidates.index(name) for name in recipe.features if name in candidates)
    size = request.size or MAX_FREE_SIZE
    afresh, refined = (floating_search(stand_in, columns, size, start) for start in ((), default))
    if request.size:
        subsets = [search.best[size].subset for search in (afresh, refined)]
    else:
        twelve = afresh.best[min(PAPER_SIZE, len(candidates))].subset
        subsets = [max(s.best.values(), key=lambda step: step.value).subset for s in (afresh, refined)]
        subsets += [exhaustive_search(stand_in, twelve), refined.best[len(default)].subset]
    distinct = {frozenset(subset): subset for subset in reversed(subsets)}
    return Proposals(candidates, stand_in, afresh, list(distinct.values()))
