"""`edgesig door`. Its devices exist only on Linux, so they are imported when a command runs."""

import logging
import sys
from pathlib import Path

import click

from edgesig.cli.output import complain
from edgesig.door.badges import Badge, Misread
from edgesig.door.events import Condition, Key, Reading
from edgesig.door.settings import DEFAULT_DOOR_CONFIG, OsdpReader, Settings, load_settings
from edgesig.door.signals import Signal
from edgesig.errors import EdgesigError

config_option = click.option(
    "--config",
    type=click.Path(path_type=Path, readable=False),
    metavar="FILE",
    help=f"What is wired where, in TOML.  [default: {DEFAULT_DOOR_CONFIG}]",
)


def settings_of(config: Path | None) -> Settings:
    """`--config` may stand before or after a subcommand."""
    if sys.platform != "linux":
        raise EdgesigError("a door needs Linux; run this on the kiosk")
    return load_settings(config or click.get_current_context().obj or DEFAULT_DOOR_CONFIG)


@click.group(invoke_without_command=True)
@config_option
@click.pass_context
def command(context: click.Context, config: Path | None) -> None:
    """Run the door controller: badge readers in, a relay or an access panel out.

    The subcommands help to install one. They need its devices, so stop the service first.
    """
    context.obj = config
    if context.invoked_subcommand is None:
        settings = settings_of(config)
        from edgesig.door.service import serve
        from edgesig.door.waiting import run_until_stopped

        logging.basicConfig(format="edgesig: %(message)s", level=logging.INFO)
        run_until_stopped(serve(settings))


@command.command()
@config_option
def swipe(config: Path | None) -> None:
    """Show each badge as the roster should have it, until Ctrl-C. Opens nothing."""
    settings = settings_of(config)
    from edgesig.door.readers.watching import watch_readers
    from edgesig.door.waiting import run_until_stopped

    conditions: dict[str, Condition] = {}

    def show(event: Reading | Condition) -> None:
        match event:
            case Badge(name, frame):
                click.echo(name)
                if event.fields:
                    facility, card = event.fields
                    click.echo(f"  {len(frame or '')} bits: facility {facility}, card {card}", err=True)
            case Key(character):
                click.echo(f"  key {character}", err=True)
            case Misread(reason):
                complain(reason)
            case Condition(part, problem) if conditions.get(part) != event:
                conditions[part] = event
                complain(f"{part}: {problem or 'ready for a swipe'}")

    run_until_stopped(watch_readers(settings, lambda: Signal.IDLE, show))


@command.command("test")
@config_option
def wiring_test(config: Path | None) -> None:
    """Check the wiring, one line at a time. Unlocks the door once."""
    settings = settings_of(config)
    from edgesig.door.checkup import probe
    from edgesig.door.wiring import try_wiring

    problems = probe(settings)
    for name, part in settings.parts.items():
        click.echo(f"{name}: {problems[name] or part}")
    if faulty := [name for name, problem in problems.items() if problem]:
        raise EdgesigError(f"first mend {', '.join(faulty)}")
    try_wiring(settings, lambda question: click.confirm(question, default=None))
    click.echo("The wiring is right. Start the door with: sudo systemctl restart edgesig-door")


@command.command()
@config_option
def pair(config: Path | None) -> None:
    """Agree the secure channel's key with OSDP readers and a panel that are in install mode."""
    settings = settings_of(config)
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
