"""`edgesig retire`."""

from pathlib import Path

import click

from edgesig.cli.admin import conclude, doors_of, folder_argument, say
from edgesig.cli.keys import key_option


@click.command()
@click.argument("door")
@folder_argument
@key_option
@click.option("--gone", is_flag=True, help="Its kiosk is dead or wiped, and need not answer.")
def command(door: str, folder: Path, key_path: Path, gone: bool) -> None:
    """Empty DOOR of people, and take it out of the site. Its collected log stays."""
    from edgesig.site.retiring import retire_door

    conclude(retire_door(folder, key_path, door, gone, doors_of()))
    say([f"{door} is no longer a door of {folder}"])
