import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgesig.demo.generated import GeneratedWriter
from edgesig.errors import EdgesigError
from edgesig.formats.recipes import shipped_recipe
from edgesig.ink.samples import Ink
from edgesig.matching.attempt import Attempt, State, judge
from edgesig.matching.matcher import ChannelError, Matcher
from edgesig.matching.recipe import METHODS, NO_PRESSURE
from tests.support.inks import OWNER, changed, doodles, dot, drawn, hovering, joined, owner_matcher

PROBE = OWNER.genuine(7)
methods = st.sampled_from(METHODS)


def fed(matcher, ink, chunk, early=False):
    attempt = Attempt(matcher, early)
    for at in range(0, len(ink), chunk):
        attempt.feed(ink[at : at + chunk])
    return attempt


def scribble(seconds):
    return drawn(lambda s: 20 * np.cos(9 * seconds * s), lambda s: 9 * np.sin(14 * seconds * s), seconds)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_prefers_the_owner(method):
    matcher = owner_matcher(method)
    impostors = [judge(matcher, ink) for ink in (OWNER.forged(0), GeneratedWriter(2).genuine(0))]
    assert {verdict.state for verdict in impostors} == {State.NO_MATCH}
    assert judge(matcher, PROBE).score > max(verdict.score for verdict in impostors)


@given(methods, st.integers(1, 90), st.booleans())
def test_chunks_change_nothing(method, chunk, forged):
    matcher, ink = owner_matcher(method), joined(dot(), 0.5, OWNER.forged(0) if forged else PROBE)
    attempt = fed(matcher, ink, chunk)
    attempt.finish()
    assert attempt.verdict.score == pytest.approx(judge(matcher, ink).score, abs=1e-3)


@given(methods, st.floats(-500, 500), st.floats(-500, 500), st.floats(0, 2e9))
def test_place_and_time_change_nothing(method, across, down, later):
    moved = changed(PROBE, x=lambda x: x + across, y=lambda y: y + down, t=lambda t: t + later)
    matcher = owner_matcher(method)
    assert judge(matcher, moved).score == pytest.approx(judge(matcher, PROBE).score, abs=0.02)


SLIDING_DOT = drawn(lambda s: 90 + 0.5 * s, lambda s: 10 + 0 * s, 0.15)
STRAYS = {
    "dot before": joined(dot(), 1, PROBE),
    "dot just before": joined(dot(), 0.2, PROBE),
    "dot after": joined(PROBE, 1, dot()),
    "sliding dots": joined(SLIDING_DOT, 1, joined(PROBE, 0.6, SLIDING_DOT)),
    "two dots": joined(dot(), 0.4, joined(dot(5), 0.9, PROBE)),
    "flick": joined(drawn(lambda s: 5 * s, lambda s: 5 * s, 0.05), 0.5, PROBE),
    "hovering": hovering(PROBE, 1.5),
    "lifts not reported": (tapped := joined(dot(), 1, PROBE))[tapped.down],
}


@pytest.mark.parametrize("ink", STRAYS.values(), ids=STRAYS)
def test_stray_dots_and_pauses_change_nothing(ink):
    assert judge(owner_matcher(), ink).score == pytest.approx(judge(owner_matcher(), PROBE).score, abs=1e-3)


def test_a_resting_pen_ends_the_signature():
    last = np.flatnonzero(PROBE.down)[-1]
    resting = np.tile(PROBE.rows[last], (300, 1))
    resting[:, 0] += np.arange(1, 301) / 100
    resting[::2, 1] += 0.02
    attempt = fed(owner_matcher(), Ink(np.vstack([PROBE.rows[: last + 1], resting]), PROBE.channels), 10)
    assert attempt.verdict.state is State.MATCH


def test_quiet_ends_the_signature():
    forgery = OWNER.forged(0)
    attempt = fed(owner_matcher(), forgery, 50, early=True)
    assert attempt.deadline == pytest.approx(forgery.column("t")[-1] + 2, abs=0.25)
    attempt.advance(attempt.deadline - 0.01)
    assert attempt.verdict is None
    attempt.advance(attempt.deadline)
    assert attempt.verdict.state is State.NO_MATCH


