"""Inputs modelled on public bug reports, each against the same ink from a healthy device."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal

from edgesig.cli.main import cli
from edgesig.formats.reading import FormatError
from edgesig.formats.signatures import read_signature
from tests.support.data import shared


def case(*parts):
    return read_signature(shared("cases", *parts))


def path_of(ink):
    """The time and place of each point of ink, from the first."""
    rows = ink.rows[ink.down, :3]
    return rows - rows[0]


@pytest.mark.parametrize("name", ["palm-first", "pressure-sticks-after-lift", "touch-panel-btn-left"])
def test_a_faulty_device_gives_the_healthy_one_s_strokes(name):
    ink, control = case(name, "input.evemu"), case(name, "control.evemu")
    assert_allclose(ink.rows[:, :4], control.rows[:, :4], atol=1e-9)
    assert np.count_nonzero(np.diff(ink.down.astype(int)) < 0) == 3


def test_zero_at_pointerup_makes_no_pressure_channel():
    assert case("sigpad-pointerup-pressure", "input.json").channels == frozenset()


def test_an_eraser_s_stroke_is_left_out():
    erased, whole = (case(f"sigpad-{name}", "input.json") for name in ("eraser-stroke", "pointerup-pressure"))
    assert_array_equal(erased.rows, whole.rows)


def test_sparse_strokes_keep_their_whole_time():
    strokes = json.loads(shared("cases", "sigpad-sparse-points", "input.json").read_text())
    ink = case("sigpad-sparse-points", "input.json")
    assert ink.down.tolist() == [down for s in strokes for down in [*[True] * len(s["points"]), False]]
    ms = np.array([point["time"] for stroke in strokes for point in stroke["points"]])
    assert_allclose(path_of(ink)[:, 0], (ms - ms[0]) / 1000)


def test_iso_grows_upward_unless_the_user_mirrors_it(tmp_path):
    upright = path_of(case("iso-y-up", "control.csv"))
    assert_allclose(path_of(case("iso-y-up", "input.iso")), upright, atol=0.05)
    source, output = shared("cases", "iso-y-up", "input.iso"), tmp_path / "out.csv"
    assert (
        CliRunner().invoke(cli, ["convert", str(source), "-o", str(output), "--mirror", "y"]).exit_code == 0
    )
    assert_allclose(path_of(read_signature(output)), upright * (1, 1, -1), atol=0.05)


def test_a_light_pen_that_never_hovers_gives_the_healthy_one_s_strokes():
    ink, control = (case("no-hover-light-pen", f"{name}.evemu") for name in ("input", "control"))
    assert_allclose(path_of(ink), path_of(control), atol=1e-9)
    assert np.count_nonzero(np.diff(ink.down.astype(int)) < 0) == 3


def test_a_mouse_that_clicks_as_a_touch_screen_does_gives_no_ink():
    screen = shared("cases", "touch-panel-btn-left", "input.evemu").read_bytes()
    with pytest.raises(FormatError, match="no ink"):
        read_signature(screen.replace(b"P: 02", b"P: 00"))


def test_a_second_finger_s_points_are_left_out():
    assert_array_equal(*(case("sigpad-second-finger", f"{name}.json").rows for name in ("input", "control")))


def test_a_clock_that_ticks_every_100_ms_is_evened_out():
    ink, control = (path_of(case("sigpad-100-ms-clock", f"{name}.json")) for name in ("input", "control"))
    assert_allclose(ink, control, atol=0.025)
    in_stroke = np.diff(control[:, 0]) < 0.03
    assert_allclose(np.diff(ink[:, 0])[in_stroke], 0.02, atol=0.001)


def test_pressure_above_1_keeps_its_shape():
    ink, control = (case("android-pressure-above-1", f"{name}.csv") for name in ("input", "control"))
    assert_allclose(ink.rows, control.rows, atol=0.002)


@pytest.mark.parametrize("library", ["jsignature", "flutter", "jquery"])
def test_an_export_without_times_is_refused_for_that(library):
    with pytest.raises(FormatError, match="times are missing"):
        case("untimed-exports", f"{library}.json")
