"""What the administrative commands share: ask the admin socket, get data, print it."""

import functools
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from edgesig.cli.output import printable
from edgesig.daemon.client import Client
from edgesig.daemon.config import DEFAULT_SOCKET, admin_socket_of, load_config
from edgesig.daemon.varlink import ADMIN, Parameters

socket_option = click.option(
    "--socket",
    type=click.Path(path_type=Path, readable=False),
    help=f"The daemon's socket.  [default: as configured, or {DEFAULT_SOCKET}]",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def connect_admin(socket: Path | None) -> Client:
    """`socket` is the admin socket itself, or the verifier's socket beside it."""
    if socket is None:
        return Client(load_config(None).admin_socket, ADMIN)
    beside = admin_socket_of(socket)
    return Client(beside if beside.exists() else socket, ADMIN)


def administers(show: Callable[[Parameters], Iterable[str]]) -> Callable[[Callable[..., Parameters]], Any]:
    """Gives a command --socket and --json. It takes the client, and returns data for `show` to word."""

    def decorate(ask: Callable[..., Parameters]) -> Any:
        @socket_option
        @json_option
        @functools.wraps(ask)
        def run(socket: Path | None, as_json: bool, **arguments: Any) -> None:
            with connect_admin(socket) as admin:
                data = ask(admin, **arguments)
            for line in [json.dumps(data)] if as_json else map(printable, show(data)):
                click.echo(line)

        return run

    return decorate


def table(header: list[str], rows: Iterable[Iterable[object]]) -> list[str]:
    cells = [header, *([printable("-" if cell is None else str(cell)) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def describe_bundle(bundle: Parameters) -> str:
    door = f", door {bundle['door']}" if bundle["door"] else ""
    users = f"{bundle['users']} user{'' if bundle['users'] == 1 else 's'}"
    return f"{users}, method {bundle['method']}{door}, sequence {bundle['sequence']}"
