"""Takes one signature at a time from a pad: a daemon's, or one on this machine."""

import time
from collections.abc import Callable, Iterator
from typing import Protocol

from edgesig.errors import EdgesigError
from edgesig.ink.samples import Ink
from edgesig.protocol import admin
from edgesig.protocol.admin import Capture, Captured, CaptureState
from edgesig.protocol.errors import Busy
from firmware_io.sample import Sample

BUSY_PAUSE_SECONDS = 0.5

Prompt = Callable[[], None]  # called when ink begins to count
OnInk = Callable[[list[admin.Sample]], None]  # called with each run of samples as it is written


class RemotePad(Protocol):
    def follow(self, request: Capture, /) -> Iterator[Captured]: ...


class UnusableInk(Exception):
    """This signature is lost, but the next may do."""


class DaemonsPen:
    def __init__(self, pad: RemotePad, timeout: float) -> None:
        self.pad, self.timeout = pad, timeout

    def capture(self, prompt: Prompt, on_ink: OnInk | None = None) -> Ink:
        """Either callback may raise to give up; the connection must then be closed, which frees the pad."""
        give_up_at = time.monotonic() + self.timeout
        while True:
            try:
                return self._capture(prompt, on_ink)
            except Busy:
                if time.monotonic() >= give_up_at:
                    raise EdgesigError("the door's controller kept the pad busy; nothing was saved") from None
                time.sleep(BUSY_PAUSE_SECONDS)

    def _capture(self, prompt: Prompt, on_ink: OnInk | None) -> Ink:
        samples = []
        for reply in self.pad.follow(Capture(self.timeout)):
            if reply.state is CaptureState.READY:
                prompt()
            if reply.ink and on_ink:
                on_ink(reply.ink)
            samples += [Sample(*(getattr(each, name) for name in Sample._fields)) for each in reply.ink or []]
        if reply.state is CaptureState.TIMEOUT:
            cause = f" ({reply.reason})" if reply.reason else ""
            raise EdgesigError(f"nobody signed within {self.timeout:g} s{cause}; nothing was saved")
        if reply.state is not CaptureState.DONE:
            raise UnusableInk(reply.reason)
        return _signature(samples)


def _signature(samples: list[Sample]) -> Ink:
    """Timed from the first ink, and without the hovering after the last lift."""
    last = max(index for index, sample in enumerate(samples) if sample.down)
    return Ink.from_samples([s._replace(t=round(s.t - samples[0].t, 6)) for s in samples[: last + 2]])
