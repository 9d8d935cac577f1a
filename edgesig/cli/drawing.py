"""A signature drawn in characters."""

import sys
from itertools import pairwise

import numpy as np

from edgesig.ink.samples import Ink, X, Y

MAX_COLUMNS, MAX_LINES = 72, 14
MAX_DOTS_PER_MM = 2.0  # so that a slip looks like one
# A character is two dots, one above the other. A Linux console has these blocks, though no Braille.
BLOCKS, PLAIN = " ▀▄█", " '.:"


def draw(ink: Ink, columns: int) -> list[str]:
    down = ink.down
    if not down.any():
        return []
    places = ink.rows[:, [X, Y]] - ink.rows[down][:, [X, Y]].min(axis=0)
    room = np.array([min(max(columns, 2), MAX_COLUMNS), 2 * MAX_LINES]) - 1
    scale = min(MAX_DOTS_PER_MM, *(room / np.maximum(places[down].max(axis=0), 1e-9)))
    places = np.round(places * scale).astype(int)
    dots = np.zeros((2 * (places[down, 1].max() // 2 + 1), room[0] + 1), dtype=int)
    for before, after in pairwise([0, *range(len(ink))]):
        if down[after]:
            start, end = places[before if down[before] else after], places[after]
            x, y = np.linspace(start, end, np.abs(end - start).max() + 1).round().astype(int).T
            dots[y, x] = 1
    glyphs = BLOCKS if sys.stdout.isatty() and BLOCKS.encode(sys.stdout.encoding, "ignore") != b" " else PLAIN
    return ["".join(glyphs[cell] for cell in line).rstrip() for line in dots[::2] + 2 * dots[1::2]]
