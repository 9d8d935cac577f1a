"""`edgesig doctor`"""

import json
from pathlib import Path
from typing import Any

import click

from edgesig.cli.admin import json_option, socket_option
from edgesig.cli.output import FAULT, printable

PATH = click.Path(path_type=Path, readable=False)


@click.command()
@click.option("--config", type=PATH, help="The daemon's settings, if they are not in the usual place.")
@click.option("--bundle", type=PATH, help="As given to serve.")
@click.option("--key", type=PATH, help="As given to serve.")
@click.option("--pen", metavar="PEN", help="As given to serve.")
@click.option("--state", type=PATH, help="As given to serve.")
@click.option("--bench", is_flag=True, help="Measure how fast this machine scores, instead.")
@socket_option
@json_option
@click.pass_context
def command(ctx: click.Context, /, config: Path | None, bench: bool, as_json: bool, **flags: Any) -> None:
    """Check the socket, key, bundle, pen, door, permissions and safeguards, and say how to mend each.

    Exits with 0 if the kiosk is in order, and otherwise with 3.
    """
    from edgesig.daemon.config import load_config
    from edgesig.door.settings import DEFAULT_DOOR_CONFIG
    from edgesig.host.checkup import Checkup, system_findings

    wiring = config.with_name(DEFAULT_DOOR_CONFIG.name) if config else DEFAULT_DOOR_CONFIG
    checkup = Checkup(load_config(config, flags), wiring)
    if bench:
        from edgesig.host.speed import speed_findings

        findings = speed_findings(checkup.example())
    else:
        findings = [*checkup.findings(), *([] if config else system_findings())]
    if as_json:
        click.echo(json.dumps({"findings": [finding._asdict() for finding in findings]}))
    else:
        for subject, text, remedy in findings:
            click.echo(printable(f"{'FAIL' if remedy else 'ok':4}  {subject:11}  {text}"))
            if remedy:
                click.echo(printable(f"{'':17}  to mend: {remedy}"))
    if any(finding.remedy for finding in findings):
        ctx.exit(FAULT)
