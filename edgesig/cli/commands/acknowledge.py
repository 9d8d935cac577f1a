"""`edgesig acknowledge`."""

from pathlib import Path

import click

from edgesig.cli.admin import say, site_option
from edgesig.cli.keys import key_option


@click.command()
@click.argument("doors", metavar="[DOOR]...", nargs=-1)
@site_option
@key_option
def command(folder: Path, key_path: Path, doors: tuple[str, ...]) -> None:
    """Acknowledge the alarms that the site knows of, or those at each DOOR. The log keeps your login."""
    from edgesig.site.control import acknowledge_alarms

    titles = acknowledge_alarms(folder, key_path, doors)
    say([f"acknowledged: {title}" for title in titles] or ["there is no such alarm"])
