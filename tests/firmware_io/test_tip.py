import math
import random
from itertools import groupby

import pytest

from firmware_io.evdev import events as ev
from firmware_io.report import PadReport
from firmware_io.tip import Tip
from tests.support.pens import decode, device, evdev_decoder, events, samples

AIR = None
HEAVY = [round(250 + 500 * math.sin(n / 19)) for n in range(60)]
LIGHT = [round(4 + 16 * math.sin(n / 19)) for n in range(60)]


def signature(stroke):
    return [AIR] * 20 + (stroke + [AIR] * 20) * 3


def inked(frames, state, described=None):
    """The numbers of the frames that are ink. `state(n, pressure)` gives each frame's events."""
    script = "".join(f"X={1000 + 10 * n} Y=500 {state(n, p)};" for n, p in enumerate(frames))
    decoder = evdev_decoder(described)
    decoded = samples(decoder.feed(events(script + "PEN=0 TOUCH=0 P=0;")) + decoder.finish())
    return [round(sample.t / 0.005) for sample in decoded if sample.down]


def touching(frames):
    return [n for n, pressure in enumerate(frames) if pressure is not AIR]


def healthy(_, pressure):
    return f"PEN=1 TOUCH={int(pressure is not AIR)} P={pressure or 0}"


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("rest", [0, 3, 10, 40, 100])
@pytest.mark.parametrize("since", [0, 20], ids=["worn", "sticks after the first contact"])
def test_pressure_in_the_air_is_not_ink(since, rest, noise):
    rng, frames = random.Random(0), signature(HEAVY)

    def state(n, pressure):
        in_air = round(rest * (1 + rng.uniform(-noise, noise)))
        return (
            healthy(n, pressure)
            if n < since or (n < 20 and not rest)
            else f"PEN=1 TOUCH=1 P={pressure or in_air}"
        )

    assert inked(frames, state) == touching(frames)


@pytest.mark.parametrize("stroke", [HEAVY, LIGHT], ids=["heavy", "light"])
@pytest.mark.parametrize(
    ("state", "keys"),
    [
        (healthy, ["PEN", "TOUCH"]),
        (lambda n, p: healthy(n, p) if p else "PEN=0 TOUCH=0 P=0", ["PEN", "TOUCH"]),
        (lambda _, p: f"PEN=1 P={p or 0}", ["PEN"]),
        (lambda _, p: f"TOUCH={int(bool(p))} P={p or 0}", ["TOUCH"]),
    ],
    ids=["healthy", "never hovers", "no switch", "no proximity"],
)
def test_all_ink_counts_however_light(stroke, state, keys):
    assert inked(signature(stroke), state, device(keys)) == touching(signature(stroke))


@pytest.mark.parametrize(
    "frames",
    [
        signature(HEAVY) + [10] * 60 + [AIR],
        signature(HEAVY + [10] * 6 + HEAVY),
        signature(HEAVY + LIGHT + HEAVY),
        signature([10] * 60),
        signature([0] * 60),
        [80] * 60 + [AIR],
    ],
    ids=["a faint stroke", "a dip", "a light passage", "constant", "a dead sensor", "constant from entry"],
)
def test_a_switch_that_works_is_believed(frames):
    assert inked(frames, healthy) == touching(frames)


@pytest.mark.parametrize("tap", [[20], [9, 30], [0] * 12])
def test_a_tap_that_nobody_made_is_not_ink(tap):
    clean = signature(HEAVY)
    assert inked(clean[:84] + tap + clean[84 + len(tap) :], healthy) == touching(clean)


def test_distance_tells_wear_from_a_light_touch_at_once():
    described = device(DIST=ev.Axis(0, 63))
    assert decode("PEN=1 X=1 Y=2 TOUCH=1 P=80 DIST=3;", described)[0].down
    assert not decode("PEN=1 X=1 Y=2 TOUCH=1 P=80 DIST=50;", described)[0].down


def test_a_worn_nib_s_rest_follows_a_smaller_reading_down():
    assert decode("PEN=1 X=1 Y=2 TOUCH=0 P=150; P=20; TOUCH=1 P=100;")[-1].down


def test_a_lift_is_never_held_back():
    tip, frames = Tip(), signature(HEAVY + [10] * 5)
    for n, pressure in enumerate(frames):
        passed = tip.add(n / 200, PadReport(n, 0, pressure is not AIR, (pressure or 0) / 1023))
        assert pressure is not AIR or passed[-1][0] == n / 200


def test_only_a_sticking_nib_s_first_lift_waits():
    tip, frames = Tip(), signature(HEAVY)[20:]
    waits = [not tip.add(n / 200, PadReport(n, 0, True, (p or 10) / 1023)) for n, p in enumerate(frames)]
    assert [len(list(run)) for held, run in groupby(waits) if held] == [20]


def never_hovers(_, pressure):
    return f"PEN={int(bool(pressure))} TOUCH={int(bool(pressure))} P={pressure or 0}"


@pytest.mark.parametrize(
    "stroke",
    [[102] * 60, [20] * 60, [200] * 900, [100, 104, 99, 103] * 15, [102] * 60 + [60, 20]],
    ids=["steady", "faint", "long", "noisy", "fading"],
)
@pytest.mark.parametrize(
    ("state", "keys"),
    [
        (never_hovers, ["PEN", "TOUCH"]),
        (lambda _, p: f"PEN={int(bool(p))} P={p or 0}", ["PEN"]),
        (lambda _, p: f"P={p or 0}", []),
    ],
    ids=["switch", "no switch", "pressure alone"],
)
def test_steady_light_pressure_is_ink_if_the_pen_never_hovers(stroke, state, keys):
    frames = signature(stroke)[20:]
    assert inked(frames, state, device(keys)) == touching(frames)


def test_a_worn_pen_may_hover_for_long_and_leave_without_writing():
    frames = [AIR] * 600 + HEAVY + [AIR] * 20 + [0] + [AIR] * 60
    worn = inked(frames, lambda n, p: never_hovers(n, 80 if p is AIR else p))
    assert worn == list(range(600, 660))
