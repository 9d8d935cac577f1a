"""Recordings of input devices and signature pads, read through the same decoder as a live pen."""

import io
import re
from itertools import pairwise
from pathlib import Path

from firmware_io.drivers import SURFACE_OPTIONS
from firmware_io.errors import PenError
from firmware_io.evdev import events as ev
from firmware_io.evdev.decoder import EvdevDecoder
from firmware_io.pen import Notice
from firmware_io.recordings.evemu import parse_evemu
from firmware_io.sample import Sample
from firmware_io.spec import PenSpec, parse_options

MAX_MEGABYTES = 8
EVEMU_LINE = re.compile(r"^[ \t]*(?:[EI]:\s+[0-9]|N: )", re.MULTILINE)
HID_LINE = re.compile(r"^[ \t]*R: \d", re.MULTILINE)
LIBINPUT_LINE = re.compile(r"^(?:ndevices|devices|libinput):", re.MULTILINE)
OPTIONS_LINE = re.compile(r"^[ \t]*#[ \t]*edgesig:(.*)", re.MULTILINE | re.IGNORECASE)


def is_recording(text: str) -> bool:
    text = text.replace("\r", "\n")
    return bool(EVEMU_LINE.search(text) or HID_LINE.search(text) or LIBINPUT_LINE.search(text))


def read_recording(source: Path | bytes) -> list[Sample]:
    """Reads a file or its content. Times start at 0. PenError if it is unusable or holds no ink."""
    path, text = (source, _read(source)) if isinstance(source, Path) else (Path("recording"), _text(source))
    if HID_LINE.search(text):
        return _ink(path, _replay_pad(path, text))
    device, events = _parse(path, text)
    if device is None and isinstance(source, Path):
        header = _header_beside(path)
        if header:
            text += "\n" + (header_text := _read(header))
            device, _ = _parse(header, header_text)
    if not any(_makes_contact(event, device) for event in events):
        raise PenError(f"{path}: the recording holds no ink: nothing touches the pad")
    if device is None:
        raise PenError(
            f"{path}: the recording has no device header; save evemu-describe's as {path.stem}.desc"
        )
    frame_times = [event[:2] for event in events if event.type == ev.EV_SYN]
    if any(later < earlier for earlier, later in pairwise(frame_times)):
        raise PenError(f"{path}: time steps back: the clock was set meanwhile, or two recordings are joined")
    decoder = EvdevDecoder(device, _options(path, text, SURFACE_OPTIONS))
    start = events[0].sec  # counting from it keeps the microseconds exact
    from_zero = (ev.Event(sec - start, *rest) for sec, *rest in events)
    return _ink(path, decoder.feed(from_zero) + decoder.finish())


def _replay_pad(path: Path, text: str) -> list[Sample | Notice]:
    from firmware_io.recordings.hid import replay_hid

    try:
        return replay_hid(text, _options(path, text, (*SURFACE_OPTIONS, "rate")))
    except ValueError as error:
        raise PenError(f"{path}: {error}") from error


def _options(path: Path, text: str, known: tuple[str, ...]) -> PenSpec:
    query = "&".join(map(str.strip, OPTIONS_LINE.findall(text)))
    return PenSpec(str(path), **parse_options(query, known, str(path)))


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_MEGABYTES * 2**20 + 1)
    except OSError as error:
        raise PenError(f"{path}: {error.strerror}") from error
    if len(data) > MAX_MEGABYTES * 2**20:
        raise PenError(f"{path}: a recording may be at most {MAX_MEGABYTES} MB; record one signature a file")
    return _text(data)


def _text(data: bytes) -> str:
    # Only names and comments can be other than ASCII.
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", errors="replace").read()


def _parse(path: Path, text: str) -> tuple[ev.Device | None, list[ev.Event]]:
    try:
        if LIBINPUT_LINE.search(text):
            from firmware_io.recordings.libinput import parse_libinput  # only this needs yaml

            return parse_libinput(text)
        if EVEMU_LINE.search(text):
            return parse_evemu(text)
    except ValueError as error:
        raise PenError(f"{path}: {error}") from error
    raise PenError(f"{path}: not a recording by evemu-record or libinput record in UTF-8")


def _header_beside(path: Path) -> Path | None:
    """For pad-drag.evemu: pad-drag.desc, or else pad.desc."""
    ends = [match.start() for match in re.finditer(r"(?<=.)[-_. ]|$", path.name)]
    candidates = (path.with_name(f"{path.name[:end]}.desc") for end in reversed(ends))
    return next((candidate for candidate in candidates if candidate.is_file()), None)


def _makes_contact(event: ev.Event, device: ev.Device | None) -> bool:
    if event.type == ev.EV_ABS and event.code == ev.ABS_MT_TRACKING_ID:
        return event.value >= 0
    return event.value > 0 and (event.type, event.code) in (
        (ev.EV_KEY, ev.contact_key(device) if device else ev.BTN_TOUCH),
        (ev.EV_ABS, ev.ABS_PRESSURE),
    )


def _ink(path: Path, decoded: list[Sample | Notice]) -> list[Sample]:
    samples = [item for item in decoded if isinstance(item, Sample)]
    notices = [item for item in decoded if isinstance(item, Notice)]
    if spoiling := next((notice for notice in notices if notice.voids), None):
        raise PenError(f"{path}: {spoiling.reason}")
    if not any(sample.down for sample in samples):
        cause = notices[0].reason if notices else "the pen only hovers, or only a palm touches"
        raise PenError(f"{path}: the recording holds no ink: {cause}")
    return [sample._replace(t=sample.t - samples[0].t) for sample in samples]
