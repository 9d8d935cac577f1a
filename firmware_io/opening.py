"""Opens a pen of any kind."""

import sys
from importlib import import_module

from firmware_io.drivers import DRIVERS
from firmware_io.errors import PenError
from firmware_io.pen import Pen
from firmware_io.spec import PenSpec


def open_pen(spec: PenSpec) -> Pen:
    """May block for seconds while it probes a serial port."""
    driver = DRIVERS[spec.kind]
    if sys.platform == "win32" or (sys.platform != "linux" and not driver.packet_length):
        raise PenError(f"{spec}: this pen can be read only on Linux; enrol through a kiosk instead")
    pen: Pen = import_module(driver.module).open_pen(spec)
    return pen
