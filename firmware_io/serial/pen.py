"""A pad on a serial port."""

from collections.abc import Sequence
from contextlib import ExitStack
from itertools import cycle

from firmware_io.errors import device_error
from firmware_io.pen import Notice
from firmware_io.sample import Sample
from firmware_io.serial.handshake import Handshake
from firmware_io.serial.line import SerialLine
from firmware_io.serial.packets import PacketDecoder, usual_length
from firmware_io.serial.stream import PacketStream
from firmware_io.spec import PenSpec

NOISE_BYTES = 100  # this many, mostly not packets, mean the wrong baud rate


class SerialPen:
    """Goes through `bauds` in turn, from the second, for as long as it hears nothing but noise."""

    screen = None
    read_every = 0.1  # the port buffers far more, but the pad's rate is measured from the reads

    def __init__(self, spec: PenSpec, line: SerialLine, decoder: PacketDecoder, bauds: Sequence[int]) -> None:
        self.name = str(spec)
        self.channels = decoder.channels
        self._line, self._decoder = line, decoder
        self._stream = PacketStream(decoder, spec)
        self._next_bauds = cycle([*bauds[1:], bauds[0]]) if len(bauds) > 1 else None
        self._unproven = b""

    @property
    def deadline(self) -> float | None:
        return self._stream.deadline

    @property
    def lead(self) -> float:
        return self._stream.lead

    def fileno(self) -> int:
        return self._line.fileno()

    def read(self, now: float) -> list[Sample | Notice]:
        try:
            data = self._line.read()
            decoded = self._stream.feed(data, now)
            if not self._decoder.confirmed:
                self._hunt_baud(data)
        except OSError as error:
            raise device_error(self.name, error) from error
        return decoded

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
