"""`edgesig install`."""

import base64
from collections.abc import Iterator
from pathlib import Path

import click

from edgesig.cli.admin import administers, describe_bundle
from edgesig.daemon.client import Client
from edgesig.daemon.varlink import Parameters

CHUNK_BYTES = 192 << 10


def show(result: Parameters) -> Iterator[str]:
    yield f"installed: {describe_bundle(result['bundle'])}"
    for user in result["erased"]:
        yield f"left out {user}, who was erased here; to admit them, `revoke --lift` and install again"


@click.command()
@click.argument("bundle", type=click.Path(path_type=Path, allow_dash=True, readable=False))
@administers(show)
def command(admin: Client, bundle: Path) -> Parameters:
    """Check BUNDLE and put it in service. With -, read it from standard input.

    A bad or older bundle is refused, and the present one stays.
    """
    with click.open_file(bundle, "rb") as stream:
        while chunk := stream.read(CHUNK_BYTES):
            admin.call("Upload", data=base64.b64encode(chunk).decode())
    return admin.call("Install", name="standard input" if str(bundle) == "-" else str(bundle))
