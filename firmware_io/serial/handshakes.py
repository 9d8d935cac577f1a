"""How each kind of serial pad is asked what it is, and set streaming."""

import re
from collections.abc import Callable
from typing import NamedTuple

from firmware_io.quirks import wacom4_model
from firmware_io.serial import isdv4, wacom4
from firmware_io.serial.line import SerialLine
from firmware_io.serial.packets import PacketDecoder
from firmware_io.serial.topaz import TopazDecoder
from firmware_io.surface import MM_PER_INCH, Extent


class Patience(NamedTuple):
    """Seconds to wait for a pad to stop streaming, and then for its reply."""

    settle: float
    reply: float


QUICK, PATIENT = Patience(0.05, 0.25), Patience(0.25, 1.0)
REST_OF_REPLY = 0.1  # some protocol IV models send no carriage return


class Handshake(NamedTuple):
    bauds: tuple[int, ...]  # the likeliest first
    greet: Callable[[SerialLine, Patience], PacketDecoder | None]  # None: no answer at this baud rate
    answers: bool = True  # if not, only the pad's packets can show that the baud rate is wrong


def _greet_isdv4(line: SerialLine, patience: Patience) -> PacketDecoder | None:
    line.ask(isdv4.STOP, patience.settle)
    limits = isdv4.find_limits(line.ask(isdv4.QUERY, patience.reply, isdv4.find_limits))
    if limits is None:
        return None
    line.write(isdv4.START)
    return isdv4.Isdv4Decoder(limits)


def _greet_wacom4(line: SerialLine, patience: Patience) -> PacketDecoder | None:
    line.ask(wacom4.RESET, patience.settle)
    line.ask(wacom4.STOP, patience.settle)
    identity = _ask_wacom4(line, wacom4.ASK_MODEL, wacom4.MODEL_REPLY, patience.reply)
    if not identity:
        return None
    model = wacom4_model(identity[0].decode())
    if model.dpi:
        dpi = [model.dpi, model.dpi]
    else:
        dpi = [*map(int, _ask_wacom4(line, wacom4.ASK_RESOLUTION, wacom4.RESOLUTION_REPLY, PATIENT.reply))]
    counts = model.counts or [*map(int, _ask_wacom4(line, wacom4.ASK_SIZE, wacom4.SIZE_REPLY, PATIENT.reply))]
    if not counts or 0 in counts:
        return None
    line.write("".join(f"{command}\r" for command in model.setup).encode() + wacom4.START)
    x, y = (Extent(n, per_inch / MM_PER_INCH) for n, per_inch in zip(counts, dpi or [0, 0], strict=True))
    return wacom4.Wacom4Decoder(model, x, y)


def _ask_wacom4(line: SerialLine, query: bytes, reply: re.Pattern[bytes], seconds: float) -> list[bytes]:
    received = line.ask(query, seconds, reply.search)
    if (found := reply.search(received)) and found.end() == len(received):
        found = reply.search(received + line.ask(b"", REST_OF_REPLY, lambda rest: b"\r" in rest))
    return list(found.groups()) if found else []


HANDSHAKES = {
    "isdv4": Handshake((19200, 38400), _greet_isdv4),
    "wacom4": Handshake((9600, 19200, 38400), _greet_wacom4),
    "topaz": Handshake((19200, 38400, 57600, 115200, 9600), lambda *_: TopazDecoder(), answers=False),
}
