"""The workstation's `--key` option."""

from pathlib import Path

import click

# Not beside the bundle: that folder gets copied to kiosks and memory sticks.
key_option = click.option(
    "--key",
    "key_path",
    metavar="KEY",
    type=click.Path(path_type=Path, readable=False),
    envvar="EDGESIG_KEY",
    default=lambda: Path(click.get_app_dir("edgesig")) / "site.key",
    help="The site's key. Default: $EDGESIG_KEY, or site.key in your edgesig configuration folder.",
)
