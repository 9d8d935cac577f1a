"""Waiting for a device, and for the order to stop."""

import asyncio
import signal
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from edgesig.errors import EdgesigError

# Left alone, each would end or suspend the process with the relay as it is.
STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP)


async def readable(descriptor: int, seconds: float | None = None) -> None:
    """Returns when there is input, or after `seconds`."""
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(descriptor, ready.set)
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await ready.wait()
    finally:
        loop.remove_reader(descriptor)


def run_until_stopped(work: Coroutine[Any, Any, None]) -> bool:
    """A signal cancels the work, so that it cleans up. False if one did."""

    async def guarded() -> None:
        task = asyncio.ensure_future(work)
        for number in STOP_SIGNALS:
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        await task

    try:
        asyncio.run(guarded())
    except asyncio.CancelledError:
        return False
    except ExceptionGroup as group:
        if isinstance(group.exceptions[0], EdgesigError):
            raise group.exceptions[0] from None
        raise
    return True
