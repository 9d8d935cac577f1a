"""Verify, from the pad to the socket."""

import json
import math
import socket
import time
import unicodedata

import pytest

from edgesig.daemon.pad.local import LocalPad
from edgesig.demo.kiosk import then_hover, wait_until
from edgesig.ink.limits import QUIET_SECONDS
from edgesig.ink.samples import PRESSURE, T
from edgesig.protocol.admin import Capture
from edgesig.protocol.client import Client
from edgesig.protocol.varlink import ADMIN, encode
from firmware_io.sample import Sample
from firmware_io.virtual import VirtualPad
from tests.support.signers import ODD_NAME, failures, log_of, refusal, states


def begin(client, user, **parameters):
    replies = client.stream("Verify", user=user, **parameters)
    assert next(replies) == {"state": "ready"}
    return replies


def scribble(seconds, start=0.0):
    steps = range(round(100 * seconds))
    return [
        Sample(start + n / 100, 50 + 9 * math.sin(n / 7), 50 + 9 * math.cos(n / 5), True, 0.5) for n in steps
    ]


def test_a_caller_sees_the_states_and_nothing_else(door, signers):
    with door.client() as client:
        replies = begin(client, "alice")
        door.play(signers.genuine("alice"))
        writing, match = replies
        assert writing == {"state": "writing"} and set(match) == {
            "state",
            "attempt",
            "user",
            "receipt",
            "person",
            "signer",
        }
        replies = begin(client, "alice")
        door.play(signers.forged("alice"))
        *_, refused = replies
    assert refused == {"state": "no_match", "attempt": log_of(door, limit=1)[0]["attempt"]}


def test_a_badge_or_another_unicode_form_is_the_same_person(door, signers):
    assert door.sign("0042", signers.genuine("alice")) == "match"
    assert door.sign(unicodedata.normalize("NFD", ODD_NAME), signers.genuine(ODD_NAME)) == "match"
    assert [entry["user"] for entry in log_of(door, limit=2)] == ["alice", ODD_NAME]


@pytest.mark.parametrize("user", ["mallory", "43", "", "a" * 1000, "\ud800", "a\0b"], ids=range(6))
def test_a_stranger_is_not_enrolled(door, user):
    with door.client() as client:
        error = refusal(client.call, "Verify", user=user)
    assert (error.name, error.parameters) == ("NotEnrolled", {"user": user})


def test_a_slip_and_silence_are_free(door):
    with door.client() as client:
        replies = begin(client, "alice")
        door.pad.play(then_hover(scribble(0.05)), speed=math.inf)
        *_, last = replies
        assert last["state"] == "retry" and last["reason"]
        assert client.call("Verify", user="alice", timeout=0.05)["state"] == "timeout"
    assert failures(door) == []


def test_overrunning_stays_charged(door):
    with door.client() as client:
        replies = begin(client, "alice")
        door.pad.play(then_hover(scribble(32)), speed=math.inf)
        assert list(replies)[-1]["state"] == "retry"
    assert failures(door) == ["alice"]


def test_a_burst_ends_by_the_clock_and_the_timeout_does_not_cut_it_short(door, signers):
    with door.client() as client:
        replies = begin(client, "alice", timeout=1.5)
        door.pad.play(signers.forged("alice").samples(), speed=math.inf)
        assert states(replies)[-1] == "no_match"


def test_ink_from_before_the_call_does_not_count(door, signers):
    samples = signers.genuine("alice").samples()
    door.pad.play(samples[:5], speed=math.inf, leave=False)
    door.admin("Status")
    with door.client() as client:
        replies = client.stream("Verify", user="alice", timeout=0.1)
        door.pad.play(samples[5:], speed=math.inf)
        assert [reply["state"] for reply in replies] == ["ready", "timeout"]
    assert failures(door) == []


def test_strokes_after_an_early_match_are_not_the_next_callers(door, signers):
    bobs = signers.genuine("bob")
    with door.client() as client:
        replies = begin(client, "alice")
        door.pad.play(signers.genuine("alice").samples(), speed=math.inf, leave=False)
        assert states(replies)[-1] == "match"

        replies = client.stream("Verify", user="bob")
        wait_until(lambda: door.admin("Status")["pen"]["busy"])
        pause = [Sample(0, 50, 50, False, 0), Sample(0.9, 50, 50, False, 0)]
        door.pad.play(pause + scribble(3, start=0.91), speed=math.inf)
        flourished = time.monotonic()
        assert next(replies) == {"state": "ready"}
        assert time.monotonic() - flourished > QUIET_SECONDS / 2
        door.play(bobs)
        assert states(replies) == ["writing", "match"]


