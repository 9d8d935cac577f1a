"""Signatures as a coarse pad or a drawing library would give them."""

from dataclasses import replace

import numpy as np

from edgesig.ink.samples import X, Y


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
