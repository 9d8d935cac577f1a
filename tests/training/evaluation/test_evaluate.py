import csv
import datetime
import json
import shutil
import stat

import numpy as np
import pytest
from click.testing import CliRunner

import edgesig
from edgesig.cli.main import cli
from edgesig.formats.recipes import shipped_recipe
from edgesig.matching.features.catalogue import CATALOGUE
from edgesig.matching.recipe import METHOD_MEASURES
from edgesig.training.evaluation.rates import eer
from tests.support.workstation import corpus_folder, run, run_json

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


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--repeats", "3"], "--references random"),
        (["--scores", "a.csv", "--report", "x/../a.csv"], "same file"),
    ],
)
def test_options_that_contradict_each_other_are_refused(options, cause):
    result = CliRunner().invoke(cli, ["evaluate", "people", *options])
    assert result.exit_code == 2 and cause in result.output


def test_repeats_need_random_references_in_python_too():
    with pytest.raises(edgesig.EdgesigError, match='references="random"'):
        edgesig.evaluate("people", repeats=3)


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
    assert result["failure_to_enrol"] == 25
    assert result["unenrolled"]["bob"].startswith("with one signature left out to try, only 1 ")


@pytest.mark.parametrize("command", ["calibrate", "select"])
def test_a_fit_stops_at_a_bad_output_and_names_it_in_one_line(tmp_path, corpus, command):
    output = tmp_path / "missing" / "out"
    (line,) = run(tmp_path, command, corpus, "-o", output, exit_code=3).stderr.splitlines()
    assert "missing" in line


@pytest.mark.parametrize("command", ["calibrate", "select"])
def test_a_fit_stops_if_no_file_can_be_read_and_names_one_in_one_line(tmp_path, command):
    (own := tmp_path / "people" / "bob").mkdir(parents=True)
    (own / "2.csv").write_text("nonsense")
    (line,) = run(tmp_path, command, own.parent, "-o", tmp_path / "out", exit_code=3).stderr.splitlines()
    assert "2.csv" in line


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


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("option", ["--report", "--scores"])
def test_an_output_that_cannot_be_written_is_named_before_the_run(tmp_path, corpus, option):
    assert (
        "missing" in run(tmp_path, "evaluate", corpus, option, tmp_path / "missing/out", exit_code=3).stderr
    )


