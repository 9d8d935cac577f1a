"""What a door learns, and all that makes it forget."""

import math
import sqlite3
import time
from contextlib import closing

import numpy as np
import pytest
from msgspec.structs import replace

from edgesig.bundle.keys import SiteKey, load_site_key
from edgesig.bundle.reader import OpenBundle
from edgesig.bundle.writer import write_bundle
from edgesig.demo.generated import GeneratedWriter
from edgesig.ink.samples import Ink
from edgesig.ink.trace import signature_points
from edgesig.library.core import Enrollee
from edgesig.matching.attempt import judge
from edgesig.matching.learning import MAX_LEARNT, is_near_miss, learn, pack_learnt, unpack_learnt
from edgesig.matching.matcher import Matcher
from edgesig.matching.replay import history_entry
from edgesig.protocol.admin import Forget, Learnt, Records, Remember, Unlearn, Unlock, Vouch
from edgesig.protocol.samples import wire_samples
from edgesig.protocol.verifier import Verify, VerifyInk
from tests.support.signers import SEEDS, Signers, refusal

ALICE = GeneratedWriter(SEEDS["alice"])


@pytest.fixture(scope="module")
def enrolled(learning_site):
    with OpenBundle(learning_site.bundle, load_site_key(learning_site.key)) as bundle:
        return bundle.recipe, bundle.template("alice")


@pytest.fixture(scope="module")
def sure(learning_site, enrolled):
    """Signatures of alice's that match early, and well enough to be learnt."""
    signers = Signers(learning_site)
    inks = (signers.genuine("alice") for _ in range(100))
    return [next(ink for ink in inks if learn(*enrolled, [], ink, 0)) for _ in range(MAX_LEARNT + 2)]


def swayed(number, sway):
    rows = ALICE.genuine(number).rows.copy()
    rows[:, 1:3] += 20 * sway * np.column_stack([np.sin(11 * rows[:, 0]), np.cos(17 * rows[:, 0])])
    return Ink(rows, frozenset({"pressure"}))


@pytest.fixture(scope="module")
def sway(enrolled):
    """A change of rhythm that is just enough to have two of alice's signatures refused."""
    matcher = Matcher(*enrolled, frozenset({"pressure"}))
    return next(
        sway
        for sway in np.arange(0.01, 0.5, 0.002)
        if all(judge(matcher, swayed(number, sway)).state == "no_match" for number in (200, 201))
    )


@pytest.fixture(scope="module")
def drifted(enrolled, sway):
    assert is_near_miss(*enrolled, swayed(200, sway))
    return swayed(200, sway)


@pytest.fixture
def door(start_door, learning_site):
    door = start_door(None, learning_site.kiosk_key)
    door.install(learning_site.bundle)
    return door


def kept(door, **parameters):
    return [each for page in door.follow(Learnt(**parameters)) for each in page.inks]


def in_use(door):
    return [each.attempt for each in kept(door) if each.in_use]


def attempt(door, ink):
    return door.ask(VerifyInk("alice", wire_samples(ink.samples()))).attempt


def sealed_inks(door):
    with closing(sqlite3.connect(door.state / "state.db")) as db:
        return [
            sealed
            for (sealed,) in db.execute(
                "SELECT sealed FROM records WHERE kind != 'accepted' AND sealed NOT NULL"
            )
        ]


def is_on_disk(door, content):
    return any(content[40:72] in path.read_bytes() for path in door.state.rglob("*") if path.is_file())


def test_matches_are_learnt_within_a_fixed_number_and_can_be_undone(door, sure):
    attempts = [attempt(door, ink) for ink in sure[:-1]]
    between = time.time()
    attempts.append(attempt(door, sure[-1]))
    assert in_use(door) == attempts[-MAX_LEARNT:]
    assert not any(is_on_disk(door, each.ink) for each in kept(door, ink=True) if each.ink)

    assert door.ask(Unlearn("bob")).attempts == []
    assert door.ask(Unlearn(since=between)).attempts == attempts[-1:]
    assert in_use(door) == attempts[-MAX_LEARNT - 1 : -1]
    door.ask(Unlearn("0042"))
    assert in_use(door) == [] and sealed_inks(door) == []


