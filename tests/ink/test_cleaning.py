import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from edgesig.formats.corpora import parse_mcyt
from edgesig.formats.strokes import with_lifts
from edgesig.ink.alterations import at_rate
from edgesig.ink.cleaning import clean
from edgesig.ink.errors import InkError
from edgesig.ink.samples import DOWN, PRESSURE, Ink, InterruptedInk, T, X, Y
from tests.support.alterations import thinned
from tests.support.data import shared

STROKE = 90  # samples


def scribble(rate=60):
    """Two strokes of loops, 50 mm wide in all, with a pause between them."""
    index = np.arange(2 * STROKE)
    turn = 25 * index / rate
    x, y = 50 * index / len(index) + 3 * np.cos(turn), 6 * np.sin(turn) * np.cos(turn / 7)
    t = index / rate + 0.4 * (index >= STROKE)
    ink = Ink.from_columns(t, x, y, True, pressure=0.6 + 0.4 * np.sin(turn / 3))
    return with_lifts(ink, index % STROKE == STROKE - 1)


def with_column(ink, column, values):
    rows = ink.rows.copy()
    rows[:, column] = values
    return Ink(rows, ink.channels)


def with_finger(ink, before, place=(70, 30)):
    """Puts a sample of a second finger before each of these rows."""
    finger = ink.rows[np.maximum(np.array(before) - 1, 0)]
    finger[:, X : Y + 1] = place
    return Ink(np.insert(ink.rows, before, finger, axis=0), ink.channels)


@pytest.mark.parametrize(
    "ink",
    [scribble(25), scribble(400), thinned(scribble(200), 0.02), scribble()[:3], scribble()[:0]],
    ids=["slow", "fast", "thinned", "a dot", "none"],
)
def test_healthy_ink_is_returned_as_it_is(ink):
    assert clean(ink) is ink


def test_real_signatures_are_returned_as_they_are():
    inks = [parse_mcyt(path.read_bytes()) for path in shared("corpora", "mcyt-50").glob("*/*v00.fpg")]
    assert len(inks) == 50 and all(clean(ink) is ink for ink in inks)


def test_true_times_stay_where_frames_were_skipped():
    ink = scribble(200)
    ink = ink[(np.arange(len(ink)) % 5 % 3 != 1) | ~ink.down]
    assert clean(ink) is ink


@pytest.mark.parametrize(
    "before",
    [[40], [20, 24, 28, 32], [40] * 4, [40] * 15, range(30, 60), [0, 0], [STROKE] * 2, [1], [STROKE - 1]],
    ids=[
        "one",
        "apart",
        "a run",
        "a long run",
        "in turn",
        "at the start",
        "at the end",
        "second",
        "last but one",
    ],
)
@pytest.mark.parametrize("place", [(70, 40), (65535, 65535)])
def test_a_second_finger_or_a_glitch_is_left_out(before, place):
    assert_array_equal(clean(with_finger(scribble(), list(before), place)).rows, scribble().rows)


def with_resting_finger(ink, rows, place=(70, 40)):
    """These rows are the finger's, in place of the pen's."""
    moved = ink.rows.copy()
    moved[rows, X : Y + 1] = np.random.default_rng(0).normal(place, 0.08, (len(rows), 2))
    return Ink(moved, ink.channels)


@pytest.mark.parametrize("rate", [33, 50, 100])
@pytest.mark.parametrize("count", [1, 2, 9, 30, 60])
@pytest.mark.parametrize("at_start", [True, False])
def test_a_finger_at_a_strokes_end_is_left_out_however_long_it_rests(rate, count, at_start):
    rows = range(count) if at_start else range(STROKE - count, STROKE)
    ink = clean(with_resting_finger(scribble(rate), rows))
    assert_array_equal(ink.rows, np.delete(scribble(rate).rows, rows, axis=0))
    assert not isinstance(ink, InterruptedInk)


@pytest.mark.parametrize(
    ("rate", "count", "interrupted"), [(100, 8, False), (100, 12, True), (33, 2, False), (33, 4, True)]
)
def test_ink_is_marked_if_a_finger_hid_much_of_a_stroke(rate, count, interrupted):
    rows = range(30, 30 + count)
    ink = clean(with_resting_finger(scribble(rate), rows))
    assert_array_equal(ink.rows, np.delete(scribble(rate).rows, rows, axis=0))
    assert isinstance(ink, InterruptedInk) == interrupted and clean(ink) is ink


def with_stroke(ink, row, start, place, size):
    """Puts a stroke of ten samples before this row, as a file's reader would."""
    share = np.linspace(0, 1, 10)
    extra = Ink.from_columns(start + share / 10, place + size * share, 40, True, pressure=0.5)
    rows = np.insert(ink.rows, row, extra.rows, axis=0)
    lifts = np.append(rows[1:, DOWN] == 0, False) | (np.arange(len(rows)) == row + 9)
    touching = rows[:, DOWN] > 0
    return with_lifts(Ink(rows[touching], ink.channels), lifts[touching])


