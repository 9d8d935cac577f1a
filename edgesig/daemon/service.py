"""The daemon's life: start, reload on SIGHUP, stop on SIGTERM."""

import asyncio
import fcntl
import logging
import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from edgesig.daemon import admin, heap
from edgesig.daemon.admin.installing import finish_files
from edgesig.daemon.config import Config
from edgesig.daemon.erasure import finish_erasures
from edgesig.daemon.kiosk import Kiosk
from edgesig.daemon.rpc.listeners import bound_socket, inherited_sockets
from edgesig.daemon.rpc.server import VarlinkServer
from edgesig.daemon.verifier import ASIDES, Verifier
from edgesig.errors import EdgesigError
from edgesig.notify import feed_watchdog, notify
from edgesig.private import private_folder
from edgesig.protocol import admin as admin_interface
from edgesig.protocol import verifier as verifier_interface
from edgesig.protocol.interface import Interface
from firmware_io.errors import PenError

log = logging.getLogger(__name__)


def serve(read_config: Callable[[], Config]) -> None:
    os.umask(0o077)
    heap.keep_small()
    asyncio.run(run(read_config))


async def run(read_config: Callable[[], Config]) -> None:
    signals: asyncio.Queue[int] = asyncio.Queue()
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, signals.put_nowait, number)
    config = read_config()
    with ExitStack() as stack:
        stack.enter_context(exclusive(config.state))
        kiosk = stack.enter_context(closing(Kiosk(config)))
        await kiosk.meet_policy()
        await finish_files(kiosk)
        with suppress(OSError):  # `Status` warns of it
            await finish_erasures(kiosk)
        tidy_after = await kiosk.store.tidy()
        tasks = [asyncio.create_task(kiosk.pad.keep_open())]
        try:
            await kiosk.pad.find()  # so that a caller who waits for the socket finds the pen as well
            verifier, owners = inherited_sockets(config.admin_socket)
            is_shared = config.admins or kiosk.access.enrollers
            shared = (0o660, config.socket_group)
            owners = owners or stack.enter_context(
                bound_socket(config.admin_socket, *(shared if is_shared else (0o600, None)))
            )
            verifier = verifier or stack.enter_context(bound_socket(config.socket, *shared))
            kiosk.announce()
            log.info("listening on %s", verifier.getsockname())
            notify("READY=1")
            jobs = (
                VarlinkServer(
                    verifier, Interface(verifier_interface), Verifier(kiosk).handle, asides=ASIDES
                ).run(),
                VarlinkServer(
                    owners,
                    Interface(admin_interface),
                    partial(admin.handle, kiosk),
                    kiosk.may_use_admin_socket,
                ).run(),
                kiosk.store.keep_tidy(tidy_after),
                kiosk.keep_trying(),
                obey(signals, kiosk, read_config),
                feed_watchdog(),
            )
            tasks += map(asyncio.create_task, jobs)
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            async with kiosk.changing:  # an install in progress ends first
                await kiosk.learning.settled()


async def obey(signals: asyncio.Queue[int], kiosk: Kiosk, read_config: Callable[[], Config]) -> None:
    """Returns when the daemon should stop."""
    while await signals.get() == signal.SIGHUP:
        notify("RELOADING=1", f"MONOTONIC_USEC={time.monotonic_ns() // 1000}")
        try:
            async with kiosk.changing:
                await kiosk.reload(read_config())
        except (EdgesigError, PenError, OSError) as error:
            log.error("not reloaded, so all stays as it was: %s", error)
        notify("READY=1")
    notify("STOPPING=1")


@contextmanager
def exclusive(state: Path) -> Iterator[None]:
    if state.is_file():
        raise EdgesigError(f"{state}: the state must be a folder")
    descriptor = os.open(private_folder(state), os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise EdgesigError(f"{state}: another daemon uses this state folder") from None
        yield
    finally:
        os.close(descriptor)
