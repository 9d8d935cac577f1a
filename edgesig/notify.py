"""Tells systemd how a service is doing."""

import asyncio
import os
import socket
from contextlib import suppress


def notify(*assignments: str) -> None:
    address = os.environ.get("NOTIFY_SOCKET")
    if not address:
        return
    if address.startswith("@"):
        address = "\0" + address[1:]
    # A manager that does not listen is no reason to shut the door.
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender, suppress(OSError):
        sender.sendto("\n".join(assignments).encode(), socket.MSG_DONTWAIT, address)


async def feed_watchdog() -> None:
    """Never returns, and never wakes unless systemd asked for it."""
    microseconds = int(os.environ.get("WATCHDOG_USEC", 0))
    while microseconds and int(os.environ.get("WATCHDOG_PID", os.getpid())) == os.getpid():
        notify("WATCHDOG=1")
        await asyncio.sleep(microseconds / 2e6)
    await asyncio.Event().wait()
