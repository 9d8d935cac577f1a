import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgesig.demo.generated import GeneratedWriter
from edgesig.errors import EdgesigError
from edgesig.formats.recipes import shipped_recipe
from edgesig.ink.alterations import at_rate, paused, scaled
from edgesig.ink.samples import Ink
from edgesig.ink.trace import signature_points
from edgesig.matching.attempt import Attempt, VerdictState, judge
from edgesig.matching.matcher import ChannelError, Matcher
from edgesig.matching.recipe import METHODS, NO_PRESSURE
from tests.support.inks import (
    OWNER,
    changed,
    doodles,
    dot,
    drawn,
    hovering,
    joined,
    matcher_of,
    owner_matcher,
)

PROBE = OWNER.genuine(7)
RANDOM = np.random.default_rng(0)
methods = st.sampled_from(METHODS)


def never_early(method="fused"):
    matcher = Matcher(shipped_recipe(method), owner_matcher(method).template, PROBE.channels)
    matcher.threshold = np.inf
    return matcher


def fed(matcher, ink, chunk):
    attempt = Attempt(matcher)
    for at in range(0, len(ink), chunk):
        attempt.feed(ink[at : at + chunk])
    return attempt


def scribble(seconds):
    return drawn(lambda s: 20 * np.cos(9 * seconds * s), lambda s: 9 * np.sin(14 * seconds * s), seconds)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_prefers_the_owner(method):
    matcher = owner_matcher(method)
    impostors = [judge(matcher, ink) for ink in (OWNER.forged(0), GeneratedWriter(2).genuine(0))]
    assert {verdict.state for verdict in impostors} == {VerdictState.NO_MATCH}
    assert judge(matcher, PROBE).score > max(verdict.score for verdict in impostors)


@given(methods, st.integers(7, 90), st.booleans())
def test_chunks_change_nothing(method, chunk, forged):
    matcher, ink = never_early(method), joined(dot(), 0.5, OWNER.forged(0) if forged else PROBE)
    checks, whole = [], []
    attempt = Attempt(matcher, observe=checks.append)
    for at in range(0, len(ink), chunk):
        attempt.feed(ink[at : at + chunk])
    attempt.finish()
    judge(matcher, ink, whole.append)
    assert checks[-1].evidence == pytest.approx(whole[-1].evidence, abs=1e-3)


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
    "long flick": joined(drawn(lambda s: 2000 * s, lambda s: 0 * s, 0.05), 0.5, PROBE),
    "tap that jumps": joined(PROBE, 0.5, drawn(lambda s: 400 * s, lambda s: 0 * s, 0.01)),
    "hovering": joined(hovering(dot(), 1.5), 0.01, PROBE),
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
    assert attempt.verdict.state is VerdictState.MATCH


def waits_after(ink):
    attempt = fed(never_early(), ink, 50)
    seconds = attempt.deadline - ink.column("t")[ink.down][-1]
    attempt.advance(attempt.deadline - 0.01)
    assert attempt.verdict is None
    attempt.advance(attempt.deadline)
    assert attempt.ended and attempt.verdict
    return seconds


def test_the_wait_is_long_for_unfinished_ink_and_short_for_whole_ink():
    assert waits_after(joined(PROBE[:150], 0.01, dot()[-1:])) == pytest.approx(4, abs=0.15)
    assert waits_after(dot()) == pytest.approx(2, abs=0.15)
    assert 0.5 < waits_after(OWNER.genuine(1)) < 0.9


def test_the_wait_tells_nothing_of_the_score():
    backwards = changed(PROBE, x=np.negative)
    assert judge(owner_matcher(), backwards).score < judge(owner_matcher(), PROBE).score - 5
    assert waits_after(backwards) == waits_after(PROBE)


@pytest.mark.parametrize("share", [0.2, 0.5, 0.7])
@pytest.mark.parametrize(("seconds", "lifted"), [(2.5, True), (3.5, True), (1, False), (2.5, False)])
def test_a_pause_to_think_refuses_no_owner(seconds, lifted, share):
    ink = paused(PROBE, seconds, lifted, share)
    assert fed(owner_matcher(), ink, 25).verdict.state is VerdictState.MATCH
    assert judge(owner_matcher(), ink).state is VerdictState.MATCH


