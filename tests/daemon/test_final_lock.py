"""A patient forger runs out of tries, at whichever door."""

import math

import pytest

from edgesig.bundle.keys import load_site_key
from edgesig.bundle.pins import hash_pin
from edgesig.bundle.reader import OpenBundle
from edgesig.bundle.writer import write_bundle
from edgesig.demo.kiosk import wait_until
from edgesig.protocol.admin import Records, Status, Unlock
from edgesig.protocol.varlink import ADMIN
from edgesig.protocol.verifier import Check, Verify, VerifyPin
from tests.support.signers import log_of, refusal


@pytest.fixture
def fail(signers):
    def fail(door, times):
        assert {door.submit("alice", signers.forged("alice")) for _ in range(times)} == {"no_match"}

    return fail


def relay(source, target):
    with target.client(ADMIN) as client:
        client.remember(record for page in source.follow(Records()) for record in page.records)


def test_fifteen_refusals_lock_the_signature_until_staff_unlock_it(start_door, amend, signers, fail):
    door = start_door(amend({"alice": {"pin": hash_pin("1")}}), lockout_failures=99, slowdown_failures=99)
    fail(door, 14)
    assert door.sign("alice", signers.genuine("alice")) == "match"
    fail(door, 14)
    assert [door.ask(VerifyPin("alice", pin)).state for pin in "01"] == ["no_match", "match"]
    fail(door, 1)
    assert door.ask(VerifyPin("alice", "1")).state == "match"
    door.restart()
    error = refusal(door.submit, "alice", signers.genuine("alice"))
    assert error.final and 0 < error.seconds < math.inf
    assert [(lock.user, lock.failures, lock.final) for lock in door.ask(Status()).locks] == [
        ("alice", 15, True)
    ]
    assert [entry["outcome"] for entry in log_of(door, user="alice")].count("final") == 1
    assert door.ask(Unlock(signers.grants["alice"].person)).cleared == ["alice"]
    assert door.submit("alice", signers.genuine("alice")) == "match"


def test_failures_add_up_across_doors_and_one_unlock_ends_the_lock_everywhere(start_door, fail):
    front, lab = (start_door(final_lock_failures=4) for _ in range(2))
    fail(front, 2)
    fail(lab, 2)
    relay(front, lab)
    relay(lab, front)
    assert [refusal(door.ask, Check("alice")).final for door in (front, lab)] == [True, True]
    front.ask(Unlock("alice"))
    relay(lab, front)
    relay(front, lab)
    assert [door.ask(Status()).locks for door in (front, lab)] == [[], []]


def test_a_lock_and_its_failures_wait_for_someone_who_leaves_the_policy(start_door, site, amend, fail):
    door = start_door(final_lock_failures=2)

    for _ in range(2):
        fail(door, 1)
        next_bundle = amend({"alice": None})
        door.install(next_bundle)
        assert door.ask(Status()).locks == []
        key = load_site_key(site.key)
        with OpenBundle(site.bundle, key) as bundle:
            write_bundle(next_bundle, key, bundle.policy, door.ask(Status()).sequence + 1, bundle.parts())
        door.install(next_bundle)
    assert refusal(door.ask, Check("alice")).final


def test_a_kill_before_the_verdict_counts_too(start_door, signers):
    door = start_door(final_lock_failures=1, lockout_failures=1)
    with door.client() as client:
        next(client.follow(Verify("bob")))
        door.pad.play(signers.forged("bob").samples(), speed=math.inf, leave=False)
        wait_until(lambda: door.ask(Status()).locks)
        door.kill()
    assert refusal(door.start().ask, Check("bob")).final
