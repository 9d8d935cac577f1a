"""An ISDv4 pad on a pseudo-terminal, for demonstrations and tests."""

import os
import select
import tempfile
import threading
import time
import tty
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

from firmware_io.errors import PenError
from firmware_io.sample import Sample
from firmware_io.serial import isdv4

SIDE_COUNTS = 65_000
STALL_SECONDS = 30


class VirtualPad:
    """`spec` is its PEN string, and stays valid when it is unplugged and plugged in again."""

    def __init__(self, rate: float = 100, pressure: bool = True) -> None:
        self._rate = rate
        self._limits = isdv4.Limits(SIDE_COUNTS, SIDE_COUNTS, 1023 if pressure else 0)
        self._folder = tempfile.TemporaryDirectory(prefix="edgesig-pad-")
        self.path = Path(self._folder.name) / "pad"
        self.spec = f"isdv4:{self.path}?rate={rate:g}"
        self._master: int | None = None
        self._wire = threading.Lock()
        self.plug()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.unplug()
        self._folder.cleanup()

    def plug(self) -> None:
        self._in_range = False
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        os.set_blocking(self._master, False)
        self.path.symlink_to(os.ttyname(self._slave))
        self._pulled, self._pull = os.pipe()
        self._firmware = threading.Thread(target=self._answer, args=[self._master], daemon=True)
        self._firmware.start()

    def unplug(self) -> None:
        if self._master is None:
            return
        self.path.unlink()
        os.close(self._pull)  # wakes whoever waits on the port
        self._firmware.join()
        with self._wire:
            for descriptor in (self._master, self._slave, self._pulled):
                os.close(descriptor)
            self._master = None

    def play(self, samples: Sequence[Sample], speed: float = 1.0, leave: bool = True) -> None:
        """Writes with the pen, then takes it away if `leave`. Blocks meanwhile; math.inf is one burst."""
        packets = [*self._packets(samples), *[isdv4.pack(0, 0, 0, 0)] * leave]
        self._in_range = not leave
        start = time.monotonic()
        for index, packet in enumerate(packets):
            if (wait := start + index / self._rate / speed - time.monotonic()) > 0:
                time.sleep(wait)
            self.write(packet)

    def write(self, data: bytes) -> None:
        """Sends any bytes down the line. They are lost if the pad is unplugged."""
        with self._wire:
            while data and self._master is not None:
                pulled, room, _ = select.select([self._pulled], [self._master], [], STALL_SECONDS)
                if pulled:
                    return
                if not room:
                    raise PenError(f"{self.spec}: nobody is reading the virtual pad")
                data = data[os.write(self._master, data) :]

    def _answer(self, master: int) -> None:
        while self._pulled not in select.select([master, self._pulled], [], [])[0]:
            if isdv4.QUERY in os.read(master, 256):
                self.write(isdv4.pack_reply(self._limits))

    def _packets(self, samples: Sequence[Sample]) -> Iterator[bytes]:
        """Ink that lies left of or above the pad is moved onto it."""
        left, top = min([0, *(s.x for s in samples)]), min([0, *(s.y for s in samples)])
        lands_at_once = samples and samples[0].down and not self._in_range  # a real pen hovers first
        approach = [samples[0]._replace(down=False, pressure=0)] if lands_at_once else []
        for sample in [*approach, *_at_rate(samples, self._rate)]:
            x, y = (round(mm * isdv4.COUNTS_PER_MM) for mm in (sample.x - left, sample.y - top))
            if max(x, y) > SIDE_COUNTS:
                raise PenError(f"{self.spec}: the ink does not fit on the virtual pad")
            force = round(min(sample.pressure or 0, 1) * self._limits.pressure)
            yield isdv4.pack(isdv4.NEAR | isdv4.TIP * bool(sample.down), x, y, force)


def _at_rate(samples: Sequence[Sample], rate: float) -> Iterator[Sample]:
    """The pen as a pad sees it, at even steps."""
    ticks = [round((sample.t - samples[0].t) * rate, 2) for sample in samples]
    for tick in range(int(ticks[-1]) + 1 if samples else 0):
        index = bisect_right(ticks, tick) - 1
        before = samples[index]
        if ticks[index] == tick:
            yield before
            continue
        after, share = samples[index + 1], (tick - ticks[index]) / (ticks[index + 1] - ticks[index])
        pairs = (before.x, after.x), (before.y, after.y), (before.pressure or 0, after.pressure or 0)
        x, y, pressure = (a + share * (b - a) for a, b in pairs)
        yield Sample(tick / rate, x, y, before.down and after.down, pressure)