def test_ink_after_the_end_is_ignored():
    assert judge(owner_matcher(), joined(OWNER.forged(0), 2.1, PROBE)) == judge(
        owner_matcher(), OWNER.forged(0)
    )


def test_the_owner_is_let_in_at_a_lift():
    assert fed(owner_matcher(), PROBE, 10, early=True).verdict.state is State.MATCH


def test_a_lift_needs_a_margin():
    matcher = Matcher(shipped_recipe(), owner_matcher().enrolled.template, PROBE.channels)
    matcher.threshold = judge(matcher, PROBE).score - 0.5
    attempt = fed(matcher, PROBE, 10, early=True)
    assert attempt.verdict is None
    attempt.finish()
    assert attempt.verdict.state is State.MATCH


def test_short_ink_never_matches_however_well_it_scores():
    matcher = Matcher(shipped_recipe(), owner_matcher().enrolled.template, PROBE.channels)
    matcher.calibration = replace(matcher.calibration, forger={"bias": 50}, stranger={"bias": 50})
    inked = np.cumsum(PROBE.down)
    assert judge(matcher, PROBE[inked < 0.79 * matcher.shortest]).state is State.NO_MATCH
    assert judge(matcher, PROBE[inked < 0.82 * matcher.shortest]).state is State.MATCH


@pytest.mark.parametrize(
    ("ink", "reason", "charged"),
    [
        (PROBE[:0], "no ink", False),
        (dot(), "dot", False),
        (drawn(np.sin, np.cos, 1.5), "dot", False),
        (PROBE[:30], "too short", False),
        (scribble(31), "over 30 seconds", True),
    ],
)
def test_retry_gives_a_reason_and_no_score(ink, reason, charged):
    attempt = fed(owner_matcher(), ink, 100)
    attempt.finish()
    assert (attempt.verdict.state, attempt.verdict.score, attempt.scorable) == (State.RETRY, None, charged)
    assert reason in attempt.verdict.reason


@pytest.mark.parametrize("column", ["t", "x", "pressure"])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_value_that_is_no_number_is_a_fault(column, value):
    with pytest.raises(EdgesigError, match="finite"):
        judge(
            owner_matcher(), changed(PROBE, **{column: lambda v: np.where(np.arange(len(v)) == 9, value, v)})
        )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("tensor", ["moments", "mixture", "pressure/usual", "pressure/histograms"])
def test_a_damaged_template_is_a_fault(tensor):
    template = dict(owner_matcher().enrolled.template)
    template[tensor] = template[tensor] * np.nan
    with pytest.raises(EdgesigError, match="finite"):
        judge(Matcher(shipped_recipe(), template, PROBE.channels), PROBE)


def test_doodles_are_refused():
    assert {judge(owner_matcher(), ink).state for ink in doodles(3)} == {State.NO_MATCH}


def test_a_pen_without_pressure_has_its_own_threshold():
    matcher = Matcher(shipped_recipe(), owner_matcher().enrolled.template, frozenset())
    assert matcher.threshold == shipped_recipe().calibrations[NO_PRESSURE].thresholds["balanced"]
    assert matcher.threshold != owner_matcher().threshold
    assert judge(matcher, PROBE.with_channels(frozenset())).state is State.MATCH
    assert judge(matcher, OWNER.forged(0).with_channels(frozenset())).state is State.NO_MATCH


def test_a_missing_angle_is_refused_by_name():
    with pytest.raises(ChannelError, match="azimuth"):
        Matcher(shipped_recipe().changed(features=("vx", "d_azimuth")), {}, PROBE.channels)


def test_memory_does_not_grow_with_the_signature():
    def peak(ink):
        tracemalloc.start()
        fed(owner_matcher(), ink, 25)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    short, long = scribble(3), scribble(29)
    peak(short)
    assert peak(long) < 1.05 * peak(short)
