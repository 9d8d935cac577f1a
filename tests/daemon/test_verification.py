"""A fault in scoring is never a match, and never a free try."""

import asyncio
import os
from contextlib import closing
from types import SimpleNamespace

import pytest

from edgesig.daemon.config import Config
from edgesig.daemon.kiosk import Kiosk
from edgesig.daemon.rpc.peers import Peer
from edgesig.daemon.state import lockout
from edgesig.daemon.verifier import Verifier
from edgesig.errors import EdgesigError
from edgesig.matching.calibration import Calibration
from edgesig.protocol.samples import wire_samples
from edgesig.protocol.verifier import VerifyInk
from tests.support.signers import refusal


@pytest.mark.parametrize("fault", [EdgesigError("not a finite number"), KeyError("a bug")])
def test_a_scoring_fault_is_an_error_reply_and_stays_charged(site, signers, tmp_path, monkeypatch, fault):
    request = VerifyInk("alice", wire_samples(signers.genuine("alice").samples()))

    def fail(*arguments):
        raise fault

    monkeypatch.setattr(Calibration, "score", fail)
    config = Config(
        admin_socket=tmp_path / "a",
        state=tmp_path,
        key=site.kiosk_key,
        bundle=site.bundle,
        terminals=[os.getuid()],
    )
    call = SimpleNamespace(peer=Peer(0, os.getuid()))
    with closing(Kiosk(config)) as kiosk:
        assert refusal(asyncio.run, Verifier(kiosk).handle(call, request)).name == "PenUnavailable"
        assert kiosk.store.start(lambda db, _: lockout.clear(db, None)).result() == [
            signers.grants["alice"].person
        ]
