"""io.edgesig.Verifier: what controllers and terminals call."""

import asyncio
from contextlib import suppress
from typing import Any

from edgesig.daemon.kiosk import Kiosk
from edgesig.daemon.pad.capture import Capture, Unusable
from edgesig.daemon.rpc.connection import Call
from edgesig.daemon.verification import Verification
from edgesig.ink.samples import Ink
from edgesig.protocol.interface import Interface
from edgesig.protocol.samples import TERMINAL_FIELDS, ink_from_json, samples_to_json
from edgesig.protocol.varlink import VERIFIER, Parameters, VarlinkError

MAX_AT_TERMINALS = 4
CHUNK_SAMPLES = 100  # between two chunks, the pad and other callers get their turn


class Verifier:
    def __init__(self, kiosk: Kiosk) -> None:
        self.kiosk = kiosk
        self.interface = Interface(VERIFIER, {"Verify": self.verify, "VerifyInk": self.verify_ink})

    async def verify(self, call: Call, user: str, timeout: float | None, ink: bool | None) -> Parameters:
        with Verification(self.kiosk, call.peer.name, "verify", user) as trial:
            self._permit(call, ink=bool(ink))
            timeout = self.kiosk.timeout(timeout)
            self.kiosk.admissible(user)
            await self.kiosk.pad.find()
            with self.kiosk.pad.lend(drawn=bool(ink)) as turn, trial.alone(turn):
                await trial.begin(turn.channels)
                try:
                    await turn.ready(timeout)
                    await call.progress(state="ready")
                    drawn = await self._follow_pen(call, trial, turn, bool(ink))
                except Unusable as unusable:
                    return trial.conclude(unusable.state, unusable.reason)
                reply = await trial.judge()
                if trial.replayed:
                    await self._wait_for_end(turn)  # an early refusal would tell that the ink had matched
                elif trial.accepted:
                    self.kiosk.pad.expect_more_strokes()
                return reply | {"ink": drawn} if drawn else reply

    async def verify_ink(self, call: Call, user: str, samples: list[Any]) -> Parameters:
        with Verification(self.kiosk, call.peer.name, "verify_ink", user) as trial:
            self._permit(call, ink=True)
            ink = ink_from_json(samples)
            if list(self.kiosk.signing.values()).count(None) >= MAX_AT_TERMINALS:
                raise VarlinkError("Busy")
            with trial.alone(None):
                if not ink.down.any():
                    return trial.conclude("retry", "there is no ink")
                await trial.begin(ink.channels)
                for start in range(0, len(ink), CHUNK_SAMPLES):
                    trial.feed(ink[start : start + CHUNK_SAMPLES])
                    await asyncio.sleep(0)
                trial.attempt.finish()
                return await trial.judge()

    def _permit(self, call: Call, ink: bool) -> None:
        if not self.kiosk.access.allows(call.peer, ink):
            raise VarlinkError("PermissionDenied")

    async def _follow_pen(
        self, call: Call, trial: Verification, turn: Capture, show_ink: bool
    ) -> list[Parameters]:
        """Feeds the attempt until it has a verdict, or with `show_ink` to the end. Gives the unsent ink."""
        attempt, announced = trial.attempt, False
        unsent: list[Parameters] = []
        while attempt.verdict is None or show_ink:
            batch = await turn.take(attempt.deadline)
            if batch is None:
                attempt.finish()
                break
            if not batch:
                attempt.advance(turn.sample_time)
            else:
                trial.feed(Ink.from_samples(batch))
                if show_ink:
                    unsent += samples_to_json(batch, turn.start, TERMINAL_FIELDS)
                if unsent and call.request.more:
                    await call.progress(state="writing", ink=unsent)
                    unsent = []
                elif not announced:
                    await call.progress(state="writing")
                announced = True
        return unsent

    async def _wait_for_end(self, turn: Capture) -> None:
        with suppress(Unusable):
            while await turn.take() is not None:
                pass
