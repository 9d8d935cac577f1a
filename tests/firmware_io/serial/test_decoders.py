import math
import random

import pytest

from firmware_io.report import AWAY, ERASER, PadReport
from firmware_io.serial import isdv4
from firmware_io.serial.wacom4_models import wacom4_model
from tests.support.pens import ISDV4_PACKET, ISDV4_REPLY, WACOM4_HOVER, serial_decoder, topaz_packet

PACKETS = {"isdv4": ISDV4_PACKET, "wacom4": WACOM4_HOVER[:7], "topaz": topaz_packet(1000, 500)}
POINT = PadReport(10001, 5002, True, 200 / 255)


def test_isdv4_packet_and_reply():
    assert serial_decoder("isdv4").feed(ISDV4_PACKET) == [POINT]
    assert isdv4.find_limits(ISDV4_PACKET + ISDV4_REPLY + ISDV4_PACKET) == (21240, 15980, 255, 0, 0)
    assert isdv4.pack(isdv4.NEAR | isdv4.TIP, 10001, 5002, 200) == ISDV4_PACKET
    assert isdv4.pack_reply(isdv4.Limits(21240, 15980, 255)) == ISDV4_REPLY


def test_isdv4_skips_fingers_and_replies():
    decoder = serial_decoder("isdv4")
    others = b"".join((b"\x91" + bytes(length - 1)) * 10 for length in (5, 7, 13)) + ISDV4_REPLY
    assert decoder.feed(others + ISDV4_PACKET) == [POINT]


def test_isdv4_tells_the_eraser_from_the_second_button():
    with_bit, away = b"\xa5" + ISDV4_PACKET[1:], isdv4.pack(0, 0, 0, 0)
    reports = serial_decoder("isdv4").feed(with_bit + away + ISDV4_PACKET + with_bit)
    assert reports == [ERASER, AWAY, POINT, POINT]


def test_isdv4_has_the_channels_that_it_declares():
    decoder = isdv4.Isdv4Decoder(isdv4.Limits(20000, 15000, 0, 126, 126))
    (report,) = decoder.feed(isdv4.pack(isdv4.NEAR, 1, 2, 0, 63, 126))
    assert decoder.channels == {"azimuth", "altitude"}
    assert (report.pressure, report.tilt) == (None, (0, math.radians(64)))


@pytest.mark.parametrize(
    ("model", "packet", "expected"),
    [
        ("UD-1212 V1.4", "E9 00 01 0E 00 02 3F", PadReport(16385, 32770, True, 1.0)),
        ("UD-1212 V1.4", "E8 00 01 0C 00 02 00", PadReport(1, 2, True, 129 / 255)),
        ("UD-1212 V1.2", "E8 00 01 0C 00 02 00", PadReport(1, 2, True, 64 / 127)),
        ("ET-0405 V1.1", "EC 00 01 08 00 02 00", PadReport(1, 2, True, 257 / 511)),
        ("ET-0405 V1.1", "E8 00 01 28 00 02 40", PadReport(1, 2, True, 0.0)),
        ("ET-0405 V1.1", "E8 00 01 48 00 02 00", ERASER),
        ("UD-1212 V1.4", "E8 00 01 28 00 02 00", ERASER),
        ("UD-1212 V1.4", "C8 00 01 08 00 02 00", AWAY),  # a puck
        ("UD-1212 V1.4", "A0 00 01 00 00 02 40", AWAY),
    ],
)
def test_wacom4_packets(model, packet, expected):
    assert serial_decoder("wacom4", model).feed(bytes.fromhex(packet)) == [expected]


def test_wacom4_in_tilt_mode_still_gives_positions():
    assert len(serial_decoder("wacom4").feed((WACOM4_HOVER[:7] + b"\x05\x7b") * 20)) == 20


def test_a_particular_wacom4_model_overrides_its_family():
    assert wacom4_model("PL-710-R00 V2.0")[:3] == (2540, None, 2)
    assert wacom4_model("PL-400-R00 V2.0")[:3] == (508, None, 1)


def test_topaz_packets():
    skipped = [topaz_packet(5, 5, 0xC1 | kind << 2) for kind in (2, 3, 7)]
    skipped += [topaz_packet(4095, 4095), topaz_packet(4096, 5)]
    kept = [topaz_packet(1000, 500, 0xD1), topaz_packet(9, 8, 0xC4), topaz_packet(4095, 4095, 0xC0)]
    reports = serial_decoder("topaz").feed(b"".join(skipped + kept))
    assert reports == [PadReport(1000, 500, True), PadReport(9, 8, False), AWAY]


@pytest.mark.parametrize("kind", PACKETS)
def test_a_packet_cut_anywhere_costs_only_itself(kind):
    packet = PACKETS[kind]
    expected = serial_decoder(kind).feed(packet)
    for cut in range(1, len(packet)):
        assert serial_decoder(kind).feed(packet[cut:] + packet[:cut] + packet) == expected


@pytest.mark.parametrize("kind", PACKETS)
@pytest.mark.parametrize("seed", range(5))
def test_input_split_at_any_byte_gives_the_same_readings(kind, seed):
    rng, packet = random.Random(seed), PACKETS[kind]
    pieces = [packet[:1] + bytes(rng.randrange(32) for _ in packet[1:]) for _ in range(12)]
    pieces += [rng.randbytes(rng.randrange(12)) for _ in range(6)]
    rng.shuffle(pieces)
    data = b"".join(pieces)
    whole = serial_decoder(kind).feed(data)
    assert len(whole) >= 12
    for cut in range(len(data)):
        decoder = serial_decoder(kind)
        assert decoder.feed(data[:cut]) + decoder.feed(data[cut:]) == whole


@pytest.mark.parametrize(("kind", "sent"), [("isdv4", "wacom4"), ("wacom4", "topaz"), ("topaz", "wacom4")])
def test_another_protocol_is_recognised_and_gives_nothing(kind, sent):
    decoder = serial_decoder(kind)
    decoder.feed(PACKETS[sent] * 10)
    assert decoder.foreign_length == len(PACKETS[sent])
    assert decoder.feed(PACKETS[sent] * 10) == []
    assert len(decoder.feed(PACKETS[kind] * 10)) == 9
