"""Takes one signature at a time, from a pen on this machine or from a daemon's."""

import select
import time
from collections.abc import Callable

from edgesig.errors import EdgesigError
from edgesig.ink.samples import Ink
from edgesig.ink.strokes import Strokes
from edgesig.protocol.client import Caller
from edgesig.protocol.varlink import VarlinkError
from firmware_io.pen import Notice, Pen
from firmware_io.sample import Sample

BUSY_PAUSE_SECONDS = 0.5

Prompt = Callable[[], None]  # called when ink begins to count


class UnusableInk(Exception):
    """This signature is lost, but the next may do."""


class LocalPen:
    def __init__(self, pen: Pen, timeout: float) -> None:
        self.pen, self.timeout = pen, timeout
        self._touching = False

    def capture(self, prompt: Prompt) -> Ink:
        self._read(until=0)  # ink from before the prompt is nobody's
        in_earlier_stroke = self._touching
        prompt()
        strokes, notice = Strokes(air=False), None
        samples: list[Sample] = []
        give_up_at = time.monotonic() + self.timeout
        while not strokes.ended:
            ends_at = give_up_at if strokes.deadline is None else strokes.deadline - self.pen.lead
            events = self._read(until=ends_at)
            if (not events or not samples) and time.monotonic() >= ends_at:
                break
            for event in events:
                if isinstance(event, Notice):
                    notice = event.reason
                    if event.voids and samples:
                        raise UnusableInk(notice)
                elif in_earlier_stroke:
                    in_earlier_stroke = event.down
                elif (event.down or samples) and not strokes.ended:
                    samples.append(event)
                    strokes.add([value or 0 for value in event])
        if not samples:
            raise _nobody_signed(self.timeout, notice)
        return _signature(samples)

    def _read(self, until: float) -> list[Sample | Notice]:
        wake_at = min(until, self.pen.deadline or until)
        select.select([self.pen], [], [], max(wake_at - time.monotonic(), 0))
        events = self.pen.read(time.monotonic())
        for event in events:
            if isinstance(event, Sample):
                self._touching = event.down
        return events


class DaemonsPen:
    def __init__(self, admin: Caller, timeout: float) -> None:
        self.admin, self.timeout = admin, timeout

    def capture(self, prompt: Prompt) -> Ink:
        give_up_at = time.monotonic() + self.timeout
        while True:
            try:
                return self._capture(prompt)
            except VarlinkError as error:
                if error.name != "Busy":
                    raise
                if time.monotonic() >= give_up_at:
                    raise EdgesigError("the door's controller kept the pad busy; nothing was saved") from None
                time.sleep(BUSY_PAUSE_SECONDS)

    def _capture(self, prompt: Prompt) -> Ink:
        samples = []
        for reply in self.admin.stream("Capture", timeout=self.timeout):
            if reply["state"] == "ready":
                prompt()
            samples += [Sample(**sample) for sample in reply.get("ink") or []]
        if reply["state"] == "timeout":
            raise _nobody_signed(self.timeout, reply.get("reason"))
        if reply["state"] != "done":
            raise UnusableInk(reply["reason"])
        return _signature(samples)


def _signature(samples: list[Sample]) -> Ink:
    """Timed from the first ink, and without the hovering after the last lift."""
    last = max(index for index, sample in enumerate(samples) if sample.down)
    return Ink.from_samples([s._replace(t=round(s.t - samples[0].t, 6)) for s in samples[: last + 2]])


def _nobody_signed(timeout: float, reason: str | None) -> EdgesigError:
    cause = f" ({reason})" if reason else ""
    return EdgesigError(f"nobody signed within {timeout:g} s{cause}; nothing was saved")
