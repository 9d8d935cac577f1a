import pickle
from dataclasses import replace

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edgesig
from edgesig.formats.recipes import shipped_recipe, write_recipe
from edgesig.library import storage
from edgesig.library import template as templates
from tests.support.library import forged, genuine


def score(template):
    return edgesig.verify(template, genuine(7), learn=False).score


@pytest.fixture
def ship(monkeypatch):
    """Plays a later release, which ships this recipe for every method."""
    return lambda recipe: monkeypatch.setattr(templates, "_shipped_recipe", lambda *_: recipe)


def with_other_features(recipe):
    return replace(recipe, features=recipe.features[1:], feature_weights={})


@given(st.data())
def test_any_damage_raises_the_named_error(template, data):
    stored = bytearray(bytes(template))
    place = data.draw(st.integers(0, len(stored) - 1))
    cut, longer = stored[:place], stored + b"\0"
    stored[place] ^= data.draw(st.integers(1, 255))
    for damaged in (stored, cut, longer):
        with pytest.raises(edgesig.TemplateError):
            edgesig.Template.from_bytes(damaged)


def test_foreign_bytes_are_never_unpickled(template):
    for foreign in (pickle.dumps(template), b"", None, "text", bytes(2**26)):
        with pytest.raises(edgesig.TemplateError, match=r"not an edgesig template|is bytes"):
            edgesig.Template.from_bytes(foreign)


def test_a_later_version_asks_for_a_newer_release(template, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(storage, "VERSION", storage.VERSION + 1)
        stored = bytes(template)
    with pytest.raises(edgesig.TemplateError, match="needs a newer edgesig"):
        edgesig.Template.from_bytes(stored)


@pytest.mark.parametrize(
    "changes",
    [
        {"method": "../fused"},
        {"security": "none"},
        {"arrays": b""},
        {"learnt": (b"nonsense",)},
        {"recipe": b"nonsense"},
        {"recipe_digest": b"", "references": ()},
    ],
)
def test_nonsense_under_a_right_digest_raises_the_named_error(template, changes):
    stored = msgspec.structs.replace(storage.decode(bytes(template)), **changes)
    with pytest.raises(edgesig.TemplateError):
        edgesig.Template.from_bytes(storage.encode(stored))


def test_a_template_is_rebuilt_when_the_shipped_recipe_has_changed(references, template, ship):
    used = edgesig.verify(template, genuine(6)).template
    ship(with_other_features(shipped_recipe()))
    opened = edgesig.Template.from_bytes(bytes(used))
    afresh = edgesig.verify(edgesig.enroll(references), genuine(6)).template
    assert score(opened) == pytest.approx(score(afresh), abs=0.01) != score(used)
    assert edgesig.verify(opened, genuine(6)).reason == "replay"
    assert edgesig.Template.from_bytes(bytes(opened)) == opened != used


def test_a_template_without_references_keeps_the_recipe_that_made_it(references, ship):
    template = edgesig.enroll(references, method="gmm-like")
    ship(with_other_features(shipped_recipe("gmm-like")))
    assert score(edgesig.Template.from_bytes(bytes(template))) == score(template)


@pytest.mark.parametrize("method", ["dtw", "neural"])
def test_a_recipe_of_ones_own_travels_in_the_template(references, tmp_path, method):
    recipe = shipped_recipe(method)
    unreachable = {v: replace(c, thresholds={"strict": 99.0}) for v, c in recipe.calibrations.items()}
    write_recipe(replace(recipe, calibrations=unreachable, security="strict"), path := tmp_path / "own.json")
    with pytest.raises(edgesig.EdgesigError, match="no threshold for balanced"):
        edgesig.enroll(references, security="balanced", recipe=path)
    stored = bytes(edgesig.enroll(references, recipe=path))
    for each in tmp_path.iterdir():
        each.unlink()
    opened = edgesig.Template.from_bytes(stored)
    assert (opened.method, opened.security) == (method, "strict")
    assert not edgesig.verify(opened, genuine(7))
    assert (
        score(opened) == score(edgesig.enroll(references, method)) > edgesig.verify(opened, forged(0)).score
    )
