import math
import random
import threading
from contextlib import closing

import pytest

from firmware_io.errors import PenError
from firmware_io.opening import open_pen
from firmware_io.sample import Sample
from firmware_io.serial import isdv4
from firmware_io.spec import parse_pen
from firmware_io.virtual import VirtualPad
from tests.support import pens
from tests.support.pens import ScriptedPad, read_until, topaz_packet

LOOPS = [
    Sample(n / 100, 50 + n / 20 + 9 * math.cos(n / 7), 40 + 9 * math.sin(n / 7), n % 90 < 75, n % 90 / 100)
    for n in range(900)
]


def opened(text):
    return closing(open_pen(parse_pen(text)))


def played(pad, ink, count, **options):
    with opened(pad.spec) as pen:
        player = threading.Thread(target=pad.play, args=[ink], kwargs=options)
        player.start()
        received = read_until(pen, lambda items: len(items) >= count)
        player.join()
    return received


@pytest.mark.parametrize("speed", [20, math.inf])
def test_what_the_virtual_pad_plays_is_what_the_pen_reads(speed):
    with VirtualPad() as pad:
        approach, *received = played(pad, LOOPS, 1 + len(LOOPS), speed=speed)
    assert not approach.down
    for got, sent in zip(received, LOOPS, strict=True):
        assert (got.x, got.y, got.pressure) == pytest.approx(
            (sent.x, sent.y, sent.pressure * sent.down), abs=0.0051
        )
        assert got.down == sent.down
    in_strokes = [step for step, s in zip(pens.steps([s.t for s in received]), LOOPS, strict=False) if s.down]
    assert in_strokes == pytest.approx([0.01] * len(in_strokes))


def test_the_virtual_pad_samples_at_its_own_rate_and_hovers_through_gaps():
    ink = [
        Sample(5, -1, 0, True),
        Sample(5.01, 0, 0, True),
        Sample(5.02, 1, 0, False),
        Sample(5.04, 3, 0, True),
    ]
    with VirtualPad(rate=200, pressure=False) as pad:
        received = played(pad, ink, 11, speed=math.inf)
    assert pens.strokes(received) == [[0, 0.5, 1], [4]]
    assert received[-1][1:] == (4, 0, False, None, None, None)


def test_a_pad_that_falls_silent_in_mid_stroke_lifts_and_then_needs_no_polling():
    with VirtualPad() as pad, opened(pad.spec) as pen:
        assert pen.deadline is None
        pad.write(isdv4.pack(isdv4.NEAR | isdv4.TIP, 700, 700, 500))
        (ink,) = read_until(pen, bool)
        (lift,) = pen.read(pen.deadline)
        assert (lift.t, lift.x, lift.down) == (pytest.approx(ink.t + 0.001), ink.x, False)
        assert pen.deadline is None


def test_isdv4_answers_while_it_streams():
    pad = ScriptedPad({b"*": pens.ISDV4_REPLY}, stream=pens.ISDV4_PACKET)
    with pad, opened(f"isdv4:{pad.path}") as pen:
        assert read_until(pen, bool)[0][1:5] == pytest.approx((100.01, 50.02, True, 200 / 255))
        pad.wait_for(b"0*1")


def test_a_change_of_protocol_voids_the_capture():
    with VirtualPad() as pad, opened(pad.spec) as pen:
        pad.write(pens.WACOM4_HOVER * 10)
        (notice,) = read_until(pen, bool)
    assert notice.voids and "mismatch" in notice.reason


def test_wacom4_is_found_at_another_baud_rate_and_scaled_by_its_answers():
    with ScriptedPad(pens.WACOM4_REPLIES, baud=19200) as pad, opened(f"wacom4:{pad.path}?rate=100") as pen:
        pad.wait_for(b"MU1\rOC1\r~M0\r~M1\rIT0\rIN0\rSR\rZF1\rST\r")
        pad.write(pens.WACOM4_HOVER)
        assert read_until(pen, bool)[0][1:4] == pytest.approx((6585 / 50, 2974 / 100, False))


def test_wacom4_replies_may_come_in_pieces_without_a_carriage_return():
    replies = {b"~#": [b"~#CT-04", b"05-R00 V1.3"], b"~C\r": [b"~C5040,3", b"780"]}
    with ScriptedPad(replies) as pad, opened(f"wacom4:{pad.path}?rate=100&mirror=y") as pen:
        pad.wait_for(b"~C\rPH1\rST\r")
        pad.write(pens.WACOM4_HOVER)
        assert read_until(pen, bool)[0].y == pytest.approx((3780 - 2974) * 0.0254)


def test_wacom4_of_unknown_resolution_has_square_counts():
    replies = pens.WACOM4_REPLIES | {b"~R\r": b"~R0,0,0,0,0\r"}
    with ScriptedPad(replies) as pad, opened(f"wacom4:{pad.path}?rate=100") as pen:
        pad.write(pens.WACOM4_HOVER)
        assert read_until(pen, bool)[0][1:3] == pytest.approx((6585 * 150 / 15360, 2974 * 150 / 15360))


@pytest.mark.parametrize("parity", ["none", "odd", "even"])
def test_topaz_streams_unasked_and_opens_again(parity):
    with ScriptedPad() as pad:
        for _ in range(2):
            with opened(f"topaz:{pad.path}?rate=100&parity={parity}") as pen:
                pad.write(topaz_packet(820, 410))
                assert read_until(pen, bool)[0][1:4] == pytest.approx((50.8, 25.4, True))
        assert (pen.channels, pad.received) == (frozenset(), b"")


def test_topaz_tries_the_next_baud_rate_on_noise_until_it_has_heard_packets():
    noise = bytes(byte | 0x80 for byte in random.Random(0).randbytes(120))
    with ScriptedPad() as pad, opened(f"topaz:{pad.path}?rate=100") as pen:
        pad.write(noise)
        read_until(pen, lambda _: pad.is_at(38400))
        for data in (topaz_packet(9, 9) * 30, noise + topaz_packet(9, 9) * 30):
            pad.write(data[:-150])
            pad.write(data[-150:])
            read_until(pen, lambda items: len(items) == 30)
        assert pad.is_at(38400)


def test_a_port_that_is_no_pad_is_refused_by_name(tmp_path):
    (tmp_path / "file").write_bytes(isdv4.QUERY)
    with ScriptedPad() as pad:
        causes = {
            pad.path: "no answer at 19200 baud",
            tmp_path / "file": "not a device",
            tmp_path / "x": "no such",
        }
        for path, cause in causes.items():
            with pytest.raises(PenError, match=f"isdv4:{path}: .*{cause}"):
                open_pen(parse_pen(f"isdv4:{path}?baud=19200"))
