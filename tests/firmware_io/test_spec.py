import pytest

from firmware_io.errors import PenError
from firmware_io.spec import PenSpec, parse_pen


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("auto", PenSpec("auto")),
        ("stu?rotate=180", PenSpec("stu", rotate=180)),
        ("hsb:/dev/hidraw2", PenSpec("hsb", "/dev/hidraw2")),
        (" auto?rotate=90&mirror=X\n", PenSpec("auto", rotate=90, mirror="x")),
        ("isdv4:/dev/ttyS0?rate=100&baud=19200", PenSpec("isdv4", "/dev/ttyS0", baud=19200, rate=100)),
        ("evdev:/dev/input/pci-0:1?size=152.4X95", PenSpec("evdev", "/dev/input/pci-0:1", size=(152.4, 95))),
        ("topaz:/dev/ttyUSB0?parity=odd&dpi=275", PenSpec("topaz", "/dev/ttyUSB0", parity="odd", dpi=275)),
    ],
)
def test_pen_strings(text, expected):
    assert parse_pen(text) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *((text, "expected auto, evdev:PATH") for text in ["", "/dev/ttyS0", "isdv4", "auto:/x", "usb:/x"]),
        ("auto?colour=red", "unknown option 'colour'"),
        ("evdev:/x?baud=9600", "unknown option 'baud'"),
        ("topaz:/x?size=100x50", "unknown option 'size'"),
        ("auto?rotate=45", "rotate must be 0, 90, 180 or 270"),
        ("auto?rotate=90&rotate=90", "twice"),
        ("auto?mirror", "mirror must be x"),
        ("auto?size=150", "size must be WIDTHxHEIGHT"),
        ("auto?size=6x4", "millimetres"),
        ("auto?size=150x100&dpi=300", "not both"),
        *((f"isdv4:/x?rate={rate}", "rate must be") for rate in ["0", "nan", "inf", "-100", "fast"]),
    ],
)
def test_a_malformed_pen_is_refused_by_name(text, cause):
    with pytest.raises(PenError, match=cause):
        parse_pen(text)
