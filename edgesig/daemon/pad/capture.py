"""One caller's turn at the pad: the samples of one signature, in batches."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import suppress

from edgesig.ink.limits import BATCH_SECONDS, MAX_SECONDS, QUIET_SECONDS
from edgesig.ink.strokes import Strokes
from firmware_io.pen import Notice
from firmware_io.sample import Sample

DRAWN_BATCH_SECONDS = 0.05  # ink on a screen should follow the pen


class Unusable(Exception):
    """There is no signature to judge. `state` is `retry` or `timeout`."""

    def __init__(self, state: str, reason: str | None) -> None:
        self.state = state
        self.reason = reason


class Capture:
    """Ends by the pad's clock or by the machine's, since either may run ahead."""

    def __init__(self, channels: frozenset[str], catch_up: Callable[[], float], drawn: bool) -> None:
        self.channels = channels
        self.catch_up = catch_up  # reads the pen now, and tells when the pad will be clear of earlier ink
        self.is_open = False  # until it is, ink belongs to whoever wrote before
        self.start = 0.0  # of the ink, on the samples' clock
        self.ends_at = 0.0
        self.lead = 0.0  # of the samples' clock over the machine's
        self._pending: list[Sample] = []
        self._strokes = Strokes(air=False)  # only for its rule of when a signature has ended
        self._batch = DRAWN_BATCH_SECONDS if drawn else BATCH_SECONDS
        self._taken_at = 0.0
        self._notice: str | None = None
        self._fault: Exception | None = None
        self._wake = asyncio.Event()

    @property
    def started(self) -> bool:
        return self._strokes.began is not None

    def accept(self, event: Sample | Notice, now: float) -> None:
        if self._fault or self._strokes.ended:
            return
        if isinstance(event, Notice):
            self._notice = event.reason
            if event.voids:
                self._pending.clear()
                self.fail(Unusable("retry", event.reason))
        elif event.down or self.started:
            self._add(event, now)

    def missed_ink(self) -> None:
        self._notice = "ink came before the pad was ready, and was taken for the end of the last signature"

    def open(self) -> None:
        if not self.is_open:
            self.is_open = True
            self._wake.set()

    def fail(self, fault: Exception) -> None:
        self._fault = self._fault or fault
        self._wake.set()

    async def ready(self, timeout: float) -> None:
        """Waits until the pad is clear. From then on, ink must begin within `timeout`."""
        give_up_at = time.monotonic() + QUIET_SECONDS + timeout
        clear_at = self.catch_up()
        while not self.is_open:
            if self._fault:
                raise self._fault
            if time.monotonic() >= give_up_at:
                raise Unusable("timeout", "the pad was never clear of earlier writing")
            await self._sleep(min(clear_at, give_up_at))
            clear_at = self.catch_up()
        if not self.started:
            self.ends_at = time.monotonic() + timeout

    async def take(self, sample_deadline: float | None = None) -> list[Sample] | None:
        """The next batch; an empty one at `sample_deadline`; None when the signature is over."""
        if not (self._pending or self._fault):
            await self._sleep(min(self.ends_at, (sample_deadline or math.inf) - self.lead))
        now = time.monotonic()
        if not self._pending:
            self.catch_up()  # on a stalled machine, ink may be waiting
        if self._pending:
            batch, self._pending, self._taken_at = self._pending, [], now
            self._wake.clear()
            self._strokes.take()
            return batch
        if self._fault:
            raise self._fault
        if now < self.ends_at:
            return []
        if not self.started:
            raise Unusable("timeout", self._notice)
        if self._strokes.overran:
            raise Unusable("retry", f"the signature lasted over {MAX_SECONDS:g} seconds")
        return None

    @property
    def sample_time(self) -> float:
        """The present, on the samples' clock."""
        return time.monotonic() + self.lead

    def _add(self, sample: Sample, now: float) -> None:
        if not self.started:
            self.start = sample.t
        self._pending.append(sample)
        self.lead = sample.t - now
        deadline = self._strokes.deadline
        lifted = self._strokes.add([value or 0 for value in sample])
        if self._strokes.ended:
            self.ends_at = now
        elif self._strokes.deadline != deadline:
            self.ends_at = now + QUIET_SECONDS
        if lifted or self._strokes.ended or now >= self._taken_at + self._batch:  # a lift may be a match
            self._wake.set()

    async def _sleep(self, until: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(until - time.monotonic()):
                await self._wake.wait()
        self._wake.clear()
