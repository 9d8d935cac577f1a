"""Runs inside the guest, at real-time priority: a uinput pen, plugged in for as long as it runs.

It takes lines of `ACTION FILE` from /run/pen, where FILE has the samples. The actions are `write`, `flood`
(a whole signature at once, which overflows the kernel's queue) and `unplug` (half way through a signature).
"""

import ctypes
import json
import mmap
import os
import signal
import time
from collections import namedtuple
from contextlib import contextmanager
from pathlib import Path

from evdev import AbsInfo, UInput
from evdev import ecodes as e

Sample = namedtuple("Sample", "t x y down pressure")

ORDERS = Path("/run/pen")
COUNTS_PER_MM = 100
MAX_PRESSURE = 2047
SPIN = b"\x90" * 30 + b"\xeb\xe0"  # NOPs and a jump back: they pass the guest's time, and cost QEMU little
CAPABILITIES = {
    e.EV_KEY: [e.BTN_TOOL_PEN, e.BTN_TOUCH],
    e.EV_ABS: [
        (e.ABS_X, AbsInfo(0, 0, 150 * COUNTS_PER_MM, 0, 0, COUNTS_PER_MM)),
        (e.ABS_Y, AbsInfo(0, 0, 100 * COUNTS_PER_MM, 0, 0, COUNTS_PER_MM)),
        (e.ABS_PRESSURE, AbsInfo(0, 0, MAX_PRESSURE, 0, 0, 0)),
    ],
}


@contextmanager
def never_idle():
    """An idle guest's clock follows the host's, stalls included, which would distort the signature."""
    if not (spinner := os.fork()):
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
        code = mmap.mmap(-1, len(SPIN), prot=mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
        code.write(SPIN)
        ctypes.CFUNCTYPE(None)(ctypes.addressof(ctypes.c_char.from_buffer(code)))()
    try:
        yield
    finally:
        os.kill(spinner, signal.SIGKILL)
        os.waitpid(spinner, 0)


def report(pen, sample, near=True):
    pen.write(e.EV_KEY, e.BTN_TOOL_PEN, near)
    pen.write(e.EV_KEY, e.BTN_TOUCH, sample.down)
    pen.write(e.EV_ABS, e.ABS_X, round(sample.x * COUNTS_PER_MM))
    pen.write(e.EV_ABS, e.ABS_Y, round(sample.y * COUNTS_PER_MM))
    pen.write(e.EV_ABS, e.ABS_PRESSURE, round(sample.pressure * MAX_PRESSURE))
    pen.syn()


def write(pen, samples, paced):
    report(pen, samples[0]._replace(down=False, pressure=0))
    start = time.monotonic() + 0.05
    for sample in samples:
        if paced:
            time.sleep(max(0, start + sample.t - time.monotonic()))
        report(pen, sample)


def main():
    with UInput(CAPABILITIES, "Test pen") as pen:
        os.mkfifo(ORDERS)
        for order in os.fdopen(os.open(ORDERS, os.O_RDWR)):
            action, file = order.split()
            samples = [Sample(*row) for row in json.loads(Path(file).read_text())]
            with never_idle():
                if action == "unplug":
                    write(pen, samples[: len(samples) // 2], paced=True)
                    return ORDERS.unlink()
                write(pen, samples, paced=action != "flood")
                report(pen, samples[-1], near=False)


main()
