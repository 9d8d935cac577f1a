"""One caller's use of the pad: the samples of one signature, in batches."""

import asyncio
import math
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from copy import copy

from edgesig.ink.limits import BATCH_SECONDS, MAX_SECONDS, QUIET_SECONDS
from edgesig.ink.samples import Ink
from edgesig.ink.trace import Trace
from edgesig.protocol import admin
from edgesig.protocol.admin import Captured, CaptureState
from firmware_io.pen import Notice
from firmware_io.sample import Sample

DRAWN_BATCH_SECONDS = 0.05  # ink on a screen should follow the pen


class NoSignature(Exception):
    """There is nothing to judge. `state` is `retry` or `timeout`."""

    def __init__(self, state: str, reason: str | None) -> None:
        self.state = state
        self.reason = reason


class PadCapture:
    def __init__(
        self, channels: frozenset[str], catch_up: Callable[[], float], prompt: Callable[[], None], drawn: bool
    ) -> None:
        self.channels = channels
        self.catch_up = catch_up  # reads the pen now, and tells when the pad will be clear of earlier ink
        self.outcome: str | None = None  # the caller sets it to its answer's state, for the pad's screen
        self._prompt = prompt
        self.is_open = False  # until it is, ink belongs to whoever wrote before
        self.start: float | None = None  # of the ink, on the samples' clock
        self.lift_may_match = False
        self._down = False
        self._deadline = math.inf  # on the samples' clock
        self._ends_at = math.inf  # on the machine's
        self._lead = 0.0  # of the samples' clock over the machine's
        self._pending: list[Sample] = []
        self._batch = DRAWN_BATCH_SECONDS if drawn else BATCH_SECONDS
        self._taken_at = 0.0
        self._notice: str | None = None
        self._fault: Exception | None = None
        self._wake = asyncio.Event()

    @property
    def read_seconds(self) -> float:
        """How long samples may wait to be read: not at all if the next may bring a match."""
        if self.lift_may_match:
            return 0 if self._down else DRAWN_BATCH_SECONDS
        return self._batch

    def accept(self, event: Sample | Notice, now: float) -> None:
        if self._fault:
            return
        if isinstance(event, Notice):
            self._notice = event.reason
            if event.voids:
                self._pending.clear()
                self.fail(NoSignature("retry", event.reason))
        elif event.down or self.start is not None:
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
            self._raise_any_fault()
            if time.monotonic() >= give_up_at:
                raise NoSignature("timeout", "the pad was never clear of earlier writing")
            await self._sleep(min(clear_at, give_up_at))
            clear_at = self.catch_up()
        self._prompt()
        self._ends_at = time.monotonic() + timeout

    async def take(self, deadline: float | None) -> list[Sample]:
        """The next batch, or none once `deadline` has passed: by the pad's clock or by the machine's."""
        if deadline is not None and deadline != self._deadline:
            self._deadline, self._ends_at = deadline, deadline - self._lead
        while True:
            if not (self._wake.is_set() or self._fault):
                await self._sleep(self._ends_at)
            now = time.monotonic()
            if not self._pending:
                self.catch_up()  # on a stalled machine, ink may be waiting
            self._wake.clear()
            if self._pending:
                batch, self._pending, self._taken_at = self._pending, [], now
                return batch
            self._raise_any_fault()
            if now >= self._ends_at:
                if deadline is None:
                    raise NoSignature("timeout", self._notice)
                return []

    async def unjudged(self, timeout: float) -> AsyncGenerator[Captured, None]:
        """One whole signature, as the replies to `PadCapture`."""
        trace = Trace()
        try:
            await self.ready(timeout)
            yield Captured(CaptureState.READY)
            while not trace.ended and (batch := await self.take(trace.deadline)):
                trace.feed(Ink.from_samples(batch))
                if trace.ended:
                    batch = [sample for sample in batch if sample.t < (trace.deadline or 0)]
                ink = [admin.Sample(round(each.t - (self.start or 0), 6), *each[1:]) for each in batch]
                yield Captured(CaptureState.WRITING, ink=ink)
            if trace.overran:
                raise NoSignature("retry", f"the signature lasted over {MAX_SECONDS:g} seconds")
        except NoSignature as nothing:
            self.outcome = nothing.state
            yield Captured(CaptureState(nothing.state), nothing.reason)
        else:
            self.outcome = CaptureState.DONE
            yield Captured(CaptureState.DONE)

    def _raise_any_fault(self) -> None:
        if self._fault:
            raise copy(self._fault)  # a traceback kept here would hold the whole attempt in memory

    def _add(self, sample: Sample, now: float) -> None:
        if self.start is None:
            self.start = sample.t
        self._pending.append(sample)
        self._lead = sample.t - now
        lifted, self._down = self._down and not sample.down, sample.down
        if lifted or sample.t >= self._deadline or now >= self._taken_at + self._batch:
            self._wake.set()

    async def _sleep(self, until: float) -> None:
        self._wake.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(until - time.monotonic()):
                await self._wake.wait()
