"""`edgesig edit`."""

from pathlib import Path

import click

from edgesig.errors import EdgesigError


@click.command()
@click.argument("folder", metavar="DIR", type=Path)
@click.argument("name", default="users.csv")
def command(folder: Path, name: str) -> None:
    """Edit the roster or another file of a sealed site.

    It opens NAME, by default users.csv, in $VISUAL or $EDITOR. Run `edgesig publish` afterwards.
    """
    if not folder.is_dir():
        raise EdgesigError(f"{folder}: no such folder")
    if Path(name).name != name:
        raise click.BadParameter("give a file's name alone, such as site.toml", param_hint="NAME")
    click.edit(filename=str(folder / name))
