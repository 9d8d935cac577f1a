import pytest

from firmware_io.errors import PenError
from firmware_io.recordings.reader import is_recording, read_recording
from tests.support.pens import events, strokes
from tests.support.recordings import EVEMU, EVEMU_HEADER, LIBINPUT, SCRIBBLE, evemu_events

UNSCALED = EVEMU.replace("0 0 100\n", "0 0 0\n")


@pytest.fixture
def read(tmp_path):
    def read(text, name="pad-scribble.rec"):
        (tmp_path / name).write_bytes(text.encode())
        return read_recording(tmp_path / name)

    return read


@pytest.mark.parametrize("text", [EVEMU, LIBINPUT], ids=["evemu", "libinput"])
@pytest.mark.parametrize(
    "saved",
    [
        str,
        str.rstrip,
        lambda t: t.replace("\n", "\r\n"),
        lambda t: t.replace("\n", "\r"),
        "\ufeff{}\n\n".format,
    ],
)
def test_both_formats_however_saved(read, text, saved):
    samples = read(saved(text))
    assert is_recording(saved(text))
    assert strokes(samples) == [[10, 10.5, 11]]
    assert samples[3][:5] == pytest.approx((0.015, 11, 20, True, 512 / 1023))


@pytest.mark.parametrize("header", ["pad-scribble.desc", "pad.desc"])
def test_the_header_may_lie_beside_the_events(read, tmp_path, header):
    (tmp_path / "other.desc").write_text(EVEMU_HEADER, "utf-8")
    with pytest.raises(PenError, match=r"no device header.*pad-scribble\.desc"):
        read(evemu_events(SCRIBBLE))
    (tmp_path / header).write_text(EVEMU_HEADER, "utf-8")
    assert read(evemu_events(SCRIBBLE)) == read(EVEMU)


def test_a_recording_needs_no_size_and_a_comment_gives_it_options(read, caplog):
    assert read(UNSCALED)[0][1:3] == pytest.approx((10, 20))
    assert read(UNSCALED + "# edgesig: size=300x200\n# edgesig: mirror=y\n")[0][1:3] == (20, 160)
    assert not caplog.text


def test_a_recording_that_stops_in_mid_stroke_ends_with_a_lift(read):
    assert [sample.down for sample in read(EVEMU_HEADER + evemu_events(SCRIBBLE[:7]))] == [False, True, False]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a recording"),
        ("t,x,y\n0,1,2\n", "not a recording"),
        (EVEMU + "E: 7.1 0003", "line 33 is cut short"),
        (EVEMU + "A: 00 0 x 0 0\n", "line 33"),
        (EVEMU + EVEMU.replace("E: 7.", "E: 3."), "time steps back"),
        (EVEMU + "# edgesig: rate=100\n", "unknown option 'rate'"),
        (EVEMU + evemu_events(events("DROPPED;", 8)), "dropped"),
        (EVEMU.replace("0140", "0141"), "no ink.*eraser"),
        (EVEMU_HEADER + evemu_events(events("PEN=1 X=1 Y=2 P=30; X=5;")), "no ink.*hovers"),
        (EVEMU + "#" * 2**23, "at most 8 MB"),
        (LIBINPUT + "    - [8, 0, 0, 0, 0]\n" * 60_000, "more than about 60000 events"),
        (LIBINPUT[:-30], "cut short"),
        (LIBINPUT.replace("version: 1", "version: 2"), "version 1"),
        (LIBINPUT.replace("    id:", "    ids:"), "lacks 'id'"),
        (LIBINPUT.replace("[  7,", "[  x,"), "malformed"),
        (LIBINPUT + "a: &a [1]\nb: *a\n", "aliases"),
        (LIBINPUT + "a: " + "[" * 100, "nesting"),
    ],
    ids=lambda value: value[-20:],
)
def test_an_unusable_recording_is_refused_by_name(read, text, cause):
    with pytest.raises(PenError, match=rf"pad-scribble\.rec: .*{cause}"):
        read(text)
