"""A user's template: named arrays, small enough to store. docs/recipes.md lists them."""

from collections.abc import Sequence

import numpy as np

from edgesig.ink.limits import RATE
from edgesig.ink.points import pauses
from edgesig.ink.samples import COLUMNS, Array, T, X, Y
from edgesig.matching.mixture import Mixture

TemplateArrays = dict[str, Array]
Template = TemplateArrays


def pack_ink(references: Sequence[Array], channels: frozenset[str]) -> Template:
    """Points as 16-bit integers. A column that is not stored has the scale 0."""
    columns = sorted([X, Y, *map(COLUMNS.index, channels)])
    points = np.concatenate(references)
    gaps = np.concatenate([np.append(0, pauses(each)) for each in references])
    scales = np.zeros(len(COLUMNS), dtype=np.float32)
    scales[columns] = np.maximum(np.abs(points[:, columns]).max(axis=0), 1e-30) / 32000
    return {
        "ink": (points[:, columns] / scales[columns]).round().astype(np.int16, order="C"),
        "ink_scales": scales,
        "pauses_ms": np.ceil(gaps * 1000 - 0.01).astype(np.uint16),
    }


def unpack_ink(template: Template) -> list[Array]:
    scales = template["ink_scales"].astype(np.float64)
    points = np.zeros((len(template["ink"]), len(COLUMNS)))
    points[:, scales > 0] = template["ink"] * scales[scales > 0]
    references = np.split(points, np.cumsum(template["lengths"], dtype=int)[:-1])
    if "pauses_ms" in template:
        points[:, T] = template["pauses_ms"] / 1000 + 1 / RATE
        for each in references:
            each[:, T] = np.cumsum(each[:, T]) - 1 / RATE
    return references


def pack_mixture(mixture: Mixture) -> Template:
    """Logarithms keep weights and variances within half precision, and a scale a feature the means."""
    scales = np.maximum(np.abs(mixture.means).max(axis=0), 1e-12).astype(np.float32)
    table = np.column_stack([np.log(mixture.weights), mixture.means / scales, np.log(mixture.variances)])
    return {"mixture": table.astype(np.float16, order="C"), "mixture_scales": scales}


def unpack_mixture(template: Template) -> Mixture:
    table = template["mixture"].astype(np.float64)
    means, log_variances = np.hsplit(table[:, 1:], 2)
    return Mixture(np.exp(table[:, 0]), means * template["mixture_scales"], np.exp(log_variances))


def pack_profiles(profiles: Sequence[bytes]) -> Template:
    return {
        "profiles": np.frombuffer(b"".join(profiles), dtype=np.uint8),
        "profile_lengths": np.array([len(profile) for profile in profiles], dtype=np.uint16),
    }


def unpack_profiles(template: Template) -> list[bytes]:
    return [
        part.tobytes() for part in np.split(template["profiles"], np.cumsum(template["profile_lengths"])[:-1])
    ]
