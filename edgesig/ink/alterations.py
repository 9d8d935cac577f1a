"""A signature as another pad would give it."""

from dataclasses import replace

import numpy as np

from edgesig.ink.samples import DOWN, PRESSURE, Ink, T, X, Y


def mirrored(ink: Ink, across: bool, down: bool) -> Ink:
    rows = ink.rows.copy()
    rows[:, [X, Y]] *= [1 - 2 * across, 1 - 2 * down]
    return replace(ink, rows=rows)


def at_rate(ink: Ink, rate: float) -> Ink:
    """Each stroke is resampled by itself, and lasts half an old step beyond its first and last samples."""
    times, down = ink.column("t"), ink.down
    if len(ink) < 2 or not down.any():
        return ink
    half = np.median(np.diff(times)) / 2
    grid = np.arange(times[0], times[-1] + half, 1 / rate)
    rows = np.column_stack([np.interp(grid, times, column) for column in ink.rows.T])
    rows[:, [DOWN, PRESSURE]] = 0
    for start, stop in np.flatnonzero(np.diff(down, prepend=False, append=False)).reshape(-1, 2):
        stroke = ink.rows[start:stop]
        during = (grid >= stroke[0, T] - half) & (grid < stroke[-1, T] + half)
        for column in range(X, stroke.shape[1]):
            rows[during, column] = np.interp(grid[during], stroke[:, T], stroke[:, column])
    return replace(ink, rows=rows)


def with_last_lift(ink: Ink) -> Ink:
    """A file may end with the pen down, but a person lifts it."""
    lift = ink.rows[-1:].copy()
    lift[:, T] += 0.01
    lift[:, [DOWN, PRESSURE]] = 0
    return replace(ink, rows=np.vstack([ink.rows, lift]))