@pytest.mark.parametrize(("row", "start"), [(0, -0.05), (STROKE + 1, 0.7), (2 * STROKE + 2, 2.5)])
def test_a_tap_made_while_the_pen_writes_is_left_out(row, start):
    ink = clean(with_stroke(scribble(), row, start, place=70, size=0.2))
    assert_allclose(ink.rows[ink.down], scribble().rows[scribble().down])


@pytest.mark.parametrize(("row", "start"), [(0, -0.5), (STROKE + 1, 1.6), (2 * STROKE + 2, 4)])
@pytest.mark.parametrize("size", [0.2, 40])
def test_a_stroke_beyond_any_pad_is_left_out_and_one_across_the_pad_stays(row, start, size):
    assert_allclose(clean(with_stroke(scribble(), row, start, 1e5, size)).rows, scribble().rows)
    near = with_stroke(scribble(), row, start, 300, size)
    assert clean(near) is near


def test_a_far_leap_does_not_hide_a_near_one():
    ink = with_finger(with_finger(scribble(), [120]), [40], (1e6, 0))
    assert_array_equal(clean(ink).rows, scribble().rows)


def test_a_jump_after_a_silence_is_a_lift_and_stays():
    ink = scribble()[scribble().down][: STROKE + 3]
    ink.rows[STROKE:, Y] += 50
    assert clean(ink) is ink


@pytest.mark.parametrize("rate", [50, 100, 240])
@pytest.mark.parametrize(
    "stamp",
    [
        lambda t: t // 0.1 * 0.1,
        lambda t: np.round(t * 60) / 60,
        lambda t: t // 0.032 * 0.032 + t % 0.032 / 20,
    ],
    ids=["100 ms", "a frame", "bursts"],
)
def test_a_coarse_clock_is_evened_out_and_the_pause_is_kept(rate, stamp):
    healthy = scribble(rate)
    ink = clean(with_column(healthy, T, stamp(healthy.column("t"))))
    steps, true_steps = (np.diff(each.column("t")[each.down]) for each in (ink, healthy))
    assert_allclose(np.delete(steps, STROKE - 1), 1 / rate, rtol=0.15)
    assert steps[STROKE - 1] == pytest.approx(true_steps[STROKE - 1], abs=0.06)


@pytest.mark.parametrize("rows", [slice(30, 40), slice(30, 60), slice(70, STROKE), slice(STROKE + 1, 110)])
@pytest.mark.parametrize(
    "stamp",
    [lambda t: t[-1], lambda t: t[0], lambda t: t[-1] - (t[-1] - t) / 100],
    ids=["queued", "frozen", "a burst"],
)
def test_a_clock_that_stalls_is_repaired(rows, stamp):
    healthy = scribble(100)
    t = healthy.column("t").copy()
    t[rows] = stamp(t[rows])
    assert_allclose(clean(with_column(healthy, T, t)).rows, healthy.rows, atol=0.002)


@pytest.mark.parametrize("rows", [[40], [40, 41, 42], [STROKE + 1], [STROKE - 1]])
@pytest.mark.parametrize("error", [0.5, 3600, -0.5, -1.7e9])
def test_a_few_wrong_stamps_move_no_other(rows, error):
    healthy = scribble(100)
    t = healthy.column("t").copy()
    t[rows] += error
    assert_allclose(clean(with_column(healthy, T, t)).rows, healthy.rows, atol=1e-6)


def test_ink_within_one_tick_is_refused_though_its_lifts_were_given_later_times():
    ink = with_column(scribble(), T, 0)
    with pytest.raises(InkError, match="same time"):
        clean(with_lifts(ink[ink.down], np.arange(2 * STROKE) == STROKE))


def test_a_clock_too_coarse_to_repair_is_named():
    with pytest.raises(InkError, match="ticks only every 1 s"):
        clean(with_column(scribble(), T, scribble().column("t") // 1))


@pytest.mark.parametrize("peak", [1.01, 1.0875, 2.5])
def test_pressure_that_overshoots_is_scaled_back(peak):
    pressure = scribble().column("pressure")
    ink = clean(with_column(scribble(), PRESSURE, pressure * peak))
    assert_allclose(ink.column("pressure"), pressure, atol=1e-3)


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [(PRESSURE, 255, "raw counts"), (PRESSURE, -1, "0 to 1"), (X, np.nan, "NaN"), (Y, 1e13, "limit")],
)
def test_what_has_no_repair_is_refused(column, value, cause):
    with pytest.raises(InkError, match=cause):
        clean(with_column(scribble(), column, value))


@given(
    st.sampled_from([30, 60, 133]),
    st.sampled_from([1e-3, 1 / 60, 0.03, 0.1]),
    st.lists(st.integers(0, 40), max_size=6),
    st.booleans(),
)
def test_cleaning_twice_changes_nothing_and_the_original_is_untouched(rate, tick, before, is_thinned):
    ink = at_rate(scribble(100), rate)
    ink = thinned(ink, 0.02) if is_thinned else ink
    ink = with_finger(ink, before) if before else ink
    ink = with_column(ink, T, ink.column("t") // tick * tick)
    original = ink.rows.copy()
    cleaned = clean(ink)
    assert clean(cleaned) is cleaned and (np.diff(cleaned.column("t")) > 0).all()
    assert_array_equal(ink.rows, original)
