"""The relay, the lights and the buzzer on GPIO."""

import asyncio
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count

from gpiod import LineRequest
from gpiod.line import Value

from edgesig.door import gpio
from edgesig.door.faults import device_faults
from edgesig.door.leftovers import record_outputs
from edgesig.door.settings import DoorSettings
from edgesig.door.signals import TICK_SECONDS, Signal


class Outputs:
    def __init__(self, settings: DoorSettings, request: LineRequest | None) -> None:
        self._lines = settings.outputs
        self._request = request

    def set(self, **levels: bool) -> None:
        """Passes over what is not wired."""
        values = {
            self._lines[name].line: Value(int(on)) for name, on in levels.items() if name in self._lines
        }
        if self._request and values:
            with device_faults("GPIO"):
                self._request.set_values(dict(values.items()))

    async def show(self, signal: Signal) -> None:
        """Returns once nothing more will change; a light that blinks does so until it is cancelled."""
        for tick in count():
            self.set(**signal.value.levels(tick))
            if signal.value.is_steady_from(tick):
                return
            await asyncio.sleep(TICK_SECONDS)


@contextmanager
def open_outputs(settings: DoorSettings) -> Iterator[Outputs]:
    """All are off at the start, and again at the end."""
    levels: dict[int, str] = {line.line: line.active for line in settings.outputs.values()}
    with ExitStack() as stack:
        request = None
        if levels:
            lines = {line: gpio.output(active) for line, active in levels.items()}
            chip = gpio.find_chip(settings.chip)
            request = stack.enter_context(gpio.request(chip, lines))
            record_outputs(chip, levels)
        outputs = Outputs(settings, request)
        stack.callback(outputs.set, **dict.fromkeys(settings.outputs, False))
        yield outputs
