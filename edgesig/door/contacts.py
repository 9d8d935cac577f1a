"""The exit button and the door sensor."""

from collections.abc import AsyncIterator

from gpiod import EdgeEvent, LineRequest
from gpiod.line import Value

from edgesig.door import gpio
from edgesig.door.events import InputChange
from edgesig.door.faults import device_faults
from edgesig.door.settings import DoorSettings
from edgesig.door.waiting import readable


def open_contacts(settings: DoorSettings) -> LineRequest:
    lines = {contact.line: gpio.contact(contact.active) for contact in settings.contacts.values()}
    return gpio.request(gpio.find_chip(settings.chip), lines)


def contacts_now(settings: DoorSettings, lines: LineRequest) -> list[InputChange]:
    return [
        InputChange(name, lines.get_value(c.line) == Value.ACTIVE) for name, c in settings.contacts.items()
    ]


async def watch_contacts(settings: DoorSettings, lines: LineRequest) -> AsyncIterator[InputChange]:
    names = {contact.line: name for name, contact in settings.contacts.items()}
    with device_faults("GPIO"):
        for contact in contacts_now(settings, lines):
            yield contact
        while True:
            await readable(lines.fd)
            for edge in gpio.waiting_edges(lines):
                yield InputChange(names[edge.line_offset], edge.event_type == EdgeEvent.Type.RISING_EDGE)
