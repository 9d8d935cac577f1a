"""Signatures as a poorer pad would give them, or as people really sign."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from edgesig.matching.ink import DOWN, PRESSURE, Ink, T, X, Y, without_pressure
from edgesig.training.protocol import Episode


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


def on_grid(ink: Ink, millimetres: float) -> Ink:
    return _moved(ink, lambda position: np.round(position / millimetres) * millimetres)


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


@dataclass(frozen=True)
class Condition:
    alter: Callable[[Ink], Ink]
    at_enrolment_too: bool  # a site's pad is the same at the desk and at the door; a habit is not

    def apply(self, episode: Episode) -> Episode:
        references = (
            tuple(map(self.alter, episode.references)) if self.at_enrolment_too else episode.references
        )
        return replace(
            episode, references=references, probes=tuple((k, self.alter(i)) for k, i in episode.probes)
        )


CONDITIONS = {
    "as recorded": Condition(lambda ink: ink, True),
    "no pressure": Condition(without_pressure, True),
    "60 Hz": Condition(lambda ink: at_rate(ink, 60), True),
    "200 Hz": Condition(lambda ink: at_rate(ink, 200), True),
    "coarse grid": Condition(lambda ink: on_grid(ink, 0.25), True),
    "half pressure": Condition(lambda ink: pressed(ink, 0.5), False),
    "larger": Condition(lambda ink: scaled(ink, 1.4), False),
    "smaller": Condition(lambda ink: scaled(ink, 0.7), False),
    "turned": Condition(lambda ink: turned(ink, 20), False),
}
