"""Faults that other projects met in the field. Each test names the public report that it comes from."""

import os
from contextlib import closing

import pytest

from firmware_io.errors import PenError
from firmware_io.evdev import events as ev
from firmware_io.opening import open_pen
from firmware_io.serial import isdv4
from firmware_io.serial.timing import PacketClock
from firmware_io.spec import parse_pen
from firmware_io.virtual import VirtualPad
from tests.support import pens
from tests.support.input_device import FakeInputDevice
from tests.support.pens import ScriptedPad, decode, device, events, notices, samples, strokes


def test_01_a_lift_that_is_never_announced():  # linuxwacom/input-wacom 170
    decoder = pens.evdev_decoder()
    first = decoder.feed(events("PEN=1 TOUCH=1 X=100 Y=100 P=500; X=110;"))
    assert decoder.advance(decoder.deadline - 0.01) == []
    (lift,) = decoder.advance(decoder.deadline)
    assert (lift.t, lift.x, lift.down) == (pytest.approx(0.006), 1.1, False)
    assert decoder.deadline is None
    later = decoder.feed(events("X=4000 Y=3000;", start=2))
    assert strokes([*first, lift, *later]) == [[1, 1.1], [40]]


@pytest.mark.parametrize("touch", ["", "TOUCH=1"])
def test_02_a_worn_nib(touch):  # linuxwacom/input-wacom 62
    decoded = decode(f"PEN=1 {touch} X=100 Y=100 P=80; X=120 P=84; X=140 P=600; X=160 P=81;")
    assert [sample.down for sample in decoded] == [False, False, True, False]
    assert decoded[2].pressure == pytest.approx((600 - 80) / (1023 - 80))


def test_03_no_proximity_out():  # DIGImend/digimend-kernel-drivers 85
    decoder = pens.evdev_decoder()
    first = decoder.feed(events("PEN=1 X=100 Y=100; TOUCH=1 P=400; TOUCH=0 P=0;"))
    assert [sample.down for sample in first] == [False, True, False]
    assert decoder.deadline is None
    assert strokes(decoder.feed(events("X=900 TOUCH=1 P=400; TOUCH=0 P=0;", start=60))) == [[9]]


def test_04_no_proximity_at_all():  # DIGImend/digimend-kernel-drivers 190
    decoded = decode("X=100 Y=100; TOUCH=1 P=300; X=120; TOUCH=0 P=0;", device(keys=["TOUCH"]))
    assert strokes(decoded) == [[1, 1.2]]


def test_05_a_button_press_fakes_a_lift():  # DIGImend/digimend-kernel-drivers 416
    decoded = decode("PEN=1 X=100 Y=100; TOUCH=1 P=400; TOUCH=0 P=0; +3 TOUCH=1 STYLUS2=1; X=120 P=400;")
    assert strokes(decoded) == [[1], [1, 1.2]]
    assert decoded[3].t - decoded[2].t == pytest.approx(0.008)  # far too brief to end a signature
    assert not notices(decoded)


def test_06_stale_pressure_while_hovering():  # games-on-whales/inputtino 10
    decoded = decode("PEN=1 TOUCH=1 X=100 Y=100 P=700; TOUCH=0 DIST=20; X=300;", device(DIST=ev.Axis(0, 63)))
    assert [(sample.down, sample.pressure) for sample in decoded] == [(True, 700 / 1023), *[(False, 0)] * 2]


def test_07_a_pen_taken_for_an_eraser():  # linuxwacom/input-wacom 440
    (notice,) = decode("RUBBER=1 X=100 Y=100; TOUCH=1 P=500; X=200; TOUCH=0 P=0; +667 RUBBER=0 X=0 Y=0;")
    assert "eraser" in notice.reason and not notice.voids


def test_08_leaps_to_the_corner():  # linuxwacom/input-wacom 485
    start, leap = "PEN=1 TOUCH=1 P=500 X=5000 Y=5000;", "X=0 Y=0; X=5010 Y=5004;"
    assert strokes(decode(start + leap)) == [[50, 50.1]]
    assert not notices(decode(start + leap))
    assert [notice.voids for notice in notices(decode(start + leap * 6))] == [True]