def with_shaky_rest(ink, seconds, share):
    rested = paused(ink, seconds, lifted=False, share=share)
    at, count = np.flatnonzero(ink.down)[int(ink.down.sum() * share)] + 1, round(seconds * 100)
    extent = np.ptp(ink.column("x")[ink.down])
    rested.rows[at : at + count, 1:3] += np.random.default_rng(1).normal(0, 0.004 * extent, (count, 2))
    return rested


@pytest.mark.parametrize(("seconds", "share"), [(1, 0), (3, 0), (1, 0.5), (1.5, 0.999)])
def test_a_shaky_rest_is_no_writing(seconds, share):
    ink = with_shaky_rest(PROBE, seconds, share)
    assert len(signature_points(ink)) == pytest.approx(len(signature_points(PROBE)), abs=15)
    assert fed(owner_matcher(), ink, 25).verdict.state is VerdictState.MATCH


def test_strokes_of_one_point_each_are_dots():
    ticks = np.arange(9000)
    ink = Ink.from_columns(
        ticks / 1000, np.sin(ticks / 111) + ticks / 1000, np.cos(ticks / 143), ticks % 35 < 5
    )
    attempt = fed(owner_matcher(), ink, 250)
    attempt.finish()
    assert attempt.verdict == judge(owner_matcher(), ink)
    assert attempt.verdict.reason == "only a dot was written"


def test_a_pen_is_not_followed_past_the_signatures_end():
    attempt = fed(owner_matcher(), joined(OWNER.forged(0), 2.1, PROBE), 1000)
    assert (attempt.verdict.state, len(attempt.ink()) <= len(OWNER.forged(0))) == (
        VerdictState.NO_MATCH,
        True,
    )


@pytest.mark.parametrize(
    ("ink", "state"),
    [
        (joined(dot(), 3, PROBE), VerdictState.MATCH),
        (joined(PROBE, 3, dot()), VerdictState.MATCH),
        (joined(PROBE, 0.2, doodles(0.3)[0]), VerdictState.MATCH),
        (joined(PROBE, 0.2, GeneratedWriter(2).genuine(0)), VerdictState.NO_MATCH),
        (joined(PROBE, 3, GeneratedWriter(2).genuine(0)), VerdictState.NO_MATCH),
        (joined(PROBE, 15, GeneratedWriter(2).genuine(0)[:40]), VerdictState.RETRY),
        (joined(PROBE, 120, GeneratedWriter(2).genuine(0)), VerdictState.RETRY),
    ],
)
def test_ink_that_is_handed_over_is_judged_whole(ink, state):
    assert judge(owner_matcher(), ink).state is state


@given(st.floats(-4, 4))
def test_size_and_unit_change_nothing(power):
    ink = scaled(joined(dot(), 1, PROBE), 10**power)
    assert judge(owner_matcher(), ink).score == pytest.approx(judge(owner_matcher(), PROBE).score, abs=0.02)
    enrolled_so = matcher_of([scaled(OWNER.genuine(n), 10**power) for n in range(5)])
    assert judge(enrolled_so, PROBE).score == pytest.approx(judge(owner_matcher(), PROBE).score, abs=0.02)


@pytest.mark.parametrize("signed", [25, 60, 400])
@pytest.mark.parametrize("enrolled", [25, 133])
def test_enrolling_at_one_rate_and_signing_at_another(enrolled, signed):
    matcher = matcher_of([at_rate(OWNER.genuine(n), enrolled) for n in range(5)])
    attempt = fed(matcher, at_rate(PROBE, signed), 20)
    attempt.finish()
    assert attempt.verdict.state is VerdictState.MATCH
    assert judge(matcher, at_rate(OWNER.forged(0), signed)).state is VerdictState.NO_MATCH


