"""Made-up people who each draw the same simple mark in their own way. They prove nothing about real ones."""

import numpy as np

from edgesig.ink.samples import Array, Ink

RATE_HZ = 100
_LIFT_SECONDS = 0.15
_U = np.linspace(0, 1, 400)


def _lines(*corners: complex) -> Array:
    return np.asarray(np.interp(_U, np.linspace(0, 1, len(corners)), corners))


def _turns(count: float) -> Array:
    circling: Array = np.exp(-2j * np.pi * count * _U)
    return circling


# Each mark's strokes, and the seconds that one of them takes an ordinary hand.
MARKS: dict[str, tuple[list[Array], float]] = {
    "line": ([_lines(0, 3 - 0.2j)], 0.6),
    "tick": ([_lines(0, 0.5 + 0.7j, 1.8 - 1j)], 0.6),
    "cross": ([_lines(0, 1.5 + 1.5j), _lines(1.5, 1.5j)], 0.35),
    "circle": ([-1j * _turns(1.05)], 0.9),
    "two circles": ([-1j * _turns(2)], 1.4),
    "three loops": ([3 * _U + 0.7j * _turns(3)], 1.4),
    "six loops": ([4 * _U + 0.6j * _turns(6)], 2.2),
    "spiral": ([(0.3 + _U) * _turns(3)], 1.8),
    "wave": ([4 * _U + 0.6j * _turns(3).imag], 1.3),
    "zigzag": ([_lines(*(0.45 * n + 1.2j * (n % 2) for n in range(8)))], 1.4),
    "triangle": ([_lines(0, -1 + 1.7j, 1 + 1.7j, 0)], 1.1),
    "square": ([_lines(0, 1.5j, 1.5 + 1.5j, 1.5, 0)], 1.4),
    "figure of eight": ([0.6 * _turns(2).imag - 1j * _turns(1).real], 1.1),
    "star": ([_lines(*np.exp(0.8j * np.pi * np.arange(6) + 2.2j))], 1.6),
}


def drawn_mark(name: str, person: int, number: int, haste: float = 1.0) -> Ink:
    """A person has their own size, slant, rhythm and pressure, and varies half as much about them."""
    own, once = np.random.default_rng([person, 0]), np.random.default_rng([person, 1, number])

    def vary(spread: float) -> float:
        return spread * (own.normal() + 0.5 * once.normal())

    def wobble(spread: float, knots: int) -> Array:
        coarse = np.interp(_U, np.linspace(0, 1, knots), [vary(spread) for _ in range(knots)])
        return _smoothed(coarse, len(_U) // knots)

    strokes, seconds = MARKS[name]
    seconds *= np.exp(vary(0.15)) / haste
    pose, aspect, force = 12 * np.exp(vary(0.15) + 1j * vary(0.07)), np.exp(vary(0.1)), 0.5 + vary(0.08)
    parts, start = [], 0.0
    for ideal in strokes:
        knots = 3 + round(2 * MARKS[name][1])
        path = _smoothed(ideal, 24) + wobble(0.05, knots) + 1j * wobble(0.05, knots)
        path = 60 + 50j + pose * (path.real * aspect + 1j * path.imag)
        # A hand sets off and stops gradually.
        times = np.cumsum(np.exp(wobble(0.12, knots)) / (0.25 + np.minimum(np.sin(np.pi * _U) * 2, 1)))
        t = np.arange(0, seconds, 1 / RATE_HZ)
        along = np.interp(t, (times - times[0]) / times[-1] * seconds, _U)
        noise = once.normal(0, 0.01, (2, len(t)))
        place = np.interp(along, _U, path) + noise[0] + 1j * noise[1]
        pressure = np.interp(
            along, _U, (force + wobble(0.05, knots)) * np.minimum(0.3 + 8 * _U * (1 - _U), 1)
        )
        down = t < t[-1]
        parts.append(
            Ink.from_columns(start + t, place.real, place.imag, down, pressure=pressure.clip(0.02, 1) * down)
        )
        start += seconds + _LIFT_SECONDS
    return Ink(np.concatenate([part.rows for part in parts]), parts[0].channels)


def _smoothed(values: Array, width: int) -> Array:
    window = np.hanning(width // 2 * 2 + 1)
    padded = np.pad(values, len(window) // 2, "reflect", reflect_type="odd")
    return np.convolve(padded, window / window.sum(), "valid")
