"""The running controller: feeds the state machine, and makes the world agree with it."""

import asyncio
import logging
from collections.abc import Coroutine
from contextlib import ExitStack
from math import inf
from time import monotonic
from typing import Any, NoReturn

from gpiod import LineRequest

from edgesig.door.badges import Misread
from edgesig.door.checkup import publish_conditions
from edgesig.door.contacts import open_contacts, watch_contacts
from edgesig.door.events import Condition, Event, PassOn, Question, Reply
from edgesig.door.machine import Machine
from edgesig.door.outputs import Outputs, open_outputs
from edgesig.door.panel import Panel
from edgesig.door.readers.watching import keep_watching, watch_readers
from edgesig.door.settings import DoorSettings
from edgesig.door.verifier import DaemonLink
from edgesig.notify import feed_watchdog, notify

log = logging.getLogger(__name__)


async def serve(settings: DoorSettings) -> None:
    """Readers, panel and daemon may come and go. Any other fault ends it, with every output off."""
    with open_outputs(settings) as outputs, ExitStack() as stack:
        contacts = stack.enter_context(open_contacts(settings)) if settings.contacts else None
        async with asyncio.TaskGroup() as tasks:
            await Controller(settings, outputs, tasks).run(contacts)


class Errand:
    """One task at a time, for as long as its purpose lasts."""

    def __init__(self, tasks: asyncio.TaskGroup) -> None:
        self.purpose: object = None
        self._tasks = tasks
        self._task: asyncio.Task[None] | None = None

    def replace(self, purpose: object, work: Coroutine[Any, Any, None] | None) -> None:
        if self._task:
            self._task.cancel()
        self.purpose, self._task = purpose, self._tasks.create_task(work) if work else None


class Controller:
    def __init__(self, settings: DoorSettings, outputs: Outputs, tasks: asyncio.TaskGroup) -> None:
        self._settings, self._outputs, self._tasks = settings, outputs, tasks
        self._machine = Machine(settings)
        self._verifier = DaemonLink(settings)
        self._panel = Panel(settings.panel) if settings.panel else None
        self._events: asyncio.Queue[Event] = asyncio.Queue()
        self._tell = self._events.put_nowait
        self._asking, self._showing = Errand(tasks), Errand(tasks)
        self._conditions: dict[str, str | None] = {}

    async def run(self, contacts: LineRequest | None) -> NoReturn:
        start, machine = self._tasks.create_task, self._machine
        start(watch_readers(self._settings, lambda: machine.signal, self._tell))
        if self._panel:
            start(keep_watching("panel", self._panel.serve, self._tell))
        if contacts:
            start(self._watch(contacts))
        start(self._verifier.keep_checking(self._tell))
        start(self._verifier.keep_logging())
        start(feed_watchdog())
        publish_conditions(self._settings, self._conditions)
        notify("READY=1")
        while True:
            try:
                async with asyncio.timeout_at(None if machine.deadline == inf else machine.deadline):
                    event = await self._events.get()
            except TimeoutError:
                machine.advance(monotonic())
            else:
                machine.handle(event, monotonic())
                self._report(event)
            self._act()

    def _act(self) -> None:
        machine, question = self._machine, self._machine.question
        self._outputs.set(relay=machine.unlocked)
        if question is not self._asking.purpose:
            self._asking.replace(question, self._ask(question) if question else None)
        if machine.signal is not self._showing.purpose:
            self._showing.replace(machine.signal, self._outputs.show(machine.signal))
        for note in machine.notes:
            self._verifier.note(note)
            log.info("%s", note.event)
        machine.notes.clear()

    async def _ask(self, question: Question) -> None:
        if not isinstance(question, PassOn):
            await self._verifier.answer(question, self._tell)
        elif self._panel:
            await self._panel.pass_on(question.badge, lambda outcome: self._tell(Reply(question, outcome)))

    async def _watch(self, contacts: LineRequest) -> None:
        async for contact in watch_contacts(self._settings, contacts):
            self._tell(contact)

    def _report(self, event: Event) -> None:
        """The journal gets no name, badge or PIN, since `forget` cannot reach it."""
        match event:
            case Misread(reason):
                log.info("a swipe was refused: %s", reason)
            case Condition(part, problem) if self._conditions.get(part, "") != problem:
                log.info("%s: %s", part, problem or "ready")
                self._conditions[part] = problem
                publish_conditions(self._settings, self._conditions)
