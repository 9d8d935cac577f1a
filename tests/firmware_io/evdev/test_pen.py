import pytest

from firmware_io.errors import PenError
from firmware_io.opening import open_pen
from firmware_io.spec import parse_pen
from tests.support.input_device import FakeInputDevice
from tests.support.pens import strokes, touch_panel

PEN = parse_pen("evdev:/pen")


def test_opening_grabs_then_sets_the_clock_then_asks_for_the_state(monkeypatch):
    kernel = FakeInputDevice(monkeypatch)
    kernel.send("PEN=1 TOUCH=1 X=100 Y=200 P=500;", start=1.7e9)  # queued under the wall clock
    pen = open_pen(PEN)
    assert kernel.calls == ["grab", "clock 1", "state"]
    assert (pen.read(1), pen.deadline) == ([], None)
    kernel.send("X=110;", start=2)
    assert pen.read(2)[0][:5] == (2, 1.1, 2, True, 500 / 1023)


def test_pressure_left_over_from_before_opening_is_not_ink(monkeypatch):
    kernel = FakeInputDevice(monkeypatch)
    kernel.send("PEN=1 X=100 Y=200 P=700;", lost=True)
    pen = open_pen(PEN)
    kernel.send("X=110;")
    assert not pen.read(0)[0].down


def test_a_late_read_takes_the_whole_queue_before_it_suspects_silence(monkeypatch):
    kernel = FakeInputDevice(monkeypatch)
    pen = open_pen(PEN)
    kernel.send("PEN=1 TOUCH=1 Y=1 P=500" + " X=100;" * 200)
    assert strokes(pen.read(1.0)) == [[1] * 200]


def test_a_panel_s_slots_are_asked_for(monkeypatch):
    kernel = FakeInputDevice(monkeypatch, touch_panel())
    kernel.send("SLOT=1 ID=5 MX=100 MY=200; ID=-1;", lost=True)
    pen = open_pen(PEN)
    kernel.send("ID=6 MX=300; +50 ID=-1;")
    assert pen.read(0)[0][1:4] == (3, 2, True)


def test_a_pen_grabbed_by_another_program_is_refused_and_closed(monkeypatch):
    kernel = FakeInputDevice(monkeypatch)
    kernel.grabbed_elsewhere = True
    with pytest.raises(PenError, match="another program"):
        open_pen(PEN)
    assert kernel.closed


def test_python_evdev_itself_refuses_what_is_not_a_device(tmp_path):
    (tmp_path / "file").touch()
    for name, cause in {"file": "not a device", "missing": "no such device"}.items():
        with pytest.raises(PenError, match=cause):
            open_pen(parse_pen(f"evdev:{tmp_path / name}"))
