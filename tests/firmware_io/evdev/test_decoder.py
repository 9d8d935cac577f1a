import math

import pytest

from firmware_io.errors import PenError
from firmware_io.evdev import events as ev
from tests.support.pens import decode, device, evdev_decoder, events, notices, samples, strokes

DOWN = "PEN=1 X=5000 Y=5000; TOUCH=1 P=500;"
DEGREES = ev.Axis(-9000, 9000, 5730)


def test_each_axis_has_its_own_origin_and_resolution():
    (sample,) = decode("X=1400 Y=900;", device(X=ev.Axis(400, 20400, 200), Y=ev.Axis(-100, 9900, 50)))
    assert (sample.x, sample.y) == (5, 20)


@pytest.mark.parametrize(
    ("x", "y", "options", "expected"),
    [
        (0, 0, "", (15, 10)),
        (0, 100, "", (15, 10)),
        (1, 100, "", (15, 10)),
        (2540, 2540, "", (15, 10)),
        (5000, 10000, "", (15, 5)),
        (0, 0, "size=300x50", (30, 5)),
        (0, 0, "dpi=254", (150, 100)),
    ],
)
def test_a_pad_of_unknown_or_absurd_size_keeps_its_proportions(x, y, options, expected):
    described = device(X=ev.Axis(0, 15000, x), Y=ev.Axis(0, 10000, y))
    assert decode("X=1500 Y=1000;", described, options)[0][1:3] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("options", "x", "y", "azimuth"),
    [
        ("", 10, 20, 0),
        ("rotate=90", 80, 10, 90),
        ("rotate=180", 140, 80, 180),
        ("rotate=270", 20, 140, 270),
        ("mirror=x", 140, 20, 180),
        ("mirror=y", 10, 80, 0),
        ("rotate=90&mirror=y", 80, 140, 270),
    ],
)
def test_mounting_turns_position_and_tilt_alike(options, x, y, azimuth):
    (sample,) = decode("X=1000 Y=2000 TX=3000 TY=0;", device(TX=DEGREES, TY=DEGREES), options)
    assert (sample.x, sample.y, sample.azimuth, sample.altitude) == pytest.approx(
        (x, y, azimuth, 60), abs=0.01
    )


def test_tilt_without_a_resolution_spreads_over_64_degrees_each_way():
    (sample,) = decode("X=1 Y=2 TX=50 TY=100;", device(TX=ev.Axis(0, 100), TY=ev.Axis(0, 100)))
    assert (sample.azimuth, sample.altitude) == pytest.approx((90, 26))


def test_a_missing_channel_is_none():
    described = device(P=None, TX=DEGREES)
    assert evdev_decoder(described).channels == frozenset()
    assert decode("PEN=1 TOUCH=1 X=1 Y=2;", described)[0][3:] == (True, None, None, None)


def test_leaving_range_lifts_without_a_point_at_the_origin():
    *_, lift = decode("PEN=1 X=500 Y=500; TOUCH=1 P=500; PEN=0 X=0 Y=0;")
    assert (lift.x, lift.y, lift.down, lift.pressure) == (5, 5, False, 0)


def test_a_pressure_axis_of_two_levels_is_a_switch():
    decoded = decode("X=1 Y=2; P=1; P=0;", device(keys=[], P=ev.Axis(0, 1)))
    assert [sample[3:5] for sample in decoded] == [(False, None), (True, None), (False, None)]


def test_no_ink_while_the_eraser_is_set_beside_the_pen_or_from_a_puck():
    assert strokes(decode(DOWN + "RUBBER=1 X=5010; X=5020; RUBBER=0 X=5030;")) == [[50], [50.3]]
    assert decode("PUCK=1 X=1 Y=2 TOUCH=1 P=500; X=5;") == []


def test_a_pause_of_a_quarter_second_is_one_stroke_and_a_longer_one_two():
    assert strokes(decode(DOWN + "+246 X=5010; +400 X=5020;")) == [[50, 50.1], [50.2]]


def test_y_that_always_equals_x_is_refused():
    (notice,) = notices(decode(DOWN + "".join(f"X={n} Y={n};" for n in range(5000, 5040))))
    assert notice.voids and "same value" in notice.reason
    assert not notices(decode(DOWN + "P=501;" * 100))


def test_time_never_steps_back():
    decoder = evdev_decoder()
    decoded = decoder.feed(events(DOWN, start=5) + events("X=5010;", start=4)) + decoder.advance(math.inf)
    assert [sample.t for sample in decoded] == pytest.approx([5, 5.005, 5.005, 5.006])


def test_after_lost_events_nothing_is_ink_until_the_state_is_restored():
    assert [sample.down for sample in samples(decode(DOWN + "DROPPED X=5900; Y=5001;"))] == [
        False,
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("described", "cause"), [(device(X=None), "neither"), (device(X=ev.Axis(0, 0)), "range")]
)
def test_other_devices_are_refused(described, cause):
    with pytest.raises(PenError, match=cause):
        evdev_decoder(described)


def test_events_split_anywhere_give_the_same_samples():
    stream = events(DOWN + "X=0 Y=0; X=5010 Y=5000; +400 X=5020; RUBBER=1; RUBBER=0; PEN=0 X=0; DROPPED;")
    whole = evdev_decoder().feed(stream)
    assert len(strokes(whole)) == 3
    for cut in range(len(stream)):
        decoder = evdev_decoder()
        assert decoder.feed(stream[:cut]) + decoder.feed(stream[cut:]) == whole
