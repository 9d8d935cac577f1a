from dataclasses import replace

import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

from benchmarks.pages import rewritten
from benchmarks.papers import PAGE
from benchmarks.papers_classifiers import fit_pairs
from benchmarks.papers_histograms import METHODS, departures, score_episode
from edgesig.bundle.contents import pack_template
from edgesig.formats.folders import scan_folder
from edgesig.formats.recipes import shipped_recipe
from edgesig.formats.signatures import read_signature
from edgesig.matching.enrolment import build_template
from edgesig.matching.mixture import ITERATIONS
from edgesig.training.evaluation.protocol import GENUINE, SKILLED, Episode
from edgesig.training.evaluation.trials import run_episode
from tests.support.data import shared


@pytest.fixture(scope="module")
def episode():
    writer = scan_folder(shared("corpora", "mcyt-50"))[0]
    probes = (GENUINE, read_signature(writer.genuine[9])), (SKILLED, read_signature(writer.forged[0]))
    return Episode(0, 0, tuple(map(read_signature, writer.genuine[:5])), probes)


def test_the_shared_work_gives_the_doors_scores(episode):
    recipes = [
        replace(recipe, components=8)
        for method in METHODS
        for recipe in list(departures(method).values())[::4]
    ]
    recipes += [replace(recipes[-1], scheme=scheme, segments=2) for scheme in ("minimum", "maximum")]
    for recipe, scores in zip(recipes, score_episode(recipes, episode), strict=True):
        trials = run_episode(recipe, episode)
        at_the_end = recipe.calibration("").score(trials.evidence)[~trials.checks["at_lift"]]
        assert scores == pytest.approx(at_the_end, rel=1e-4, abs=1e-5)


@pytest.mark.parametrize("method", METHODS)
def test_the_departures_lead_to_the_shipped_recipe(method):
    *_, last = departures(method).values()
    assert last.to_json() == replace(shipped_recipe(method), calibrations={}, fitted_on=()).to_json()


def test_a_gmm_hist2_template_takes_under_7_kb_without_its_replay_entries(episode):
    template = build_template(shipped_recipe("gmm-hist2"), episode.references)
    del template["profiles"]
    assert len(pack_template(template)) < 7000


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_batched_mixtures_are_scikit_learns():
    users = np.random.default_rng(0).normal(size=(4, 5, 3))
    for points, *ours in zip(users, *fit_pairs(users, 0.1), strict=True):
        start = points[[0, np.linalg.norm(points - points[0], axis=1).argmax()]]
        initial = {"weights_init": [0.5, 0.5], "means_init": start, "precisions_init": np.full((2, 3), 10)}
        model = GaussianMixture(
            2, covariance_type="diag", reg_covar=0.1, tol=0, max_iter=ITERATIONS, **initial
        )
        model.fit(points)
        for found, expected in zip(ours, (model.weights_, model.means_, model.covariances_), strict=True):
            assert found == pytest.approx(expected)


def test_rewriting_changes_only_the_named_table():
    page = PAGE.read_text(encoding="utf-8")
    old = page.partition("<!-- schemes -->\n")[2].partition("<!-- end -->")[0].strip()
    assert rewritten(page, {"schemes": "| new |"}) == page.replace(old, "| new |")
