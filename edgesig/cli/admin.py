"""What the administrative commands share: choose the daemons, get data, print it."""

import base64
import functools
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, Any

import click

from edgesig.cli.output import printable
from edgesig.daemon.config import DEFAULT_SOCKET
from edgesig.errors import EdgesigError
from edgesig.protocol.client import Caller
from edgesig.protocol.varlink import Parameters
from edgesig.site.doors import HERE, Answers, Doors
from edgesig.site.settings import read_site
from edgesig.site.ssh import checked_host

CHUNK_BYTES = 192 << 10

Show = Callable[[Parameters], Iterable[str]]


def _hosts(ctx: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> list[str]:
    try:
        return [checked_host(host.strip()) for text in given for host in text.split(",")]
    except EdgesigError as error:
        raise click.BadParameter(printable(str(error))) from None


socket_option = click.option(
    "--socket",
    type=click.Path(path_type=Path, readable=False),
    help=f"The daemon's socket.  [default: as configured, or {DEFAULT_SOCKET.as_posix()}]",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
kiosk_option = click.option(
    "--kiosk", "hosts", metavar="HOST", multiple=True, callback=_hosts, help="A kiosk to reach through ssh."
)
site_option = click.option(
    "--site", "folder", metavar="DIR", type=Path, help="Reach every door in the enrolment folder's site.toml."
)


def on_doors(command: Callable[..., None]) -> Any:
    """Gives a command --socket, --kiosk and --json. It takes `doors` for those and for any `site_option`."""

    @kiosk_option
    @socket_option
    @json_option
    @functools.wraps(command)
    def run(hosts: list[str], socket: Path | None, folder: Path | None = None, **arguments: Any) -> None:
        command(Doors.of(hosts, socket, read_site(folder) if folder else None), **arguments)

    return run


def administers(show: Show) -> Callable[[Callable[..., Parameters]], Any]:
    """For a command that asks every door the same. It takes the daemon, and returns data for `show`."""

    def decorate(ask: Callable[..., Parameters]) -> Any:
        @site_option
        @on_doors
        @functools.wraps(ask)
        def run(doors: Doors, as_json: bool, **arguments: Any) -> None:
            report(doors, doors.ask(lambda admin, _: ask(admin, **arguments)), show, as_json)

        return run

    return decorate


def report(doors: Doors, answers: Answers, show: Show, as_json: bool, advice: str = "") -> None:
    """Prints what the doors answered, and then fails if any did not."""
    if not doors.are_remote:
        if answers.faults:
            raise EdgesigError(answers.faults[HERE])
        say([json.dumps(answers.data[HERE])] if as_json else show(answers.data[HERE]))
        return
    if as_json:
        say([json.dumps({"kiosks": answers.data, "failed": answers.faults})])
    else:
        width = max(map(len, answers.data), default=0) + 1
        say(f"{door + ':':{width}} {line}" for door, data in answers.data.items() for line in show(data))
    answers.require_all(advice)


def say(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(printable(line))


def table(header: list[str], rows: Iterable[Iterable[object]]) -> list[str]:
    cells = [header, *([printable("-" if cell is None else str(cell)) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def describe_bundle(bundle: Parameters) -> str:
    door = f", door {bundle['door']}" if bundle["door"] else ""
    users = f"{bundle['users']} user{'' if bundle['users'] == 1 else 's'}"
    return f"{users}, method {bundle['method']}{door}, sequence {bundle['sequence']}"


def install_bundle(admin: Caller, stream: IO[bytes], name: str) -> Parameters:
    while chunk := stream.read(CHUNK_BYTES):
        admin.call("Upload", data=base64.b64encode(chunk).decode())
    return admin.call("Install", name=name)
