"""A made-up signer who is far steadier than most."""

import numpy as np

from edgesig.ink.samples import Array, Ink, T, X, Y

# At a variation of 1: of the pace from moment to moment and overall, and of place, as a share of the extent.
PACE, OVERALL_PACE, PLACE = 0.08, 0.03, 0.012
CHANGES_PER_SECOND = 5


def steady_signatures(model: Ink, count: int, variation: float = 1.0) -> list[Ink]:
    """Each is `model` with a slightly different rhythm and shape."""
    random, times = np.random.default_rng(len(model)), model.rows[:, T] - model.rows[0, T]
    knots = np.arange(0, times[-1] + 1, 1 / CHANGES_PER_SECOND)
    extent, smoothing = np.ptp(model.rows[model.down, X : Y + 1], axis=0).max(), np.hanning(11) / 5

    def wobble(spread: float) -> Array:
        coarse = np.interp(times, knots, random.normal(0, variation * spread, len(knots)))
        return np.convolve(coarse, smoothing, "same")

    signatures = []
    for _ in range(count):
        rows = model.rows.copy()
        pace = np.exp(wobble(PACE) + random.normal(0, variation * OVERALL_PACE))
        rows[:, T] = np.cumsum(np.diff(times, prepend=0) * pace)
        rows[:, X] += extent * wobble(PLACE)
        rows[:, Y] += extent * wobble(PLACE)
        signatures.append(Ink(rows, model.channels))
    return signatures