def test_the_whole_signature_is_kept_after_an_early_match():
    attempt = fed(owner_matcher(), PROBE, 10)
    verdict, profile = attempt.verdict, attempt.profile()
    attempt.feed(joined(PROBE, 0.2, doodles(0.5)[0])[len(PROBE) :])
    assert (attempt.verdict, attempt.profile(), attempt.ended) == (verdict, profile, False)
    assert attempt.ink().down.sum() == PROBE.down.sum() + 51


def test_the_owner_is_let_in_at_a_lift():
    assert fed(owner_matcher(), PROBE, 10).verdict.state is VerdictState.MATCH


def test_a_lift_needs_a_margin():
    matcher = Matcher(shipped_recipe(), owner_matcher().template, PROBE.channels)
    matcher.threshold = judge(matcher, PROBE).score - 0.5
    attempt = fed(matcher, PROBE, 10)
    assert attempt.verdict is None
    attempt.finish()
    assert attempt.verdict.state is VerdictState.MATCH


def test_short_ink_never_matches_however_well_it_scores():
    matcher = Matcher(shipped_recipe(), owner_matcher().template, PROBE.channels)
    matcher.calibration = replace(matcher.calibration, forger={"bias": 50}, stranger={"bias": 50})
    inked = np.cumsum(PROBE.down)
    assert judge(matcher, PROBE[inked < 0.59 * matcher.shortest]).state is VerdictState.NO_MATCH
    assert judge(matcher, PROBE[inked < 0.63 * matcher.shortest]).state is VerdictState.MATCH


@pytest.mark.parametrize(
    ("ink", "reason", "charged"),
    [
        (PROBE[:0], "no ink", False),
        (dot(), "dot", False),
        (drawn(*[lambda s: RANDOM.normal(9, 0.01, len(s))] * 2, 1.5), "dot", False),
        (PROBE[:30], "too short", False),
        (scribble(31), "over 30 seconds", True),
    ],
)
def test_retry_gives_a_reason_and_no_score(ink, reason, charged):
    attempt = fed(owner_matcher(), ink, 100)
    attempt.finish()
    assert (attempt.verdict.state, attempt.verdict.score, attempt.scorable) == (
        VerdictState.RETRY,
        None,
        charged,
    )
    assert reason in attempt.verdict.reason


@pytest.mark.parametrize("column", ["t", "x", "pressure"])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_value_that_is_no_number_is_a_fault(column, value):
    with pytest.raises(EdgesigError, match="finite"):
        judge(
            owner_matcher(), changed(PROBE, **{column: lambda v: np.where(np.arange(len(v)) == 9, value, v)})
        )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "tensor", ["moments", "pressure/usual/dtw", "pressure/usual/tremor", "pressure_levels"]
)
def test_a_damaged_template_is_a_fault(tensor):
    template = dict(owner_matcher().template)
    template[tensor] = template[tensor] * np.nan
    with pytest.raises(EdgesigError, match="finite"):
        judge(Matcher(shipped_recipe(), template, PROBE.channels), PROBE)


def test_doodles_are_refused():
    assert {judge(owner_matcher(), ink).state for ink in doodles(3)} == {VerdictState.NO_MATCH}


def test_a_pen_without_pressure_has_its_own_threshold():
    matcher = Matcher(shipped_recipe(), owner_matcher().template, frozenset())
    assert matcher.threshold == shipped_recipe().calibrations[NO_PRESSURE].thresholds["balanced"]
    assert matcher.threshold != owner_matcher().threshold
    assert judge(matcher, PROBE.with_channels(frozenset())).state is VerdictState.MATCH
    assert judge(matcher, OWNER.forged(0).with_channels(frozenset())).state is VerdictState.NO_MATCH


def test_a_missing_angle_is_refused_by_name():
    with pytest.raises(ChannelError, match="azimuth"):
        Matcher(shipped_recipe().changed(features=("vx", "d_azimuth")), {}, PROBE.channels)


def test_memory_stays_within_its_bound_however_long_the_signature():
    tracemalloc.start()
    try:
        fed(owner_matcher(), scribble(29), 25).finish()
        assert tracemalloc.get_traced_memory()[1] < 9e6  # most of it reserved, and never touched by short ink
    finally:
        tracemalloc.stop()
