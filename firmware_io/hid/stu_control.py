"""The feature reports that set up a Wacom STU and draw on its screen.

Only the reports named here are ever sent. Others can write the pad's flash, or start its firmware loader.
"""

import errno
import struct
import time
from collections.abc import Callable
from contextlib import suppress
from enum import IntEnum

from firmware_io.hid.models import Capability, Model
from firmware_io.hid.node import HidNode

STATUS, RESET, INFORMATION, CAPABILITY = 0x03, 0x04, 0x08, 0x09
CLEAR_SCREEN, INKING, START_IMAGE, IMAGE_BLOCK, END_IMAGE = 0x20, 0x21, 0x25, 0x26, 0x27
COUNTERS, OPERATION_MODE = 0x32, 0x93

MONO, ZLIB_MONO = 0x00, 0x01  # an image's encodings
SHOW, ABANDON = 0, 1
BLOCK_BYTES = 253
LARGEST_SCREEN = 2048  # pixels along a side
POLL_SECONDS, PATIENCE_SECONDS, BOOT_SECONDS = 0.01, 1.25, 3.0


class StuState(IntEnum):
    READY = 0
    IMAGE = 1
    ENCRYPTED = 2
    BOOTING = 4
    RESETTING = 0xFF


def parse_capability(report: bytes, model: Model) -> Capability:
    """The model's usual figures stand in for a report that is missing or absurd."""
    if len(report) < 11:
        return model.capability
    x, y, pressure, width, height = struct.unpack_from(">5H", report, 1)
    if not (x and y and pressure and 0 < width <= LARGEST_SCREEN and 0 < height <= LARGEST_SCREEN):
        return model.capability
    return Capability(x, y, pressure, width, height, takes_zlib=len(report) > 14 and bool(report[14] & 1))


class StuControl:
    """Every method blocks, and every fault is an OSError."""

    def __init__(self, node: HidNode) -> None:
        self._node = node

    def start(self, model: Model) -> Capability:
        """Undoes whatever an earlier program left, and asks for the model's counters.

        Pen reports flow unasked, so a pad that refuses any of this is still read.
        """
        self._await_start(lambda state: state not in (StuState.BOOTING, StuState.RESETTING))
        with suppress(OSError):
            self._set(RESET, 0)  # a soft reset, which ends encryption
        self._await_start(lambda state: state == StuState.READY)
        self._get_if_any(INFORMATION, 17)  # its firmware's version, for a recording
        capability = parse_capability(self._get_if_any(CAPABILITY, 17), model)
        with suppress(OSError):
            if model.has_slideshow and any(self._get_if_any(OPERATION_MODE, 13)[1:2]):
                self._set(OPERATION_MODE, *bytes(12))  # in the other modes it sends no pen reports
        with suppress(OSError):
            if model.counters:
                self._set(COUNTERS, model.counters)
        with suppress(OSError):
            self.set_inking(False)
            self.clear_screen()
        return capability

    def set_inking(self, on: bool) -> None:
        self._set(INKING, on)

    def clear_screen(self) -> None:
        """Pauses the pen meanwhile, for over half a second on some models."""
        self._await(StuState.READY)
        self._set(CLEAR_SCREEN, 0)
        self._await(StuState.READY)

    def send_image(self, encoding: int, image: bytes) -> None:
        try:
            self._await(StuState.READY)
            self._set(START_IMAGE, encoding)
            self._await(StuState.IMAGE, check_result=True)
            for start in range(0, len(image), BLOCK_BYTES):
                block = image[start : start + BLOCK_BYTES]
                self._node.set_feature(struct.pack(f"<BH{BLOCK_BYTES}s", IMAGE_BLOCK, len(block), block))
            self._set(END_IMAGE, SHOW)
            self._await(StuState.READY, check_result=True)
        except OSError:
            with suppress(OSError):
                self._set(END_IMAGE, ABANDON)
            raise

    def _set(self, *report: int) -> None:
        self._node.set_feature(bytes(report))

    def _get_if_any(self, report_id: int, length: int) -> bytes:
        try:
            return self._node.get_feature(report_id, length)
        except OSError as error:
            if error.errno == errno.ENODEV:
                raise
            return b""

    def _await_start(self, is_done: Callable[[int], bool]) -> None:
        """A pad is listed before its firmware answers."""
        give_up_at = time.monotonic() + BOOT_SECONDS
        while len(status := self._get_if_any(STATUS, 5)) < 2 or not is_done(status[1]):
            if time.monotonic() > give_up_at:
                if len(status) > 1 and status[1] in (
                    StuState.BOOTING,
                    StuState.RESETTING,
                    StuState.ENCRYPTED,
                ):
                    raise OSError(f"the pad is still {StuState(status[1]).name.lower()}; plug it in again")
                return
            time.sleep(POLL_SECONDS)

    def _await(self, wanted: StuState, check_result: bool = False) -> None:
        give_up_at = time.monotonic() + PATIENCE_SECONDS
        while True:
            state, result = self._node.get_feature(STATUS, 5).ljust(3, b"\xff")[1:3]
            if check_result and result:
                raise OSError(f"the pad refuses the image, with result {result:#04x}")
            if state == wanted:
                return
            if time.monotonic() > give_up_at:
                raise OSError(f"the pad stays in state {state}")
            time.sleep(POLL_SECONDS)
