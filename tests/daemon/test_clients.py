"""Independent clients, and clients that misbehave."""

import asyncio
import json
import socket
from contextlib import ExitStack, suppress

import asyncvarlink
import pytest
import varlink

from edgesig.daemon.rpc.rate import BURST
from edgesig.daemon.rpc.server import MAX_CONNECTIONS
from edgesig.protocol.varlink import ADMIN, MAX_MESSAGE_BYTES, SERVICE, VERIFIER, Framer, encode
from tests.support.signers import as_json, states

INFO = encode({"method": f"{SERVICE}.GetInfo"})


def connect(door):
    client = socket.socket(socket.AF_UNIX)
    client.connect(str(door.socket))
    client.settimeout(60)
    return client


def replies_to(door, data):
    with connect(door) as client:
        with suppress(BrokenPipeError, ConnectionResetError):
            client.sendall(data)
        client.shutdown(socket.SHUT_WR)
        framer = Framer()
        with suppress(ConnectionResetError):
            for part in iter(lambda: client.recv(1 << 16), b""):
                framer.feed(part)
    return [json.loads(message) for message in iter(framer.next_message, None)]


def test_the_varlink_library_verifies_and_administers(door, signers):
    with varlink.Client(f"unix:{door.socket}") as client, client.open(VERIFIER) as verifier:
        assert client.get_interfaces() == [SERVICE, VERIFIER]
        replies = verifier.Verify("alice", _more=True)
        assert next(replies)["state"] == "ready"
        door.play(signers.genuine("alice"))
        assert [reply["state"] for reply in replies] == ["writing", "match"]
        assert verifier.VerifyInk("bob", as_json(signers.forged("bob")))["state"] == "no_match"
        with pytest.raises(varlink.VarlinkError) as caught:
            verifier.Verify("mallory")
        assert caught.value.error() == f"{VERIFIER}.NotEnrolled"
    with varlink.Client(f"unix:{door.admin_socket}") as client, client.open(ADMIN) as admin:
        assert admin.Status()["bundle"]["users"] == 3


def test_the_asyncvarlink_library_verifies(door, signers):
    async def verify():
        transport, client = await asyncvarlink.connect_unix_varlink(
            asyncvarlink.VarlinkClientProtocol, door.socket
        )
        states = []
        async for message, _ in client.call_more(
            asyncvarlink.VarlinkMethodCall(f"{VERIFIER}.Verify", {"user": "bob"}, more=True)
        ):
            states.append(message.parameters["state"])
            if states == ["ready"]:
                door.play(signers.genuine("bob"))
        transport.close()
        return states

    assert asyncio.run(verify()) == ["ready", "writing", "match"]


@pytest.mark.parametrize(
    ("method", "parameters", "error", "subject"),
    [
        ("no.such.Method", {}, "InterfaceNotFound", "no.such"),
        (f"{ADMIN}.Unlock", {}, "InterfaceNotFound", ADMIN),
        (f"{SERVICE}.GetInterfaceDescription", {"interface": "../x"}, "InterfaceNotFound", "../x"),
        (f"{VERIFIER}.Open", {}, "MethodNotFound", f"{VERIFIER}.Open"),
        (f"{VERIFIER}.Verify", {}, "InvalidParameter", "user"),
        (
            f"{VERIFIER}.Verify",
            {"user": "\u0301\u0316" * 600},
            "InvalidParameter",
            "user: over 1024 characters",
        ),
        (f"{VERIFIER}.Verify", {"user": 42}, "InvalidParameter", "user"),
        (f"{VERIFIER}.Verify", {"user": "bob", "timeout": -1}, "InvalidParameter", "timeout"),
        (f"{VERIFIER}.Verify", {"user": "bob", "timeout": float("nan")}, "InvalidParameter", "timeout"),
        (f"{VERIFIER}.Verify", {"user": "bob", "timeout": True}, "InvalidParameter", "timeout"),
        (f"{VERIFIER}.Verify", {"user": "bob", "score": True}, "InvalidParameter", "score"),
    ],
)
def test_a_wrong_call_gets_the_standard_error_and_the_connection_lives(
    door, method, parameters, error, subject
):
    call = json.dumps({"method": method, "parameters": parameters}).encode() + b"\0"
    refused, info = replies_to(door, call + INFO)
    assert (refused["error"], *refused["parameters"].values()) == (f"{SERVICE}.{error}", subject)
    assert info["parameters"]["product"] == "edgesig"


def test_a_plain_call_gets_one_reply_and_oneway_none(door):
    call = {"method": f"{VERIFIER}.Verify", "parameters": {"user": "bob", "timeout": 0}}
    stream = encode(call | {"oneway": True}) + encode({"method": "no.Such", "oneway": True}) + encode(call)
    assert [reply["parameters"]["state"] for reply in replies_to(door, stream)] == ["timeout"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"GET / HTTP/1.1\0", "not JSON"),
        (b"[" * 5000 + b"\0", "nested"),
        (b" " * (MAX_MESSAGE_BYTES + 1), "bytes"),
    ],
    ids=["garbage", "deep", "long"],
)
def test_a_broken_stream_is_refused_and_closed(door, data, cause):
    (reply,) = replies_to(door, data + INFO)
    assert cause in reply["parameters"]["parameter"]


def test_hoarders_neither_keep_the_controller_out_nor_end_its_call(door, signers):
    with door.client() as controller, ExitStack() as hoard:
        replies = controller.stream("Verify", user="alice")
        next(replies)
        idle = [hoard.enter_context(connect(door)) for _ in range(2 * MAX_CONNECTIONS)]
        for client in idle[-8:]:
            with suppress(ConnectionError):
                client.sendall(b" " * (MAX_MESSAGE_BYTES - 1))
        assert idle[0].recv(1) == b""
        door.play(signers.genuine("alice"))
        assert states(replies)[-1] == "match"
        assert door.sign("bob", signers.genuine("bob")) == "match"


def test_a_flood_is_refused_and_one_who_reads_nothing_delays_nobody(start_door):
    door = start_door()
    describe = encode({"method": f"{SERVICE}.GetInterfaceDescription", "parameters": {"interface": VERIFIER}})
    with connect(door) as deaf, connect(door) as flood:
        deaf.sendall(describe * (BURST // 2))
        assert replies_to(door, INFO)[0]["parameters"]["product"] == "edgesig"
        for _ in range(100):
            flood.sendall(INFO * 50)
            received = b""
            while received.count(0) < 50 and b"Busy" not in received:
                received += flood.recv(1 << 16)
            if b"Busy" in received:
                break
    assert f"{VERIFIER}.Busy".encode() in received
