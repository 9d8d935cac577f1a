"""Finds references that would weaken a template. It asks no recipe, so every method keeps the same ones."""

from collections.abc import Mapping, Sequence

import numpy as np

from edgesig.ink.limits import MAX_SECONDS, MIN_POINTS, MIN_REFERENCES, RATE
from edgesig.ink.samples import Array, Ink
from edgesig.ink.trace import signature_points
from edgesig.matching.dtw import Tracks, Warp
from edgesig.matching.framing import Framing, moments
from edgesig.matching.recipe import Recipe
from edgesig.matching.replay import resembles, speed_profile

SHAPE = Recipe("dtw", ("vx", "vy", "speed", "cos", "sin", "ax", "ay", "normal_acceleration"))
SLIP_SHARE = 0.4  # of the references' median ink time
DUPLICATE_LIKENESS = 0.9995

# On the distances of `shape_distances`:
ODD_RATIO = 1.6  # a reference this much further from the rest than they are from each other is odd...
ORDINARY_DISTANCE = 0.38  # ...unless it is still this near
STRANGER_DISTANCE = 0.53  # one this far from the rest is odd, however they differ
VARIABLE_DISTANCE = 0.38

SIMPLE_SECONDS = 0.7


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


def screen(references: Mapping[str, Ink]) -> dict[str, str]:
    """The references to drop, each with the reason."""
    dropped, kept = {}, {}
    for name, ink in references.items():
        points = signature_points(ink)
        if points is None:
            dropped[name] = f"it lasts over {MAX_SECONDS:g} seconds"
        elif len(points) < MIN_POINTS:
            dropped[name] = "it is a dot or a slip"
        else:
            kept[name] = points
    for find in (_duplicates, _slips, _odd_ones):
        dropped |= find({name: points for name, points in kept.items() if name not in dropped})
    return {name: dropped[name] for name in references if name in dropped}


def _duplicates(references: Mapping[str, Array]) -> dict[str, str]:
    dropped: dict[str, str] = {}
    profiles: dict[str, bytes] = {}
    for name, points in references.items():
        profile = speed_profile(points)
        for earlier, other in profiles.items():
            if abs(len(profile) - len(other)) <= 1 and resembles(profile, other, DUPLICATE_LIKENESS):
                dropped.setdefault(name, f"it is a duplicate of {earlier}")
        profiles[name] = profile
    return dropped


def _slips(references: Mapping[str, Array]) -> dict[str, str]:
    lengths = sorted(map(len, references.values()))
    return {
        name: "it is a slip, far shorter than the rest"
        for name, points in references.items()
        if len(points) < SLIP_SHARE * lengths[len(lengths) // 2]
    }


def _odd_ones(references: Mapping[str, Array]) -> dict[str, str]:
    names, dropped = list(references), {}
    distances = shape_distances(list(references.values()))
    while len(names) >= MIN_REFERENCES:
        # By the middle neighbour, two odd references neither hide each other nor condemn the good ones.
        remoteness = np.sort(distances, axis=1)[:, max(len(names) // 2, 1)]
        worst = int(np.argmax(remoteness + distances.mean(axis=1) * 1e-3))
        distances = np.delete(np.delete(distances, worst, 0), worst, 1)
        among_rest = np.quantile(distances[np.triu_indices(len(distances), 1)], 0.4, method="lower")
        if remoteness[worst] <= min(max(ODD_RATIO * among_rest, ORDINARY_DISTANCE), STRANGER_DISTANCE):
            break
        dropped[names.pop(worst)] = "it is unlike the rest"
    return dropped


def advise(references: Sequence[Ink]) -> list[str]:
    """Why these references, already screened, protect a door poorly."""
    signatures = [points for points in map(signature_points, references) if points is not None]
    advice = []
    if np.mean([len(points) for points in signatures]) < SIMPLE_SECONDS * RATE:
        advice.append(
            "the signature is too simple to protect a door; a longer one, such as the full name, is safer"
        )
    if (
        len(signatures) > 1
        and shape_distances(signatures)[np.triu_indices(len(signatures), 1)].mean() > VARIABLE_DISTANCE
    ):
        advice.append(
            "the signatures are too variable to protect a door and will often be refused; enrol again"
        )
    return advice
