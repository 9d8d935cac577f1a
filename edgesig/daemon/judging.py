"""From an admitted attempt's ink to its answer, and on to learning."""

from contextlib import suppress

import msgspec

from edgesig.daemon.pad.capture import NoSignature, PadCapture
from edgesig.daemon.rpc.connection import Call
from edgesig.daemon.signing import Signing
from edgesig.daemon.verification import Verification
from edgesig.ink.samples import Ink
from edgesig.protocol.samples import ink_as_sent, wire_samples
from edgesig.protocol.verifier import (
    Answer,
    Sample,
    State,
)


async def judge_ink(verification: Verification, ink: Ink, sent: Ink) -> Answer:
    """The receipt is for the ink as it was `sent`."""
    if not ink.down.any():
        return await verification.refuse(State.RETRY, "there is no ink")
    signing = await verification.signing(ink.channels, live=False)
    try:
        signing.judge_whole(ink)
    finally:
        if signing.scorable:
            verification.owe()
    return await _conclude(verification, signing, sent)


async def judge_at_pad(
    call: Call, verification: Verification, signing: Signing, capture: PadCapture, show_ink: bool
) -> Answer:
    unsent: list[Sample] = []
    shown: list[Sample] = []

    async def follow_pen() -> None:
        began = signing.attempt.started
        batch = await capture.take(signing.attempt.deadline)
        try:
            signing.feed(Ink.from_samples(batch))
        finally:
            if signing.scorable:
                verification.charge()
        capture.lift_may_match = signing.attempt.nearly_whole and not (signing.verdict or show_ink)
        if show_ink and batch:
            shown.extend(drawn := wire_samples(batch, capture.start or 0))
            if call.more:
                await call.progress(Answer(State.WRITING, ink=drawn))
            else:
                unsent.extend(drawn)
        elif not began:
            await call.progress(Answer(State.WRITING))

    while not signing.verdict:
        await follow_pen()
    while (signing.is_replay or show_ink) and not signing.attempt.ended:
        await follow_pen()  # an early refusal would tell that the ink had matched
    ink = ink_as_sent(shown) if show_ink else signing.attempt.ink()
    if not signing.attempt.ended:
        verification.kiosk.pad.expect_more_strokes(capture)
    answer = await _conclude(verification, signing, ink, capture)
    return msgspec.structs.replace(answer, ink=unsent or None)


async def _conclude(
    verification: Verification,
    signing: Signing,
    ink: Ink,
    capture: PadCapture | None = None,
) -> Answer:
    assert signing.verdict
    state, failures = State(signing.verdict.state), None
    if state is State.MATCH:
        # A door need not wait for the disk. The flush follows, with whatever is learnt.
        flush = capture is None or verification.note.entry.reference is not None
        answer = await verification.accept(ink, signing.attempt.profile(), flush)
        failures = verification.streak
    else:
        answer = await verification.refuse(state, signing.verdict.reason)
    if state is not State.RETRY:
        whole = None if signing.is_replay else _whole_ink(signing, capture)
        verification.kiosk.learning.consider(verification.person, verification.attempt, whole, failures)
    return answer


async def _whole_ink(signing: Signing, capture: PadCapture | None) -> Ink:
    """After an early match, the strokes that follow."""
    with suppress(NoSignature):
        while capture and not signing.attempt.ended:
            signing.feed(Ink.from_samples(await capture.take(signing.attempt.deadline)))
    return signing.attempt.ink()
