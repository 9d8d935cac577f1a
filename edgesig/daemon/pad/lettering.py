"""Capital letters as the lines of a round pen. A font would need an imaging library in the daemon.

A point is a complex number, with y downward. Letters stand on y = HEIGHT and reach up to y = 0.
"""

import cmath
import math
import unicodedata

Line = list[complex]

HEIGHT, GAP, SPACE = 10, 3, 3


def _arc(centre: complex, width: float, height: float, start: int, stop: int) -> Line:
    """Part of an ellipse with these half axes. Angles are in degrees, clockwise from the right."""
    turns = (cmath.rect(1, math.radians(start + (stop - start) * step / 16)) for step in range(17))
    return [centre + complex(width * turn.real, height * turn.imag) for turn in turns]


_RING = [*_arc(4.5 + 5j, 4.5, 5, 0, 180), *_arc(4.5 + 5j, 4.5, 5, 180, 360)]
_P: Line = [10j, 0, *_arc(3.2 + 2.8j, 2.8, 2.8, -90, 90), 5.6j]
LETTERS: dict[str, list[Line]] = {
    "A": [[10j, 4, 8 + 10j], [1.2 + 7j, 6.8 + 7j]],
    "B": [[4.6j, *_arc(3.2 + 2.3j, 2.3, 2.3, 90, -90), 0, 10j, *_arc(3.4 + 7.3j, 2.7, 2.7, 90, -90)]],
    "C": [_arc(4.5 + 5j, 4.5, 5, 45, 315)],
    "D": [[0, *_arc(2.6 + 5j, 4.6, 5, -90, 90), 10j, 0]],
    "E": [[5.5, 0, 10j, 5.5 + 10j], [4.8j, 5 + 4.8j]],
    "F": [[5.5, 0, 10j], [4.8j, 5 + 4.8j]],
    "G": [[*_arc(4.5 + 5j, 4.5, 5, 315, 5), 5.2 + 5.4j]],
    "H": [[0, 10j], [7, 7 + 10j], [4.8j, 7 + 4.8j]],
    "I": [[0, 10j]],
    "J": [[4.4, *_arc(2.2 + 7.6j, 2.2, 2.4, 0, 180)]],
    "K": [[0, 10j], [6.2, 6.2j], [2 + 4.2j, 6.6 + 10j]],
    "L": [[0, 10j, 5.5 + 10j]],
    "M": [[10j, 0, 4.5 + 8j, 9, 9 + 10j]],
    "N": [[10j, 0, 7 + 10j, 7]],
    "O": [_RING],
    "P": [_P],
    "Q": [_RING, [5.5 + 7j, 9 + 10.5j]],
    "R": [_P, [3 + 5.6j, 6.2 + 10j]],
    "S": [[*_arc(3.1 + 2.4j, 2.8, 2.4, 330, 105), *_arc(3 + 7.4j, 3, 2.6, -70, 155)]],
    "T": [[0, 7], [3.5, 3.5 + 10j]],
    "U": [[0, *_arc(3.5 + 6.5j, 3.5, 3.5, 180, 0), 7]],
    "V": [[0, 4 + 10j, 8]],
    "W": [[0, 3 + 10j, 6 + 1j, 9 + 10j, 12]],
    "X": [[0, 7 + 10j], [7, 10j]],
    "Y": [[0, 3.7 + 5.5j, 7.4], [3.7 + 5.5j, 3.7 + 10j]],
    "Z": [[0, 6.5, 10j, 6.5 + 10j]],
}
ACCENTS: dict[str, Line] = {  # from the middle of their letter
    "\N{COMBINING ACUTE ACCENT}": [-0.6 - 2.6j, 1.2 - 4j],
    "\N{COMBINING GRAVE ACCENT}": [0.4 - 2.6j, -1.4 - 4j],
}


def letter(text: str) -> tuple[list[Line], float]:
    """The lines of `text` in capitals, from x = 0, and their width."""
    lines: list[Line] = []
    left = middle = 0.0
    for character in unicodedata.normalize("NFD", text.upper()):
        if character in ACCENTS:
            lines.append([middle + point for point in ACCENTS[character]])
        elif character == " ":
            left += SPACE + GAP / 2
        else:
            lines += [[left + point for point in line] for line in LETTERS[character]]
            width = max(point.real for line in LETTERS[character] for point in line)
            left, middle = left + width + GAP, left + width / 2
    return lines, left - GAP
