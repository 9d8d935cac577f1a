"""Ink on the socket, and who may ask at all."""

import os
import pwd
import signal
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest

from edgesig.daemon.config import load_config
from edgesig.daemon.rpc.peers import PeerRights
from edgesig.demo.kiosk import wait_until
from edgesig.errors import EdgesigError
from edgesig.ink.samples import DOWN, Ink
from edgesig.protocol.client import Client
from edgesig.protocol.varlink import ADMIN
from edgesig.protocol.verifier import MAX_SAMPLES
from tests.support.signers import as_json, failures, log_of, refusal

NOBODY = 65534
DOT = {"t": 0, "x": 1, "y": 1, "down": True}


@contextmanager
def acting_as(uid):
    os.seteuid(uid)
    try:
        yield
    finally:
        os.seteuid(0)


def test_verify_streams_the_whole_signature(door, signers):
    ink = signers.genuine("alice")
    with door.client() as client:
        replies = client.stream("Verify", user="alice", ink=True)
        next(replies)
        door.play(ink)
        *writing, last = replies
    drawn = [sample for reply in writing for sample in reply["ink"]]
    assert last["state"] == "match"
    assert drawn[0]["t"] == 0 and set(drawn[0]) == {"t", "x", "y", "down", "pressure"}
    assert [s["y"] for s in drawn if s["down"]] == pytest.approx(ink.column("y")[ink.down], abs=0.02)


def test_verify_ink_judges_and_logs(door, signers):
    assert door.submit("bob", signers.genuine("bob")) == "match"
    assert door.submit("bob", signers.forged("bob")) == "no_match"
    logged = [(entry["action"], entry["user"], entry["outcome"]) for entry in log_of(door, limit=2)]
    assert logged == [("verify_ink", "bob", "match"), ("verify_ink", "bob", "no_match")]


@pytest.mark.parametrize("mouse", [{}, {"pressure": 0.5}, {"pressure": 0}])
def test_verify_ink_takes_times_from_any_origin_and_no_pressure(door, signers, mouse):
    samples = [s | mouse for s in as_json(signers.genuine("bob").with_channels(frozenset()))]
    with door.client() as client:
        reply = client.call("VerifyInk", user="bob", samples=[s | {"t": s["t"] + 1.8e9} for s in samples])
    assert reply["state"] == "match"


@pytest.mark.parametrize("samples", [[], [DOT], [DOT | {"down": False}]])
def test_next_to_no_ink_is_a_free_retry(door, samples):
    with door.client() as client:
        assert client.call("VerifyInk", user="bob", samples=samples)["state"] == "retry"
    assert failures(door) == []


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        ([DOT, DOT | {"pressure": 512}], "pressure"),
        ([DOT | {"x": 10**400}], "samples[0].x"),
        ([DOT | {"x": 1e13}], "above the limit"),
        ([DOT | {"down": 1}], "samples[0].down"),
        ([DOT | {"t": 10 * n} for n in range(99)], "t must be in seconds"),
        ([DOT | {"t": -n / 100} for n in range(99)], "run backwards"),
        ([DOT | {"pressure": 0.5}, DOT], "only some have pressure"),
        ([DOT] * (MAX_SAMPLES + 1), f"over {MAX_SAMPLES}"),
    ],
)
def test_bad_samples_are_refused_by_their_cause(door, samples, cause):
    with door.client() as client:
        error = refusal(client.call, "VerifyInk", user="bob", samples=samples)
    assert error.name == "InvalidParameter" and cause in error.parameters["parameter"]


def test_ink_that_a_second_finger_interrupted_is_a_free_retry(door, signers):
    samples = as_json(signers.genuine("alice"))
    start = next(
        at for at in range(10, len(samples)) if all(each["down"] for each in samples[at - 5 : at + 25])
    )
    for sample in samples[start : start + 20]:
        sample.update(x=400, y=300)
    with door.client() as client:
        reply = client.call("VerifyInk", user="alice", samples=samples)
    assert reply["state"] == "retry" and "second touch" in reply["reason"]
    assert failures(door) == []


def test_one_user_has_one_attempt_at_a_time(door, signers):
    with door.client() as client:
        next(client.stream("Verify", user="alice"))
        assert refusal(door.submit, "0042", signers.forged("alice")).name == "Busy"
        assert door.submit("bob", signers.genuine("bob")) == "match"


def test_ink_needs_the_configuration_to_name_the_peer(start_door, signers):
    door = start_door(terminals=None)
    with door.client() as client:
        assert refusal(client.call, "Verify", user="alice", ink=True).name == "PermissionDenied"
        assert refusal(door.submit, "alice", signers.genuine("alice")).name == "PermissionDenied"
        assert client.call("Verify", user="alice", timeout=0)["state"] == "timeout"

        door.configure(callers=[os.getuid() + 1])
        door.process.send_signal(signal.SIGHUP)
        wait_until(lambda: door.output.count("serving") == 2)
        assert refusal(client.call, "Verify", user="alice").name == "PermissionDenied"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can call as another user")
def test_only_the_owner_administers_whatever_the_sockets_mode(start_door):
    door = start_door()
    door.folder.chmod(0o755)
    with acting_as(NOBODY), pytest.raises(EdgesigError, match="permission denied"):
        Client(door.admin_socket, ADMIN)
    door.admin_socket.chmod(0o666)
    with acting_as(NOBODY), Client(door.admin_socket, ADMIN) as admin:
        assert refusal(admin.call, "Unlock").name == "PermissionDenied"


def test_the_counters_account_may_enrol_unless_the_settings_say_otherwise(monkeypatch):
    monkeypatch.setattr(pwd, "getpwnam", {"edgesig-terminal": SimpleNamespace(pw_uid=901)}.__getitem__)
    by_default = PeerRights(load_config(None))
    assert by_default.enrollers == {901} and 901 not in by_default.admins
    assert PeerRights(load_config(None, {"enrollers": []})).enrollers == set()


def test_all_the_ink_is_judged_whatever_its_pauses(door, signers):
    def joined(first, pause, second):
        later = second.rows.copy()
        later[:, 0] += first.rows[-1, 0] + pause
        return Ink(np.vstack([first.rows, later]), first.channels)

    owner, tap = signers.genuine("alice"), signers.genuine("bob")[:3]
    tap.rows[-1, DOWN] = 0
    assert door.submit("alice", joined(owner, 120, signers.genuine("bob"))) == "retry"
    assert door.submit("alice", joined(owner, 1, signers.genuine("bob"))) == "no_match"
    assert door.submit("alice", joined(tap, 3, owner)) == "match"
