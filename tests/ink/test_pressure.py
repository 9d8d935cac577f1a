import numpy as np
import pytest

from edgesig.formats.signatures import read_signature
from edgesig.ink.pressure import without_pseudo_pressure
from edgesig.ink.samples import Ink
from tests.support.data import shared

SWELL = np.sin(np.linspace(0.1, 3, 60))
HALF = [0.5] * 60
NOISE = np.random.default_rng(0).normal(size=(3, 60))
PSEUDO = {
    "constant": [HALF] * 3,
    "zero": [[0] * 60],
    "zero at pointerup": [HALF, [*HALF, 0]],
    "zero at both ends of short strokes": [[0, 0.5, 0.5, 0]] * 9,
    "a switch": [[0, *[1] * 60, 0]] * 3,
    "a mouse, then a finger": [HALF, [1] * 60, [0] * 60],
    "a value for each touch": [[n / 20] * 20 for n in range(1, 10)],
    "rounding noise": [[*(0.5 + SWELL / 1e4), 0]],
    "a steady touch with a sensor's noise": 0.1 + 0.003 * NOISE,
    "more noise, in whole counts": (0.1 * 255 + 2 * NOISE).round() / 255,
    "noise that the driver smooths": 0.1 + 0.002 * (NOISE[:, 2:] + NOISE[:, 1:-1] + NOISE[:, :-2]),
    "a smoothed switch": [[0.1, 0.2, 0.3, 0.4, *HALF, 0.35, 0.25, 0.15]] * 3,
    "a few sizes of contact": [(SWELL * 3).round() / 10] * 3,
}
MEASURED = {
    "ordinary": [SWELL * 0.7] * 3,
    "light, on an 8-bit sensor": [(SWELL * 8).round() / 255] * 3,
    "steady": [0.5 + SWELL / 10],
    "light and noisy": 0.1 * SWELL + 0.01 + 0.003 * NOISE,
    "saturated": [[0.31, 0.77, *[1] * 200, 0.42]],
    "sparse": [SWELL[n::12] for n in range(5)],
}


def written(strokes):
    down, pressure = np.array([row for s in strokes for row in [*((1, p) for p in s), (0, 0)]]).T
    steps = np.arange(len(down))
    return Ink.from_columns(steps / 100, steps, 0, down, pressure=pressure)


@pytest.mark.parametrize("pattern", PSEUDO)
def test_stand_in_values_are_no_channel_and_the_ink_stays(pattern):
    ink = written(PSEUDO[pattern])
    kept = without_pseudo_pressure(ink)
    assert kept.channels == frozenset() and not kept.column("pressure").any()
    assert (kept.down == ink.down).all()


@pytest.mark.parametrize("pattern", MEASURED)
def test_measured_pressure_is_kept(pattern):
    assert without_pseudo_pressure(written(MEASURED[pattern])).channels == {"pressure"}


def test_the_heaviest_hand_of_a_corpus_keeps_its_pressure():
    paths = sorted(shared("corpora", "mcyt-50", "0001").glob("*.fpg"))
    assert {"pressure" in read_signature(path).channels for path in paths} == {True}
