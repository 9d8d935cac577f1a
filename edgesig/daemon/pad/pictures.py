"""The black and white pictures for a pad's screen, in the form that `Scene.draw` gives."""

import math
from functools import lru_cache
from itertools import pairwise

import numpy as np

from edgesig.daemon.pad.lettering import HEIGHT, Line, letter

TICK, CROSS = "tick", "cross"
SYMBOL_LINES: dict[str, list[Line]] = {  # as high as a letter, and as wide
    TICK: [[5.5j, 3.5 + 9j, 10 + 1j]],
    CROSS: [[1 + 1j, 9 + 9j], [9 + 1j, 1 + 9j]],
}
THICKNESS = 0.15  # of a letter's height
WIDEST = 0.88  # of the screen


class Canvas:
    """The screen as the signer sees it. Heights and places are shares of its height."""

    def __init__(self, width: int, height: int, rotate: int) -> None:
        self._turns = rotate // 90
        self.width, self.height = (height, width) if self._turns % 2 else (width, height)
        self._white = np.ones((self.height, self.width), bool)

    def centre(self, lines: list[Line], width: float, top: float, height: float) -> None:
        """Draws lines of a letter's scale in the middle. They shrink if they would not fit across."""
        scale = min(height * self.height / HEIGHT, WIDEST * self.width / width)
        corner = complex((self.width - scale * width) / 2, top * self.height)
        for line in lines:
            for start, end in pairwise(line):
                self.stroke(corner + scale * start, corner + scale * end, scale * HEIGHT * THICKNESS)

    def stroke(self, start: complex, end: complex, thickness: float) -> None:
        """Blackens the pixels within half of `thickness` of a straight line. Its ends are in pixels."""
        radius = max(thickness / 2, 0.75)
        rows = _span(start.imag, end.imag, radius, self.height)
        columns = _span(start.real, end.real, radius, self.width)
        offsets = (
            np.arange(columns.start, columns.stop) + 1j * np.arange(rows.start, rows.stop)[:, None] - start
        )
        course = end - start or 1e-9
        nearest = (offsets / course).real.clip(0, 1) * course
        self._white[rows, columns] &= np.abs(offsets - nearest) > radius

    def packed(self) -> bytes:
        return np.packbits(np.rot90(self._white, self._turns), axis=1).tobytes()


def _span(a: float, b: float, margin: float, size: int) -> slice:
    return slice(max(math.floor(min(a, b) - margin), 0), min(math.ceil(max(a, b) + margin) + 1, size))


@lru_cache(maxsize=4)
def prompt_picture(text: str, width: int, height: int, rotate: int) -> bytes:
    """A heading, and a line to sign on."""
    canvas = Canvas(width, height, rotate)
    canvas.centre(*letter(text), top=0.07, height=max(0.08, 12 / canvas.height))
    margin, level = (1 - WIDEST) / 2 * canvas.width, round(0.8 * canvas.height)
    canvas.stroke(complex(margin, level), complex(canvas.width - margin, level), canvas.height / 200)
    return canvas.packed()


@lru_cache(maxsize=4)
def outcome_picture(symbol: str, text: str, width: int, height: int, rotate: int) -> bytes:
    canvas = Canvas(width, height, rotate)
    canvas.centre(SYMBOL_LINES[symbol], HEIGHT, top=0.16, height=0.36)
    canvas.centre(*letter(text), top=0.68, height=0.13)
    return canvas.packed()
