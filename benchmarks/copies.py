"""What someone who holds a recording might do to it. Sizes are shares of the ink's RMS radius."""

from dataclasses import replace

import numpy as np

from edgesig.ink.alterations import at_rate, with_last_lift
from edgesig.ink.points import positions, with_positions
from edgesig.ink.samples import DOWN, Ink, T
from tests.support.alterations import on_grid, paused, pressed, scaled, thinned, turned


def _random(ink):
    return np.random.default_rng(len(ink))


def _radius(ink):
    return positions(ink.rows[ink.down]).std()


def _moved(ink, move):
    """`move` takes and gives complex positions, centred and at unit radius."""
    path, radius = positions(ink.rows), _radius(ink)
    return replace(ink, rows=with_positions(ink.rows, radius * move((path - path[ink.down].mean()) / radius)))


def _joined(*parts):
    """One after the other, each beginning where and when the last one ended."""
    rows = [parts[0].rows]
    for part in parts[1:]:
        following = with_positions(
            part.rows, positions(part.rows) + positions(rows[-1])[-1] - positions(part.rows)[0]
        )
        following[:, T] += rows[-1][-1, T] + 0.01 - following[0, T]
        rows.append(following)
    return replace(parts[0], rows=np.vstack(rows))


def part(ink, start, stop):
    """Between these shares of the samples that were written."""
    inked = np.flatnonzero(ink.down)
    return ink[inked[int(start * len(inked))] : inked[int(stop * (len(inked) - 1))] + 1]


def without_middle(ink, share):
    return _joined(part(ink, 0, 0.5 - share / 2), part(ink, 0.5 + share / 2, 1))


