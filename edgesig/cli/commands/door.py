"""`edgesig door`. Its devices exist only on Linux, so they are imported when a command runs."""

import logging
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from edgesig.cli.output import complain, printable
from edgesig.door.badges import Badge, Misread, PinOrBadge
from edgesig.door.events import Condition, Key, Reading
from edgesig.door.settings import DEFAULT_DOOR_CONFIG, DoorSettings, OsdpReader, load_settings
from edgesig.door.signals import Signal
from edgesig.errors import EdgesigError

config_option = click.option(
    "--config",
    type=click.Path(path_type=Path, readable=False),
    metavar="FILE",
    help=f"What is wired where, in TOML.  [default: {DEFAULT_DOOR_CONFIG}]",
)


def path_of(config: Path | None) -> Path:
    """`--config` may stand before or after a subcommand."""
    if sys.platform != "linux":
        raise EdgesigError("a door needs Linux; run this on the kiosk")
    return config or click.get_current_context().obj or DEFAULT_DOOR_CONFIG


def runs_the_service(path: Path) -> bool:
    """Whether these are the service's own settings, and we may manage it."""
    from edgesig.host.services import is_booted

    return path.resolve() == DEFAULT_DOOR_CONFIG and is_booted() and os.geteuid() == 0


@contextmanager
def service_paused(path: Path) -> Iterator[None]:
    from edgesig.host import services

    running = services.active([services.DOOR]) if runs_the_service(path) else []
    if running:
        complain("the door is out of service until this ends")
    # Or a dropped ssh connection would leave the service stopped.
    signal.signal(signal.SIGHUP, signal.default_int_handler)
    try:
        services.systemctl("stop", running)
        yield
    finally:
        services.systemctl("start", running, wait=False)


@contextmanager
def devices_of(config: Path | None) -> Iterator[DoorSettings]:
    settings = load_settings(path := path_of(config))
    with service_paused(path):
        yield settings


class Questions:
    def say(self, text: str) -> None:
        click.echo(printable(text))

    def confirm(self, question: str) -> bool:
        return click.confirm(question, default=None)

    def ask(self, question: str) -> str:
        return str(click.prompt(question, default="", show_default=False)).strip()

    def choose(self, question: str, choices: Sequence[str]) -> str:
        return str(
            click.prompt(question, type=click.Choice(choices, case_sensitive=False), default=choices[0])
        )

    def number(self, question: str, allowed: range, default: int) -> int:
        return int(click.prompt(question, type=click.IntRange(allowed[0], allowed[-1]), default=default))


@click.group(invoke_without_command=True)
@config_option
@click.pass_context
def command(context: click.Context, config: Path | None) -> None:
    """Run the door controller: badge readers in, a relay or an access panel out.

    Begin with `sudo edgesig door setup`. Each subcommand stops the service meanwhile, to use its devices.
    """
    context.obj = config
    if context.invoked_subcommand is None:
        settings = load_settings(path_of(config))
        from edgesig.door.service import serve
        from edgesig.door.waiting import run_until_stopped

        logging.basicConfig(format="edgesig: %(message)s", level=logging.INFO)
        run_until_stopped(serve(settings))


@command.command("setup")
@config_option
def first_setup(config: Path | None) -> None:
    """Find the reader, ask for the relay or panel, test both, and write the settings."""
    path = path_of(config)
    from edgesig.door.first_setup import set_up_door
    from edgesig.host.safeguards import Safeguards

    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise EdgesigError(f"{path}: cannot be written; install edgesig as a kiosk, and run this with sudo")
    with service_paused(path):
        set_up_door(path, Questions())
        click.echo(f"{path} is written.")
        for advice in Safeguards().apply() if runs_the_service(path) else ():
            click.echo(advice)
    click.echo("Put each person's badge in the roster, and publish. To check the door: sudo edgesig doctor")


@command.command()
@config_option
def swipe(config: Path | None) -> None:
    """Show each badge as the roster should have it, until Ctrl-C. Opens nothing."""
    settings = click.get_current_context().with_resource(devices_of(config))
    from edgesig.door.readers.watching import watch_readers
    from edgesig.door.waiting import run_until_stopped

    conditions: dict[str, Condition] = {}

    def show(event: Reading | Condition) -> None:
        match event:
            case PinOrBadge(_, reading):
                show(reading)
            case Badge():
                click.echo(event.name)
                for detail in details_of(event):
                    click.echo(f"  {detail}", err=True)
            case Key(character):
                click.echo(f"  key {character}", err=True)
            case Misread(reason, badge):
                complain("; ".join([reason, *(details_of(badge) if badge else [])]))
            case Condition(part, problem) if conditions.get(part) != event:
                conditions[part] = event
                complain(f"{part}: {problem or 'ready for a swipe'}")

    run_until_stopped(watch_readers(settings, lambda: Signal.IDLE, show))


def details_of(badge: Badge) -> Iterator[str]:
    if badge.frame and badge.fields:
        yield f"{len(badge.frame)} bits: facility {badge.fields[0]}, card {badge.fields[1]}"
    if badge.reversed_name not in (None, badge.name):
        yield f"if the roster has {badge.reversed_name} instead, change this reader's reverse_bytes"


@command.command("test")
@config_option
def wiring_test(config: Path | None) -> None:
    """Check the wiring, one line at a time. Unlocks the door once."""
    settings = click.get_current_context().with_resource(devices_of(config))
    from edgesig.door.checkup import probe
    from edgesig.door.wiring import try_wiring

    problems = probe(settings)
    for name, part in settings.parts.items():
        click.echo(f"{name}: {problems[name] or part}")
    if faulty := [name for name, problem in problems.items() if problem]:
        raise EdgesigError(f"first mend {', '.join(faulty)}")
    try_wiring(settings, lambda question: click.confirm(question, default=None))
    click.echo("The wiring is right.")


@command.command()
@config_option
def pair(config: Path | None) -> None:
    """Agree the secure channel's key with OSDP readers and a panel that are in install mode."""
    settings = click.get_current_context().with_resource(devices_of(config))
    import asyncio

    from edgesig.door.pairing import pair_panel, pair_reader

    buses = {name: bus for name, bus in settings.buses.items() if bus.secure}
    if not buses:
        raise EdgesigError("no reader or panel uses OSDP's secure channel")
    for name, bus in buses.items():
        if isinstance(bus, OsdpReader):
            asyncio.run(pair_reader(bus))
        else:
            click.echo(f"Now have the panel start its secure channel with address {bus.address}.")
            if key := asyncio.run(pair_panel(bus)):
                click.echo(f'The panel chose its own key. Under [panel], write: key = "{key}"')
        click.echo(f"{name}: paired")
