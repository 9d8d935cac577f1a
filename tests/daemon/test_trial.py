"""A fault in scoring is never a match, and never a free try."""

import asyncio
from contextlib import closing

import pytest

from edgesig.daemon.config import Config
from edgesig.daemon.kiosk import Kiosk
from edgesig.daemon.state import lockout
from edgesig.daemon.verification import Verification
from edgesig.errors import EdgesigError
from edgesig.matching.matcher import Matcher
from tests.support.signers import refusal


@pytest.mark.parametrize("fault", [EdgesigError("not a finite number"), KeyError("a bug")])
def test_a_scoring_fault_is_an_error_reply_and_stays_charged(site, signers, tmp_path, monkeypatch, fault):
    ink = signers.genuine("alice")

    def fail(*arguments):
        raise fault

    async def attempt():
        with Verification(kiosk, "door", "verify", "alice") as trial, trial.alone(None):
            await trial.begin(ink.channels)
            trial.feed(ink)

    monkeypatch.setattr(Matcher, "evidence", fail)
    config = Config(tmp_path / "s", tmp_path / "a", tmp_path, site.kiosk_key, site.bundle)
    with closing(Kiosk(config)) as kiosk:
        assert refusal(asyncio.run, attempt()).name == "PenUnavailable"
        assert kiosk.records.start(lambda db, _: lockout.clear(db, None)).result() == ["alice"]
