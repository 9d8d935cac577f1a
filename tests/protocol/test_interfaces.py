"""The declarations, as other Varlink programs and the released version see them."""

import json
import subprocess
import sys

import pytest
import varlink

from edgesig.daemon.admin import HANDLERS
from edgesig.daemon.rpc.server import handler_name
from edgesig.daemon.verifier import Verifier
from edgesig.protocol import admin, errors, service, verifier
from edgesig.protocol.interface import Interface
from edgesig.protocol.varlink import decode_reply, encode_call

RELEASED_STATUS = {
    "version": "0.1.0",
    "problems": ["there is no pen"],
    "bundle": {"path": "/b", "sequence": 1798754763452, "door": None, "method": "fused", "users": 3},
    "pen": {"spec": "auto", "name": None, "channels": [], "busy": False},
    "locks": [{"user": "al", "failures": 5, "seconds": 60}],
    "slowed": False,
    "revoked": [],
    "erased": 0,
}


def reply_to(request, **reply):
    return decode_reply(request, json.dumps(reply).encode())[0]


@pytest.mark.parametrize("module", [admin, service, verifier])
def test_the_varlink_library_reads_each_description(module):
    ours = Interface(module)
    theirs = varlink.Interface(ours.description)
    assert theirs.name == ours.name
    assert {*ours.methods, *(error.__name__ for error in ours.errors)} <= set(theirs.members)


def test_every_method_has_a_handler():
    assert {*map(handler_name, Interface(admin).methods.values())} <= HANDLERS.keys()
    assert {*map(handler_name, Interface(verifier).methods.values())} <= vars(Verifier).keys()


@pytest.mark.parametrize(
    ("request_", "released"),
    [
        (admin.Revoke("al", lift=True), {"user": "al", "lift": True}),
        (admin.Forget("al"), {"user": "al"}),
        (admin.Log(limit=0), {"limit": 0}),
        (verifier.Verify("al"), {"user": "al"}),
        (verifier.VerifyInk("al", []), {"user": "al", "samples": []}),
    ],
)
def test_a_released_kiosk_gets_no_parameter_that_it_would_refuse(request_, released):
    assert json.loads(encode_call(request_)[:-1])["parameters"] == released


def test_a_released_kiosks_replies_are_understood():
    status = reply_to(admin.Status(), parameters=RELEASED_STATUS)
    assert (status.formats.bundle, status.bundle.sequence) == (1, 1798754763452)
    with pytest.raises(errors.Failed, match="no room") as caught:
        reply_to(admin.Install("b"), error="io.edgesig.Admin.Failed", parameters={"reason": "no room"})
    assert caught.value.code == "other"


@pytest.mark.parametrize(
    "reply", [{}, {"parameters": {"state": "Match"}}, {"error": "a.New"}, {"parameters": 1}]
)
def test_a_strange_reply_is_no_answer(reply):
    with pytest.raises(errors.NoAnswer):
        reply_to(verifier.Verify("al"), **reply)


def test_the_client_is_light_enough_for_a_door_controller():
    program = (
        "import sys, edgesig.protocol.client, edgesig.protocol.verifier;"
        "print(sorted({'numpy', 'cryptography'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
