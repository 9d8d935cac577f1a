"""A pad on a serial port."""

from collections.abc import Sequence
from contextlib import ExitStack
from itertools import cycle

from firmware_io.errors import device_error
from firmware_io.pen import Notice
from firmware_io.sample import Sample
from firmware_io.serial.handshake import Handshake
from firmware_io.serial.line import SerialLine
from firmware_io.serial.packets import PacketDecoder, mismatch, usual_length
from firmware_io.serial.timing import PacketClock
from firmware_io.spec import PenSpec
from firmware_io.surface import Surface
from firmware_io.tracker import Tracker

NOISE_BYTES = 100  # this many, mostly not packets, mean the wrong baud rate


class SerialPen:
    """Goes through `bauds` in turn, from the second, for as long as it hears nothing but noise."""

    read_every = 0.1  # the port buffers far more, but the pad's rate is measured from the reads

    def __init__(self, spec: PenSpec, line: SerialLine, decoder: PacketDecoder, bauds: Sequence[int]) -> None:
        self.name = str(spec)
        self.channels = decoder.channels
        self._line, self._decoder = line, decoder
        self._clock = PacketClock(spec.rate)
        self._tracker = Tracker(Surface(decoder.x, decoder.y, spec), self.channels)
        self._next_bauds = cycle([*bauds[1:], bauds[0]]) if len(bauds) > 1 else None
        self._unproven = b""

    @property
    def deadline(self) -> float | None:
        return self._clock.deadline

    @property
    def lead(self) -> float:
        return self._clock.lead

    def fileno(self) -> int:
        return self._line.fileno()

    def read(self, now: float) -> list[Sample | Notice]:
        was_foreign = self._decoder.foreign_length
        try:
            data = self._line.read()
            reports = self._decoder.feed(data)
            if not self._decoder.confirmed:
                self._hunt_baud(data)
        except OSError as error:
            raise device_error(self.name, error) from error
        for t, report in self._clock.stamp(reports, now):
            self._tracker.add(t, report)
        if not self._clock.streaming:
            self._tracker.fall_silent(now + self.lead)
        if self._decoder.foreign_length and not was_foreign:
            self._tracker.tell(Notice(mismatch(self._decoder.foreign_length), voids=True))
        return self._tracker.take()

    def close(self) -> None:
        self._line.close()

    def _hunt_baud(self, data: bytes) -> None:
        if self._next_bauds is None:
            return
        self._unproven += data
        if len(self._unproven) >= NOISE_BYTES:
            if usual_length(self._unproven) is None:
                self._line.set_baud(next(self._next_bauds))
            self._unproven = b""


def open_serial(spec: PenSpec, handshake: Handshake) -> SerialPen:
    bauds = (spec.baud,) if spec.baud else handshake.bauds
    try:
        with ExitStack() as on_failure:
            line = SerialLine(spec.path, bauds[0], spec.parity)
            on_failure.callback(line.close)
            decoder = handshake.probe(spec, line, bauds)
            pen = SerialPen(spec, line, decoder, () if handshake.answers else bauds)
            on_failure.pop_all()
            return pen
    except OSError as error:
        raise device_error(spec, error) from error
