"""`edgesig serve`."""

from pathlib import Path
from typing import Any

import click

from edgesig.daemon.config import DEFAULT_CONFIG, DEFAULT_KEY, DEFAULT_STATE, load_config
from edgesig.daemon.launching import launch
from edgesig.protocol.varlink import DEFAULT_SOCKET

PATH = click.Path(path_type=Path, readable=False)


@click.command()
@click.option("--config", type=PATH, help=f"Settings in TOML; flags win.  [default: {DEFAULT_CONFIG}]")
@click.option("--bundle", type=PATH, help="A bundle to start from.  [default: the installed one]")
@click.option("--key", type=PATH, help=f"The kiosk key.  [default: systemd's credential, or {DEFAULT_KEY}]")
@click.option("--pen", help="auto, none, or a PEN as `edgesig devices` lists them.  [default: auto]")
@click.option("--socket", type=PATH, help=f"Where controllers ask.  [default: {DEFAULT_SOCKET}]")
@click.option("--admin-socket", type=PATH, help="Where the owner administers.  [default: SOCKET.admin]")
@click.option("--state", type=PATH, help=f"Locks, log and installed bundle.  [default: {DEFAULT_STATE}]")
@click.option("--check", is_flag=True, help="Only try whether this version could serve. Changes nothing.")
def command(config: Path | None, check: bool, **flags: Any) -> None:
    """Run the daemon that reads the pen and answers controllers."""
    if check:
        from edgesig.daemon.rehearsal import rehearse

        rehearse(load_config(config, flags))
        click.echo("this version can serve the key, bundle and state that are here")
    else:
        launch(config, flags)
