"""How a serial pad is asked what it is, and set streaming."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from firmware_io.drivers import SERIAL_KINDS
from firmware_io.errors import PenError
from firmware_io.serial.line import SerialLine
from firmware_io.serial.packets import PacketDecoder, mismatch, usual_length
from firmware_io.spec import PenSpec


class Timeouts(NamedTuple):
    """Seconds to wait for a pad to stop streaming, and then for its reply."""

    settle: float
    reply: float


QUICK, PATIENT = Timeouts(0.05, 0.25), Timeouts(0.25, 1.0)


class Handshake(NamedTuple):
    bauds: tuple[int, ...]  # the likeliest first
    greet: Callable[[SerialLine, Timeouts], PacketDecoder | None]  # None: no answer at this baud rate
    answers: bool = True  # if not, only the pad's packets can show that the baud rate is wrong

    def probe(self, spec: PenSpec, line: SerialLine, bauds: Sequence[int]) -> PacketDecoder:
        """Tries every baud rate quickly before it tries any patiently."""
        for patience in (QUICK, PATIENT):
            for baud in bauds:
                line.set_baud(baud)
                if decoder := self.greet(line, patience):
                    return decoder
        length = usual_length(line.heard)
        if length and SERIAL_KINDS[length] != spec.kind:
            raise PenError(f"{spec}: {mismatch(length)}; try {SERIAL_KINDS[length]}:{spec.path}")
        cause = "no valid answer" if line.heard else "no answer"
        tried = " or ".join(map(str, bauds))
        raise PenError(f"{spec}: {cause} at {tried} baud; check the cable, the port and the kind of pad")
