"""`edgesig install`."""

import io
from collections.abc import Iterator
from pathlib import Path

import click

from edgesig.cli.admin import describe_bundle, install_bundle, on_doors, report
from edgesig.protocol.varlink import Parameters
from edgesig.site.doors import Doors


def show(result: Parameters) -> Iterator[str]:
    yield f"installed: {describe_bundle(result['bundle'])}"
    for user in result["erased"]:
        yield f"left out {user}, who was erased here; to admit them, `revoke --lift` and install again"


@click.command()
@click.argument("bundle", type=click.Path(path_type=Path, allow_dash=True, readable=False))
@on_doors
def command(doors: Doors, as_json: bool, bundle: Path) -> None:
    """Check BUNDLE and put it in service. With -, read it from standard input.

    A bad or older bundle is refused, and the present one stays. Where each door has a bundle of its own,
    use `edgesig publish`.
    """
    name = "standard input" if str(bundle) == "-" else str(bundle)
    with click.open_file(bundle, "rb") as stream:
        shared = stream.read() if len(doors.hosts) > 1 else None
        answers = doors.ask(
            lambda admin, _: install_bundle(admin, stream if shared is None else io.BytesIO(shared), name)
        )
    report(doors, answers, show, as_json)
