"""The kiosk's pen: kept open, read in batches, and lent to one caller at a time."""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from edgesig.daemon.pad.capture import Capture
from edgesig.daemon.pad.quiet import Quiet
from edgesig.ink.limits import QUIET_SECONDS
from edgesig.protocol.varlink import VarlinkError
from firmware_io.errors import PenError
from firmware_io.pen import Pen
from firmware_io.sample import Sample
from firmware_io.spec import open_pen, parse_pen

READ_SECONDS = 0.02  # between reads while data flows: waking for each sample would cost more than scoring
MAX_READS_AT_ONCE = 32
FIRST_RETRY_SECONDS = 0.25
LAST_RETRY_SECONDS = 10
FIND_SECONDS = 1.5
HANG_UP_SECONDS = 0.01  # for the loop to notice one that came just before the next call

log = logging.getLogger(__name__)


class Pad:
    def __init__(self, spec: str) -> None:
        parse_pen(spec)
        self.spec = spec
        self.pen: Pen | None = None
        self.problem = f"{spec}: still looking for the pen"
        self.turn: Capture | None = None
        self._quiet = Quiet()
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
                await self._open()
                if self.pen:
                    await self._lost.wait()
                    if time.monotonic() > began + LAST_RETRY_SECONDS:
                        delay = FIRST_RETRY_SECONDS
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._wanted.wait(), delay)
                delay = min(2 * delay, LAST_RETRY_SECONDS)
        finally:
            self._close()

    async def find(self) -> None:
        """Gives a missing pen a moment to turn up, and a busy one a moment to come free."""
        if self.turn:
            await asyncio.sleep(HANG_UP_SECONDS)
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
    def lend(self, drawn: bool) -> Iterator[Capture]:
        if self.turn:
            raise VarlinkError("Busy")
        self._catch_up()  # what was written before the call is not the caller's
        if self.pen is None:
            raise VarlinkError("PenUnavailable", reason=self.problem)
        self.turn = Capture(self.pen.channels, self._catch_up, drawn)
        try:
            yield self.turn
        finally:
            self.turn = None

    def expect_more_strokes(self) -> None:
        """After an early match, all ink is that signature's until it has surely ended."""
        self._quiet.needed = QUIET_SECONDS

    async def _open(self) -> None:
        spec = self.spec
        try:
            self.pen = await asyncio.to_thread(open_pen, parse_pen(spec))
        except (PenError, OSError) as error:
            self._report(str(error))
        else:
            log.info("pen: %s", self.pen.name)
            self.problem = ""
            self._quiet = Quiet()
            self._lost.clear()
            self._poll()
        self._wanted.clear()
        self._tried.set()
        if spec != self.spec:
            self._lose("the configuration names another pen")

    def _poll(self, data_flows: bool = False) -> None:
        """Reads, then waits: for the next batch while data flows, else for data or the pen's deadline."""
        self._stop_waiting()
        data_flows |= self._read()
        if self.pen is None:
            return
        loop = asyncio.get_running_loop()
        if data_flows:
            self._timer = loop.call_later(READ_SECONDS, self._poll)
            return
        self._watched = self.pen.fileno()
        loop.add_reader(self._watched, self._poll, True)
        if self.pen.deadline is not None:
            self._timer = loop.call_at(self.pen.deadline, self._poll)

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
        self._open_turn_if_clear(now)
        for event in events:
            if isinstance(event, Sample):
                self._quiet.tick(event.t)
                self._open_turn_if_clear(now)
                if event.down:
                    self._quiet.ink(now)
            if self.turn and self.turn.is_open:
                self.turn.accept(event, now)
            elif self.turn and isinstance(event, Sample) and event.down:
                self.turn.missed_ink()
        return bool(events)

    def _open_turn_if_clear(self, now: float) -> None:
        if self._quiet.is_clear(now) and self.turn:
            self.turn.open()

    def _lose(self, reason: str) -> None:
        self._close()
        self._report(reason)
        self._lost.set()
        if self.turn:
            self.turn.fail(VarlinkError("PenUnavailable", reason=reason))

    def _report(self, problem: str) -> None:
        if problem != self.problem:
            log.warning("no pen: %s", problem)
        self.problem = problem

    def _stop_waiting(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        if self._watched is not None:
            asyncio.get_running_loop().remove_reader(self._watched)
            self._watched = None

    def _close(self) -> None:
        self._stop_waiting()
        if self.pen:
            self.pen.close()
            self.pen = None
