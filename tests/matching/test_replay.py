import numpy as np
import pytest

from edgesig.ink.alterations import at_rate, turned
from edgesig.ink.trace import signature_points
from edgesig.matching.replay import is_copy, speed_profile
from tests.support.inks import OWNER, changed


def profile(ink):
    return speed_profile(signature_points(ink))


ORIGINAL = OWNER.genuine(0)
COPIES = {
    "shifted": changed(ORIGINAL, x=lambda x: x + 20),
    "scaled": changed(ORIGINAL, x=lambda x: x * 1.3, y=lambda y: y * 1.3),
    "turned": turned(ORIGINAL, 20),
    "pen-down only": ORIGINAL[ORIGINAL.down],
    "cut short": ORIGINAL[: len(ORIGINAL) * 3 // 4],
    "jittered": changed(ORIGINAL, x=lambda x: x + np.random.default_rng(0).normal(0, 0.01, len(x))),
    **{f"at {rate} Hz": at_rate(ORIGINAL, rate) for rate in (60, 133, 200)},
}


@pytest.mark.parametrize("name", COPIES)
def test_a_copy_is_caught(name):
    assert is_copy(profile(COPIES[name]), [profile(OWNER.genuine(1)), profile(ORIGINAL)])


def test_fresh_signatures_are_no_copies():
    profiles = [profile(OWNER.genuine(n)) for n in range(15)]
    assert not any(is_copy(profiles[n], profiles[:n]) for n in range(15))
