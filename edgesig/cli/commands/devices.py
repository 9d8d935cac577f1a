"""edgesig devices"""

import json

import click

from edgesig.cli.output import printable
from firmware_io.drivers import SERIAL_KINDS
from firmware_io.evdev.discovery import list_pens, list_serial_ports


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list.")
def command(as_json: bool) -> None:
    """List pens, touch panels and serial ports, with what to give to --pen."""
    pens, ports = list_pens(), list_serial_ports()
    if as_json:
        click.echo(json.dumps([{"pen": found.pen, **found._asdict()} for found in pens + ports]))
        return
    if not pens:
        click.echo("No pen or touch panel found.")
    for found in pens + ports:
        click.echo(printable(f"{found.name} ({found.kind})"))
        click.echo(printable(f"  --pen {found.pen or f'KIND:{found.path}'}"))
        if found.problem:
            click.echo(printable(f"  {found.problem}"))
    if ports:
        *kinds, last = SERIAL_KINDS.values()
        click.echo(f"If a pad is on a serial port, KIND is its protocol: {', '.join(kinds)} or {last}.")
