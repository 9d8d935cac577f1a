import json
import shutil

import pytest

from edgesig.formats.recipes import shipped_recipe
from edgesig.matching.features.catalogue import CATALOGUE
from edgesig.matching.recipe import METHOD_MEASURES
from tests.support.workstation import run, run_json

RATES = ("skilled_eer", "random_eer", "frr", "skilled_far", "random_far")
PAPER_METHODS = [method for method, measures in METHOD_MEASURES.items() if len(measures) == 1]


@pytest.mark.parametrize("method", PAPER_METHODS)
def test_each_paper_method_has_thresholds_and_needs_no_angles(tmp_path, corpus, method):
    result = run_json(tmp_path, "evaluate", corpus, "--method", method)
    for name in RATES:
        low, high = result["intervals"][name]
        assert 0 <= low <= result[name] <= high <= 100
    assert result["skilled_eer"] < 25
    assert result["probes"] == {"genuine": 20, "skilled": 12, "random": 12}
    assert {*shipped_recipe(method).calibrations} == {"pressure", "no_pressure"}


def test_changed_settings_inherit_no_threshold(tmp_path, corpus):
    options = ["--method", "gmm-hist2", "--components", 4, "--segments", 5, "--scheme", "minimum"]
    protocol = ["--references", "random", "--repeats", 2, "--reference-count", 3]
    result = run_json(tmp_path, "evaluate", corpus, *options, *protocol)
    assert [result[name] is None for name in RATES] == [False, False, True, True, True]
    assert (result["components"], result["segments"], result["scheme"]) == (4, 5, "minimum")
    assert result["probes"]["genuine"] == 4 * 7 * 2
    assert any("no threshold" in note for note in result["notes"])


def test_it_says_when_the_world_model_saw_these_writers(tmp_path, corpus):
    recipe = tmp_path / "edited.json"
    recipe.write_text(
        json.dumps({"method": "global-gmm", "features": ["points", "aspect"], "scaling": "world"})
    )
    assert "world model was fitted on these" in run(tmp_path, "evaluate", corpus, "--recipe", recipe).stdout


def test_it_names_a_writer_who_cannot_be_enrolled(tmp_path, corpus):
    folder = shutil.copytree(corpus, tmp_path / "people")
    for number in range(3, 11):
        (folder / "bob" / f"{number}.csv").unlink()
    result = run_json(tmp_path, "evaluate", folder, "--method", "global-gmm")
    assert (result["writers"], list(result["unenrolled"])) == (3, ["bob"])
    assert result["unenrolled"]["bob"].startswith("with one signature left out to try, only 1 ")


@pytest.mark.parametrize("command", ["evaluate", "calibrate", "select"])
def test_a_bad_file_or_output_is_named_in_one_line(tmp_path, corpus, command):
    folder = shutil.copytree(corpus, tmp_path / "people")
    (folder / "bob" / "2.csv").write_text("nonsense")
    option = "--report" if command == "evaluate" else "-o"
    for output, named in ((tmp_path / "out", "2.csv"), (tmp_path / "missing" / "out", "missing")):
        (line,) = run(tmp_path, command, folder, option, output, exit_code=3).stderr.splitlines()
        assert named in line


def test_features_lists_both_papers_catalogues(tmp_path):
    listed = run_json(tmp_path, "features")
    counts = [
        sum(f["source"].startswith(s) for f in listed)
        for s in ("Richiardi global", "Richiardi local", "Sharma")
    ]
    assert counts == [46, 39, 11]
    assert next(f for f in listed if f["name"] == "mean_azimuth")["channels"] == ["x", "y", "azimuth"]
    assert [line.split()[0] for line in run(tmp_path, "features").stdout.splitlines()[1:]] == list(CATALOGUE)


def test_learning_runs_a_life_and_reports_refusals_over_time(tmp_path, corpus):
    result = run_json(tmp_path, "evaluate", corpus, "--learn", "--report", tmp_path / "life.html")
    assert (result["learn"], len(result["frr_over_time"]), result["skilled_far"]) == (True, 5, 0)
    assert "as the templates learn" in (tmp_path / "life.html").read_text()
    refusal = run(tmp_path, "evaluate", corpus, "--learn", "--method", "gmm-like", exit_code=3)
    assert "does not learn" in refusal.stderr
