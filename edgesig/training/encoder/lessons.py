"""Training examples: a small enrolment with its probes, altered so that few writers stand for many."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edgesig.errors import EdgesigError
from edgesig.ink.limits import MIN_POINTS
from edgesig.ink.resampling import signature_points
from edgesig.ink.samples import PRESSURE, Array, X, Y
from edgesig.matching.encoder import STRIDE
from edgesig.matching.features.framing import Framing, moments
from edgesig.matching.features.pose import usual_progress
from edgesig.matching.recipe import Recipe
from edgesig.training.corpus import Signer

REFERENCES, OWN_PROBES, FORGERIES, STRANGERS = 3, 3, 3, 1
MAX_REFERENCE_POINTS = 400  # longer signatures are hurried, which bounds the work
MAX_SLOWNESS = 1.6  # as are impostors this much slower than the owner; they would teach nothing
WITHOUT_PRESSURE, REVERSED, HURRIED_FORGER, COARSE_GRID = 0.25, 0.3, 0.5, 0.15  # how often


@dataclass(frozen=True)
class Hand:
    """One writer's signatures as points."""

    genuine: list[Array]
    forged: list[Array]
    channels: frozenset[str]


def hands_of(signers: Sequence[Signer], recipe: Recipe) -> list[Hand]:
    hands = []
    for signer in signers:
        genuine, forged = (
            [
                p
                for ink in inks
                if (p := signature_points(ink, recipe.air)) is not None and len(p) >= MIN_POINTS
            ]
            for inks in (signer.genuine, signer.forged)
        )
        if len(genuine) > REFERENCES:
            hands.append(
                Hand(genuine, forged, frozenset.intersection(*(ink.channels for ink in signer.genuine)))
            )
    if len(hands) < 2:
        raise EdgesigError(f"training needs at least two writers with {REFERENCES + 1} signatures each")
    return hands


def draw_lesson(
    hands: Sequence[Hand], recipe: Recipe, random: np.random.Generator
) -> tuple[list[Array], int]:
    """Inputs for the references, the owner's probes, then impostors; and how many probes are the owner's."""
    hand, other = (hands[index] for index in random.choice(len(hands), 2, replace=False))
    # Neighbouring signatures enrol, as at a desk; the owner comes back on any day.
    first = random.integers(len(hand.genuine) - REFERENCES + 1)
    references = hand.genuine[first : first + REFERENCES]
    own = _some(hand.genuine[:first] + hand.genuine[first + REFERENCES :], OWN_PROBES, random)
    impostors = _some(hand.forged, FORGERIES, random)
    impostors += _some(other.genuine, FORGERIES + STRANGERS - len(impostors), random)

    usual = np.mean([len(points) for points in references])
    tempo = min(np.exp(random.uniform(-0.25, 0.25)), MAX_REFERENCE_POINTS / usual)
    lengths = [len(points) for points in references + own]
    for points in impostors:
        limit = random.uniform(0.95, 1.25) if random.random() < HURRIED_FORGER else MAX_SLOWNESS
        lengths.append(min(len(points), int(usual * limit)))
    timed = [
        _retimed(p, round(n * tempo)) for p, n in zip(references + own + impostors, lengths, strict=True)
    ]

    signatures = _as_another_writer(timed, random)
    channels = frozenset() if random.random() < WITHOUT_PRESSURE else hand.channels
    return _frames(signatures, recipe, channels), len(own)


def _some(signatures: list[Array], count: int, random: np.random.Generator) -> list[Array]:
    return [signatures[index] for index in random.permutation(len(signatures))[:count]]


def _retimed(points: Array, count: int) -> Array:
    place = np.linspace(0, len(points) - 1, max(count, MIN_POINTS))
    before = np.minimum(place.astype(int), len(points) - 2)
    retimed: Array = points[before] + (points[before + 1] - points[before]) * (place - before)[:, None]
    return retimed


def _as_another_writer(signatures: list[Array], random: np.random.Generator) -> list[Array]:
    shape = np.diag(random.choice([-1, 1], 2)) @ (np.eye(2) + random.normal(0, 0.2, (2, 2)))
    order = -1 if random.random() < REVERSED else 1
    softness = np.exp(random.uniform(-0.4, 0.4))
    grid_mm = random.uniform(0.05, 0.25) if random.random() < COARSE_GRID else 1e-3
    altered = []
    for points in signatures:
        points = points[::order].copy()
        position = (points[:, X : Y + 1] - points[0, X : Y + 1]) @ (shape + random.normal(0, 0.04, (2, 2)))
        points[:, X : Y + 1] = (position / grid_mm).round() * grid_mm
        points[:, PRESSURE] = np.abs(points[:, PRESSURE]) ** softness
        altered.append(points)
    return altered


def _frames(signatures: list[Array], recipe: Recipe, channels: frozenset[str]) -> list[Array]:
    features = recipe.features_of(recipe.variant(channels))
    progress = usual_progress(signatures[:REFERENCES]) if recipe.normalisation == "adapt" else None
    unscaled = [Framing(recipe, features, progress).unscaled(points) for points in signatures]
    framing = Framing(recipe, features, progress, moments(np.concatenate(unscaled[:REFERENCES])))
    inputs = []
    for frames in unscaled:
        seen = frames[::STRIDE]
        inputs.append(np.zeros((len(seen), len(recipe.features)), dtype=np.float32))
        inputs[-1][:, [recipe.features.index(name) for name in features]] = framing.scaled(seen)
    return inputs