def padded(ink, seconds=0.25):
    """With a loop before it and a loop after it."""
    rows = np.tile(ink.rows[ink.down][len(ink.rows[ink.down]) // 2], (round(100 * seconds), 1))
    rows[:, T] = np.arange(len(rows)) / 100
    loop = Ink(
        with_positions(rows, 0.3 * _radius(ink) * np.exp(1j * np.linspace(0, 7, len(rows)))), ink.channels
    )
    return _joined(loop, part(ink, 0, 1), loop)


def retimed(ink, slower=1.0, warp=0.0, cycles=2):
    """Its pace rises and falls by `warp`, so many times."""
    rows = ink.rows.copy()
    times = rows[:, T] - rows[0, T]
    phase = 2 * np.pi * (cycles * times / times[-1] + _random(ink).random())
    rows[:, T] = np.cumsum(np.diff(times, prepend=0) * slower * (1 + warp * np.sin(phase)))
    return replace(ink, rows=rows)


def noisy(ink, share):
    noise = _random(ink).normal(0, share, (len(ink), 2)) @ [1, 1j]
    return _moved(ink, lambda path: path + noise)


def sheared(ink, shear=0.2, wider=1.0):
    return _moved(ink, lambda path: wider * path.real + (shear + 1j) * path.imag)


def bent(ink, share):
    """As if the paper were rubber."""
    return _moved(ink, lambda path: path + share * (np.sin(2 * path.imag + 1) + 1j * np.sin(2 * path.real)))


def with_strokes_moved(ink, share):
    strokes = np.cumsum(np.diff(ink.down, prepend=False) & ink.down)
    shifts = _random(ink).normal(0, share, (strokes[-1] + 1, 2)) @ [1, 1j]
    return _moved(ink, lambda path: path + shifts[strokes])


def without_lifts(ink):
    rows = ink.rows[ink.down]
    rows[:, T] = np.cumsum(np.diff(rows[:, T], prepend=rows[0, T]).clip(max=0.015))
    return replace(ink, rows=rows)


def _each_stroke(ink, change):
    """`change` takes a stroke's times and complex positions, and gives new positions."""
    times, path, inked = ink.column("t"), positions(ink.rows), np.flatnonzero(ink.down)
    lifts = (np.diff(inked) > 1) | (np.diff(times[inked]) > 0.035)
    for stroke in np.split(inked, np.flatnonzero(lifts) + 1):
        path[stroke] = change(times[stroke], path[stroke])
    return replace(ink, rows=with_positions(ink.rows, path))


def filtered(ink, weights):
    """The first weight is that of the latest sample."""
    weights = np.divide(weights, np.sum(weights))
    return _each_stroke(
        ink, lambda _, path: np.convolve(np.pad(path, len(weights) // 2, "edge"), weights, "valid")
    )


def smoothed(ink, samples):
    return filtered(ink, np.ones(samples))


def trailing(ink, weight):
    """Exponential smoothing: each sample moves this share of the way to the pen."""
    return filtered(ink, np.append(np.zeros(30), (1 - weight) ** np.arange(31)))


def with_y_late(ink, seconds):
    return _each_stroke(
        ink, lambda times, path: path.real + 1j * np.interp(times - seconds, times, path.imag)
    )


def _only(ink, kept):
    """Samples in the air stay, so that strokes do not merge."""
    return ink[kept | ~ink.down]


def every(ink, step):
    """Each stroke keeps its first sample too."""
    return _only(ink, (np.arange(len(ink)) % step == 0) | np.diff(ink.down, prepend=False))


def with_samples_lost(ink, share):
    return _only(ink, _random(ink).random(len(ink)) > share)


def with_gaps(ink, lost, period):
    return _only(ink, np.arange(len(ink)) % period >= lost)


def with_far_stroke(ink, radii):
    """A short stroke follows, this far away."""
    written, along = part(ink, 0, 1).rows, np.linspace(0, 1, 12)
    stroke = np.tile(written[-1], (len(along), 1))
    stroke[:, T] += 0.2 + np.arange(len(along)) / 100
    path = positions(stroke) + _radius(ink) * (radii + along + 0.3j * np.sin(3 * along))
    lift = with_last_lift(replace(ink, rows=written)).rows
    return replace(ink, rows=np.vstack([lift, with_positions(stroke, path)]))


def crudely_at_rate(ink, rate):
    """Every column is interpolated, through lifts too, which lengthens each stroke."""
    times = ink.column("t")
    grid = np.arange(times[0], times[-1], 1 / rate)
    rows = np.column_stack([np.interp(grid, times, column) for column in ink.rows.T])
    rows[:, DOWN] = (rows[:, DOWN] > 0) & (np.diff(times)[np.searchsorted(times, grid, "right") - 1] < 0.035)
    return Ink(rows, ink.channels)


def combined(ink):
    return turned(scaled(sheared(noisy(retimed(part(ink, 0.05, 0.95), 1.1, 0.15), 0.005), 0.15), 1.2), 10)


COPIES = {
    "Exact": lambda ink: ink,
    "5% cut from the start": lambda ink: part(ink, 0.05, 1),
    "10% cut from each end": lambda ink: part(ink, 0.1, 0.9),
    "Only its first 70%": lambda ink: part(ink, 0, 0.7),
    "10% cut from the middle": lambda ink: without_middle(ink, 0.1),
    "Padded with a loop at each end": padded,
    "With a stroke a million radii away": lambda ink: with_far_stroke(ink, 1e6),
    "10% slower": lambda ink: retimed(ink, 1.1),
    "20% faster": lambda ink: retimed(ink, 0.8),
    "Speed warped by 20%": lambda ink: retimed(ink, warp=0.2),
    "Speed warped by 40%, 8 times": lambda ink: retimed(ink, warp=0.4, cycles=8),
    "With a lift added, and harder": lambda ink: pressed(paused(ink, 0.3), 1.2),
    "Without its lifts": without_lifts,
    "Each stroke moved by 5%": lambda ink: with_strokes_moved(ink, 0.05),
    "Resampled to 200 Hz": lambda ink: at_rate(ink, 200),
    "Crudely resampled to 60 Hz": lambda ink: crudely_at_rate(ink, 60),
    "Thinned as by a drawing library": lambda ink: thinned(ink, 0.01),
    "Every fourth sample kept": lambda ink: every(ink, 4),
    "Half of the samples lost": lambda ink: with_samples_lost(ink, 0.5),
    "Five of every 25 samples lost": lambda ink: with_gaps(ink, 5, 25),
    "Moving mean of 3 samples": lambda ink: smoothed(ink, 3),
    "Moving mean of 5 samples": lambda ink: smoothed(ink, 5),
    "Moving mean of 7 samples": lambda ink: smoothed(ink, 7),
    "Moving mean of 9 samples": lambda ink: smoothed(ink, 9),
    "Exponential smoothing, weight 0.5": lambda ink: trailing(ink, 0.5),
    "Exponential smoothing, weight 0.4": lambda ink: trailing(ink, 0.4),
    "Exponential smoothing, weight 0.3": lambda ink: trailing(ink, 0.3),
    "Moving mean of 7, then noise of 0.5%": lambda ink: noisy(smoothed(ink, 7), 0.005),
    "Gaussian smoothing over 20 ms": lambda ink: filtered(ink, np.exp(-(np.arange(-6, 7) ** 2) / 8)),
    "Sharpened": lambda ink: filtered(ink, [-1, 3, -1]),
    "Vertical motion 5 ms late": lambda ink: with_y_late(ink, 0.005),
    "Vertical motion 10 ms late": lambda ink: with_y_late(ink, 0.01),
    "Vertical motion 7 ms early": lambda ink: with_y_late(ink, -0.007),
    "On a grid of 2%": lambda ink: on_grid(ink, 0.02 * _radius(ink)),
    "Noise of 0.1 mm": lambda ink: noisy(ink, 0.1 / _radius(ink)),
    "Scaled, and turned by 40°": lambda ink: turned(scaled(ink, 1.3), 40),
    "Sheared by 0.3, and 20% wider": lambda ink: sheared(ink, 0.3, 1.2),
    "Bent by 3%": lambda ink: bent(ink, 0.03),
    "Cut, retimed, noisy, sheared, scaled and turned": combined,
    "Padded, warped and resampled": lambda ink: at_rate(retimed(padded(ink), warp=0.2), 75),
    "The same, and bent by 3%": lambda ink: at_rate(bent(retimed(padded(ink), warp=0.2), 0.03), 75),
    "Noise of 2%": lambda ink: noisy(ink, 0.02),
    "Bent by 10%": lambda ink: bent(ink, 0.1),
}
