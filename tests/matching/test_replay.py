from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.copies import COPIES, part, retimed, sheared
from edgesig.bundle.keys import load_site_key
from edgesig.bundle.reader import OpenBundle
from edgesig.demo.generated import GeneratedWriter
from edgesig.formats.recipes import shipped_recipe
from edgesig.formats.signatures import read_signature
from edgesig.ink.alterations import with_last_lift
from edgesig.ink.limits import MAX_POINTS, MIN_POINTS
from edgesig.ink.points import positions, with_positions
from edgesig.ink.samples import COLUMNS, T, X, Y
from edgesig.ink.trace import signature_points
from edgesig.library.core import REPLAY, Enrollee
from edgesig.matching.attempt import Attempt, VerdictState
from edgesig.matching.building import build_template
from edgesig.matching.replay import (
    ENTRY_BYTES,
    MARK,
    MAX_HISTORY,
    History,
    enrolled_entries,
    history_entry,
)
from edgesig.matching.replay_speeds import speed_profile
from edgesig.matching.template import pack_profiles, unpack_ink
from tests.support.alterations import scaled, turned
from tests.support.data import shared
from tests.support.inks import OWNER, drawn, owner_matcher
from tests.support.steadiness import steady_signatures

FIXTURES = Path(__file__).parents[1] / "fixtures"
ORIGINAL = OWNER.genuine(0)
# The benchmark shows that over 5% of these pass.
HEAVY = {
    "Each stroke moved by 5%",
    "The same, and bent by 3%",
    "Noise of 2%",
    "Bent by 10%",
    "Every fourth sample kept",
    "Half of the samples lost",
    "Five of every 25 samples lost",
    "Moving mean of 9 samples",
    "Moving mean of 7, then noise of 0.5%",
    "Sharpened",
}
KINDS = [kind for kind in COPIES if kind not in HEAVY]


def entries(inks):
    return [history_entry(signature_points(ink)) for ink in inks]


def doctored(ink):
    return sheared(retimed(part(ink, 0.05, 1), 1.1, 0.15))


def is_caught(ink, history):
    return history.has_original_of(signature_points(ink))


@cache
def owner_history(count):
    return History(entries(map(OWNER.genuine, range(count))))


@cache
def real_writers():
    return [
        [
            read_signature(path)
            for path in sorted(shared("corpora", "mcyt-50", f"{writer:04}").glob("*v*.fpg"))
        ]
        for writer in range(1, 21, 2)
    ]


def points_along(path, lifts=()):
    points = np.zeros((len(path), len(COLUMNS)))
    points[:, X], points[:, Y] = np.real(path), np.imag(path)
    points[:, T] = np.cumsum(0.01 + 0.01 * np.isin(np.arange(len(path)), lifts))
    return points


@pytest.mark.parametrize("kind", KINDS)
def test_a_doctored_copy_is_caught(kind):
    assert is_caught(COPIES[kind](ORIGINAL), owner_history(30))


def test_doctored_copies_of_real_signatures_are_caught():
    passed = dict.fromkeys(KINDS, 0)
    for inks in real_writers():
        history = History(entries(inks))
        for kind in KINDS:
            passed[kind] += sum(not is_caught(COPIES[kind](ink), history) for ink in inks[:2])
    assert max(passed.values()) <= 2 and sum(passed.values()) <= 8, passed


@pytest.mark.parametrize("radii", [1e3, 1e6, 1e9])
@pytest.mark.parametrize("first", [False, True])
def test_a_distant_stroke_does_not_hide_a_copy(radii, first):
    """The stroke is added to the points, so that cleaning cannot take it away."""
    points = signature_points(ORIGINAL)
    path = positions(points)
    stroke = np.tile(points[0 if first else -1], (12, 1))
    stroke[:, T] += (-1 if first else 1) + np.arange(12) / 100
    stroke = with_positions(stroke, path.std() * (radii + np.linspace(0, 1, 12)))
    assert owner_history(30).has_original_of(np.vstack([stroke, points] if first else [points, stroke]))


@pytest.mark.parametrize("written", [0.7, 1])
def test_fresh_real_signatures_are_no_copies(written):
    for inks in real_writers():
        earlier = entries(inks)
        assert not any(
            is_caught(part(inks[n], 0, written), History(earlier[:n])) for n in range(5, len(inks))
        )


@pytest.mark.parametrize("variation", [1, 0.5])
def test_a_very_steady_signer_gets_in_and_their_copies_do_not(variation):
    inks = steady_signatures(ORIGINAL, 105, variation)
    earlier = entries(inks)
    assert sum(is_caught(inks[n], History(earlier[:n])) for n in range(5, 105)) <= 1
    assert is_caught(turned(scaled(part(inks[7], 0.05, 1), 1.2), 20), History(earlier))


