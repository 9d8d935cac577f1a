"""The check of what 0.1.0 and 0.2.0 stored."""

from pathlib import Path

import numpy as np
import pytest

from edgesig.formats.signatures import read_signature
from edgesig.ink.alterations import at_rate
from edgesig.ink.trace import signature_points
from edgesig.matching.attempt import Attempt
from edgesig.matching.replay import History
from edgesig.matching.replay_speeds import is_copy, speed_profile
from tests.support.alterations import paused, turned
from tests.support.inks import OWNER, changed, owner_matcher
from tests.support.steadiness import steady_signatures

ORIGINAL = OWNER.genuine(0)
COPIES = {
    "shifted": lambda ink: changed(ink, x=lambda x: x + 20),
    "scaled": lambda ink: changed(ink, x=lambda x: x * 1.3, y=lambda y: y * 1.3),
    "turned": lambda ink: turned(ink, 20),
    "pen-down only": lambda ink: ink[ink.down],
    "cut short": lambda ink: ink[: len(ink) * 3 // 4],
    "with a pause": lambda ink: paused(ink, 1),
    "jittered": lambda ink: changed(ink, x=lambda x: x + np.random.default_rng(0).normal(0, 0.01, len(x))),
    **{f"at {rate} Hz": lambda ink, rate=rate: at_rate(ink, rate) for rate in (60, 133, 200)},
}
# What the first release stored for RESTING. Never regenerate it.
V1_PROFILE = bytes.fromhex(
    "928ab9ae72786a75979bb6aab6acb5b48cbfffcc9a8f788285c0b895a3867858100000000000105d7f728a84709cb9e0c79c"
    "84779886768f7e769b8a75858cb09c7f8c788cb08f"
)
STORED = read_signature(Path(__file__).parents[1] / "fixtures/bundles/v1/genuine.csv")
RESTING = paused(STORED, 0.35, lifted=False)


def profiles(inks):
    return [speed_profile(signature_points(ink)) for ink in inks]


def taken_for_copies(inks):
    earlier = profiles(inks)
    return sum(is_copy(signature_points(inks[n]), earlier[:n]) for n in range(5, len(inks)))


@pytest.mark.parametrize("others", [0, 36])
@pytest.mark.parametrize("name", COPIES)
def test_a_copy_is_caught(name, others):
    history = profiles(map(OWNER.genuine, range(1 + others)))
    assert is_copy(signature_points(COPIES[name](ORIGINAL)), history)


def test_fresh_signatures_are_no_copies():
    assert taken_for_copies([OWNER.genuine(n) for n in range(38)]) == 0


@pytest.mark.parametrize("variation", [1, 0.5])
def test_a_very_steady_signer_gets_in_and_their_copies_do_not(variation):
    inks = steady_signatures(ORIGINAL, 38, variation)
    assert taken_for_copies(inks) == 0
    for name in ("shifted", "scaled", "turned"):
        assert is_copy(signature_points(COPIES[name](inks[7])), profiles(inks))


def test_near_copies_in_the_history_do_not_hide_an_exact_one():
    near = [at_rate(ORIGINAL, rate) for rate in (100, 133, 200, 400)]
    assert is_copy(signature_points(ORIGINAL), profiles([ORIGINAL, *near]))


@pytest.mark.parametrize("name", ["shifted", "turned", "at 200 Hz"])
def test_a_profile_stored_by_the_first_release_catches_its_copies(name):
    def is_caught(ink):
        attempt = Attempt(owner_matcher(), live=False)
        attempt.feed(ink)
        attempt.finish()
        return attempt.is_copy_of(History([V1_PROFILE, *profiles([OWNER.genuine(20)])]))

    assert is_caught(COPIES[name](RESTING))
    assert not is_caught(COPIES[name](OWNER.genuine(21)))


@pytest.mark.parametrize("profile", [b"", b"\0" * 500, b"\xff", b"\x01" * 9, bytes(range(256)) * 60])
def test_a_damaged_profile_matches_nothing(profile):
    assert not is_copy(signature_points(ORIGINAL), [profile])
