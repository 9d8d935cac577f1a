"""Keeps every reader going, through unplugging and all."""

import asyncio
from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import NoReturn

from edgesig.door.events import Condition, Reading
from edgesig.door.readers.keyboard import read_keyboard, read_keypad
from edgesig.door.readers.osdp import read_osdp
from edgesig.door.readers.wiegand import read_wiegand
from edgesig.door.settings import DoorSettings, KeyboardReader, Keypad, OsdpReader, Reader, WiegandReader
from edgesig.door.signals import Signal
from edgesig.errors import EdgesigError

REOPEN_SECONDS = 1


def readings(
    reader: Reader, settings: DoorSettings, signal: Callable[[], Signal]
) -> AsyncIterator[Reading | None]:
    match reader:
        case KeyboardReader():
            return read_keyboard(reader, settings.rules_for(reader))
        case Keypad():
            return read_keypad(reader)
        case WiegandReader():
            return read_wiegand(reader, settings.chip, settings.rules_for(reader))
        case OsdpReader():
            return read_osdp(reader, settings.rules_for(reader), signal)


async def keep_watching(
    part: str,
    stream: Callable[[], AsyncIterator[Reading | None]],
    tell: Callable[[Reading | Condition], None],
) -> NoReturn:
    while True:
        try:
            async for reading in stream():
                tell(reading or Condition(part))
        except EdgesigError as error:
            tell(Condition(part, str(error)))
        await asyncio.sleep(REOPEN_SECONDS)


async def watch_readers(
    settings: DoorSettings, signal: Callable[[], Signal], tell: Callable[[Reading | Condition], None]
) -> None:
    async with asyncio.TaskGroup() as tasks:
        for name, reader in settings.readers.items():
            tasks.create_task(keep_watching(name, partial(readings, reader, settings, signal), tell))
