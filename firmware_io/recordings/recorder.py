"""Records what a pen sends, with its description, in a form that `read_recording` replays."""

import platform
import select
import time
from collections.abc import Callable
from contextlib import closing, suppress

from firmware_io.auto import NO_PEN
from firmware_io.discovery import list_devices
from firmware_io.errors import PenError
from firmware_io.evdev.pen import open_node
from firmware_io.hid import pen as hid
from firmware_io.hid.models import HSB, STU
from firmware_io.pen import Pen
from firmware_io.recordings.evemu import EvemuTranscript
from firmware_io.recordings.hid import HidTranscript
from firmware_io.sample import Sample
from firmware_io.spec import PenSpec, parse_pen

LONGEST_SECONDS, QUIET_SECONDS = 30.0, 2.0


def record(pen_string: str, on_ready: Callable[[Pen], None]) -> str:
    """Ends after a pause in the ink, after LONGEST_SECONDS, or at Ctrl-C.

    A pen that fails or gives no ink still has a recording, since that is what a bug report needs.
    """
    spec = _named(parse_pen(pen_string))
    transcript = EvemuTranscript() if spec.kind == "evdev" else HidTranscript()
    try:
        with closing(_open(spec, transcript)) as pen, suppress(KeyboardInterrupt):
            on_ready(pen)
            _read_until_quiet(pen)
    except PenError as error:
        if not transcript.lines:
            raise
        transcript.lines.append(f"# {error}")
    header = [f"# Recorded on Linux {platform.release()}, {platform.machine()}"]
    if options := pen_string.strip().partition("?")[2]:
        header.append(f"# edgesig: {options}")
    return "\n".join([*header, *transcript.lines, ""])


def _named(spec: PenSpec) -> PenSpec:
    """For `auto`, the first device that `edgesig devices` lists."""
    if spec.kind != "auto":
        return spec
    if devices := list_devices():
        return devices[0].spec(spec)
    raise PenError(NO_PEN)


def _open(spec: PenSpec, transcript: EvemuTranscript | HidTranscript) -> Pen:
    if isinstance(transcript, EvemuTranscript):
        return open_node(spec, grab_screen=True, transcript=transcript)
    if spec.kind not in (STU, HSB):
        raise PenError(f"{spec}: a serial pad cannot be recorded")
    return hid.open_pen(spec, transcript)


def _read_until_quiet(pen: Pen) -> None:
    give_up_at = end = time.monotonic() + LONGEST_SECONDS
    while (now := time.monotonic()) < end:
        select.select([pen], [], [], max(min(pen.deadline or end, end) - now, 0))
        now = time.monotonic()
        if any(isinstance(item, Sample) and item.down for item in pen.read(now)):
            end = min(now + QUIET_SECONDS, give_up_at)
