"""The daemon, as the controller calls it: never blocking, since the same loop times the relay."""

import asyncio
import logging
from collections import deque
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, closing
from time import monotonic
from typing import NoReturn

from edgesig.door.events import (
    CheckPin,
    CheckSignature,
    CheckStanding,
    Condition,
    LogEvent,
    Match,
    Outcome,
    Reply,
)
from edgesig.door.settings import DoorSettings
from edgesig.errors import EdgesigError
from edgesig.protocol import errors
from edgesig.protocol.messages import Method, R
from edgesig.protocol.varlink import decode_reply, encode_call
from edgesig.protocol.verifier import Check, LogDoor, Stands, State, Verify, VerifyPin

DAEMON = "daemon"
PATIENCE_SECONDS = 20
CHECK_SECONDS = 2
HEARTBEAT_SECONDS = 1
MAX_UNSENT_NOTES = 1000
OUTCOME_OF_STATE = {
    State.READY: Outcome.READY,
    State.WRITING: Outcome.WRITING,
    State.MATCH: Outcome.YES,
    State.RETRY: Outcome.RETRY,
}
OUTCOME_OF_ERROR: dict[type, Outcome] = {
    errors.NotEnrolled: Outcome.NO,
    errors.Locked: Outcome.NO,
    errors.Busy: Outcome.NO,
    errors.PinOnly: Outcome.PIN_ONLY,
    errors.PenUnavailable: Outcome.NO_PEN,
}

log = logging.getLogger(__name__)


class DaemonLink:
    def __init__(self, settings: DoorSettings) -> None:
        self._socket = settings.socket
        self._sign_seconds = settings.sign_seconds
        self._unsent: deque[LogEvent] = deque(maxlen=MAX_UNSENT_NOTES)
        self._noted = asyncio.Event()

    async def answer(
        self, question: CheckSignature | CheckPin | CheckStanding, tell: Callable[[Reply], None]
    ) -> None:
        """Cancelling it hangs up, which frees the pad."""
        heartbeat = None
        try:
            if isinstance(question, CheckStanding):
                standing = await self._ask(Stands(question.attempt))
                return tell(Reply(question, Outcome.YES if standing.stands else Outcome.NO))
            if isinstance(question, CheckPin):
                replies = self._call(VerifyPin(question.badge.name, question.pin, swiped=True))
            else:
                replies = self._call(Verify(question.badge.name, self._sign_seconds, swiped=True), more=True)
            async for reply in replies:
                match = Match(reply.signer, reply.attempt) if reply.signer and reply.attempt else None
                tell(Reply(question, OUTCOME_OF_STATE.get(reply.state, Outcome.NO), match))
                if reply.state is State.READY and not heartbeat:
                    heartbeat = asyncio.create_task(self._beat(lambda: tell(Reply(question, Outcome.ALIVE))))
        except EdgesigError as error:
            tell(Reply(question, OUTCOME_OF_ERROR.get(type(error), Outcome.FAULT)))
        finally:
            if heartbeat:
                heartbeat.cancel()

    async def _beat(self, tell_alive: Callable[[], None]) -> NoReturn:
        """A signature may take long, so only a second call can show that the daemon has stalled."""
        while True:
            await asyncio.sleep(HEARTBEAT_SECONDS)
            try:
                await self._ask(Check(pad=True))
            except errors.NoAnswer:
                continue
            except EdgesigError:
                pass  # a refusal is an answer too
            tell_alive()

    def note(self, note: LogEvent) -> None:
        self._unsent.append(note)
        self._noted.set()

    async def keep_logging(self) -> NoReturn:
        """A door may be forced while the daemon is down, so notes wait for it."""
        while True:
            self._noted.clear()
            if not self._unsent:
                await self._noted.wait()
            note = self._unsent.popleft()
            try:
                await self._ask(LogDoor(note.event, list(note.attempts), monotonic() - note.time))
            except errors.InvalidParameter as error:
                log.error("the daemon will not log %s: %s", note.event, error)
            except EdgesigError:
                self._unsent.appendleft(note)
                await asyncio.sleep(CHECK_SECONDS)

    async def keep_checking(self, tell: Callable[[Condition], None]) -> NoReturn:
        while True:
            problem = None
            try:
                await self._ask(Check(pad=True))
            except errors.PermissionDenied:
                problem = "it does not answer this account; add edgesig-door to its setting `callers`"
            except EdgesigError as error:
                if OUTCOME_OF_ERROR.get(type(error)) is not Outcome.NO:
                    problem = str(error)
            tell(Condition(DAEMON, problem))
            await asyncio.sleep(CHECK_SECONDS)

    async def _ask(self, request: Method[R]) -> R:
        try:
            async with asyncio.timeout(PATIENCE_SECONDS), aclosing(self._call(request)) as replies:
                return await anext(replies)
        except TimeoutError:
            raise errors.NoAnswer(f"{self._socket}: the daemon does not answer") from None

    async def _call(self, request: Method[R], more: bool = False) -> AsyncGenerator[R, None]:
        try:
            reader, writer = await asyncio.open_unix_connection(self._socket)
            with closing(writer):
                writer.write(encode_call(request, more))
                continues = True
                while continues:
                    reply, continues = decode_reply(request, (await reader.readuntil(b"\0"))[:-1])
                    yield reply
        except OSError as error:
            raise errors.NoAnswer(f"{self._socket}: {error.strerror or error}") from None
        except (EOFError, asyncio.LimitOverrunError):
            raise errors.NoAnswer(f"{self._socket}: the daemon hung up without an answer") from None
