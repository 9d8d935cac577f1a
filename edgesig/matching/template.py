"""A user's template: named arrays, small enough to store. docs/recipes.md lists them."""

from collections.abc import Sequence

import numpy as np

from edgesig.ink.limits import RATE
from edgesig.ink.points import pauses
from edgesig.ink.resolution import Resolution
from edgesig.ink.samples import COLUMNS, Array, T, X, Y
from edgesig.ink.trace import Writing
from edgesig.matching.mixture import Mixture
from edgesig.matching.ordered import OrderedMixture, moments_of, totals_of
from edgesig.matching.recipe import NO_PRESSURE, PRESSURE

TemplateArrays = dict[str, Array]

ORDERED_LEVELS = 31  # on each side of 0. Finer steps tell no more, and compress worse.
LEAST_GAIN = 16  # so every reference keeps 2,000 levels or more on each side of 0


def richest_variant(template: TemplateArrays) -> str:
    return PRESSURE if "pressure_levels" in template else NO_PRESSURE


def resolution_in(template: TemplateArrays) -> Resolution | None:
    """Templates of 0.1.0 and of the papers' methods store none, so their ink is never resampled."""
    return Resolution(*template["resolution"].tolist()) if "resolution" in template else None


def pack_ink(references: Sequence[Array], channels: frozenset[str]) -> TemplateArrays:
    """Points as 16-bit integers. A column that is not stored has the scale 0.

    A reference that is far smaller than another, as in a different unit, would round to nothing on their
    shared scale. It is stored enlarged, and only then does the template have `ink_gains`.
    """
    columns = sorted([X, Y, *map(COLUMNS.index, channels)])
    sizes = np.maximum([np.abs(each[:, columns]).max(axis=0) for each in references], 1e-30)
    gains = sizes.max(axis=0) / sizes
    gains = np.where(gains > LEAST_GAIN, gains, 1)
    points = np.concatenate([each[:, columns] * gain for each, gain in zip(references, gains, strict=True)])
    gaps = np.concatenate([np.append(0, pauses(each)) for each in references])
    scales = np.zeros(len(COLUMNS), dtype=np.float32)
    scales[columns] = sizes.max(axis=0) / 32000
    packed = {
        "ink": (points / scales[columns]).round().astype(np.int16, order="C"),
        "ink_scales": scales,
        "pauses_ms": np.ceil(gaps * 1000 - 0.01).astype(np.uint16),
    }
    return packed | {"ink_gains": gains} if (gains > 1).any() else packed


def unpack_ink(template: TemplateArrays) -> list[Array]:
    scales = template["ink_scales"].astype(np.float64)
    points = np.zeros((len(template["ink"]), len(COLUMNS)))
    points[:, scales > 0] = template["ink"] * scales[scales > 0]
    if "ink_gains" in template:
        points[:, scales > 0] /= template["ink_gains"].repeat(template["lengths"], axis=0)
    references = np.split(points, np.cumsum(template["lengths"], dtype=int)[:-1])
    if "pauses_ms" in template:
        points[:, T] = template["pauses_ms"] / 1000 + 1 / RATE
        for each in references:
            each[:, T] = np.cumsum(each[:, T]) - 1 / RATE
    return references


def unpack_writings(template: TemplateArrays) -> list[Writing]:
    return [Writing(points, resolution_in(template) or Resolution()) for points in unpack_ink(template)]


def pack_ordered(mixture: OrderedMixture) -> TemplateArrays:
    """Means and deviations as 8-bit integers, with a scale for each column."""
    counts, means, variances = moments_of(mixture.totals)
    table = np.array([means, np.sqrt(variances)])
    scales = (np.maximum(np.abs(table).max(axis=(0, 1)), 1e-12) / ORDERED_LEVELS).astype(np.float32)
    return {
        "ordered_counts": counts.round().astype(np.uint32),
        "ordered_moments": (table / scales).round().astype(np.int8, order="C"),
        "ordered_scales": scales,
    }


def unpack_ordered(template: TemplateArrays) -> OrderedMixture:
    means, deviations = template["ordered_moments"] * template["ordered_scales"].astype(np.float64)
    return OrderedMixture(totals_of(template["ordered_counts"], means, deviations**2))


def pack_mixture(mixture: Mixture) -> TemplateArrays:
    """Logarithms keep weights and variances within half precision, and a scale a feature the means."""
    scales = np.maximum(np.abs(mixture.means).max(axis=0), 1e-12).astype(np.float32)
    table = np.column_stack([np.log(mixture.weights), mixture.means / scales, np.log(mixture.variances)])
    return {"mixture": table.astype(np.float16, order="C"), "mixture_scales": scales}


def unpack_mixture(template: TemplateArrays) -> Mixture:
    table = template["mixture"].astype(np.float64)
    means, log_variances = np.hsplit(table[:, 1:], 2)
    return Mixture(np.exp(table[:, 0]), means * template["mixture_scales"], np.exp(log_variances))


def pack_profiles(profiles: Sequence[bytes]) -> TemplateArrays:
    return {
        "profiles": np.frombuffer(b"".join(profiles), dtype=np.uint8),
        "profile_lengths": np.array([len(profile) for profile in profiles], dtype=np.uint16),
    }


def unpack_profiles(template: TemplateArrays) -> list[bytes]:
    return [
        part.tobytes() for part in np.split(template["profiles"], np.cumsum(template["profile_lengths"])[:-1])
    ]
