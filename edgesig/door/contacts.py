"""The exit button and the door sensor."""

from collections.abc import AsyncIterator

from gpiod import EdgeEvent, LineRequest
from gpiod.line import Value

from edgesig.door import gpio
from edgesig.door.events import Contact
from edgesig.door.faults import device_faults
from edgesig.door.settings import Settings
from edgesig.door.waiting import readable


def open_contacts(settings: Settings) -> LineRequest:
    lines = {contact.line: gpio.contact(contact.active) for contact in settings.contacts.values()}
    return gpio.request(gpio.find_chip(settings.chip), lines)


def contacts_now(settings: Settings, lines: LineRequest) -> list[Contact]:
    return [Contact(name, lines.get_value(c.line) == Value.ACTIVE) for name, c in settings.contacts.items()]


async def watch_contacts(settings: Settings, lines: LineRequest) -> AsyncIterator[Contact]:
    names = {contact.line: name for name, contact in settings.contacts.items()}
    with device_faults("GPIO"):
        for contact in contacts_now(settings, lines):
            yield contact
        while True:
            await readable(lines.fd)
            for edge in gpio.waiting_edges(lines):
                yield Contact(names[edge.line_offset], edge.event_type == EdgeEvent.Type.RISING_EDGE)
