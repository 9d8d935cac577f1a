"""Wiegand readers and keypads: a pulse on D0 is a 0, one on D1 a 1, and a pause ends the frame."""

from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from edgesig.door import gpio
from edgesig.door.badges import Misread, badge_from_frame
from edgesig.door.events import KEY_FRAMES, Key, Reading
from edgesig.door.faults import device_faults
from edgesig.door.formats import FORMATS
from edgesig.door.settings import MAX_BITS, BadgeRules, WiegandReader
from edgesig.door.waiting import readable

PAUSE_SECONDS = 0.04  # pulses are at most 20 ms apart
MIN_BITS = 4  # fewer are noise, as from plugging in


class Pulse(NamedTuple):
    time: float  # the kernel's, so it does not matter how late we read it
    number: int  # counts both lines' pulses, from 1
    bit: str


class Frames:
    def __init__(self, rules: BadgeRules) -> None:
        self.pulses: list[Pulse] = []
        self._rules = rules
        self._last_number = 0

    def feed(self, pulses: list[Pulse], now: float) -> Iterator[Reading]:
        """`pulses` must hold all that came before `now`."""
        for pulse in sorted(pulses):  # each line has its own interrupt thread, so they may overtake
            yield from self._end_frame(pulse.time)
            self.pulses = [*self.pulses[-MAX_BITS:], pulse]
        yield from self._end_frame(now)

    def _end_frame(self, now: float) -> Iterator[Reading]:
        if not self.pulses or now - self.pulses[-1].time < PAUSE_SECONDS:
            return
        frame = "".join(pulse.bit for pulse in sorted(self.pulses))
        last = max(pulse.number for pulse in self.pulses)
        sent, self._last_number, self.pulses = last - self._last_number, last, []
        if sent != len(frame):
            yield Misread("pulses were lost, or the line is noisy")
        elif frame in KEY_FRAMES:
            yield Key(KEY_FRAMES[frame])
        elif len(frame) >= MIN_BITS:
            yield badge_from_frame(self._without_repeats(frame), self._rules)

    def _without_repeats(self, frame: str) -> str:
        """Some readers send a card again with hardly a pause."""
        for bits in [self._rules.bits] if self._rules.bits else FORMATS:
            if frame == frame[:bits] * (len(frame) // bits):
                return frame[:bits]
        return frame


async def read_wiegand(
    reader: WiegandReader, chip: Path | None, rules: BadgeRules
) -> AsyncIterator[Reading | None]:
    chip = gpio.find_chip(chip)
    bits = {reader.d0: "0", reader.d1: "1"}
    with gpio.request(chip, dict.fromkeys(bits, gpio.pulses(reader.active))) as lines, device_faults(chip):
        yield None
        frames = Frames(rules)
        while True:
            await readable(lines.fd, PAUSE_SECONDS if frames.pulses else None)
            now, edges = monotonic(), gpio.waiting_edges(lines)
            pulses = [
                Pulse(edge.timestamp_ns / 1e9, edge.global_seqno, bits[edge.line_offset]) for edge in edges
            ]
            for reading in frames.feed(pulses, now):
                yield reading