def test_the_oldest_of_a_full_history_still_catches_its_copies():
    history = owner_history(MAX_HISTORY)
    assert all(is_caught(COPIES[kind](ORIGINAL), history) for kind in ("Exact", "Speed warped by 20%"))
    assert is_caught(doctored(ORIGINAL), history)
    assert not any(is_caught(OWNER.genuine(MAX_HISTORY + n), history) for n in range(50))


def test_what_an_early_match_leaves_catches_a_copy_of_the_whole():
    history = History(entries([part(ORIGINAL, 0, 0.7), *map(OWNER.genuine, range(1, 6))]))
    assert is_caught(ORIGINAL, history) and is_caught(doctored(ORIGINAL), history)


def test_a_doctored_copy_that_matches_early_is_refused():
    enrollee = Enrollee(shipped_recipe(), owner_matcher().template)
    attempt = Attempt(enrollee.matcher(ORIGINAL.channels))
    attempt.feed(with_last_lift(retimed(ORIGINAL, 1.05, 0.1)))
    assert attempt.verdict.state is VerdictState.MATCH and not attempt.ended
    assert enrollee.verdict_of(attempt).reason == REPLAY


def test_one_entry_catches_a_plain_copy_and_lets_the_writer_in():
    assert is_caught(turned(ORIGINAL, 90), owner_history(1))
    assert not any(is_caught(OWNER.genuine(n), owner_history(1)) for n in range(1, 20))


def test_an_entry_that_is_held_three_times_does_not_hide_its_copies():
    history = History(entries(map(OWNER.genuine, [0, 0, 0, 1, 2, 3, 4])))
    assert is_caught(retimed(ORIGINAL, 0.8, 0.2), history)


def test_speed_profiles_and_lines_catch_their_copies_in_one_history():
    older, *newer = map(OWNER.genuine, range(6))
    history = History([speed_profile(signature_points(older)), *entries(newer)])
    assert is_caught(scaled(older, 1.2), history) and is_caught(doctored(newer[0]), history)
    assert not is_caught(OWNER.genuine(6), history)


def test_a_template_with_ink_and_speed_profiles_catches_doctored_copies():
    inks = [GeneratedWriter(2).genuine(n) for n in range(5)]
    template = build_template(shipped_recipe(), inks)
    template |= pack_profiles([speed_profile(signature_points(ink)) for ink in inks])
    history = History(enrolled_entries(template))
    assert all(is_caught(doctored(ink), history) for ink in inks)


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_a_released_bundle_catches_cut_copies_of_its_references(version):
    folder = FIXTURES / "bundles" / version
    with OpenBundle(folder / "fused.bundle", load_site_key(folder / "site.key")) as bundle:
        template = bundle.template("007")
    history = History(enrolled_entries(template))
    assert all(history.has_original_of(points[len(points) // 10 :]) for points in unpack_ink(template))
    assert not is_caught(read_signature(folder / "genuine.csv"), history)


def test_a_stored_entry_still_catches_its_copies():
    """The entry was made from this signature when lines were first stored. Never make it again."""
    stored = bytes.fromhex((FIXTURES / "history-entry-3.hex").read_text(encoding="ascii"))
    assert is_caught(read_signature(FIXTURES / "bundles/v2/genuine.csv"), History([stored]))


@pytest.mark.parametrize("seconds", [0.3, 5])
def test_a_line_without_corners_is_caught_too(seconds):
    ink = drawn(lambda s: 15 * np.cos(5 * s), lambda s: 15 * np.sin(5 * s), seconds)
    assert is_caught(ink, History(entries([ink])))


@pytest.mark.parametrize("count", [MIN_POINTS, 61, MAX_POINTS])
@pytest.mark.parametrize("size", [0, 1e-200, 1, 1e12])
@pytest.mark.parametrize("lift_every", [1, 2, 10_000])
def test_any_points_make_an_entry_of_one_size(count, size, lift_every):
    path = size * np.random.default_rng(0).normal(size=(count, 2)) @ [1, 1j]
    points = points_along(path, range(0, count, lift_every))
    assert len(history_entry(points)) == ENTRY_BYTES
    assert not owner_history(30).has_original_of(points)


def test_a_straight_line_is_no_copy_of_a_signature():
    assert not owner_history(30).has_original_of(points_along(np.arange(200.0)))


def test_too_little_ink_is_no_copy_and_leaves_nothing():
    points = signature_points(ORIGINAL)[: MIN_POINTS - 1]
    assert history_entry(points) == b"" and not owner_history(30).has_original_of(points)


def test_a_position_that_is_no_number_is_an_error():
    with pytest.raises(ValueError, match="finite"):
        owner_history(30).has_original_of(points_along([0, 1j, np.nan] * 20))


@given(st.binary(min_size=1, max_size=40), st.sampled_from([0, 95, ENTRY_BYTES - 4, 400]))
def test_a_damaged_entry_matches_nothing_and_hides_nothing(pattern, size):
    history = History([MARK + (pattern * 400)[:size], *entries([ORIGINAL])])
    assert is_caught(ORIGINAL, history) and not is_caught(OWNER.genuine(1), history)
