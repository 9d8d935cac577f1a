"""A hidraw node, held exclusively. Every fault is an OSError."""

import errno
import fcntl
import os
import struct
import time
from contextlib import suppress
from typing import Protocol

QUEUE_LENGTH = 63  # reports that the kernel keeps for a reader; it drops any more without a word
LONGEST_REPORT, LONGEST_DESCRIPTOR = 256, 4096
LOCK_SECONDS = 1.0  # the last holder may still be clearing the pad's screen

# From linux/hidraw.h. The last two take their buffer's size in bits 16 to 29.
HIDIOCGRDESCSIZE, HIDIOCGRDESC, HIDIOCGRAWINFO = 0x80044801, 0x90044802, 0x80084803
HIDIOCSFEATURE, HIDIOCGFEATURE = 0xC0004806, 0xC0004807


class HidListener(Protocol):
    """Hears all that passes through a node, for a recording."""

    def describe(self, identity: tuple[int, int, int], descriptor: bytes) -> None: ...

    def exchanged(self, verb: str, report: bytes, error: OSError | None) -> None: ...

    def received(self, reports: list[bytes], now: float) -> None: ...


class HidNode:
    def __init__(self, path: str, transcript: HidListener | None = None) -> None:
        self._fd = os.open(path, os.O_RDWR | os.O_NONBLOCK | os.O_NOCTTY)
        self._transcript = transcript
        try:
            self.identity: tuple[int, int, int] = struct.unpack("IHH", self._ask(HIDIOCGRAWINFO, bytes(8)))
            self._lock()
            if transcript:
                transcript.describe(self.identity, self._descriptor())
        except OSError:
            self.close()
            raise

    def fileno(self) -> int:
        return self._fd

    def read(self, now: float) -> list[bytes]:
        """The input reports that have arrived."""
        reports = self._queued()
        if self._transcript:
            self._transcript.received(reports, now)
        return reports

    def discard_input(self) -> None:
        self._queued()

    def get_feature(self, report_id: int, length: int) -> bytes:
        """Both `length` and the reply count the id. The reply may be shorter. Blocks for up to seconds."""
        return self._exchange("get", HIDIOCGFEATURE, bytes([report_id]).ljust(length, b"\0"))

    def set_feature(self, report: bytes) -> None:
        """Blocks for up to seconds."""
        self._exchange("set", HIDIOCSFEATURE, report)

    def close(self) -> None:
        os.close(self._fd)

    def _queued(self) -> list[bytes]:
        reports: list[bytes] = []
        with suppress(BlockingIOError):
            while len(reports) < QUEUE_LENGTH:
                reports.append(os.read(self._fd, LONGEST_REPORT))
                if not reports[-1]:
                    raise OSError(errno.ENODEV, "hung up")
        return reports

    def _exchange(self, verb: str, request: int, report: bytes) -> bytes:
        buffer, fault = bytearray(report), None
        try:
            del buffer[fcntl.ioctl(self._fd, request | len(buffer) << 16, buffer) :]
        except OSError as error:
            fault = error
        if self._transcript:
            self._transcript.exchanged(verb, bytes(buffer), fault)
        if fault:
            raise fault
        return bytes(buffer)

    def _ask(self, request: int, argument: bytes) -> bytearray:
        fcntl.ioctl(self._fd, request, buffer := bytearray(argument))
        return buffer

    def _descriptor(self) -> bytes:
        size = bytes(self._ask(HIDIOCGRDESCSIZE, bytes(4)))
        descriptor = self._ask(HIDIOCGRDESC, size + bytes(LONGEST_DESCRIPTOR))
        return bytes(descriptor[4:][: struct.unpack("I", size)[0]])

    def _lock(self) -> None:
        give_up_at = time.monotonic() + LOCK_SECONDS
        while True:
            try:
                return fcntl.flock(self._fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if time.monotonic() > give_up_at:
                    raise
                time.sleep(0.02)
