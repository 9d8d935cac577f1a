"""Recordings of a signature pad, in the text format of hid-tools' hid-recorder.

`I:` has the bus and ids, `R:` the report descriptor, and each `E:` an input report with its time and length.
Feature reports, which that format lacks, are comments such as `# get 09 2a 30`.
"""

import math
import re
from itertools import groupby

from firmware_io.hid.hsb_decoder import HsbDecoder
from firmware_io.hid.models import MODELS, STU
from firmware_io.hid.stu_control import CAPABILITY, parse_capability
from firmware_io.hid.stu_decoder import StuDecoder
from firmware_io.pen import Notice
from firmware_io.sample import Sample
from firmware_io.spec import PenSpec

IDENTITY_LINE = re.compile(r"^[ \t]*I: \w+ ([0-9a-f]{1,8}) ([0-9a-f]{1,8})", re.MULTILINE | re.IGNORECASE)
CAPABILITY_LINE = re.compile(rf"^[ \t]*# get ({CAPABILITY:02x}(?: [0-9a-f]{{2}})+)[ \t]*$", re.MULTILINE)
REPORT = re.compile(r"E:\s+(\d{1,12}\.\d{1,9})\s+(\d{1,4})((?:\s+[0-9a-fA-F]{2})+)")
SHOWN_BYTES = 20  # of a feature report; only a block of an image has more


class HidTranscript:
    """Collects a recording's lines."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._start: float | None = None

    def describe(self, identity: tuple[int, int, int], descriptor: bytes) -> None:
        bus, vendor, product = identity
        model = MODELS.get((vendor, product))
        self.lines.append(f"R: {len(descriptor)} {descriptor.hex(' ')}")
        self.lines.append(f"N: {model.name if model else 'unknown'}")
        self.lines.append(f"I: {bus:x} {vendor:04x} {product:04x}")

    def exchanged(self, verb: str, report: bytes, error: OSError | None) -> None:
        line = f"# {verb} {report[:SHOWN_BYTES].hex(' ')}" + (f" failed: {error}" if error else "")
        if self.lines[-1] != line:
            self.lines.append(line)

    def received(self, reports: list[bytes], now: float) -> None:
        for report in reports:
            self._start = now if self._start is None else self._start
            self.lines.append(f"E: {now - self._start:013.6f} {len(report)} {report.hex(' ')}")


def replay_hid(text: str, options: PenSpec) -> list[Sample | Notice]:
    """Reports that share a time are fed together, as they were read. A ValueError gives the cause."""
    decoder, decoded = _decoder(text, options), []

    def wait_until(t: float) -> None:
        while (deadline := decoder.deadline) is not None and deadline < t:
            decoded.extend(decoder.feed([], deadline))

    for t, batch in groupby(_reports(text), key=lambda report: report[0]):
        wait_until(t)
        decoded.extend(decoder.feed([data for _, data in batch], t))
    wait_until(math.inf)
    return decoded


def _decoder(text: str, options: PenSpec) -> StuDecoder | HsbDecoder:
    identity = IDENTITY_LINE.search(text)
    model = MODELS.get((int(identity[1], 16), int(identity[2], 16))) if identity else None
    if model is None or model.refusal:
        raise ValueError("its line `I:` names no signature pad that edgesig reads")
    if model.kind != STU:
        return HsbDecoder(options)
    capability = CAPABILITY_LINE.search(text)
    return StuDecoder(
        model, parse_capability(bytes.fromhex(capability[1] if capability else ""), model), options
    )


def _reports(text: str) -> list[tuple[float, bytes]]:
    reports: list[tuple[float, bytes]] = []
    for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
        if not line.startswith("E:"):
            continue
        report = REPORT.fullmatch(line)
        if not report or len(data := bytes.fromhex("".join(report[3].split()))) != int(report[2]):
            raise ValueError(f"line {number} is cut short or is not hid-recorder's: {line[:40]!r}")
        if reports and float(report[1]) < reports[-1][0]:
            raise ValueError(f"line {number}: time steps back; are two recordings joined?")
        reports.append((float(report[1]), data))
    return reports
