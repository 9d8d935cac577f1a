"""The bytes of a serial protocol become samples, without I/O."""

from firmware_io.pen import Notice
from firmware_io.sample import Sample
from firmware_io.serial.packets import PacketDecoder, mismatch
from firmware_io.serial.timing import PacketClock
from firmware_io.spec import PenSpec
from firmware_io.surface import Surface
from firmware_io.tracker import Tracker


class PacketStream:
    def __init__(self, decoder: PacketDecoder, spec: PenSpec) -> None:
        self._decoder = decoder
        self._clock = PacketClock(spec.rate)
        self._tracker = Tracker(Surface(decoder.x, decoder.y, spec), decoder.channels)

    @property
    def deadline(self) -> float | None:
        return self._clock.deadline

    @property
    def lead(self) -> float:
        return self._clock.lead

    def feed(self, data: bytes, now: float) -> list[Sample | Notice]:
        """`data` is all that arrived since the last call."""
        was_foreign = self._decoder.foreign_length
        for t, report in self._clock.stamp(self._decoder.feed(data), now):
            self._tracker.add(t, report)
        if not self._clock.streaming:
            self._tracker.fall_silent(now + self.lead)
        if self._decoder.foreign_length and not was_foreign:
            self._tracker.tell(Notice(mismatch(self._decoder.foreign_length), voids=True))
        return self._tracker.take()
