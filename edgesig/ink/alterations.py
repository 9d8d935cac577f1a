"""Signatures as a poorer pad would give them, or as people really sign."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from edgesig.ink.samples import DOWN, PRESSURE, Ink, T, X, Y


def pressed(ink: Ink, gain: float) -> Ink:
    rows = ink.rows.copy()
    rows[:, PRESSURE] *= gain
    return replace(ink, rows=rows)


def _moved(ink: Ink, move: Callable[[np.ndarray], np.ndarray]) -> Ink:
    rows = ink.rows.copy()
    position = move(rows[:, X] + 1j * rows[:, Y])
    rows[:, X], rows[:, Y] = position.real, position.imag
    return replace(ink, rows=rows)


def scaled(ink: Ink, factor: float) -> Ink:
    return _moved(ink, lambda position: position * factor)


def turned(ink: Ink, degrees: float) -> Ink:
    return _moved(ink, lambda position: position * np.exp(1j * np.radians(degrees)))


def mirrored(ink: Ink, across: bool, down: bool) -> Ink:
    return _moved(
        ink, lambda position: position.real * (1 - 2 * across) + 1j * position.imag * (1 - 2 * down)
    )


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


def paused(ink: Ink, seconds: float, lifted: bool = True, share: float = 0.5) -> Ink:
    """The pen stops after this share of the ink, and is lifted or rests where it is."""
    inked = np.flatnonzero(ink.down)
    at = inked[int(len(inked) * share)]
    waiting = np.tile(ink.rows[at], (1 if lifted else round(seconds * 100), 1))
    waiting[:, T] += np.arange(1, len(waiting) + 1) / 100
    if lifted:
        waiting[:, [DOWN, PRESSURE]] = 0
    later = ink.rows[at + 1 :].copy()
    later[:, T] += seconds
    return replace(ink, rows=np.vstack([ink.rows[: at + 1], waiting, later]))
