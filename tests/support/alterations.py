"""Signatures as a coarse pad or a drawing library would give them, or as people really sign."""

from dataclasses import replace

import numpy as np

from edgesig.ink.samples import DOWN, PRESSURE, T, X, Y


def on_grid(ink, millimetres):
    rows = ink.rows.copy()
    rows[:, [X, Y]] = np.round(rows[:, [X, Y]] / millimetres) * millimetres
    return replace(ink, rows=rows)


def thinned(ink, share, seconds=0.016):
    """As a drawing library keeps points: each stroke's ends, and between them only those that are at least
    `seconds` and this share of the signature's extent from the last."""
    position, down, times = ink.column("x") + 1j * ink.column("y"), ink.down, ink.column("t")
    least = share * np.ptp(ink.rows[down, X : Y + 1], axis=0).max()
    before, after = np.append(False, down[:-1]), np.append(down[1:], False)
    kept, last = (down != before) | (down & ~after), 0
    for index in np.flatnonzero(down).tolist():
        kept[index] |= times[index] - times[last] >= seconds and abs(position[index] - position[last]) > least
        last = index if kept[index] else last
    return ink[kept]


def pressed(ink, gain):
    rows = ink.rows.copy()
    rows[:, PRESSURE] *= gain
    return replace(ink, rows=rows)


def _moved(ink, move):
    rows = ink.rows.copy()
    position = move(rows[:, X] + 1j * rows[:, Y])
    rows[:, X], rows[:, Y] = position.real, position.imag
    return replace(ink, rows=rows)


def scaled(ink, factor):
    return _moved(ink, lambda position: position * factor)


def turned(ink, degrees):
    return _moved(ink, lambda position: position * np.exp(1j * np.radians(degrees)))


def paused(ink, seconds, lifted=True, share=0.5):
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
