import json
from dataclasses import replace

import numpy as np
import pytest

from edgesig.formats.recipes import read_recipe, shipped_recipe
from edgesig.ink.samples import without_pressure
from edgesig.matching.calibration import SECURITY_LEVELS, Calibration
from edgesig.matching.recipe import PRESSURE, VARIANTS
from edgesig.training.calibration.site_calibration import calibrate, fit_trials, plan
from edgesig.training.calibration.site_thresholds import fit_site
from edgesig.training.corpus import Writer
from edgesig.training.evaluation.protocol import GENUINE, KINDS, SKILLED, Protocol
from edgesig.training.evaluation.trials import PROBE, Trials
from tests.support.workstation import corpus_folder, generated_writers, run, run_json

PLAIN = {"bias": 10.0, "likelihood": -1.0}
RECIPE = replace(shipped_recipe("gmm-like"), calibrations={PRESSURE: Calibration(PLAIN, PLAIN)})


def drawn_trials(writers, distances=(5, 8, 15), each=(40, 40, 10), seed=0):
    """Owners, forgers and strangers whose distances lie around these means."""
    probes = np.array([(w, 0, k, True) for w in range(writers) for k in KINDS for _ in range(each[k])], PROBE)
    columns = [("probe", int), ("at_lift", bool), ("too_short", bool), *((t, float) for t in RECIPE.terms)]
    checks = np.zeros(len(probes), columns)
    checks["probe"] = np.arange(len(probes))
    checks["likelihood"] = np.random.default_rng(seed).normal(np.array(distances)[probes["kind"]])
    return Trials(probes, checks, {})


def admitted(calibration, trials, kind):
    scores = trials.scores_by(calibration)[trials.probes["kind"] == kind]
    return 100 * np.mean(scores >= calibration.thresholds["balanced"])


def test_an_enrolment_folder_of_three_keeps_the_weights_and_no_laxer_thresholds(tmp_path):
    folder = corpus_folder(tmp_path / "people", ["alice", "bob", "carol"], genuine=5, forged=0)
    result = run_json(tmp_path, "calibrate", folder, "-o", tmp_path / "site.json", "--method", "dtw")
    ours, shipped = read_recipe(tmp_path / "site.json"), shipped_recipe("dtw")
    for variant in VARIANTS:
        new, old = ours.calibrations[variant], shipped.calibrations[variant]
        assert (new.forger, new.stranger) == (old.forger, old.stranger)
        assert all(new.thresholds[level] >= old.thresholds[level] for level in SECURITY_LEVELS)
        assert result["held_out"][variant]["probes"]["genuine"] == 15
        assert result["held_out"][variant]["skilled_far"] is None


def test_an_edited_recipe_exports_only_once_it_is_calibrated(tmp_path, corpus):
    edited, fitted = tmp_path / "edited.json", tmp_path / "fitted.json"
    edited.write_text(json.dumps(json.loads(shipped_recipe("gmm-hist1").to_json()) | {"components": 4}))
    export = ["export", corpus, "-o", tmp_path / "bundle", "--key", tmp_path / "key", "--recipe"]
    assert "calibrate" in run(tmp_path, *export, edited, exit_code=3).stderr
    run(tmp_path, "calibrate", corpus, "--recipe", edited, "-o", fitted)
    run(tmp_path, *export, fitted)


def on_a_pad_without_pressure(writers):
    return [
        Writer(each.name, *(tuple(map(without_pressure, inks)) for inks in (each.genuine, each.forged)))
        for each in writers
    ]


def test_a_folder_without_pressure_still_serves_a_pad_that_has_it():
    writers, shipped = on_a_pad_without_pressure(generated_writers(2, genuine=10)), shipped_recipe("gmm-like")
    assert calibrate(shipped, writers).recipe.calibrations[PRESSURE] == shipped.calibrations[PRESSURE]
    edited = calibrate(shipped.changed(components=4), writers).recipe
    assert edited.variant(frozenset(["pressure"])) in edited.calibrations


def test_one_writer_is_refused(tmp_path):
    folder = corpus_folder(tmp_path / "people", ["alice"], genuine=5, forged=0)
    arguments = ["calibrate", folder, "-o", tmp_path / "out.json", "--method", "global-gmm"]
    assert "at least 2 writers" in run(tmp_path, *arguments, exit_code=3).stderr
    assert not (tmp_path / "out.json").exists()


def test_a_strangers_file_in_a_folder_is_not_taken_for_the_owners():
    alice, bob = generated_writers(2, genuine=5)
    (kept,), _ = plan([Writer("alice", (*alice.genuine, bob.genuine[0]), ())])
    assert kept.genuine == alice.genuine


def test_without_forgeries_the_threshold_is_no_laxer_though_strangers_are_easy():
    unseen = drawn_trials(40, seed=1)
    with_them, without = (fit_site(RECIPE, PRESSURE, drawn_trials(40, each=(40, n, 10))) for n in (40, 0))
    assert admitted(without, unseen, SKILLED) <= admitted(with_them, unseen, SKILLED) < 7
    assert admitted(without, unseen, GENUINE) > 70


def test_one_sittings_close_signatures_do_not_shut_out_later_ones():
    sitting, later = drawn_trials(40, distances=(4, 8, 15), each=(5, 0, 10)), drawn_trials(40, seed=1)
    calibration = fit_site(RECIPE, PRESSURE, sitting, one_sitting=True)
    assert (
        admitted(calibration, later, GENUINE)
        > 70
        > admitted(fit_site(RECIPE, PRESSURE, sitting), later, GENUINE)
    )
    assert admitted(calibration, later, SKILLED) < 7


def test_poor_forgers_do_not_make_the_threshold_lax():
    calibration = fit_site(RECIPE, PRESSURE, drawn_trials(40, distances=(5, 15, 15)))
    assert admitted(calibration, drawn_trials(40, seed=1), SKILLED) < 15


def test_a_few_forgeries_can_tighten_a_threshold_but_not_ease_it():
    def threshold(forger, count):
        trials = drawn_trials(3, distances=(5, forger, 15), each=(40, count, 10))
        return fit_site(RECIPE, PRESSURE, trials).thresholds["balanced"]

    assert threshold(6, 40) > threshold(15, 40) == pytest.approx(threshold(15, 0), abs=0.3)


def test_weights_made_for_other_features_do_not_shut_the_owners_out():
    trials = drawn_trials(20, distances=(25, 28, 35), each=(40, 0, 10))
    assert admitted(fit_site(RECIPE, PRESSURE, trials), trials, GENUINE) > 70


def test_a_writers_reported_threshold_owes_nothing_to_their_own_scores():
    def thresholds(trials):
        held_out = fit_trials(RECIPE, trials, [], Protocol()).held_out[PRESSURE]
        return [held_out.thresholds[trials.probes["writer"] == writer][0] for writer in (0, 1)]

    trials = drawn_trials(5)
    before = thresholds(trials)
    trials.checks["likelihood"][trials.probes["writer"] == 0] -= 3
    after = thresholds(trials)
    assert (after[0] == before[0], after[1] == before[1]) == (True, False)
