"""The kiosk's pen: kept open, read in batches, and lent to one caller at a time."""

import asyncio
import logging
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from edgesig.daemon.config import NO_PEN
from edgesig.daemon.pad.capture import NoSignature, PadCapture
from edgesig.daemon.pad.prompts import DEFAULT_LANGUAGE, Prompts
from edgesig.daemon.pad.quiet import Quiet
from edgesig.errors import Code
from edgesig.ink.limits import QUIET_SECONDS
from edgesig.protocol.errors import Busy, PenUnavailable
from firmware_io.discovery import usable_paths
from firmware_io.errors import PenError
from firmware_io.opening import open_pen
from firmware_io.pen import Pen
from firmware_io.sample import Sample
from firmware_io.spec import parse_pen

READ_SECONDS = 0.1  # between reads while data flows: waking for each sample would cost more than scoring
MAX_READS_AT_ONCE = 32
FIRST_RETRY_SECONDS = 0.25
LAST_RETRY_SECONDS = 10
FIND_SECONDS = 1.5
HANG_UP_SECONDS = 0.01  # for the loop to notice one that came just before the next call

log = logging.getLogger(__name__)


def check_pen(spec: str) -> None:
    if spec != NO_PEN:
        parse_pen(spec)


class Pad:
    def __init__(self, spec: str) -> None:
        check_pen(spec)
        self.spec = spec
        self.pen: Pen | None = None
        self.problem = f"{spec}: still looking for the pen"
        self.capture: PadCapture | None = None
        self.ever_had_pen = False
        self._finishing: PadCapture | None = None  # has its verdict, but its writer may go on
        self._loop: asyncio.AbstractEventLoop
        self._quiet = Quiet()
        self._prompts = Prompts()
        self._auto_found: set[str] = set()  # when the pen was opened
        self._timer: asyncio.TimerHandle | None = None
        self._watched: int | None = None
        self._lost = asyncio.Event()
        self._wanted = asyncio.Event()
        self._tried = asyncio.Event()

    async def keep_open(self) -> None:
        delay = FIRST_RETRY_SECONDS
        try:
            while True:
                began = time.monotonic()
                await self.open()
                if self.pen:
                    await self._lost.wait()
                    if time.monotonic() > began + LAST_RETRY_SECONDS:
                        delay = FIRST_RETRY_SECONDS
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._wanted.wait(), None if self.spec == NO_PEN else delay)
                delay = min(2 * delay, LAST_RETRY_SECONDS)
        finally:
            self.close()

    async def find(self) -> None:
        """Gives a missing pen a moment to turn up, and a busy one a moment to come free."""
        if self.capture:
            await asyncio.sleep(HANG_UP_SECONDS)
        if not self.capture and self.pen and self._auto_finds() - self._auto_found:
            self._lose("another pen was plugged in")
        if self.pen is None:
            self._tried.clear()
            self._wanted.set()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._tried.wait(), FIND_SECONDS)

    def use(self, spec: str) -> None:
        if spec != self.spec:
            self.spec = spec
            self._lose("the configuration names another pen")
            self._wanted.set()

    @contextmanager
    def lend(self, drawn: bool, language: str = DEFAULT_LANGUAGE) -> Iterator[PadCapture]:
        """A pad with a screen prompts in `language`, and ends by showing the capture's `outcome`."""
        if self.capture:
            raise Busy
        self._catch_up()  # what was written before the call is not the caller's
        if self.pen is None:
            raise PenUnavailable(self.problem, Code.NO_PEN)
        screen, prompts = self.pen.screen, self._prompts
        self.capture = PadCapture(
            self.pen.channels, self._catch_up, lambda: prompts.ask(screen, language), drawn
        )
        try:
            yield self.capture
        finally:
            prompts.tell(screen, language, self.capture.outcome)
            self.capture = None

    def expect_more_strokes(self, capture: PadCapture) -> None:
        """After an early match, all ink is that signature's until it has surely ended."""
        self._quiet.needed = QUIET_SECONDS
        self._finishing = capture

    async def open(self) -> None:
        spec, self._loop = self.spec, asyncio.get_running_loop()
        try:
            if spec == NO_PEN:
                raise PenError(f'this kiosk has no pad (pen = "{NO_PEN}")')
            self._auto_found = self._auto_finds()
            self.pen = await asyncio.to_thread(open_pen, parse_pen(spec))
        except (PenError, OSError) as error:
            self._report(str(error))
        else:
            log.info("pen: %s", self.pen.name)
            self.problem, self.ever_had_pen = "", True
            self._quiet = Quiet()
            self._lost.clear()
            self._poll()
        self._wanted.clear()
        self._tried.set()
        if spec != self.spec:
            self._lose("the configuration names another pen")

    def _auto_finds(self) -> set[str]:
        """Without this, `auto` would keep to a touch screen after its pad was plugged in again."""
        return usable_paths() if parse_pen(self.spec).kind == "auto" else set()

    def _poll(self, data_flows: bool = False) -> None:
        """Reads, then waits: for the next batch while data flows, else for data or the pen's deadline."""
        data_flows |= self._read()
        if self.pen is None:
            return
        wait = min(READ_SECONDS, self.pen.read_every, self.capture.read_seconds if self.capture else math.inf)
        if data_flows and wait:
            self._stop_waiting()
            self._timer = self._loop.call_later(wait, self._poll)
            return
        self._stop_timer()
        if self._watched is None:
            self._watched = self.pen.fileno()
            self._loop.add_reader(self._watched, self._poll, True)
        if (deadline := self.pen.deadline) is not None:
            self._timer = self._loop.call_at(deadline, self._poll)

    def _catch_up(self) -> float:
        for _ in range(MAX_READS_AT_ONCE):
            if not self._read():
                break
        self._poll()
        return self._quiet.clear_at

    def _read(self) -> bool:
        if self.pen is None:
            return False
        now = time.monotonic()
        try:
            events = self.pen.read(now)
        except Exception as error:  # whatever it is, a pen that is no longer read must not look well
            self._lose(str(error))
            return False
        self._hand_over_if_clear(now)
        for event in events:
            if isinstance(event, Sample):
                self._quiet.tick(event.t)
                self._hand_over_if_clear(now)
                if event.down:
                    self._quiet.ink(now)
            if self._finishing:
                self._finishing.accept(event, now)
            if self.capture and self.capture.is_open:
                self.capture.accept(event, now)
            elif self.capture and isinstance(event, Sample) and event.down:
                self.capture.missed_ink()
        return bool(events)

    def _hand_over_if_clear(self, now: float) -> None:
        if self._quiet.is_clear(now):
            self._stop_finishing()
            if self.capture:
                self.capture.open()

    def _stop_finishing(self) -> None:
        if self._finishing:
            self._finishing.fail(NoSignature("timeout", None))
            self._finishing = None

    def _lose(self, reason: str) -> None:
        self.close()
        self._report(reason)
        self._lost.set()
        if self.capture:
            self.capture.fail(PenUnavailable(reason, Code.NO_PEN))

    def _report(self, problem: str) -> None:
        if problem != self.problem:
            log.warning("no pen: %s", problem)
        self.problem = problem

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _stop_waiting(self) -> None:
        self._stop_timer()
        if self._watched is not None:
            self._loop.remove_reader(self._watched)
            self._watched = None

    def close(self) -> None:
        self._stop_finishing()
        self._stop_waiting()
        if self.pen:
            self.pen.close()
            self.pen = None
