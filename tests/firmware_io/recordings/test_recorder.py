"""`edgesig devices --record`, and the recordings that it has made."""

import math
import threading
from pathlib import Path

import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

from edgesig.cli.main import cli
from edgesig.demo.kiosk import wait_until
from edgesig.formats.reading import FormatError
from edgesig.formats.signatures import read_signature
from firmware_io.recordings import recorder
from tests.support.hidraw import HidrawPad
from tests.support.input_device import FakeInputDevice
from tests.support.pad_firmware import BOOTING, Stu, TopazHsb
from tests.support.pens import strokes

RECORDINGS = sorted((Path(__file__).parents[2] / "fixtures/recordings").glob("*.txt"))
LOOP = [(20 + n / 5 + 2 * math.cos(n / 4), 10 + 3 * math.sin(n / 4), True, 0.3 + n / 100) for n in range(30)]
SCRIBBLE = [(22, 10, False, 0), *LOOP, None, *[None] * 20, (22, 10, False, 0), *LOOP, None]


@pytest.fixture
def record(tmp_path, monkeypatch):
    """Runs the command, and `scribble` once the pen is being read. Gives the result and the file."""
    monkeypatch.setattr(recorder, "QUIET_SECONDS", 0.5)
    read_until_quiet = recorder._read_until_quiet

    def record(pen, scribble):
        def read(pen):
            (hand := threading.Thread(target=scribble)).start()
            read_until_quiet(pen)
            hand.join()

        monkeypatch.setattr(recorder, "_read_until_quiet", read)
        path = tmp_path / "scribble.txt"
        return CliRunner().invoke(cli, ["devices", "--record", str(path), "--pen", pen]), path

    return record


@pytest.mark.parametrize("recording", RECORDINGS, ids=lambda path: path.stem)
def test_a_kept_recording_gives_the_ink_that_lies_beside_it(recording):
    assert_allclose(
        read_signature(recording).rows, read_signature(recording.with_suffix(".csv")).rows, atol=1e-6
    )


def test_an_stu_s_recording_replays_with_its_own_description_and_options(hidraw, record):
    firmware = Stu()
    firmware.capability[0] = 5000
    with HidrawPad(firmware) as pad:
        result, path = record(f"{pad.spec}?mirror=x", lambda: pad.write(SCRIBBLE))
        wait_until(lambda: not pad.is_open)
    assert "60 samples of ink" in result.output and firmware.is_blank and len(firmware.pictures) == 3
    assert "R: 8 06 00 ff" in path.read_text() and "I: 3 056a 00a8" in path.read_text()
    assert strokes(read_signature(path).samples()) == [[round(50 - x, 2) for x, *_ in LOOP]] * 2


def test_a_topaz_pad_s_recording_replays(hidraw, record):
    with HidrawPad(TopazHsb()) as pad:
        _, path = record(pad.spec, lambda: pad.write(SCRIBBLE))
    assert [len(stroke) for stroke in strokes(read_signature(path).samples())] == [30, 30]


def test_a_tablet_s_recording_replays(plug, record, monkeypatch):
    plug(1, "Tablet", ([0x140, 0x14A], [0, 1, 0x18], []))
    kernel = FakeInputDevice(monkeypatch)
    _, path = record("auto", lambda: kernel.send("PEN=1 X=100 Y=200; TOUCH=1 P=500; X=110; TOUCH=0 P=0;"))
    assert strokes(read_signature(path).samples()) == [[1, 1.1]]


def test_a_pad_that_fails_still_has_its_answers_recorded(hidraw, record, monkeypatch):
    monkeypatch.setattr("firmware_io.hid.stu_control.BOOT_SECONDS", 0)
    with HidrawPad(firmware := Stu()) as pad:
        firmware.state = BOOTING
        result, path = record(pad.spec, None)
    assert "# get 03 04" in path.read_text() and "still booting" in path.read_text()
    assert "no ink" in result.output


def test_no_file_is_written_without_a_device_and_none_is_overwritten(plug, record):
    result, path = record("auto", None)
    assert result.exit_code == 3 and not path.exists()
    path.write_text("mine")
    assert "exists" in record("auto", None)[0].output and path.read_text() == "mine"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[:-4], "cut short"),
        (lambda text: text + text, "time steps back"),
        (lambda text: text.replace("I: 3", "I: 3 1234"), "names no signature pad"),
    ],
)
def test_a_damaged_recording_is_refused_with_the_cause(change, cause):
    text = "\n".join(line for line in RECORDINGS[0].read_text().splitlines() if not line.startswith("#"))
    with pytest.raises(FormatError, match=cause):
        read_signature(change(text + "\n").encode())
