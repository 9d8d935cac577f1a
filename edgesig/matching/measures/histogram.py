"""Histograms of a mixture's posteriors over segments of a signature."""

import numpy as np

from edgesig.ink.samples import Array


def histogram(posteriors: Array, segments: int, overlap: bool) -> Array:
    """(segments * components,), summing to 1. Overlapping segments share a frame by triangular weights."""
    place = np.arange(len(posteriors), dtype=np.float32)
    centres = np.arange(segments, dtype=np.float32)[:, None]
    if overlap:
        shares = np.maximum(1 - np.abs(place * ((segments - 1) / max(len(place) - 1, 1)) - centres), 0)
    else:
        shares = (place * segments // len(place) == centres).astype(np.float32)
    counts: Array = (shares @ posteriors).ravel() / len(place)
    return counts


def chi_squared(counts: Array, references: Array) -> Array:
    distances: Array = ((references - counts) ** 2 / (references + counts + 1e-12)).sum(axis=1)
    return distances
