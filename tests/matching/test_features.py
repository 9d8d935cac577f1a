import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgesig.ink.samples import Ink
from edgesig.ink.trace import signature_points
from edgesig.matching.features.catalogue import CATALOGUE, compute
from edgesig.matching.features.global_features import GLOBAL_FEATURES
from edgesig.matching.features.local_features import LOCAL_FEATURES, RICHIARDI_LOCAL, SHARMA_LOCAL
from edgesig.matching.framing import Framing
from edgesig.matching.pose import usual_progress
from edgesig.matching.recipe import Recipe
from tests.support.inks import OWNER, drawn

LOCAL = tuple(feature.name for feature in LOCAL_FEATURES)


def values(ink, *names):
    return compute(signature_points(ink), names)


def test_the_catalogue_holds_both_papers():
    assert (len(GLOBAL_FEATURES), len(RICHIARDI_LOCAL), len(SHARMA_LOCAL)) == (46, 39, 11)
    assert len(CATALOGUE) == len(GLOBAL_FEATURES) + len(LOCAL_FEATURES)


def test_local_features_of_a_circle():
    turns = 2.01  # one a second
    circle = drawn(
        lambda s: 20 * np.cos(2 * np.pi * turns * s), lambda s: 20 * np.sin(2 * np.pi * turns * s), 2
    )
    names = "speed", "acceleration", "normal_acceleration", "log_radius", "d_angle", "step_length"
    expected = [40 * np.pi, 80 * np.pi**2, 80 * np.pi**2, np.log(20), 2 * np.pi, 0.4 * np.pi]
    for row in values(circle, *names)[10:-10]:
        assert row == pytest.approx(expected, rel=0.02)


def test_global_features_of_a_line():
    line = drawn(lambda s: 80.4 * s, lambda s: -60.3 * s, 2)
    expected = {
        "points": 201,
        "range_x": 80,
        "range_y": 60,
        "aspect": 4 / 3,
        "mean_speed": 50,
        "mean_vy": -30,
    }
    expected |= {"negative_share_vy": 1, "positive_share_vy": 0, "sector_7": 1, "sector_2": 0}
    assert values(line, *expected)[0] == pytest.approx(list(expected.values()), rel=0.01)


def test_every_feature_is_finite_for_a_straight_line():
    line = drawn(lambda s: 0 * s, lambda s: 30 * s, 0.3)
    assert np.isfinite(values(line, *LOCAL)).all()
    assert np.isfinite(values(line, *(feature.name for feature in GLOBAL_FEATURES))).all()


def test_azimuth_does_not_jump_at_north():
    t = np.arange(100) / 130
    ink = Ink.from_columns(t, 30 * t, 0 * t, t >= 0, azimuth=(340 + 50 * t) % 360)
    assert values(ink, "d_azimuth")[3:-3] == pytest.approx(50)


@given(
    st.lists(st.sampled_from(LOCAL), min_size=1, max_size=6, unique=True),
    st.integers(40, 200),
    st.sampled_from(["scale-free", "adapt", "none"]),
)
def test_later_ink_leaves_earlier_frames_as_they_are(names, written, normalisation):
    points = signature_points(OWNER.genuine(0))
    progress = usual_progress([signature_points(OWNER.genuine(1))]) if normalisation == "adapt" else None
    recipe = Recipe("dtw", tuple(names), normalisation=normalisation, scaling="none")
    framing = Framing(recipe, tuple(names), progress)
    early = framing.frames(points[:written])
    np.testing.assert_allclose(early, framing.frames(points)[: len(early)], rtol=1e-4, atol=1e-4)