def test_the_strokes_after_an_early_match_are_learnt_too(door, sure):
    whole = sure[0]
    last_lift = np.flatnonzero(whole.down[:-1] & ~whole.down[1:])[-1] + 1
    dash = [
        s._replace(t=whole.rows[-1, 0] + 0.1 + n / 100, down=True)
        for n, s in enumerate(whole.samples()[-16:-4])
    ]
    with door.client() as client:
        answers = client.follow(Verify("alice"))
        next(answers)
        door.pad.play(whole.samples(), speed=math.inf, leave=False)
        assert list(answers)[-1].state == "match"
    door.play(Ink.from_samples([dash[0]._replace(down=False), *dash[1:3]]))
    (learnt,) = kept(door, ink=True)
    ink = unpack_learnt(learnt.ink)
    assert ink.down.sum() > whole.down[:last_lift].sum()


def test_nothing_is_learnt_after_a_run_of_failures_even_once_unlocked(door, sure):
    for number in range(5):
        door.submit("alice", GeneratedWriter(9).genuine(number))
    door.ask(Unlock())
    assert door.submit("alice", sure[0]) == "match"
    assert in_use(door) == []


def test_a_near_miss_is_learnt_only_once_confirmed_and_the_next_attempt_sees_it(
    door, enrolled, drifted, sway
):
    confirmed = learn(*enrolled, [], drifted, 0, vouched=True)
    before = Enrollee(*enrolled)
    after = Enrollee(*enrolled, tuple(confirmed), (history_entry(signature_points(drifted)),))
    others = (swayed(number, sway) for number in range(201, 400))
    helped = next(
        ink
        for ink in others
        if [e.judge(ink).verdict.state for e in (before, after)] == ["no_match", "match"]
    )
    near, far = attempt(door, drifted), attempt(door, GeneratedWriter(9).genuine(0))
    assert [(each.attempt, each.state, each.ink) for each in kept(door, ink=True)] == [(near, "held", None)]
    assert door.submit("alice", drifted) == "no_match"
    assert refusal(door.ask, Vouch(far)).code == "unknown_attempt"
    assert door.ask(Vouch(near)).learnt
    assert door.submit("alice", drifted) == "no_match"  # it scores well now, but is a copy
    assert door.submit("alice", helped) == "match"


def test_learning_outlasts_a_publish_a_kill_and_a_new_key(door, learning_site, sure, amend, tmp_path):
    attempts = [attempt(door, sure[0])]
    assert in_use(door) == attempts
    door.install(amend({"alice": {"badges": ("5",)}}, learning_site))
    door.kill()
    key = SiteKey.generate()
    (tmp_path / "new.kiosk").write_text(key.kiosk_key().to_text())
    with OpenBundle(learning_site.bundle, load_site_key(learning_site.key)) as bundle:
        write_bundle(tmp_path / "new.bundle", key, bundle.policy, 1, bundle.parts())
    door.configure(key=tmp_path / "new.kiosk")
    door.start().install(tmp_path / "new.bundle")
    assert in_use(door) == attempts


def test_learnt_ink_goes_with_a_new_enrolment_learning_off_and_forget(door, learning_site, sure, amend):
    for ink, withdraw in zip(
        sure,
        [
            lambda: door.install(amend({"alice": {"enrolment": "again"}}, learning_site)),
            lambda: door.install(amend({}, learning_site, learning=False)),
            lambda: door.ask(Forget("alice")),
        ],
        strict=False,
    ):
        door.install(amend({}, learning_site, learning=True))
        attempt(door, ink)
        assert len(in_use(door)) == 1
        (sealed,) = sealed_inks(door)
        withdraw()
        assert kept(door) == [] and not is_on_disk(door, sealed)


def test_nothing_is_kept_with_learning_off(door, learning_site, sure, drifted, amend):
    door.install(amend({}, learning_site, learning=False))
    assert [door.submit("alice", ink) for ink in (sure[0], drifted)] == ["match", "no_match"]
    assert kept(door) == []


def test_another_doors_ink_is_checked_before_it_is_trusted(door, sure):
    own, undone = attempt(door, sure[0]), attempt(door, sure[1])
    first, second = (each for each in door.follow(Records())[0].records if each.kind == "learnt")
    door.ask(Unlearn(attempts=[undone]))
    good = replace(second, id="good", data=pack_learnt(sure[2]))
    offered = [
        good,
        replace(first, id="stranger", data=pack_learnt(GeneratedWriter(9).genuine(0))),
        replace(first, id="damaged", data=b"junk"),
        replace(first, id="earlier", enrolment="another"),
        replace(first, id="unknown", person="0" * 16),
        second,
    ]
    door.ask(Remember(offered))
    assert in_use(door) == [own, "good"]
    door.ask(Remember([replace(first, ended=True, data=None)]))
    assert in_use(door) == ["good"]
