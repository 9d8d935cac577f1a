"""Finds references that would weaken a template. It asks no recipe, so every method keeps the same ones."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from edgesig.ink.limits import MAX_SECONDS, MIN_POINTS, MIN_REFERENCES, RATE
from edgesig.ink.samples import Array, Ink
from edgesig.ink.trace import signature_points
from edgesig.matching.dtw import Tracks, Warp
from edgesig.matching.framing import Framing, moments
from edgesig.matching.recipe import Recipe
from edgesig.matching.replay_speeds import duplicate_of, speed_profile

SHAPE = Recipe("dtw", ("vx", "vy", "speed", "cos", "sin", "ax", "ay", "normal_acceleration"))
SLIP_SHARE = 0.4  # of the references' median ink time

# On the distances of `shape_distances`:
ODD_RATIO = 1.6  # a reference this much further from the rest than they are from each other is odd...
ORDINARY_DISTANCE = 0.38  # ...unless it is still this near
STRANGER_DISTANCE = 0.53  # one this far from the rest is odd, however they differ
VARIABLE_DISTANCE = 0.38
HANDS_DISTANCE, HANDS_RATIO = 0.5, 1.4  # two people's groups are this far apart, and this much tighter within

SIMPLE_SECONDS = 0.7
TOO_VARIABLE = "the signatures are too variable to protect a door and will often be refused; enrol again"


def shape_distances(references: Sequence[Array]) -> Array:
    """(references, references), symmetric. Each is scaled alone, so an odd one distorts no other."""
    frames = []
    for points in references:
        unscaled = Framing(SHAPE, SHAPE.features, None).unscaled(points)
        frames.append(Framing(SHAPE, SHAPE.features, None, moments(unscaled)).scaled(unscaled)[::2])
    weights = np.full(len(SHAPE.features), 1 / len(SHAPE.features))
    distances = np.zeros((len(frames), len(frames)))
    for index in range(1, len(frames)):
        tracks = Tracks(frames[:index], weights)
        warp = Warp(tracks)
        warp.push(frames[index])
        distances[index, :index] = warp.costs() * 2 / (tracks.lengths + len(frames[index]))
    return distances + distances.T


class Screening:
    """Makes each reference's points, and their distances, once."""

    def __init__(self, references: Mapping[str, Ink]) -> None:
        dropped, usable = {}, {}
        for name, ink in references.items():
            points = signature_points(ink)
            if points is None:
                dropped[name] = f"it lasts over {MAX_SECONDS:g} seconds"
            elif len(points) < MIN_POINTS:
                dropped[name] = "it is a dot or a slip"
            else:
                usable[name] = points
        dropped |= _duplicates(usable)
        names = [name for name in usable if name not in dropped]
        distances = shape_distances([usable[name] for name in names])
        # Before slips are dropped, as one person's signatures may all be far shorter than another's.
        self.hands = [[names[index] for index in group] for group in _two_hands(distances)]  # none, or two
        dropped |= _slips({name: usable[name] for name in names})
        ordinary = _without_odd_ones(distances, [i for i, name in enumerate(names) if name not in dropped])
        self.kept = {names[index]: usable[names[index]] for index in ordinary}
        self.dropped = {  # each with the reason
            name: dropped.get(name, "it is unlike the rest") for name in references if name not in self.kept
        }
        pairs = len(ordinary) * (len(ordinary) - 1)
        self._spread = distances[np.ix_(ordinary, ordinary)].sum() / max(pairs, 1)

    def advice(self) -> list[str]:
        """Why the references that are kept protect a door poorly."""
        advice = []
        if np.mean([len(points) for points in self.kept.values()]) < SIMPLE_SECONDS * RATE:
            advice.append(
                "the signature is too simple to protect a door; a longer one, such as the full name, is safer"
            )
        if self._spread > VARIABLE_DISTANCE:
            advice.append(TOO_VARIABLE)
        return advice


def screen(references: Mapping[str, Ink]) -> dict[str, str]:
    """The references to drop, each with the reason."""
    return Screening(references).dropped


def _duplicates(references: Mapping[str, Array]) -> dict[str, str]:
    dropped: dict[str, str] = {}
    profiles: dict[str, bytes] = {}
    for name, points in references.items():
        profile = speed_profile(points)
        alike = [earlier for earlier, other in profiles.items() if abs(len(profile) - len(other)) <= 2]
        if alike and (index := duplicate_of(points, [profiles[earlier] for earlier in alike])) is not None:
            dropped[name] = f"it is a duplicate of {alike[index]}"
        profiles[name] = profile
    return dropped


def _slips(references: Mapping[str, Array]) -> dict[str, str]:
    lengths = sorted(map(len, references.values()))
    return {
        name: "it is a slip, far shorter than the rest"
        for name, points in references.items()
        if len(points) < SLIP_SHARE * lengths[len(lengths) // 2]
    }


def _without_odd_ones(distances: Array, kept: list[int]) -> list[int]:
    while len(kept) >= MIN_REFERENCES:
        # By the middle neighbour, two odd references neither hide each other nor condemn the good ones.
        among = distances[np.ix_(kept, kept)]
        remoteness = np.sort(among, axis=1)[:, len(kept) // 2]
        worst = int(np.argmax(remoteness + among.mean(axis=1) * 1e-3))
        rest = kept[:worst] + kept[worst + 1 :]
        pairs = sorted(distances[pair] for pair in combinations(rest, 2))
        among_rest = pairs[int(0.4 * (len(pairs) - 1))]
        if remoteness[worst] <= min(max(ODD_RATIO * among_rest, ORDINARY_DISTANCE), STRANGER_DISTANCE):
            break
        kept = rest
    return kept


def _two_hands(distances: Array) -> list[Array]:
    """Two groups, each enough to enrol, that look like two people's. Either may be the owner's."""
    sizes = range(MIN_REFERENCES, len(distances) - MIN_REFERENCES + 1)
    if not sizes:
        return []
    ranks = distances.argsort(axis=1).argsort(axis=1)
    inside = np.concatenate([ranks < size for size in sizes])  # each reference with its nearest

    def mean(some: Array, others: Array) -> Array:
        pairs = some.sum(axis=1) * others.sum(axis=1) - (some & others).sum(axis=1)
        means: Array = ((some @ distances) * others).sum(axis=1) / pairs
        return means

    between, within = mean(inside, ~inside), np.array([mean(inside, inside), mean(~inside, ~inside)])
    apart = (between > HANDS_DISTANCE) & (between > HANDS_RATIO * within.max(axis=0))
    if not apart.any():
        return []
    group = inside[np.argmax(apart * (between - within.mean(axis=0)))]
    return [np.flatnonzero(group == group[0]), np.flatnonzero(group != group[0])]
