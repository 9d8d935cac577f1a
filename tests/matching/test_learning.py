from dataclasses import replace

import numpy as np
import pytest

from edgesig.demo.generated import GeneratedWriter
from edgesig.errors import EdgesigError
from edgesig.formats.recipes import shipped_recipe
from edgesig.ink.alterations import at_rate
from edgesig.ink.samples import without_pressure
from edgesig.matching import learning
from edgesig.matching.attempt import VerdictState, judge
from edgesig.matching.calibration import usual
from edgesig.matching.learning import MAX_LEARNT, is_near_miss, learn, pack_learnt, unpack_learnt
from edgesig.matching.matcher import CONFIRMATION_GAIN, ConfirmedInk, Matcher
from tests.support.inks import OWNER, changed, dot, joined, matcher_of, owner_matcher

STRANGER = GeneratedWriter(2).genuine(0)


def learnt_from(ink, learnt=(), failures=0, vouched=False, recipe=None):
    return learn(recipe or shipped_recipe(), owner_matcher().template, learnt, ink, failures, vouched)


def with_threshold(value):
    recipe = shipped_recipe()
    return replace(
        recipe,
        calibrations={v: replace(c, thresholds={"balanced": value}) for v, c in recipe.calibrations.items()},
    )


def drifted(number):
    return changed(OWNER.genuine(number), t=lambda t: t + 0.05 * np.sin(7 * t), pressure=lambda p: p**1.5)


def test_the_newest_few_are_kept_in_order():
    learnt = []
    for number in range(5, 7 + MAX_LEARNT):
        learnt = learnt_from(OWNER.genuine(number), learnt)
    assert list(map(len, learnt)) == [len(OWNER.genuine(n)) for n in range(7, 7 + MAX_LEARNT)]


@pytest.mark.parametrize("method", ["fused", "compact"])
def test_learnt_signatures_bring_a_drifted_owner_nearer(method):
    learnt, first = [drifted(number) for number in range(5, 10)], owner_matcher(method)
    later = Matcher(first.recipe, first.template, STRANGER.channels, learnt)
    assert judge(later, drifted(10)).score > judge(first, drifted(10)).score + 0.5
    assert {judge(later, ink).state for ink in (STRANGER, OWNER.forged(0))} == {VerdictState.NO_MATCH}


def test_learning_builds_the_model_that_enrolment_would_but_keeps_the_usual_values():
    inks = [OWNER.genuine(number) for number in range(8)]
    checks = []
    judge(
        Matcher(shipped_recipe(), owner_matcher().template, STRANGER.channels, inks[5:]),
        drifted(9),
        checks.append,
    )
    for matcher in (matcher_of(inks), owner_matcher()):
        judge(matcher, drifted(9), checks.append)
    learnt, all_enrolled, five_enrolled = (check.evidence for check in checks if not check.at_lift)
    for name in shipped_recipe().measures:
        assert learnt[name] == pytest.approx(all_enrolled[name], abs=0.01)
        assert learnt[usual(name)] == five_enrolled[usual(name)]


@pytest.mark.parametrize("method", ["fused", "compact"])
def test_a_confirmed_signature_adds_no_more_than_the_limit_to_any_score(method):
    first, ink = owner_matcher(method), drifted(5)
    confirmed = [
        unpack_learnt(pack_learnt(each)) for each in learn(first.recipe, first.template, [], ink, 0, True)
    ]
    assert [type(each) for each in confirmed] == [ConfirmedInk]

    def gain(learnt):
        return (
            judge(Matcher(first.recipe, first.template, ink.channels, learnt), ink).score
            - judge(first, ink).score
        )

    assert gain([ink]) > CONFIRMATION_GAIN + 0.2
    assert gain(confirmed) == pytest.approx(CONFIRMATION_GAIN)


@pytest.mark.parametrize("vouched", [False, True])
@pytest.mark.parametrize(
    "ink", [STRANGER, dot(), OWNER.genuine(5)[:120], joined(OWNER.genuine(5), 0.2, STRANGER)]
)
def test_nothing_unlike_the_enrolment_is_learnt_whoever_vouches(ink, vouched):
    assert learnt_from(ink, vouched=vouched) is None
    assert not is_near_miss(shipped_recipe(), owner_matcher().template, ink)


def test_a_narrow_match_and_a_near_miss_need_someone_to_vouch():
    ink = OWNER.genuine(5)
    for short_by in (-learning.MARGIN / 2, 2):
        recipe = with_threshold(judge(owner_matcher(), ink).score + short_by)
        assert learnt_from(ink, recipe=recipe) is None
        assert is_near_miss(recipe, owner_matcher().template, ink)
        assert len(learnt_from(ink, vouched=True, recipe=recipe)) == 1


def test_a_match_after_a_run_of_failures_is_not_learnt():
    assert learnt_from(OWNER.genuine(5), failures=2)
    assert learnt_from(OWNER.genuine(5), failures=3) is None


def test_learnt_ink_cannot_lead_away_from_the_enrolment(monkeypatch):
    monkeypatch.setattr(learning, "MARGIN", 0)
    far = [changed(drifted(n), y=lambda y: y + 2 * np.sin(np.arange(len(y)) / 9)) for n in range(5, 11)]
    recipe = with_threshold(max(judge(owner_matcher(), far[-1]).score + 1, 0.1))
    walked = Matcher(recipe, owner_matcher().template, STRANGER.channels, far[:-1])
    assert judge(walked, far[-1]).score > walked.threshold + learning.MARGIN
    assert learnt_from(far[-1], far[:-1], recipe=recipe) is None


def test_ink_from_another_kind_of_pen_serves_where_it_can():
    learnt = [without_pressure(at_rate(OWNER.genuine(5), 60))]

    def references(channels):
        matcher = Matcher(shipped_recipe(), owner_matcher().template, channels, learnt)
        return len(matcher.own_standard.references.signatures)

    assert (references(frozenset()), references(STRANGER.channels)) == (6, 5)


def test_a_method_that_keeps_no_ink_learns_none():
    recipe = shipped_recipe("gmm-hist2")
    assert learn(recipe, owner_matcher("gmm-hist2").template, [], OWNER.genuine(5), 0, True) is None


def test_packed_ink_comes_back_and_damage_is_named():
    ink = changed(OWNER.genuine(5), t=lambda t: t + 2e9)
    again = unpack_learnt(pack_learnt(ink))
    assert judge(owner_matcher(), again).score == pytest.approx(judge(owner_matcher(), ink).score, abs=0.02)
    with pytest.raises(EdgesigError, match="damaged"):
        unpack_learnt(pack_learnt(ink)[:-9])


def test_a_recipe_that_adds_a_papers_measure_learns_nothing():
    recipe = shipped_recipe()
    assert recipe.learns
    assert not replace(recipe, measures=(*recipe.measures, "histogram")).learns
