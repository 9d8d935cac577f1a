"""Every recording of a real device, against the index that came with them."""

import csv
from itertools import pairwise
from statistics import fmean

import pytest

from firmware_io.errors import PenError
from firmware_io.evdev import events as ev
from firmware_io.recordings.evemu import parse_evemu
from firmware_io.recordings.reader import read_recording
from tests.support.data import shared
from tests.support.pens import strokes

FOLDER = shared("recordings")
INDEX = list(csv.DictReader((FOLDER / "index.tsv").read_text("utf-8").splitlines(), delimiter="\t"))
ERASER_STROKES = {"wacom-cintiq-12wx.evemu": 1}  # the index counts them
# Active area, nominal where the recording gives none, and channels.
TILT = ["pressure", "azimuth", "altitude"]
PADS = {
    "atmel-finger-drag.evemu": (150, 90, []),
    "dell-canvas-pen.evemu": (597, 336, TILT),
    "dell-canvas-touch.evemu": (597, 336, []),
    "uclogic-wp5540u.evemu": (140, 102, ["pressure"]),
    "wacom-cintiq-12wx.evemu": (266, 168, TILT),
    "wacom-cintiq-13hd.evemu": (294, 166, TILT),
    "wacom-dth2242.evemu": (150, 86, TILT),
    "wacom-intuos4-drag.evemu": (150, 94, TILT),
}


def each(rows):
    return pytest.mark.parametrize("row", rows, ids=[row["file"] for row in rows])


@each(INDEX)
def test_every_frame_is_parsed(row):
    _, events = parse_evemu((FOLDER / row["file"]).read_text("utf-8"))
    assert sum((event.type, event.code) == (ev.EV_SYN, ev.SYN_REPORT) for event in events) == int(
        row["frames"]
    )


@each([row for row in INDEX if row["pen_down_strokes"] == "0"])
def test_a_recording_without_strokes_is_no_signature(row):
    with pytest.raises(PenError, match="no ink"):
        read_recording(FOLDER / row["file"])


@each([row for row in INDEX if row["pen_down_strokes"] != "0"])
def test_strokes_rate_scale_and_channels(row):
    name = row["file"]
    width, height, channels = PADS[name]
    samples = read_recording(FOLDER / name)
    assert len(strokes(samples)) == int(row["pen_down_strokes"]) - ERASER_STROKES.get(name, 0)
    intervals = [b.t - a.t for a, b in pairwise(samples) if a.down and b.down and b.t - a.t < 0.03]
    assert 1 / fmean(intervals) == pytest.approx(int(row["sample_rate_hz"]), rel=0.03)
    assert samples[0].t == 0 and all(a.t < b.t for a, b in pairwise(samples)) and not samples[-1].down
    for sample in samples:
        assert 0 < sample.x < width and 0 < sample.y < height
        assert [channel for channel in TILT if getattr(sample, channel) is not None] == channels
