"""A Topaz HSB pad's input reports become samples, without I/O. Each holds a piece of the serial stream."""

from firmware_io.hid.node import QUEUE_LENGTH
from firmware_io.pen import REPORTS_LOST, Notice
from firmware_io.sample import Sample
from firmware_io.serial.stream import PacketStream
from firmware_io.serial.topaz import TopazDecoder
from firmware_io.spec import PenSpec

COUNT = 0x0F  # of a report's first byte: how many of the following bytes belong to the stream


class HsbDecoder:
    channels: frozenset[str] = frozenset()

    def __init__(self, spec: PenSpec) -> None:
        self._stream = PacketStream(TopazDecoder(), spec)

    @property
    def deadline(self) -> float | None:
        return self._stream.deadline

    @property
    def lead(self) -> float:
        return self._stream.lead

    def feed(self, reports: list[bytes], now: float) -> list[Sample | Notice]:
        """`reports` is all that arrived since the last call."""
        data = b"".join(report[1 : 1 + (report[0] & COUNT)] for report in reports if report)
        decoded = self._stream.feed(data, now)
        if len(reports) >= QUEUE_LENGTH and any(isinstance(each, Sample) for each in decoded):
            return [REPORTS_LOST, *decoded]
        return decoded
