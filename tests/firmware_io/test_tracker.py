import math

import pytest

from firmware_io.evdev import events as ev
from tests.support.pens import decode, device, notices, strokes

DOWN = "PEN=1 X=5000 Y=5000; TOUCH=1 P=500;"


@pytest.mark.parametrize("step", [1000, 1600])  # 2 and 3.2 m/s, from rest
def test_a_fast_flourish_is_no_jump(step):
    decoded = decode(DOWN + "".join(f"X={5000 + n * step};" for n in range(1, 7)))
    assert len(strokes(decoded)[0]) == 7 and not notices(decoded)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("X=0 Y=0; P=501; P=502; X=5010 Y=5000;", [[50, 50.1]]),
        ("X=0 Y=0; X=15000; X=5010 Y=5000;", [[50, 50.1]]),
        ("X=0 Y=0; TOUCH=0 P=0; X=5000 Y=5000;", [[50]]),
        ("TOUCH=0 P=0; TOUCH=1 P=500 X=0 Y=0; X=5010 Y=5000;", [[50], [50.1]]),
        ("TOUCH=0 P=0; TOUCH=1 P=500 X=100; X=110;", [[50], [1, 1.1]]),
        ("TOUCH=0 P=0; TOUCH=1 P=500 X=100; TOUCH=0 P=0;", [[50], [1]]),
        ("X=100;" * 7, [[50], [1] * 7]),
    ],
)
def test_a_leap_is_dropped_unless_the_pen_stays_there_and_is_never_joined_up(script, expected):
    assert strokes(decode(DOWN + script)) == expected


@pytest.mark.parametrize("resolution", [0, 10, 100, 1000])
@pytest.mark.parametrize("rate", [25, 100, 400])
def test_fast_loops_are_one_stroke_and_a_leap_is_dropped_at_any_size(resolution, rate):
    described = device(X=ev.Axis(0, 15000, resolution), Y=ev.Axis(0, 10000, resolution))
    turns = [2 * math.pi * 6 * n / rate for n in range(rate)]
    frames = [f"X={7500 + round(6000 * math.cos(a))} Y={5000 + round(4000 * math.sin(a))};" for a in turns]
    decoded = decode("PEN=1 TOUCH=1 P=500 " + f" +{1000 / rate - 5} ".join(frames), described)
    assert [len(stroke) for stroke in strokes(decoded)] == [rate]
    assert [len(stroke) for stroke in strokes(decode(DOWN + "X=0 Y=0; X=5010 Y=5000;", described))] == [2]
