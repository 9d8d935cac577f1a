import codecs
import json
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from edgesig.errors import EdgesigError
from edgesig.formats.recipes import choose_recipe, read_recipe, shipped_recipe, write_recipe
from edgesig.matching.calibration import SECURITY_LEVELS
from edgesig.matching.recipe import METHOD_MEASURES, METHODS, VARIANTS, Recipe

RELEASED = Path(__file__).with_name("released")


def edited(tmp_path, **fields):
    path = tmp_path / "recipe.json"
    path.write_text(json.dumps(json.loads(shipped_recipe().to_json()) | fields))
    return path


@pytest.mark.parametrize("method", METHODS)
def test_each_method_ships_rising_thresholds_for_both_kinds_of_pad(method, tmp_path):
    write_recipe(shipped_recipe(method), tmp_path / "copy.json")
    recipe = read_recipe(tmp_path / "copy.json")
    assert (recipe.network is not None) == (method == "neural")
    for variant in VARIANTS:
        convenient, balanced, strict = (recipe.calibrations[variant].thresholds[s] for s in SECURITY_LEVELS)
        assert 0 < convenient <= balanced <= strict  # one stranger's score may set two levels
        assert convenient < strict


@pytest.mark.parametrize(
    "change", [{"components": 8}, {"features": ["vx", "vy"]}, {"method": "dtw"}, {"air": True}]
)
def test_changed_settings_inherit_no_threshold(tmp_path, change):
    assert not shipped_recipe().changed(**change).calibrated
    with pytest.raises(EdgesigError, match=r"recipe\.json: has no thresholds"):
        choose_recipe(None, edited(tmp_path, **change))


def test_another_network_inherits_no_threshold(tmp_path):
    write_recipe(shipped_recipe("neural"), tmp_path / "neural.json")
    (tmp_path / "neural.onnx").write_bytes(b"another")
    assert not read_recipe(tmp_path / "neural.json").calibrated


def test_a_recipe_saved_on_windows_is_the_same(tmp_path):
    path = tmp_path / "recipe.json"
    path.write_bytes(codecs.BOM_UTF8 + shipped_recipe().to_json().replace("\n", "\r\n").encode())
    assert choose_recipe(None, path).to_json() == shipped_recipe().to_json()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"features": ["sped"]}, "no feature 'sped'"),
        ({"features": ["vx", "vx"]}, "only once"),
        ({"features": ["mean_speed"]}, "global"),
        ({"measures": ["dtw", "slant"]}, "no measure 'slant'"),
        ({"method": "gmm-like"}, "not the measures of gmm-like"),
        ({"components": 500}, "1 to 128"),
        ({"air": "no"}, "air is 'no'"),
        ({"componnts": 5}, "no field 'componnts'"),
        ({"feature_weights": {"sped": 2}}, "no feature 'sped'"),
        ({"version": 3}, "newer edgesig"),
        ({"variance_floor": "x"}, "not a recipe"),
        ({"calibrations": {"pressure": {"forger": {}}}}, "not a recipe"),
    ],
)
def test_a_bad_recipe_names_its_file_and_the_cause(tmp_path, change, cause):
    with pytest.raises(EdgesigError, match=rf"recipe\.json: .*{cause}"):
        read_recipe(edited(tmp_path, **change))


def test_respelt_numbers_keep_the_thresholds(tmp_path):
    weights = {name: float(weight) for name, weight in shipped_recipe().feature_weights.items()}
    assert choose_recipe(None, edited(tmp_path, feature_weights=weights)).calibrated


def test_a_door_needs_finite_weights_and_a_threshold_without_pressure(tmp_path):
    calibrations = json.loads(shipped_recipe().to_json())["calibrations"]
    with pytest.raises(EdgesigError, match="has no thresholds"):
        choose_recipe(None, edited(tmp_path, calibrations={"pressure": calibrations["pressure"]}))
    calibrations["pressure"]["forger"]["dtw"] = float("nan")
    with pytest.raises(EdgesigError, match="finite"):
        choose_recipe(None, edited(tmp_path, calibrations=calibrations))


def test_a_field_that_is_added_with_a_default_changes_nothing():
    @dataclass(frozen=True, eq=False)
    class Later(Recipe):
        smoothing: float = 0.0

    later = Later.from_json(shipped_recipe().to_json())
    assert later.calibrated
    assert Recipe.from_json(later.to_json(compact=True)).calibrated
    with pytest.raises(EdgesigError, match="no field 'smoothing'"):
        Recipe.from_json(replace(later, smoothing=1.0).to_json(compact=True))


def test_a_stored_recipe_keeps_its_measures_when_its_method_gains_one(monkeypatch):
    stored = shipped_recipe().to_json(compact=True)
    measures = shipped_recipe().measures
    monkeypatch.setitem(METHOD_MEASURES, "fused", (*measures, "likelihood"))
    assert (Recipe.from_json(stored).measures, Recipe.from_json(stored).calibrated) == (measures, True)


def test_a_released_recipe_keeps_its_measures_and_thresholds_unless_edited(tmp_path):
    released = json.loads((RELEASED / "fused.json").read_text())
    recipe = read_recipe(RELEASED / "fused.json")
    assert recipe.measures == ("dtw", "histogram", "world", "pressure_level")
    assert (recipe.normalisation, recipe.learns) == ("adapt", False)
    assert recipe.calibrations["pressure"].thresholds == released["calibrations"]["pressure"]["thresholds"]
    assert Recipe.from_json(recipe.to_json()).calibrated
    assert not Recipe.from_json(json.dumps(released | {"components": 8})).calibrated
