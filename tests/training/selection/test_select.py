from dataclasses import replace

import pytest

from edgesig.demo.generated import GeneratedWriter
from edgesig.demo.kiosk import VirtualKiosk
from edgesig.formats.recipes import read_recipe, shipped_recipe
from edgesig.matching.features.catalogue import CATALOGUE
from edgesig.training.corpus import Writer
from edgesig.training.selection import choice
from edgesig.training.selection.choice import select, split
from edgesig.training.selection.finals import Finalist, Finals, with_features
from edgesig.training.selection.proposals import SearchOptions
from tests.support.workstation import corpus_folder, generated_writers, run, run_json

FREE = SearchOptions("eer", "forgeries", None, angles=False)
USELESS = ("mean_ay",)


@pytest.fixture(scope="module")
def writers():
    return generated_writers(4, genuine=10)


@pytest.fixture
def small_search(monkeypatch):
    monkeypatch.setattr("edgesig.training.selection.proposals.MAX_FREE_SIZE", 4)
    monkeypatch.setattr("edgesig.training.selection.proposals.PAPER_SIZE", 4)


def test_selected_features_reach_a_verdict_on_the_socket(tmp_path, corpus):
    recipe, bundle, key = (tmp_path / name for name in ("site.json", "site.bundle", "site.key"))
    chosen = run_json(tmp_path, "select", corpus, "-o", recipe, "--method", "dtw", "--size", 6)["features"]
    assert len(chosen) == 6
    run(
        tmp_path, "export", corpus, "-o", bundle, "--key", key, "--recipe", recipe, "--security", "convenient"
    )
    assert run_json(tmp_path, "inspect", bundle, "--key", key)["features"] == chosen
    alice = GeneratedWriter(0)
    with VirtualKiosk(bundle, f"{key}.kiosk") as door:
        assert door.sign("alice", alice.forged(20)) == "no_match"
        assert door.sign("alice", alice.genuine(20)) == "match"


@pytest.mark.parametrize(
    ("method", "criterion", "classes"), [("global-gmm", "fisher", "users"), ("gmm-hist1", "mi", "forgeries")]
)
def test_the_method_decides_the_kind_of_feature(tmp_path, corpus, method, criterion, classes):
    options = ["--method", method, "--criterion", criterion, "--classes", classes]
    result = run_json(tmp_path, "select", corpus, "-o", tmp_path / "site.json", *options)
    recipe = read_recipe(tmp_path / "site.json")
    assert [CATALOGUE[name].is_global for name in recipe.features] == [method == "global-gmm"] * 12
    assert recipe.calibrated
    assert recipe.calibrations != shipped_recipe(method).calibrations
    assert result["selecting_writers"] == result["found"]["writers"] == result["default"]["writers"] == 2


def test_the_search_never_sees_the_held_out_writers(writers):
    request, recipe = SearchOptions("fisher", "users", 5, angles=False), shipped_recipe("global-gmm")
    swapped = list(writers)
    for place, other in zip(split(writers)[1], generated_writers(6, genuine=10)[4:], strict=True):
        swapped[place] = other
    first, second = (select(recipe, folder, request) for folder in (writers, swapped))
    assert first.proposals.search == second.proposals.search
    assert first.recipe.world.to_dict() == second.recipe.world.to_dict()


def test_forgeries_are_shared_between_both_sides():
    seen, held_out = split([Writer("", (), ("forgery",) * (n < 4)) for n in range(30)])
    assert (len(seen), len(held_out)) == (20, 10)
    assert len({0, 1, 2, 3} & {*seen}) == len({0, 1, 2, 3} & {*held_out}) == 2


@pytest.mark.usefixtures("small_search")
def test_the_default_stays_unless_a_set_is_clearly_better(writers):
    default = shipped_recipe("global-gmm")
    selection = select(default, writers, FREE)
    assert selection.finals.default_eer == 0
    assert (selection.kept_default, selection.recipe.features) == (True, default.features)


@pytest.mark.usefixtures("small_search")
def test_a_clearly_better_set_replaces_the_default(writers):
    selection = select(shipped_recipe("gmm-like").changed(features=("y",), components=4), writers, FREE)
    assert selection.recipe.features == selection.finals.finalists[0].recipe.features != ("y",)
    assert selection.found.rates["skilled_eer"].value < selection.default.rates["skilled_eer"].value


@pytest.mark.usefixtures("small_search")
@pytest.mark.parametrize("size", [None, 1])
def test_a_lucky_set_is_dropped_or_comes_with_a_warning(writers, monkeypatch, size):
    def lucky_finals(default, proposals, selecting, *_):
        return Finals([Finalist(with_features(default, USELESS, selecting), 0, 0)], default_eer=10)

    monkeypatch.setattr(choice, "run_finals", lucky_finals)
    selection = select(shipped_recipe("global-gmm"), writers, replace(FREE, size=size))
    assert (selection.recipe.features == USELESS) == bool(size)
    assert "worse" in selection.warnings[0] if size else "no better" in selection.outcome


def test_an_enrolment_folder_selects_against_other_users_and_says_what_that_leaves_open(tmp_path):
    folder = corpus_folder(tmp_path / "people", "abcd", genuine=5, forged=0)
    arguments = ["select", folder, "-o", tmp_path / "site.json", "--method", "global-gmm", "--size", 3]
    result = run_json(tmp_path, *arguments)
    assert result["classes"] == "users"
    for gap in ("without forgeries", "a world model of 2 writers"):
        assert any(gap in warning for warning in result["warnings"])
    assert "needs forgeries" in run(tmp_path, *arguments, "--classes", "forgeries", exit_code=3).stderr
    assert "distinct features" in run(tmp_path, *arguments[:-1], 99, exit_code=3).stderr
    assert not any((tmp_path / "edgesig").iterdir()), "a refused run leaves no journal"
