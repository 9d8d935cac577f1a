"""`edgesig terminal`."""

import logging
import tempfile
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import click
import msgspec

from edgesig.cli.keys import key_option
from edgesig.protocol.varlink import DEFAULT_SOCKET
from edgesig.web.terminal.addresses import Addresses, read_addresses
from edgesig.web.terminal.settings import DEFAULT_CONFIG, DEFAULT_PORT, SERVICE_STATE, load_settings

PATH = click.Path(path_type=Path, readable=False)


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    show_default=True,
    help="On 127.0.0.1; 0 is any free one.",
)
@click.option(
    "--config", type=PATH, metavar="FILE", help=f"Shop name and wording.  [default: {DEFAULT_CONFIG}]"
)
@click.option("--socket", type=PATH, default=DEFAULT_SOCKET, show_default=True, help="The daemon's socket.")
@click.option(
    "--site",
    type=click.Path(exists=True, path_type=Path),
    metavar="DIR",
    help="Enrol into this folder or sealed file.",
)
@click.option("--door", metavar="NAME", help="The door that newcomers are given, if the site has several.")
@key_option
@click.option("--state", type=PATH, metavar="DIR", help="Keeps the secrets and recent transactions.")
@click.option("--addresses", is_flag=True, help="Only print the addresses of the service, or of --state.")
@click.option("--wording", is_flag=True, help="Only print every phrase, to translate or change.")
def command(
    port: int,
    config: Path | None,
    socket: Path,
    site: Path | None,
    door: str | None,
    key_path: Path,
    state: Path | None,
    addresses: bool,
    wording: bool,
) -> None:
    """Serve the counter's page, where people sign for an order, and the API for a till.

    It prints three addresses, each with its own secret: the staff's page, the customer's, and the till's.
    """
    if addresses:
        return show(read_addresses(state or SERVICE_STATE))
    settings = load_settings(config)
    if wording:
        lines = (f"{key} = {msgspec.json.encode(phrase).decode()}" for key, phrase in settings.words.items())
        return click.echo("\n".join(["[wording]", *lines]))
    from edgesig.web.terminal.app import Terminal

    logging.basicConfig(format="edgesig: %(message)s", level=logging.WARNING)
    settings = msgspec.structs.replace(settings, site=site or settings.site, door=door or settings.door)
    with state_folder(state, port) as folder:
        terminal = Terminal(settings, port, socket, key_path, Path(folder))
        show(terminal.addresses)
        terminal.run()


def state_folder(given: Path | None, port: int) -> AbstractContextManager[Path | str]:
    """A port that changes at each start has no address to keep."""
    if given or port:
        return nullcontext(given or Path(click.get_app_dir("edgesig"), f"terminal-{port}"))
    return tempfile.TemporaryDirectory(prefix="edgesig-terminal-")


def show(addresses: Addresses) -> None:
    click.echo("\n".join(f"{role.title():9}{address}" for role, address in addresses.items()))
