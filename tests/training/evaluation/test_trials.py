import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_curve

from edgesig.demo.generated import GeneratedWriter
from edgesig.formats.recipes import shipped_recipe
from edgesig.matching.attempt import judge
from edgesig.training.corpus import Writer
from edgesig.training.evaluation.protocol import GENUINE, RANDOM, SKILLED, Protocol, episodes
from edgesig.training.evaluation.rates import eer, error_rates, frr_at_fixed_fars, proportion
from edgesig.training.evaluation.trials import PROBE, run_episode
from tests.support.inks import dot, matcher_of
from tests.support.workstation import generated_writers


def person(seed, genuine=7):
    writer = GeneratedWriter(seed)
    return Writer(str(seed), tuple(map(writer.genuine, range(genuine))), (writer.forged(0), dot()))


@pytest.mark.parametrize("protocol", [Protocol(), Protocol(3, "random", 2), Protocol(10)])
def test_no_reference_is_its_own_probe(protocol):
    writers = [person(seed) for seed in range(3)]
    for episode in episodes(writers, protocol):
        own = [ink for kind, ink in episode.probes if kind == GENUINE]
        assert sorted(map(id, [*own, *episode.references])) == sorted(
            map(id, writers[episode.writer].genuine)
        )
        assert len(episode.references) == min(protocol.references, 6)


def test_trials_give_the_scores_of_the_door():
    episode = next(episodes([person(1), person(2)], Protocol()))
    matcher = matcher_of(episode.references)
    door = [judge(matcher, ink).score or -np.inf for _, ink in episode.probes]
    assert -np.inf in door
    assert run_episode(shipped_recipe(), episode).scores(shipped_recipe()) == pytest.approx(door)


def test_eer_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    genuine, impostor = random.normal(2, 1, 900), random.normal(0, 1, 700)
    far, accepted, _ = roc_curve([1] * 900 + [0] * 700, [*genuine, *impostor], drop_intermediate=False)
    assert eer(genuine, impostor) == pytest.approx(100 * far[np.argmin(np.abs(1 - accepted - far))], abs=0.15)
    assert (eer(genuine + 99, impostor), eer(np.zeros(5), np.zeros(9))) == (0, 50)


def test_rates_count_the_unscored_as_refused_and_ties_as_accepted():
    kinds = [GENUINE] * 4 + [SKILLED] * 2 + [RANDOM] * 2
    probes = np.array([(index % 2, 0, kind, True) for index, kind in enumerate(kinds)], PROBE)
    scores = np.array([-np.inf, 1, 5, 5, 1, 0, 0, 0])
    rates = error_rates(probes, scores, np.ones(8))
    assert [rates[name].value for name in ("frr", "skilled_far", "random_far", "worst_tenth_frr")] == [
        25,
        50,
        0,
        50,
    ]
    assert (rates["frr"].low, rates["frr"].high) == (0, 50)
    assert error_rates(probes, scores, np.full(8, np.inf))["frr"] is None


def probes_of(counts, repeats=1):
    rows = [(n % 20, r, kind, True) for r in range(repeats) for kind in counts for n in range(counts[kind])]
    return np.array(rows, PROBE)


@pytest.mark.parametrize("repeats", [1, 3])
def test_zero_errors_get_an_upper_bound_that_repeats_do_not_lower(repeats):
    probes = probes_of({GENUINE: 100, SKILLED: 300, RANDOM: 10_000}, repeats)
    rates = error_rates(probes, 1.0 * (probes["kind"] == GENUINE), np.full(len(probes), 0.5))
    assert all(rate.value == rate.low == 0 < rate.high for rate in rates.values())
    assert rates["skilled_far"].high == pytest.approx(100 * 3 / 300, rel=0.01)  # the rule of three
    assert rates["random_far"].interval() == "0.000-0.030"


def test_frr_at_a_fixed_far_agrees_with_scikit_learn_where_there_are_enough_impostors():
    probes = probes_of({GENUINE: 900, SKILLED: 700})
    scores = np.random.default_rng(0).normal(2.0 * (probes["kind"] == GENUINE)).round(1)
    far, accepted, _ = roc_curve(probes["kind"] == GENUINE, scores, drop_intermediate=False)
    rates = frr_at_fixed_fars(probes, scores)
    for limit in (5, 1):
        expected = 100 * (1 - accepted[far <= limit / 100].max())
        assert rates[f"frr_at_skilled_far_{limit}"].value == pytest.approx(expected)
    assert rates["frr_at_skilled_far_0.1"] is rates["frr_at_random_far_1"] is None


@pytest.mark.parametrize("count", [0, 3, 40])
def test_a_proportion_has_the_interval_of_scipy(count):
    rate = proportion(count, 40)
    assert (rate.low / 100, rate.high / 100) == pytest.approx(binomtest(count, 40).proportion_ci())


def test_a_life_mingles_the_probes_and_learns_only_matches():
    episode = next(episodes(generated_writers(2, genuine=9, forged=4), Protocol(strangers=0, learn=True)))
    trials = run_episode(shipped_recipe(), episode)
    assert trials.probes["kind"].tolist() == [GENUINE, SKILLED] * 4
    learnt = np.expm1(trials.checks["learnt"][~trials.checks["at_lift"]]) * 5
    assert learnt == pytest.approx([0, 1, 1, 2, 2, 3, 3, 4])
