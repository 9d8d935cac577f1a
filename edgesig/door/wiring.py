"""The wiring test: leads an installer through each GPIO line, and stops at the first that is wrong."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

from edgesig.door import gpio
from edgesig.door.contacts import contacts_now, open_contacts
from edgesig.door.outputs import Outputs, open_outputs
from edgesig.door.settings import DoorSettings, Level
from edgesig.door.waiting import run_until_stopped
from edgesig.errors import EdgesigError

INDICATOR_SECONDS = 1
CONTACT_ORDERS = {
    "sensor": ("Open the door", "Close the door"),
    "exit_button": ("Hold the exit button", "Let go of it"),
}
OTHER_LEVEL: dict[Level, Level] = {"high": "low", "low": "high"}
IS_IT_OFF = "Is the relay off, with its own lamp dark?"
STAYS_ON = (
    "relay: it is on at both levels, as many 5 V boards are that switch on a low input. "
    "Disconnect it, since it can put 5 V on the Pi's pin, and use a board that switches on a 3.3 V high"
)

Confirm = Callable[[str], bool]
Step = tuple[str, str]  # a question, and what is wrong if the answer is no


def try_wiring(settings: DoorSettings, confirm: Confirm) -> None:
    if relay := settings.relay:
        active = find_active_level(gpio.find_chip(settings.chip), relay.line, confirm, relay.active)
        if active != relay.active:
            raise EdgesigError(f'relay.active must be "{active}" for this board')
    _go_through([_relay_steps, _indicator_steps, _contact_steps], settings, confirm)


def try_relay(settings: DoorSettings, confirm: Confirm) -> None:
    _go_through([_relay_steps], settings, confirm)


def find_active_level(chip: Path, line: int, confirm: Confirm, likely: Level = "high") -> Level:
    """The level that switches the relay on. If none is found the line is let go, as a Pi keeps levels."""
    with ExitStack() as unless_found:
        gpio.check_free(chip, line)
        unless_found.callback(lambda: gpio.request(chip, {line: gpio.undriven()}).release())
        for active, question in (
            (likely, IS_IT_OFF),
            (OTHER_LEVEL[likely], "And at the other level, is it off now?"),
        ):
            with gpio.request(chip, {line: gpio.output(active)}):
                if confirm(question):
                    unless_found.pop_all()
                    return active
        raise EdgesigError(STAYS_ON)


def _go_through(
    parts: list[Callable[[DoorSettings, Outputs], Iterator[Step]]], settings: DoorSettings, confirm: Confirm
) -> None:
    with open_outputs(settings) as outputs:
        for steps in parts:
            for question, fault in steps(settings, outputs):
                if not confirm(question):
                    raise EdgesigError(fault)


def _relay_steps(settings: DoorSettings, outputs: Outputs) -> Iterator[Step]:
    if relay := settings.relay:
        # Changing the polarity instead would leave the door unlocked whenever nothing drives the line.
        yield "Is the door locked?", "relay: move the lock to its other contact; leave relay.active as it is"
        yield f"Unlock it for {relay.seconds:g} s now?", "relay: not tested"
        _pulse(outputs, "relay", relay.seconds)
        yield "Did it unlock, and lock again?", f"relay: check line {relay.line}'s wire, and the lock's power"


def _indicator_steps(settings: DoorSettings, outputs: Outputs) -> Iterator[Step]:
    for name in settings.outputs:
        if name != "relay":
            yield f"Switch {name} on for a moment?", f"{name}: not tested"
            _pulse(outputs, name, INDICATOR_SECONDS)
            yield "Did it come on, and go off again?", f"{name}: check its wire, and {name}.active"


def _contact_steps(settings: DoorSettings, outputs: Outputs) -> Iterator[Step]:
    for name, contact in settings.contacts.items():
        found = []
        with open_contacts(settings) as lines:
            for order in CONTACT_ORDERS[name]:
                yield f"{order}. Done?", f"{name}: not tested"
                found += [now.active for now in contacts_now(settings, lines) if now.name == name]
        if found == [False, True]:
            raise EdgesigError(f'{name}: it reads the wrong way round; its level is not "{contact.active}"')
        if found != [True, False]:
            raise EdgesigError(f"{name}: line {contact.line} does not change; check its wires")


def _pulse(outputs: Outputs, name: str, seconds: float) -> None:
    async def pulse() -> None:
        outputs.set(**{name: True})
        try:
            await asyncio.sleep(seconds)
        finally:
            outputs.set(**{name: False})

    if not run_until_stopped(pulse()):
        raise KeyboardInterrupt
