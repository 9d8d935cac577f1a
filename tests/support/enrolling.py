"""Runs `edgesig enroll` as a process of its own, and signs at each prompt."""

import math
import subprocess
import sys

from edgesig.demo.generated import GeneratedWriter
from edgesig.demo.kiosk import then_hover

EDGESIG = [sys.executable, "-m", "edgesig"]


def signatures(seed, count=6, first=0):
    return [GeneratedWriter(seed).genuine(number) for number in range(first, first + count)]


def attend(pad, inks, *arguments, program=EDGESIG, **options):
    """The exit status and output. In place of an ink, a function is called with the process."""
    inks, output = iter(inks), ""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([*program, *map(str, arguments)], text=True, **streams, **options) as process:
        for line in process.stdout:
            output += line
            if "Sign now" not in line:
                continue
            if (ink := next(inks, None)) is None:
                process.kill()
                raise AssertionError(f"asked for one signature too many:\n{output}")
            if callable(ink):
                ink(process)
            else:
                pad.play(then_hover(ink.samples()), speed=math.inf)
    return process.returncode, output
