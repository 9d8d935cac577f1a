"""`edgesig publish`."""

from pathlib import Path

import click

from edgesig.cli.admin import describe_bundle, json_option, report
from edgesig.cli.keys import key_option
from edgesig.protocol.varlink import Parameters
from edgesig.site.settings import read_site


def show(result: Parameters) -> list[str]:
    return [f"installed: {describe_bundle(result['bundle'])}"]


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path, readable=False))
@key_option
@json_option
def command(folder: Path, key_path: Path, as_json: bool) -> None:
    """Export a bundle for each door in DIR/site.toml, and install it there through ssh.

    It also gives each door the revocations that it lacks. Run it after any change to DIR, and whenever a
    door comes back.
    """
    from edgesig.site.publishing import Publication

    publication = Publication(read_site(folder), key_path)
    report(publication.doors, publication.run(), show, as_json, "; run this again when that is mended")
