import io
import json
import pickle
from xml.etree import ElementTree

import numpy as np
import pytest

import edgesig
from edgesig.formats.signature_csv import write_csv
from tests.support.library import OWNER, genuine
from tests.support.signature_pad import to_data

INK = OWNER.genuine(6)
T, X, Y, DOWN, PRESSURE = (INK.column(name) for name in ("t", "x", "y", "down", "pressure"))


def scores(template, signatures):
    return [edgesig.verify(template, each, learn=False).score for each in signatures]


def test_a_path_its_bytes_and_arrays_give_the_same_score(template, tmp_path):
    write_csv(INK, path := tmp_path / "own.csv")
    ways = [path, str(path), path.read_bytes(), edgesig.read(path)]
    ways.append(edgesig.Signature(T.tolist(), X, Y, pressure=PRESSURE))
    assert scores(template, ways) == pytest.approx(scores(template, [genuine(6)]) * len(ways), abs=1e-3)


def test_every_way_in_drops_a_fingers_false_pressure(template):
    data = to_data(INK, pressure=0.5)
    ways = [data, json.dumps(data).encode(), edgesig.Signature(T, X, Y, DOWN, 0.5 * DOWN)]
    assert [edgesig.read(each).pressure for each in ways] == [None] * 3
    without = scores(template, [edgesig.Signature(T, X, Y, DOWN)])
    assert scores(template, ways) == pytest.approx(without * 3, abs=0.05)


def test_parsed_json_may_hold_numpys_numbers():
    data = to_data(INK)
    held = [{"points": [{k: np.float64(v) for k, v in p.items()} for p in each["points"]]} for each in data]
    assert edgesig.read(held).x.tolist() == edgesig.read(data).x.tolist()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("data:image/png;base64," + "A" * 5000, "it is a picture"),
        ("data:image/png;base64,AAAA", "it is a picture"),
        ("A" * 5000, "taken for a path"),
        ("A" * 1000, "too long"),
        ("\ud800", "cannot be a file's name"),
        (INK.rows, r"edgesig.Signature\("),
        (io.BytesIO(b"t,x,y"), r"\.read\(\)"),
    ],
    ids=["a picture", "a small picture", "content", "a long name", "no Unicode", "an array", "an open file"],
)
def test_a_source_of_the_wrong_kind_gets_a_short_message_with_the_cause(source, cause):
    with pytest.raises(edgesig.FormatError, match=cause) as refusal:
        edgesig.read(source)
    assert len(str(refusal.value)) < 250


def test_a_signature_cannot_be_changed_after_it_was_cleaned():
    x = X.copy()
    signature = edgesig.Signature(T, x, Y, DOWN)
    x[:] = np.nan
    for each in (signature, pickle.loads(pickle.dumps(signature))):
        assert np.array_equal(each.x, X)
        with pytest.raises(ValueError, match="read-only"):
            each.x[0] = 1


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"t": T * 1000}, "must be in seconds"),
        ({"t": None}, "t must be a flat array"),
        ({"x": X[1:]}, "of one length"),
        ({"x": np.column_stack([X, Y])}, "x must be a flat array"),
        ({"y": ["a"] * len(Y)}, "y must be a flat array"),
        ({"y": Y * np.nan}, "y holds NaN"),
        ({"down": DOWN * np.nan}, "down holds NaN"),
        ({"pressure": PRESSURE * 1024}, "from 0 to 1"),
        ({"down": None}, "give `down` or `pressure`"),
        (dict.fromkeys(["t", "x", "y", "down"], ()), "no samples"),
    ],
)
def test_unusable_arrays_are_refused_with_the_cause(changes, cause):
    with pytest.raises(edgesig.FormatError, match=cause):
        edgesig.Signature(**{"t": T, "x": X, "y": Y, "down": DOWN} | changes)


@pytest.mark.parametrize("source", [None, 7, b"", {}, [1], "missing.csv", np.zeros((9, 4)), object()])
def test_what_is_no_signature_raises_one_error(template, source):
    with pytest.raises(edgesig.FormatError):
        edgesig.verify(template, source)


def strokes_of(signature):
    svg = ElementTree.fromstring(signature.to_svg())
    (path,) = svg
    return svg, [np.array(each.split(), int).reshape(-1, 2) for each in path.get("d").split("M")[1:]]


def test_svg_draws_each_stroke_upright_at_its_size():
    t = np.arange(60) / 100
    x, y = (
        np.append(np.linspace(10, 50, 30), np.full(30, 10)),
        np.append(np.full(30, 5), np.linspace(5, 25, 30)),
    )
    svg, (across, downwards) = strokes_of(edgesig.Signature(t + (t > 0.295), x, y, np.arange(60) != 30))
    assert (svg.get("width"), svg.get("height")) == ("40.6mm", "20.6mm")
    units_per_mm = float(svg.get("viewBox").split()[2]) / 40.6
    assert across[[0, -1]] / units_per_mm == pytest.approx(np.array([[0.3, 0.3], [40.3, 0.3]]), abs=0.05)
    assert downwards[-1] / units_per_mm == pytest.approx([0.3, 20.3], abs=0.05)


def test_svg_does_not_show_the_speed_of_writing():
    t = np.linspace(0, 1, 100)
    even, speeding_up = (edgesig.Signature(t, 40 * t**power, 20 * t**power, t >= 0) for power in (1, 2))
    assert strokes_of(even)[1][0] == pytest.approx(strokes_of(speeding_up)[1][0], abs=1)


@pytest.mark.parametrize("down", [True, False])
def test_svg_of_a_dot_or_of_no_ink_is_valid(down):
    _, strokes = strokes_of(edgesig.Signature([0], [3], [4], [down]))
    assert [len(stroke) for stroke in strokes] == [2] * down