def test_a_timeout_tells_of_ink_that_came_too_soon(door, signers):
    with door.client() as client:
        replies = begin(client, "alice")
        door.pad.play(signers.genuine("alice").samples(), speed=math.inf, leave=False)
        assert states(replies)[-1] == "match"

        replies = client.stream("Verify", user="bob", timeout=1)
        wait_until(lambda: door.admin("Status")["pen"]["busy"])
        door.pad.play(scribble(0.5), speed=math.inf)
        assert "before the pad was ready" in list(replies)[-1]["reason"]


def test_a_second_caller_is_busy_until_the_first_hangs_up(door, signers):
    with door.client() as second:
        with door.client() as first:
            begin(first, "alice")
            assert refusal(second.call, "Verify", user="bob").name == "Busy"
        assert second.call("Verify", user="bob", timeout=0)["state"] == "timeout"
    assert failures(door) == []


def test_hanging_up_gives_no_free_try(door, signers):
    with door.client() as client:
        replies = begin(client, "alice", ink=True)
        samples = signers.forged("alice").samples()
        door.pad.play(samples, speed=math.inf)
        last_ink = max(sample.t for sample in samples if sample.down) - samples[0].t
        next(reply for reply in replies if reply["ink"][-1]["t"] > last_ink - 0.2)
    assert failures(door) == ["alice"]
    assert log_of(door, limit=2)[0]["outcome"] == "interrupted"


def test_a_client_that_half_closes_gets_its_answer(door, signers):
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(door.socket))
        client.sendall(
            encode({"method": "io.edgesig.Verifier.Verify", "parameters": {"user": "bob"}, "more": True})
        )
        client.shutdown(socket.SHUT_WR)
        received = client.recv(1000)
        door.play(signers.genuine("bob"))
        received += client.makefile("rb").read()
    assert json.loads(received.split(b"\0")[-2])["parameters"]["state"] == "match"


def test_the_pen_may_come_late_and_go_and_come_again(start_door, signers):
    door = start_door()
    with door.client() as client:
        replies = begin(client, "alice", ink=True)
        door.pad.play(scribble(10), speed=math.inf, leave=False)
        next(reply for reply in replies if reply["ink"][-1]["t"] > 9)
        door.pad.unplug()
        assert refusal(list, replies).name == "PenUnavailable"
    assert failures(door) == ["alice"]

    door.restart()
    error = refusal(door.sign, "alice", None)
    assert error.name == "PenUnavailable" and str(door.pad.path) in error.parameters["reason"]
    door.pad.plug()
    wait_until(lambda: door.admin("Status")["problems"] == [])
    assert door.sign("alice", signers.genuine("alice")) == "match"


def test_capture_streams_one_signature(door, signers):
    ink = signers.forged("bob")
    with Client(door.admin_socket, ADMIN) as admin:
        assert refusal(admin.call, "Capture").name == "ExpectedMore"
        replies = admin.stream("Capture")
        assert next(replies) == {"state": "ready"}
        assert refusal(door.sign, "alice", None).name == "Busy"
        door.play(ink)
        *writing, last = replies
    captured = [sample["x"] for reply in writing for sample in reply["ink"] if sample["down"]]
    assert last == {"state": "done"}
    assert captured == pytest.approx(ink.column("x")[ink.down], abs=0.02)


def test_a_pad_that_only_declares_pressure_is_judged_without_it(door, signers):
    ink = signers.genuine("bob")
    ink.rows[:, PRESSURE] = 0.02 * ink.down
    assert door.sign("bob", ink) == "match"


def test_a_long_pause_in_an_unfinished_signature_does_not_end_it(door, signers):
    ink = signers.genuine("bob")
    first_lift = ink.down.argmin()
    ink.rows[first_lift + 1 :, T] += 2.5
    assert door.sign("bob", ink) == "match"


def test_a_local_pad_captures_as_the_daemon_does(signers):
    ink = signers.forged("bob")
    with VirtualPad() as pad, LocalPad(pad.spec) as local:
        assert [reply.state for reply in local.follow(Capture(0))] == ["ready", "timeout"]
        replies = local.follow(Capture())
        next(replies)
        pad.play(then_hover(ink.samples()), speed=math.inf)
        *writing, last = replies
    captured = [sample.x for reply in writing for sample in reply.ink if sample.down]
    assert last.state == "done" and captured == pytest.approx(ink.column("x")[ink.down], abs=0.02)