def test_the_score_file_holds_the_scores_of_the_library_and_gives_the_printed_rates(tmp_path):
    folder, path = corpus_folder(tmp_path / "people", ["=1+1", "bob"], genuine=8), tmp_path / "scores.csv"
    (folder / "bob/7.csv").write_text("t,x,y,down\n0,1,1,1\n0.01,1,1,0\n")
    shutil.copy(folder / "bob/1.csv", folder / "bob/8.csv")
    result, rows = run_json(tmp_path, "evaluate", folder, "--scores", path), rows_of(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert {row["writer"] for row in rows} == {"'=1+1", "bob"}
    assert len(rows) == sum(result["probes"].values())

    template = edgesig.enroll(folder / f"bob/{number}.csv" for number in range(1, 6))
    bobs = [row for row in rows if row["writer"] == "bob"]
    for row in bobs:
        verified = edgesig.verify(template, folder / row["probe"].removeprefix("'"))
        assert (row["state"], row["reason"]) == (verified.state, verified.reason or "")
        assert row["score"] == ("" if verified.score is None else repr(verified.score))
    assert [row["state"] for row in bobs if row["kind"] == "genuine"] == ["match", "retry", "no_match"]
    assert (result["failure_to_acquire"], result["genuine_replays"]) == (pytest.approx(100 / 6, abs=1e-3), 1)

    genuine, skilled = (
        np.array([float(row["score"] or "-inf") for row in rows if row["kind"] == kind])
        for kind in ("genuine", "skilled")
    )
    assert result["skilled_eer"] == pytest.approx(eer(genuine, skilled), abs=1e-3)


def test_several_methods_meet_the_same_trials(tmp_path, corpus):
    methods, path = ["--method", "global-gmm", "--method", "dtw"], tmp_path / "scores.csv"
    draws = ["--references", "random", "--reference-count", 8]
    both = run_json(tmp_path, "evaluate", corpus, *methods, *draws, "--scores", path)["comparison"]
    assert list(both) == ["global-gmm", "dtw"]
    assert both["dtw"] == run_json(tmp_path, "evaluate", corpus, "--method", "dtw", *draws)
    first, second = (
        [(row["writer"], row["probe"]) for row in rows_of(path) if row["method"] == name] for name in both
    )
    assert first == second != []
    assert run(tmp_path, "evaluate", corpus, *methods, *draws).stdout.splitlines()[0].split()[-2:] == [*both]


def test_an_unreadable_file_is_named_and_counted(tmp_path, corpus):
    folder = shutil.copytree(corpus, tmp_path / "people")
    (folder / "bob" / "2.csv").write_text("nonsense")
    done = run(tmp_path, "evaluate", folder, "--method", "global-gmm")
    assert "1 unreadable file left out" in done.stdout and "bob/2.csv" in done.stderr
    result = run_json(tmp_path, "evaluate", folder, "--method", "global-gmm")
    assert (len(result["unreadable"]), result["probes"]["genuine"]) == (1, 19)
    assert (result["date"], result["version"]) == (str(datetime.date.today()), edgesig.__version__)
    assert "the first 5 signatures enrol" in result["protocol"]


def test_it_warns_when_the_recipe_was_calibrated_on_these_writers_whatever_their_names(tmp_path):
    seen, recipe = corpus_folder(tmp_path / "seen", "ab", genuine=6, forged=0), tmp_path / "site.json"
    run(tmp_path, "calibrate", seen, "--method", "global-gmm", "-o", recipe)
    folder = corpus_folder(tmp_path / "people", "wxyz", genuine=6, forged=0)
    done = run(tmp_path, "evaluate", folder, "--recipe", recipe, "--no-pressure", "--json")
    assert "calibrated on 2 of these 4 writers" in done.stderr
    assert json.loads(done.stdout)["fitted_writers"] == 2
    for name in "wx":
        shutil.rmtree(folder / name)
    done = run(tmp_path, "evaluate", folder, "--recipe", recipe)
    assert "none of these writers" in done.stdout and not done.stderr


def test_python_evaluates_a_matcher_of_ones_own_beside_a_method(tmp_path, corpus):
    def duration(references):
        usual = np.mean([each.t[-1] - each.t[0] for each in references])
        return lambda probe: -abs(np.log((probe.t[-1] - probe.t[0]) / usual))

    class Silent:
        threshold = 0

        def __init__(self, references):
            pass

        def __call__(self, probe):
            return None

    report = edgesig.evaluate(corpus, "global-gmm", duration, Silent)
    shipped, own, silent = report.summary()["comparison"].values()
    assert shipped == run_json(tmp_path, "evaluate", corpus, "--method", "global-gmm")
    assert own["probes"] == shipped["probes"] and own["skilled_eer"] < 25 and own["frr"] is None
    assert (silent["frr"], silent["failure_to_acquire"], silent["skilled_far"]) == (100, 100, 0)
    assert str(report).splitlines()[0].split()[-3:] == ["global-gmm", "duration", "Silent"]
    report.write_scores(tmp_path / "scores.csv")
    report.write_html(tmp_path / "report.html")
    assert len(rows_of(tmp_path / "scores.csv")) == 3 * sum(own["probes"].values())
    assert "Other writers, duration" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        (["fussed"], {}, "neither a recipe's file nor a method"),
        ([], {"references": "last"}, "'first' or 'random'"),
        ([], {"reference_count": 2}, "from 3 to 30"),
        ([len], {"learn": True}, "only edgesig's own methods"),
    ],
)
def test_python_refuses_what_cannot_be_evaluated(corpus, arguments, options, cause):
    with pytest.raises(edgesig.EdgesigError, match=cause):
        edgesig.evaluate(corpus, *arguments, **options)
