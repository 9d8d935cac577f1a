"""`edgesig witness`."""

from pathlib import Path

import click

from edgesig.cli.admin import FINISHED_LATER, doors_of, folder_argument, report
from edgesig.cli.keys import key_option
from edgesig.cli.signing import PadOptions, on_pad, take_signature
from edgesig.errors import EdgesigError
from edgesig.site.capture import UnusableInk


@click.command()
@click.argument("user")
@folder_argument
@key_option
@on_pad
def command(pad: PadOptions, user: str, folder: Path, key_path: Path) -> None:
    """Watch USER sign once, and have all their doors learn that signature."""
    from edgesig.site.learning import witness
    from edgesig.site.opening import open_site
    from edgesig.site.people import Directory

    with open_site(folder) as site, site.reading():
        person = Directory(site).one(user)
    with pad.open(folder) as pen:
        try:
            ink = take_signature(pen, f"One signature from {person.name}")
        except UnusableInk as unusable:
            raise EdgesigError(f"{unusable}; nothing was learnt") from None
    report(
        witness(folder, key_path, person.id, ink, doors_of()), lambda _: ["up to date"], False, FINISHED_LATER
    )