def test_09_events_lost(monkeypatch):  # alex0809/netsurf-reMarkable 11
    kernel = FakeInputDevice(monkeypatch)
    pen = open_pen(parse_pen("evdev:/pen"))
    kernel.send("PEN=1 X=800 Y=100; TOUCH=1 P=400;")
    kernel.send("TOUCH=0 P=0;", lost=True)
    kernel.send("DROPPED X=900; X=910;", start=0.02)
    *_, notice, lift = decoded = pen.read(0.03)
    assert notice.voids and not lift.down and strokes(decoded) == [[8]]
    kernel.send("Y=110;", start=0.04)
    assert [(sample.x, sample.down) for sample in pen.read(0.04)] == [(9.1, False)]


def test_10_unplugging(monkeypatch):  # VocaHQ/vocalinux 241
    kernel = FakeInputDevice(monkeypatch)
    with closing(open_pen(parse_pen("evdev:/pen"))) as pen:
        kernel.unplugged = True
        with pytest.raises(PenError, match=r"evdev:/pen .*unplugged"):
            pen.read(0)
    assert kernel.closed


def test_11_a_nonsense_reply_in_pieces():  # linuxwacom/libwacom 318
    nonsense = [bytes.fromhex(piece) for piece in ("C0 01 00 78 00 00", "00", "FE E6 E1 E0")]
    assert isdv4.find_limits(b"".join(nonsense)) is None
    assert isdv4.find_limits(bytes(byte & 0x7F for byte in b"".join(nonsense)).replace(b"@", b"\xc0")) is None

    class WrongAtFirst(ScriptedPad):
        def _answer(self):
            reply = pens.ISDV4_REPLY
            self._replies = {b"*": [reply[:6], reply[6:7], reply[7:]] if self.is_at(38400) else nonsense}
            super()._answer()

    with WrongAtFirst() as pad, closing(open_pen(parse_pen(f"isdv4:{pad.path}"))) as pen:
        assert pad.is_at(38400) and pen.channels == {"pressure"}


def test_12_protocol_four_attached_as_isdv4():  # linuxwacom/input-wacom 219
    hovering = pens.serial_decoder("wacom4").feed(pens.WACOM4_HOVER)
    assert [report[:4] for report in hovering] == [(6585, 2974, False, 0), (6577, 2971, False, 0)]
    assert pens.serial_decoder("isdv4").feed(pens.WACOM4_HOVER) == []
    with (
        ScriptedPad(stream=pens.WACOM4_HOVER) as pad,
        pytest.raises(PenError, match=r"mismatch.*try wacom4:"),
    ):
        open_pen(parse_pen(f"isdv4:{pad.path}?baud=9600"))


def test_13_a_port_that_dies_in_mid_packet():  # pyserial/pyserial 86
    with VirtualPad() as pad:
        spec = parse_pen(pad.spec)
        descriptors = len(os.listdir("/dev/fd"))  # noqa: PTH208
        with closing(open_pen(spec)) as pen:
            with pytest.raises(PenError, match="another program is using it"):
                open_pen(spec)
            pad.write(pens.ISDV4_PACKET[:3])
            pad.unplug()
            with pytest.raises(PenError, match="unplugged"):
                pens.read_until(pen, bool)
        pad.plug()
        with closing(open_pen(spec)) as pen:
            pad.write(pens.ISDV4_PACKET[3:] + isdv4.pack(isdv4.NEAR, 700, 700, 0))
            assert [sample.x for sample in samples(pens.read_until(pen, bool))] == [7]
        assert len(os.listdir("/dev/fd")) <= descriptors  # noqa: PTH208


@pytest.mark.parametrize("rate", [187.5, None])
def test_14_three_packets_every_16_ms(rate):  # OpenBCI/Documentation 22
    clock, decoder = PacketClock(rate), pens.serial_decoder("isdv4")
    times = [t for n in range(100) for t, _ in clock.stamp(decoder.feed(pens.ISDV4_PACKET * 3), n * 0.016)]
    assert pens.steps(times) == pytest.approx([0.016 / 3] * 299)
