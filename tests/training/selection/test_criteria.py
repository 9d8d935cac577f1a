from itertools import combinations

import numpy as np
import pytest
from dtaidistance import dtw
from scipy.spatial.distance import pdist

from edgesig.formats.recipes import shipped_recipe
from edgesig.training.evaluation.protocol import SKILLED, Protocol, episodes
from edgesig.training.selection.classes import normalised, problems_of
from edgesig.training.selection.fisher import Fisher
from edgesig.training.selection.information import MutualInformation
from edgesig.training.selection.proposals import candidates_for
from edgesig.training.selection.proxy import ProxyVerifier, _path_costs
from edgesig.training.selection.search import all_subsets, exhaustive_search, floating_search
from tests.support.workstation import generated_writers


def classes(count=4, features=5, seed=0):
    random = np.random.default_rng(seed)
    return [random.normal(random.normal(size=features), 1, (200, features)) for _ in range(count)]


def modified_ratio(problem):
    means = np.array([frames.mean(axis=0) for frames in problem])
    within = np.mean([np.cov(frames.T, bias=True) for frames in problem], axis=0)
    between = np.mean([np.outer(gap, gap) for gap in means - means.mean(axis=0)], axis=0)
    return np.sqrt(np.trace(between) / np.trace(within)) + pdist(means).mean()


def test_fisher_follows_the_papers_equations():
    problem, subset = classes(), (3, 0, 4)
    assert Fisher([problem])(subset) == pytest.approx(modified_ratio([each[:, subset] for each in problem]))


def test_fisher_against_forgeries_is_the_mean_over_users():
    problems = [classes(2, seed=seed) for seed in range(3)]
    assert Fisher(problems)(tuple(range(5))) == pytest.approx(np.mean([*map(modified_ratio, problems)]))


def test_normalisation_removes_units_and_survives_a_spike():
    problem = classes()
    rescaled = [frames * [1e4, 1, 1e-2, 1, 1] + 7 for frames in problem]
    rescaled[0][0, 1] = 25
    assert np.allclose(normalised([rescaled])[0][1], normalised([problem])[0][1], atol=0.05)


def test_the_two_definitions_of_class():
    writers, recipe = generated_writers(3, genuine=2, forged=1), shipped_recipe("dtw")
    assert [len(problem) for problem in problems_of(recipe, ["vx"], writers, "users")] == [3]
    assert [len(problem) for problem in problems_of(recipe, ["vx"], writers, "forgeries")] == [2, 2, 2]


def test_information_counts_bits_and_sees_what_fisher_cannot():
    random = np.random.default_rng(0)
    narrow, wide = random.normal(size=(2, 3000, 4))
    wide[:, 0] += 100  # apart
    wide[:, 1] *= 10  # the same mean, another spread
    narrow[:, 3], wide[:, 3] = narrow[:, 1], wide[:, 1]
    information = MutualInformation([[narrow, wide]])
    assert information((0,)) == pytest.approx(1, abs=0.01)
    assert information((2,)) == pytest.approx(0, abs=0.01)
    assert information((1,)) > 0.4 > 10 * Fisher(normalised([[narrow, wide]]))((1,))
    assert information((1, 3)) == pytest.approx(information((1,)))


def trap(subset):
    """0 is the best alone, but 1 and 2 are the best pair, and 0 spoils them."""
    together = 10 - 3 * (0 in subset) if {1, 2} <= {*subset} else 0
    return together + sum((3, 2, 1.5, 1, 0.5)[feature] for feature in subset) - 0.5 * (0 in subset)


def test_floating_search_takes_back_an_early_choice():
    search = floating_search(trap, range(5), 3)
    assert [(step.feature, step.added) for step in search.steps][:4] == [
        (0, True),
        (1, True),
        (2, True),
        (0, False),
    ]
    for size in (1, 2, 3):
        assert {*search.best[size].subset} == {*max(combinations(range(5), size), key=trap)}
    assert search.best[3].subset == (1, 2, 3)


@pytest.mark.parametrize("start", [(), (4, 0, 3, 1)])
@pytest.mark.parametrize("size", [1, 3, 5, 9])
def test_floating_search_ends_with_the_size_asked_even_among_ties(start, size):
    assert min(size, 5) in floating_search(lambda subset: 0.0, range(5), size, start).best


def test_exhaustive_search_tries_all_4095_subsets():
    twelve = tuple(range(12))
    assert len(set(all_subsets(twelve))) == 4095
    assert exhaustive_search(lambda subset: -len({*subset} ^ {2, 7, 11}), twelve) == (2, 7, 11)


def test_the_stand_ins_path_is_the_cheapest_one():
    random = np.random.default_rng(0)
    probe, *references = (random.normal(size=(length, 2)).astype(np.float32) for length in (30, 22, 41))
    costs = _path_costs(probe, references, np.array([1.0, 0.0]))
    for reference, cost in zip(references, costs, strict=True):
        expected = dtw.distance(probe[:, 0], reference[:, 0], inner_dist="euclidean")
        assert cost[0] * len(reference) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("method", "features"), [("dtw", ["speed", "azimuth"]), ("global-gmm", ["points", "mean_azimuth"])]
)
def test_the_stand_in_prefers_a_feature_that_shows_a_slow_forger(method, features):
    writers = [
        type(s)(s.name, *(tuple(map(with_noisy_angles, inks)) for inks in (s.genuine, s.forged)))
        for s in generated_writers(3)
    ]
    recipe = shipped_recipe(method).changed(features=tuple(features[:1]))
    stand_in = ProxyVerifier(recipe, features, list(episodes(writers, Protocol())), SKILLED)
    assert stand_in.eer((0,)) == 0 < stand_in.eer((1,))
    assert stand_in((0,)) > stand_in((1,))


def with_noisy_angles(ink):
    """Their level differs from one signature to the next, whoever writes it."""
    rows = ink.rows.copy()
    rows[:, -2:] = np.random.default_rng(len(ink)).uniform(30, 80)
    return type(ink)(rows, ink.channels | {"azimuth", "altitude"})


def test_candidates_fit_the_pad_and_do_not_repeat():
    candidates = candidates_for(shipped_recipe("dtw"), generated_writers(2, genuine=2), frozenset())
    assert {"vx", "x", "step_cos"} <= {*candidates}
    assert not {"d_x", "pressure", "azimuth", "points"} & {*candidates}
