"""edgesig devices"""

import json
import sys
from pathlib import Path

import click

from edgesig.cli.output import printable
from firmware_io.discovery import list_devices
from firmware_io.drivers import SERIAL_KINDS
from firmware_io.evdev.discovery import list_serial_ports
from firmware_io.found import SERIAL_PORT
from firmware_io.pen import Pen


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list.")
@click.option(
    "--record",
    "recording",
    metavar="FILE",
    type=Path,
    help="Record a scribble and the device's description, for a bug report.",
)
@click.option("--pen", metavar="PEN", help="The pen to record. [default: the first that is listed]")
def command(as_json: bool, recording: Path | None, pen: str | None) -> None:
    """List pads, pens, touch panels and serial ports, with what to give to --pen."""
    if (pen and not recording) or (as_json and recording):
        raise click.UsageError("--record goes with --pen, and not with --json")
    if recording:
        _record(pen or "auto", recording)
    else:
        _list(as_json)


def _list(as_json: bool) -> None:
    pens, ports = list_devices(), list_serial_ports()
    if as_json:
        click.echo(json.dumps([found._asdict() for found in pens + ports]))
        return
    if not pens:
        click.echo("No pen or touch panel found.")
    for found in pens + ports:
        click.echo(printable(f"{found.name} ({found.kind})"))
        if found.pen or found.kind == SERIAL_PORT:
            click.echo(printable(f"  --pen {found.pen or f'KIND:{found.path}'}"))
        if found.problem:
            click.echo(printable(f"  {found.problem}"))
    if ports:
        *kinds, last = SERIAL_KINDS.values()
        click.echo(f"If a pad is on a serial port, KIND is its protocol: {', '.join(kinds)} or {last}.")


def _record(pen_string: str, path: Path) -> None:
    from edgesig import __version__
    from edgesig.daemon.pad.prompts import prompt_scene
    from edgesig.errors import EdgesigError
    from edgesig.formats.signatures import read_signature

    def ask(pen: Pen) -> None:
        click.echo(printable(f"Scribble on {pen.name} for a few seconds. Do not write your signature."))
        if pen.screen:
            pen.screen.show(prompt_scene("Scribble"))

    if sys.platform != "linux":
        raise EdgesigError("pens can be recorded only on Linux")
    from firmware_io.recordings.recorder import record

    if path.exists():
        raise EdgesigError(f"{path}: it exists already; give the recording another name")
    path.write_text(f"# Written by edgesig {__version__}\n{record(pen_string, ask)}", "utf-8")
    try:
        result = f"{read_signature(path).down.sum()} samples of ink"
    except EdgesigError as error:
        result = f"the fault: {error}"
    click.echo(printable(f"Wrote {path}, to send with your report. It replays with {result}"))
