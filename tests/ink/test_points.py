import numpy as np
import pytest

from edgesig.ink.alterations import at_rate, paused, thinned
from edgesig.ink.points import pauses, positions
from edgesig.ink.resolution import Resolution, coarsened
from edgesig.ink.samples import Ink, T
from edgesig.ink.trace import StrokeRules, Trace, signature_points, whole_writing
from tests.support.inks import OWNER, changed, doodles, dot, drawn, joined

INK = OWNER.genuine(0)
POINTS = signature_points(INK)


@pytest.mark.parametrize("rate", [25, 33, 60, 200, 400])
def test_a_stream_of_any_rate_is_its_strokes_with_their_whole_time(rate):
    points = signature_points(at_rate(INK, rate))
    assert np.count_nonzero(pauses(points)) == 2
    assert len(points) == pytest.approx(len(POINTS), abs=3 * 100 / rate + 3)


def test_thinned_points_and_stalls_are_no_lifts():
    stalled = INK[
        (np.arange(len(INK)) % 30 < 22)
        | (INK.down != np.roll(INK.down, -1))
        | (INK.down != np.roll(INK.down, 1))
    ]
    for ink in (thinned(INK, 0.03), stalled):
        points = signature_points(ink)
        assert (np.count_nonzero(pauses(points)), len(points)) == (2, pytest.approx(len(POINTS), abs=3))


def test_a_pen_that_reports_no_lifts_gives_the_same_points():
    np.testing.assert_allclose(signature_points(INK[INK.down]), POINTS, atol=1e-9)


def test_a_slow_pens_circle_stays_round():
    t = np.arange(51) / 25
    points = signature_points(Ink.from_columns(t, np.cos(4 * np.pi * t), np.sin(4 * np.pi * t), True))
    assert np.abs(positions(points) + 1)[4:-4] == pytest.approx(1, abs=0.003)


@pytest.mark.parametrize("lifted", [True, False])
def test_a_pause_keeps_its_time_and_takes_no_points(lifted):
    points = signature_points(paused(INK, 1.5, lifted))
    assert len(points) == pytest.approx(len(POINTS), abs=1)
    assert points[-1, T] == pytest.approx(POINTS[-1, T] + 1.5)


def test_points_can_be_made_as_coarse_as_a_slow_pens():
    slowed = coarsened(POINTS, Resolution(), Resolution(0.03))
    assert np.count_nonzero(pauses(slowed)) == 2
    assert len(slowed) == pytest.approx(len(signature_points(at_rate(INK, 33))), abs=4)


def test_repeated_and_backward_times_are_passed_over():
    doubled = Ink(np.repeat(INK.rows, 2, axis=0), INK.channels)
    np.testing.assert_allclose(signature_points(doubled), POINTS)
    stumbling = changed(INK, t=lambda t: np.where(np.arange(len(t)) == 20, t - 1, t))
    assert len(signature_points(stumbling)) == len(POINTS)


def test_a_tip_that_flickers_between_counts_is_a_dot():
    random = np.random.default_rng(0)
    for spread in (2, 3, 5):
        flicker = drawn(*[lambda s, spread=spread: 500 + random.integers(spread, size=len(s))] * 2, 1)
        assert not len(signature_points(flicker))


def test_a_trace_ends_by_itself_and_keeps_nothing_later():
    trace = Trace()
    trace.feed(joined(INK, 2.1, dot()))
    assert (trace.ended, trace.overran, trace.ink().down.sum()) == (True, False, INK.down.sum())


def test_too_much_ink_overruns():
    chatter = Ink.from_columns(np.zeros(80_000), 0, 0, np.arange(80_000) % 2)
    assert signature_points(doodles(31)[1]) is None
    assert signature_points(chatter) is None


def test_a_pens_resolution_is_read_off_its_ink():
    bursty = changed(at_rate(INK, 200), t=lambda t: np.ceil(t / 0.02) * 0.02 + t / 4)
    assert whole_writing(bursty).resolution == whole_writing(INK).resolution == (0.01, 0)
    assert whole_writing(at_rate(INK, 33)).resolution == (0.03, 0)
    assert whole_writing(thinned(INK, 0.04)).resolution == pytest.approx((0.02, 0.04), abs=0.008)


def test_a_recipe_may_keep_the_small_last_stroke_that_others_drop_as_a_dot():
    line = drawn(lambda s: 50 * s, lambda s: 10 * np.sin(9 * s), 1)
    ink = joined(line, 0.1, drawn(lambda s: 55 + 2 * s, lambda s: 0 * s, 0.08))
    assert len(signature_points(ink)) == len(signature_points(line))
    assert len(signature_points(ink, StrokeRules(dot_share=0.02))) > len(signature_points(line))
