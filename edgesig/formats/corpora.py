"""The file formats of the research corpora: MCYT, SVC2004, SUSIG and SigComp2009."""

import re
import struct

import numpy as np

from edgesig.formats.reading import FormatError, check_numbers, check_sample_count
from edgesig.formats.strokes import with_lifts
from edgesig.ink.samples import Array, Ink

WACOM_COUNTS_PER_MM = 100
SUSIG_COUNTS_PER_MM = 400  # not published; this makes the median signature 44 mm wide
# SUSIG Visual reaches only 255, but a file does not name its pad, and clipping would lose the signal.
FULL_PRESSURE = 1023
STEP_SECONDS = 0.01  # SVC2004 and SUSIG
SIGCOMP_RATE_HZ = 200
CLOCK_WRAP_SECONDS = 2**32 / 1e6  # SUSIG Blind's clock is a 32-bit count of microseconds

MCYT_MAGIC = b"FPG "
_MCYT_HEADER = struct.Struct("<4xH10xH8xII2xI")

# The start of each text format; the group is the sample count that it announces.
SVC_START = re.compile(r"\s*(\d{1,9})[ \t]*[\r\n]\s*(?=(?:-?\d+[ \t]+){3}-?\d)")
SUSIG_START = re.compile(r"\s*X, Y, TStamp[^\r\n]*[\r\n]\s*DataSize:[ \t]*(\d{1,9})\s")
SIGCOMP_START = re.compile(
    r"[^\r\n]{0,200}(?<![\w.-])(\d{1,9})(?![\w.-])[^\r\n]{0,200}[\r\n]+(?=\t[ \t]*-?\d)"
)


def parse_mcyt(content: bytes) -> Ink:
    if len(content) < _MCYT_HEADER.size:
        raise FormatError("the MCYT header is truncated")
    start, bits, width, count, rate_hz = _MCYT_HEADER.unpack_from(content)
    if (bits, width) != (32, 5) or rate_hz == 0 or start < _MCYT_HEADER.size:
        raise FormatError("the MCYT header does not announce five 32-bit values a sample at a known rate")
    check_sample_count(count)
    if len(content) < start + count * width * 4:
        raise FormatError(f"the file is truncated: its MCYT header announces {count} samples")
    values = np.frombuffer(content, "<f4", count * width, start).reshape(count, width)
    x, y, pressure, azimuth, altitude = check_numbers(values).astype(np.float64).T
    return _wacom_ink(np.arange(count) / rate_hz, x, y, pressure > 0, pressure, azimuth, altitude)


def parse_svc(text: str, start: re.Match[str]) -> Ink:
    x, y, ms, button, *task2 = _columns(text, start, widths=(4, 7))
    ends_stroke = np.append(button[1:] == 0, True)
    t = _repaired_clock(ms, ends_stroke)
    if not task2:
        ink = Ink.from_columns(t, x / WACOM_COUNTS_PER_MM, y / WACOM_COUNTS_PER_MM, True)
    else:
        azimuth, altitude, pressure = task2
        ink = _wacom_ink(t, x, y, np.ones(len(t)), pressure, azimuth / 10, altitude / 10)
    return with_lifts(ink, ends_stroke)


def parse_susig(text: str, start: re.Match[str]) -> Ink:
    x, y, ms, pressure, end = _columns(text, start, widths=(5,))
    ends_stroke = end != 0
    t = _repaired_clock(ms, ends_stroke)
    x, y = x / SUSIG_COUNTS_PER_MM, y / SUSIG_COUNTS_PER_MM
    return with_lifts(Ink.from_columns(t, x, y, True, pressure=_fraction(pressure)), ends_stroke)


def parse_sigcomp(text: str, start: re.Match[str]) -> Ink:
    x, y, pressure, azimuth, altitude = _columns(text, start, widths=(5,))
    t = np.arange(len(x)) / SIGCOMP_RATE_HZ
    return _wacom_ink(t, x, y, pressure > 0, pressure, azimuth / 10, altitude / 10)


def _wacom_ink(
    t: Array, x: Array, y: Array, down: Array, counts: Array, azimuth: Array, altitude: Array
) -> Ink:
    x, y = x / WACOM_COUNTS_PER_MM, y / WACOM_COUNTS_PER_MM
    return Ink.from_columns(
        t, x, y, down, pressure=_fraction(counts), azimuth=azimuth % 360, altitude=altitude
    )


def _fraction(pressure_counts: Array) -> Array:
    return (pressure_counts / FULL_PRESSURE).clip(0, 1)


def _repaired_clock(ms: Array, ends_stroke: Array) -> Array:
    """These pads sample evenly, whatever the PC stamped. Only the pauses between strokes need its clock."""
    pauses = (ms[1:] - ms[:-1]) / 1000
    pauses -= CLOCK_WRAP_SECONDS * np.rint(pauses / CLOCK_WRAP_SECONDS)
    steps = np.where(ends_stroke[:-1], np.maximum(pauses, 2 * STEP_SECONDS), STEP_SECONDS)
    return np.concatenate([[0], steps.cumsum()]).round(6)


def _columns(text: str, start: re.Match[str], widths: tuple[int, ...]) -> Array:
    announced = int(start[1])
    check_sample_count(announced)
    body = text[start.end() :].strip()
    lines = body.splitlines()
    # Whole numbers parse far faster, but numpy's parser for them crashes on some characters outside ASCII.
    kind = np.int64 if body.isascii() and not any(mark in body for mark in ".eEnN") else float
    check_sample_count(len(lines))
    try:
        table = np.loadtxt(lines, kind, ndmin=2, comments=None)
    except ValueError:
        raise FormatError("the file is truncated or damaged: a sample is not a full row of numbers") from None
    if table.shape[1] not in widths:
        raise FormatError(f"its samples have {table.shape[1]} values, not {' or '.join(map(str, widths))}")
    if len(table) < announced:
        raise FormatError(f"the file is truncated: it holds {len(table)} of {announced} samples")
    return check_numbers(table.T.astype(float, order="C"))
