"""A pad on a serial port."""

from collections.abc import Sequence
from contextlib import ExitStack
from itertools import cycle

from firmware_io.errors import PenError, device_error
from firmware_io.pen import Notice
from firmware_io.sample import Sample
from firmware_io.serial.handshakes import HANDSHAKES, PATIENT, QUICK
from firmware_io.serial.line import SerialLine
from firmware_io.serial.packets import KIND_OF_LENGTH, PacketDecoder, mismatch, usual_length
from firmware_io.serial.timing import PacketClock
from firmware_io.spec import PenSpec
from firmware_io.strokes import StrokeBuilder
from firmware_io.surface import Surface

NOISE_BYTES = 100  # this many, mostly not packets, mean the wrong baud rate


class SerialPen:
    """Goes through `bauds` in turn, from the second, for as long as it hears nothing but noise."""

    def __init__(self, spec: PenSpec, line: SerialLine, decoder: PacketDecoder, bauds: Sequence[int]) -> None:
        self.name = str(spec)
        self.channels = decoder.channels
        self._line, self._decoder = line, decoder
        self._clock = PacketClock(spec.rate)
        self._strokes = StrokeBuilder(Surface(decoder.x, decoder.y, spec))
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
            readings = self._decoder.feed(data)
            if not self._decoder.confirmed:
                self._hunt_baud(data)
        except OSError as error:
            raise device_error(self.name, error) from error
        for t, reading in self._clock.stamp(readings, now):
            self._strokes.add(t, reading)
        if not self._clock.streaming:
            self._strokes.lift()
        if self._decoder.foreign_length and not was_foreign:
            self._strokes.tell(Notice(mismatch(self._decoder.foreign_length), voids=True))
        return self._strokes.take()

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


def open_serial(spec: PenSpec) -> SerialPen:
    handshake = HANDSHAKES[spec.kind]
    bauds = (spec.baud,) if spec.baud else handshake.bauds
    try:
        with ExitStack() as on_failure:
            line = SerialLine(spec.path, bauds[0], spec.parity)
            on_failure.callback(line.close)
            decoder = _probe(spec, line, bauds)
            pen = SerialPen(spec, line, decoder, () if handshake.answers else bauds)
            on_failure.pop_all()
            return pen
    except OSError as error:
        raise device_error(spec, error) from error


def _probe(spec: PenSpec, line: SerialLine, bauds: Sequence[int]) -> PacketDecoder:
    """Tries every baud rate quickly before it tries any patiently."""
    for patience in (QUICK, PATIENT):
        for baud in bauds:
            line.set_baud(baud)
            if decoder := HANDSHAKES[spec.kind].greet(line, patience):
                return decoder
    length = usual_length(line.heard)
    if length and KIND_OF_LENGTH[length] != spec.kind:
        raise PenError(f"{spec}: {mismatch(length)}; try {KIND_OF_LENGTH[length]}:{spec.path}")
    cause = "no valid answer" if line.heard else "no answer"
    tried = " or ".join(map(str, bauds))
    raise PenError(f"{spec}: {cause} at {tried} baud; check the cable, the port and the kind of pad")
