"""Pads and input devices for the tests of firmware_io."""

import os
import select
import termios
import threading
import time
import tty
from itertools import groupby, pairwise

from firmware_io.evdev import events as ev
from firmware_io.evdev.decoder import EvdevDecoder
from firmware_io.pen import Notice
from firmware_io.sample import Sample
from firmware_io.serial import isdv4
from firmware_io.serial.topaz import TopazDecoder
from firmware_io.serial.wacom4 import Wacom4Decoder
from firmware_io.serial.wacom4_models import wacom4_model
from firmware_io.spec import parse_pen
from firmware_io.surface import Extent

CODES = {
    "PEN": (ev.EV_KEY, ev.BTN_TOOL_PEN),
    "RUBBER": (ev.EV_KEY, ev.BTN_TOOL_RUBBER),
    "PUCK": (ev.EV_KEY, 0x146),
    "TOUCH": (ev.EV_KEY, ev.BTN_TOUCH),
    "STYLUS2": (ev.EV_KEY, 0x14C),
    "X": (ev.EV_ABS, ev.ABS_X),
    "Y": (ev.EV_ABS, ev.ABS_Y),
    "P": (ev.EV_ABS, ev.ABS_PRESSURE),
    "DIST": (ev.EV_ABS, ev.ABS_DISTANCE),
    "TX": (ev.EV_ABS, ev.ABS_TILT_X),
    "TY": (ev.EV_ABS, ev.ABS_TILT_Y),
    "SLOT": (ev.EV_ABS, ev.ABS_MT_SLOT),
    "ID": (ev.EV_ABS, ev.ABS_MT_TRACKING_ID),
    "MX": (ev.EV_ABS, ev.ABS_MT_POSITION_X),
    "MY": (ev.EV_ABS, ev.ABS_MT_POSITION_Y),
    "TOOL": (ev.EV_ABS, ev.ABS_MT_TOOL_TYPE),
    "DROPPED": (ev.EV_SYN, ev.SYN_DROPPED),
}
WIDE, TALL = ev.Axis(0, 15000, 100), ev.Axis(0, 10000, 100)
ISDV4_REPLY = bytes.fromhex("C0 29 3E 1F 1B 7F 01 00 00 00 01")
ISDV4_PACKET = bytes.fromhex("A1 13 44 09 62 48 31 00 00")
WACOM4_HOVER = bytes.fromhex("E0 33 39 00 17 1E 40 E0 33 31 00 17 1B 40")
WACOM4_REPLIES = {
    b"~#": b"~#UD-0608-R00 V1.4-2\r",
    b"~R\r": b"~RE202C900,002,02,1270,2540\r",
    b"~C\r": b"~C10240,15360\r",
}


def device(keys=("PEN", "TOUCH"), identity=(3, 1, 1), **axes):
    """A 150 x 100 mm tablet with pressure. An axis given as None is left out."""
    axes = {"X": WIDE, "Y": TALL, "P": ev.Axis(0, 1023), **axes}
    present = {CODES[name][1]: axis for name, axis in axes.items() if axis}
    return ev.Device(identity, [CODES[name][1] for name in keys], present)


def touch_panel():
    return device(["TOUCH"], P=None, SLOT=ev.Axis(0, 1), ID=ev.Axis(0, 65535), MX=WIDE, MY=TALL)


def events(script, start=0.0):
    """From `X=1 Y=2; +30 X=3;`: a semicolon ends a frame, frames are 5 ms apart, and +N adds N ms."""
    microseconds, result = round(start * 1e6), []
    for word in script.replace(";", " ; ").split():
        name, _, value = word.partition("=")
        if word == ";":
            result.append(ev.Event(*divmod(microseconds, 10**6), ev.EV_SYN, ev.SYN_REPORT, 0))
            microseconds += 5000
        elif word.startswith("+"):
            microseconds += round(1000 * float(word[1:]))
        else:
            result.append(ev.Event(*divmod(microseconds, 10**6), *CODES[name], int(value or 0)))
    return result


def evdev_decoder(described=None, options=""):
    return EvdevDecoder(described or device(), parse_pen(f"evdev:/pen?{options}"))


def decode(script, described=None, options=""):
    return evdev_decoder(described, options).feed(events(script))


def serial_decoder(kind, model="UD-0608-R00 V1.4"):
    if kind == "isdv4":
        return isdv4.Isdv4Decoder(isdv4.Limits(21240, 15980, 255))
    if kind == "wacom4":
        return Wacom4Decoder(wacom4_model(model), Extent(10240, 50), Extent(7680, 50))
    return TopazDecoder()


def topaz_packet(x, y, header=0xC1):
    return bytes([header, x & 0x7F, x >> 7, y & 0x7F, y >> 7])


def samples(items):
    return [item for item in items if isinstance(item, Sample)]


def notices(items):
    return [item for item in items if isinstance(item, Notice)]


def strokes(items):
    """The x of each point of ink, stroke by stroke."""
    runs = groupby(samples(items), key=lambda sample: sample.down)
    return [[round(sample.x, 2) for sample in run] for down, run in runs if down]


def steps(times):
    return [later - earlier for earlier, later in pairwise(times)]


def read_until(pen, enough, now=time.monotonic):
    """Reads as a daemon would, until `enough` holds of all that was read."""
    items, limit = [], time.monotonic() + 30
    while not enough(items):
        assert time.monotonic() < limit, items
        wake = min(pen.deadline or limit, limit)
        select.select([pen], [], [], max(wake - time.monotonic(), 0))
        items += pen.read(now())
    return items


class ScriptedPad:
    """A pseudo-terminal that answers each command in `replies` with bytes, or a list of pieces of them."""

    def __init__(self, replies=None, baud=None, stream=b""):
        self.master, self._slave = os.openpty()
        tty.setraw(self._slave)
        self.path = os.ttyname(self._slave)
        self.received = b""
        self._replies, self._baud, self._stream = replies or {}, baud, stream
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run)
        self._thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        if not self._stopping.is_set():
            self._stopping.set()
            self._thread.join()
            os.close(self.master)
            os.close(self._slave)

    def write(self, data):
        os.write(self.master, data)

    def is_at(self, baud):
        return termios.tcgetattr(self._slave)[4] == getattr(termios, f"B{baud}")

    def wait_for(self, command):
        limit = time.monotonic() + 30
        while command not in self.received:
            assert time.monotonic() < limit, self.received
            time.sleep(0.01)

    def _run(self):
        while not self._stopping.is_set():
            self.write(self._stream)
            if select.select([self.master], [], [], 0.01)[0]:
                for byte in os.read(self.master, 256):
                    self.received += bytes([byte])
                    self._answer()

    def _answer(self):
        for command, reply in self._replies.items():
            if self.received.endswith(command) and (self._baud is None or self.is_at(self._baud)):
                for piece in reply if isinstance(reply, list) else [reply]:
                    self.write(piece)
                    time.sleep(0.005)
