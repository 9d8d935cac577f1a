"""Bundles and keys of every format version open, and judge as they did when they were made."""

import json
import shutil
from pathlib import Path

import pytest

from edgesig.bundle.keys import load_kiosk_key, load_site_key
from edgesig.bundle.layout import VERSION
from edgesig.bundle.reader import OpenBundle, erase_users
from edgesig.formats.signatures import read_signature
from edgesig.matching.attempt import judge
from edgesig.matching.matcher import Matcher
from edgesig.names import first_person_id

FIXTURES = Path(__file__).parents[1] / "fixtures" / "bundles"
FOLDERS = [FIXTURES / f"v{version}" for version in range(1, VERSION + 1)]


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_the_site_key_still_gives_the_same_door_key(folder):
    kiosk_key = load_kiosk_key(folder / "site.key.front.kiosk")
    assert load_site_key(folder / "site.key").kiosk_key("front") == kiosk_key


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_bundles_still_give_the_same_verdicts(folder):
    by_method = json.loads((folder / "verdicts.json").read_text())
    assert [state for state, _ in by_method["fused"].values()] == ["match", "no_match"]
    for method, verdicts in by_method.items():
        with OpenBundle(
            folder / f"{method}.bundle", load_kiosk_key(folder / "site.key.front.kiosk")
        ) as bundle:
            assert (bundle.recipe.method, bundle.door, bundle.find("007").name) == (
                "fused" if method == "neural" and folder.name == "v1" else method,
                "front",
                "Zoë",
            )
            template = bundle.template("Zoë")
        for name, (state, score) in verdicts.items():
            ink = read_signature(folder / name)
            verdict = judge(Matcher(bundle.recipe, template, ink.channels), ink)
            assert (verdict.state, verdict.score) == (state, pytest.approx(score, rel=0.05, abs=0.3)), method


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_person_keeps_their_id_and_can_be_erased_with_the_kiosk_key(folder, tmp_path):
    path, key = (
        Path(shutil.copy(folder / "dtw.bundle", tmp_path)),
        load_kiosk_key(folder / "site.key.front.kiosk"),
    )
    assert erase_users(path, key, [first_person_id("Zoë")])
    with OpenBundle(path, key) as bundle:
        bundle.authenticate()
        assert list(bundle.grants()) == [] and len(list(bundle.parts())) == 1
