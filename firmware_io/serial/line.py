"""A serial port, held exclusively. Every fault is an OSError."""

import errno
import os
import select
import termios
import time
from collections.abc import Callable
from contextlib import suppress

import serial

PARITIES = {"none": serial.PARITY_NONE, "odd": serial.PARITY_ODD, "even": serial.PARITY_EVEN}
CHUNK = 4096


class SerialLine:
    def __init__(self, path: str, baud: int, parity: str) -> None:
        self.heard = b""  # the latest bytes received while asking, as evidence of what the device is
        try:
            # inter_byte_timeout=0 sets VMIN=1: an idle port then gives EAGAIN, and only a dead one b"".
            self._port = serial.Serial(path, baud, exclusive=True, inter_byte_timeout=0, write_timeout=1)
        except serial.SerialException as error:
            raise OSError(error.errno or errno.ENOTTY, str(error)) from error
        except (termios.error, ValueError) as error:
            raise OSError(f"the port refuses {baud} baud") from error
        with suppress(termios.error):  # a port with no wire behind it has no parity, and needs none
            self._port.parity = PARITIES[parity]

    def fileno(self) -> int:
        return self._port.fileno()

    def set_baud(self, baud: int) -> None:
        try:
            if baud != self._port.baudrate:
                self._port.baudrate = baud
        except (termios.error, ValueError) as error:
            raise OSError(f"the port refuses {baud} baud") from error

    def write(self, command: bytes) -> None:
        self._port.write(command)

    def read(self) -> bytes:
        """What has arrived, if anything. Bypasses pyserial, whose read costs a select and a timer."""
        try:
            data = os.read(self._port.fileno(), CHUNK)
        except BlockingIOError:
            return b""
        if not data:
            raise OSError(errno.ENODEV, "hung up")
        return data

    def ask(self, command: bytes, seconds: float, answered: Callable[[bytes], object] | None = None) -> bytes:
        """What arrives after `command`, until `answered` recognises a reply in it or the time is up."""
        self.write(command)
        poll = select.poll()
        poll.register(self, select.POLLIN)
        received, end = b"", time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0 and poll.poll(left * 1000):
            data = self.read()
            received, self.heard = (received + data)[-2 * CHUNK :], (self.heard + data)[-CHUNK:]
            if answered and answered(received):
                break
        return received

    def close(self) -> None:
        self._port.close()
