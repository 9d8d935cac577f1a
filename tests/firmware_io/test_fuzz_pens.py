import math
from contextlib import suppress
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from firmware_io.errors import PenError
from firmware_io.evdev import events as ev
from firmware_io.hid.models import MODELS, WACOM
from firmware_io.hid.stu_decoder import StuDecoder
from firmware_io.recordings.reader import read_recording
from firmware_io.serial.pen import SerialPen
from firmware_io.spec import parse_pen
from tests.support import pens
from tests.support.recordings import EVEMU, LIBINPUT

kinds = st.sampled_from(["isdv4", "wacom4", "topaz"])
packets = st.builds(
    lambda header, body, repeats: bytes([header, *body]) * repeats,
    st.integers(0x80, 0xFF) | st.sampled_from([0xA0, 0xA1, 0xC1, 0xE8]),
    st.sampled_from([4, 6, 8]).flatmap(lambda n: st.lists(st.integers(0, 0x7F), min_size=n, max_size=n)),
    st.integers(1, 10),
)
chunks = st.lists(packets | st.binary(max_size=20), max_size=8).map(b"".join)
words = st.sampled_from(
    ["0", "-1", "9" * 10, "9" * 400, "[", "]", "{", "\n", ": ", "- ", "nan", "é", "\0", ""]
)


def assert_sound(items):
    samples = pens.samples(items)
    assert all(step >= 0 for step in pens.steps([sample.t for sample in samples]))
    assert all(math.isfinite(value) for sample in samples for value in sample if value is not None)
    assert all(0 <= (sample.pressure or 0) <= 1 for sample in samples)
    assert not samples or not samples[-1].down


@given(kinds, chunks, st.integers(0, 200))
def test_serial_decoders_ignore_how_bytes_are_split(kind, data, cut):
    decoder = pens.serial_decoder(kind)
    assert decoder.feed(data[:cut]) + decoder.feed(data[cut:]) == pens.serial_decoder(kind).feed(data)


@given(kinds, st.sampled_from(["", "rate=100"]), st.lists(st.tuples(st.floats(0, 4) | st.just(0.02), chunks)))
def test_any_bytes_at_any_times_give_sound_samples_and_then_rest(kind, options, reads):
    waiting = (data for _, data in reads)
    line = SimpleNamespace(read=lambda: next(waiting, b""))
    pen = SerialPen(parse_pen(f"{kind}:/pad?{options}"), line, pens.serial_decoder(kind), ())
    now, items = 0.0, []
    for delay, _ in reads:
        now += delay
        items += pen.read(now)
    for _ in range(2):
        items += pen.read(max(now, pen.deadline or now))
    assert pen.deadline is None
    assert_sound(items)


@given(
    st.sampled_from([pens.device(TX=ev.Axis(-64, 63, 57), TY=ev.Axis(0, 127)), pens.touch_panel()]),
    st.lists(
        st.builds(
            "{}={}".format, st.sampled_from([*pens.CODES]), st.integers(-1, 2) | st.integers(-(2**31), 2**31)
        )
        | st.sampled_from([";", "+400", "X=5 Y=6 TOUCH=1;", "ID=1 MX=5 MY=6;"]),
        max_size=60,
    ),
)
def test_any_events_give_sound_samples(described, script):
    decoder = pens.evdev_decoder(described)
    assert_sound(decoder.feed(pens.events(" ".join(script))) + decoder.finish())


@given(
    st.sampled_from([EVEMU, LIBINPUT]),
    st.lists(st.tuples(st.integers(0, 1600), st.integers(0, 6), words | st.text(max_size=4)), max_size=3),
)
def test_a_damaged_recording_is_read_soundly_or_refused(tmp_path_factory, text, edits):
    for position, length, replacement in edits:
        position %= len(text)
        text = text[:position] + replacement + text[position + length :]
    path = tmp_path_factory.getbasetemp() / "damaged.rec"
    path.write_bytes(text.encode())
    with suppress(PenError):
        assert_sound(read_recording(path))


stu_reports = st.builds(
    bytes.__add__, st.sampled_from([b"\x01", b"\x30", b"\x34"]), st.binary(min_size=5, max_size=11)
)


@given(st.sampled_from([0xA1, 0xA3, 0xA8]), st.lists(st.tuples(st.floats(0, 4), st.lists(stu_reports))))
def test_any_reports_of_an_stu_at_any_times_give_sound_samples_and_then_rest(product, reads):
    model = MODELS[WACOM, product]
    decoder, now, items = StuDecoder(model, model.capability, parse_pen("stu")), 0.0, []
    for delay, reports in reads:
        now += delay
        items += decoder.feed(reports, now)
    for _ in range(3):
        items += decoder.feed([], now := max(now, decoder.deadline or 0))
    assert decoder.deadline is None
    assert_sound(items)
